#include "passes/legalize/interface/clspv/value_block.h"

#include <algorithm>
#include <vector>

#include "passes/legalize/memory/storage.h"

namespace spirula::legalize::clspv {

bool ValueBlock::isMember(uint32_t offset, Id type) const {
  return offset % kWordBytes == 0 && isNumber(m_, type) && bitWidth(m_, type) >= 32 &&
         laneCount(m_, type) <= 4 && canStoreScalar(m_, target_, storage_, scalarOf(m_, type));
}

void ValueBlock::add(uint32_t offset, Id type, std::string_view name) {
  if (isMember(offset, type)) {
    members_[offset] = {type, std::string(name)};
    return;
  }
  const uint64_t end = offset + accessSize(m_, layout_, type);
  for (uint32_t word = offset - offset % kWordBytes; word < end; word += kWordBytes) {
    members_[word] = {intType(m_, 32)};
  }
}

Id ValueBlock::variable() {
  if (variable_ || members_.empty()) return variable_;
  std::vector<Operand> types;
  Id notes = prependAnnotation(m_, {}, Op::Decorate, {Decoration::Block});
  for (auto& [offset, member] : members_) {
    member.index = static_cast<uint32_t>(types.size());
    types.emplace_back(member.type);
    notes = prependAnnotation(m_, notes, Op::MemberDecorate,
                              {member.index, Decoration::Offset, offset});
    if (member.name.empty()) continue;
    std::vector<Operand> name{member.index};
    appendString(name, member.name);
    notes = prependAnnotation(m_, notes, Op::MemberName, name);
  }
  const Id type = m_.create(Op::TypeStruct, {}, types);
  m_[type].annotations = notes;
  variable_ = m_.create(Op::Variable, pointerType(m_, type, storage_), {storage_});
  return m_.globals.emplace_back(variable_);
}

Id ValueBlock::loadMember(Builder& b, uint32_t offset) {
  const Id block = variable();
  const Member& member = members_.at(offset);
  return b.load(member.type, b.emit(Op::AccessChain, pointerType(m_, member.type, storage_),
                                    {block, u32Constant(m_, member.index)}));
}

Pieces ValueBlock::load(Builder& b, uint32_t offset, Id type) {
  if (isMember(offset, type)) return splitValue(b, layout_, loadMember(b, offset));
  const Id word = intType(m_, 32);
  const uint64_t size = accessSize(m_, layout_, type);
  Pieces pieces;
  for (uint32_t done = 0; done < size; done += pieces.back().size) {
    const uint32_t skipped = (offset + done) % kWordBytes;
    Id bits = loadMember(b, offset + done - skipped);
    if (skipped != 0) bits = b.binary(Op::ShiftRightLogical, bits, int64_t{8} * skipped);
    pieces.push_back({done, kWordBytes - skipped, word, bits});
  }
  return pieces;
}

}  // namespace spirula::legalize::clspv
