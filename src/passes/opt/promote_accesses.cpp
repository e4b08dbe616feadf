#include "passes/opt/promote_accesses.h"

#include <algorithm>

#include "analysis/effects.h"
#include "analysis/memory_effects.h"
#include "ir/type_parts.h"

namespace spirula::opt {
namespace {

// A copy becomes a load and a store for each part. A kernel has a single instruction for the copy,
// and a driver that takes it apart. A shader has only a loop, over memory that is slow.
constexpr uint32_t kMaxCopiedBytesInKernel = 64;
constexpr uint32_t kMaxCopiedBytesInShader = 1024;
constexpr uint32_t kMaxCopiedBytesWithPointers = 4096;
// Each may have to write all the pieces of its variable.
constexpr uint32_t kMaxLongWrites = 16;
constexpr uint64_t kMaxVariableBytes = 1U << 30;

uint64_t sizeOf(const Module& m, const view::BulkMemory& bulk) {
  return constantBits(m, bulk.size).value_or(~uint64_t{0});
}

bool takesNoAddress(Op op) {
  return op == Op::Branch || op == Op::BranchConditional || op == Op::CompositeExtract ||
         op == Op::VectorShuffle;
}

}  // namespace

LocalAccesses::LocalAccesses(const Module& m, const Function& function, MemoryParts& parts,
                             LocalAddresses& addresses, bool forShader)
    : m_(m),
      parts_(parts),
      addresses_(addresses),
      firstVariable_(addresses.nextVariable),
      forShader_(forShader) {
  variables.reserve(function.variables.size());
  for (const Id id : function.variables) {
    if (m.opOf(id) != Op::UntypedVariableKHR) continue;
    const uint64_t size = parts.layout().sizeOf(dataTypeOf(m, id));
    addresses.byPointer[id] = {addresses.nextVariable++, 0};
    variables.push_back({id, static_cast<uint32_t>(size), size > kMaxVariableBytes});
    if (initializerOf(m, id) && !canMoveInParts(&variables.back(), size)) pin(id);
  }
  std::vector<Id> phis;
  for (BlockIndex index = 0; index < function.blocks.size(); ++index) {
    for (const Id inst : function.blocks[index].insts) {
      if (const Op op = m.opOf(inst); op == Op::Phi) {
        if (isPointer(m, m.typeOf(inst))) phis.push_back(inst);
      } else if (!computesNumber(op) && !takesNoAddress(op)) {
        classify(inst, index);
      }
    }
  }
  for (const Id phi : phis) pinOperands(m[phi]);
}

bool LocalAccesses::anyPromotable() const {
  return !std::ranges::all_of(variables, &Variable::staysInMemory);
}

bool LocalAccesses::mustGo(const Variable& variable) const {
  return forShader_ && holdsPointerOrImage(m_, dataTypeOf(m_, variable.id));
}

bool LocalAccesses::isLong(const view::BulkMemory& bulk) {
  return !canMoveInParts(variableOf(bulk.target), sizeOf(m_, bulk)) &&
         !canMoveInParts(variableOf(bulk.source), sizeOf(m_, bulk));
}

void LocalAccesses::pin(Id pointer) {
  if (Variable* variable = variableOf(pointer)) variable->staysInMemory = true;
}

void LocalAccesses::pinOperands(const Inst& inst) {
  m_.forEachId(inst, [&](Id operand) { pin(operand); });
}

void LocalAccesses::classify(Id id, BlockIndex block) {
  const Inst& inst = m_[id];
  bool isAccess = false;
  switch (inst.op) {
  case Op::Load: isAccess = checkTyped(inst, inst.type); break;
  case Op::Store:
    pin(view::Store{inst}.value);
    isAccess = checkTyped(inst, accessedType(m_, inst));
    break;
  case Op::CopyMemorySized:
  case Op::MoveMemory:
  case Op::FillMemory: isAccess = checkBulk(inst); break;
  case Op::PtrOffset: {
    const view::PtrOffset offset{inst};
    if (variableOf(offset.base))
      derive(id, offset.base, constantSigned(m_, offset.index), offset.stride);
    break;
  }
  case Op::Bitcast:
  case Op::CopyObject:
  case Op::PtrCastToGeneric:
  case Op::GenericCastToPtr:
    if (const Id base = view::Unary{inst}.value; variableOf(base)) derive(id, base, 0, 0);
    break;
  case Op::LifetimeStart:
  case Op::LifetimeStop: break;
  default: pinOperands(inst);
  }
  if (isAccess) accesses.push_back({id, block});
}

void LocalAccesses::derive(Id id, Id base, std::optional<int64_t> index, uint32_t stride) {
  const LocalAddresses::Address address = addresses_.byPointer.get(base);
  const auto isNear = [](int64_t value) { return value == static_cast<int32_t>(value); };
  if (index && isNear(*index) && isPointer(m_, m_.typeOf(id))) {
    if (const int64_t offset = address.offset + *index * stride; isNear(offset)) {
      addresses_.byPointer[id] = {address.variable, static_cast<int32_t>(offset)};
      return;
    }
  }
  pin(base);
}

bool LocalAccesses::canMoveInParts(const Variable* variable, uint64_t size) const {
  return size <= (forShader_ ? kMaxCopiedBytesInShader : kMaxCopiedBytesInKernel) ||
         (size <= kMaxCopiedBytesWithPointers && variable && mustGo(*variable));
}

void LocalAccesses::checkRange(Variable& variable, const Inst& inst, Id pointer,
                               uint64_t size) const {
  const bool fits = size <= variable.size && offsetOf(pointer) <= variable.size - size;
  if (!fits || (!isPlainAccess(inst) && !mustGo(variable))) variable.staysInMemory = true;
}

bool LocalAccesses::checkTyped(const Inst& inst, Id type) {
  const Id pointer = view::Access{inst}.pointer;
  Variable* variable = promoted(pointer);
  if (!variable) return false;
  const bool isWhole = isAggregate(m_, type);
  const uint64_t size = isWhole ? parts_.layout().sizeOf(type) : parts_.sizeOf(type);
  checkRange(*variable, inst, pointer, size);
  if (isWhole && !canMoveInParts(variable, size)) variable->staysInMemory = true;
  return true;
}

bool LocalAccesses::checkBulk(const Inst& inst) {
  const view::BulkMemory bulk{inst};
  for (const Id pointer : {bulk.target, bulk.source}) {
    if (Variable* variable = promoted(pointer))
      checkRange(*variable, inst, pointer, sizeOf(m_, bulk));
  }
  if (isLong(bulk)) {
    pin(bulk.source);
    Variable* target = promoted(bulk.target);
    if (target && ++target->longWriteCount > kMaxLongWrites) target->staysInMemory = true;
  }
  return promoted(bulk.target) || promoted(bulk.source);
}

}  // namespace spirula::opt
