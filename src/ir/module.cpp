#include "ir/module.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <new>

#include "ir/id_map.h"
#include "ir/operand_walk.h"
#include "support/bits.h"
#include "support/limits.h"

namespace spirula {
namespace {

bool isName(Op op) { return op == Op::Name || op == Op::MemberName; }

uint32_t mix(uint32_t hash, uint32_t word) {
  return static_cast<uint32_t>((uint64_t{std::rotl(hash, 5) ^ word} * 0x9e3779b97f4a7c15ULL) >> 32);
}

uint32_t hashWords(Op op, Id type, Operands operands) {
  uint32_t hash = mix(static_cast<uint32_t>(op), type.raw);
  for (const Operand operand : operands) hash = mix(hash, operand.word);
  return hash;
}

uint32_t hashForm(const Module& m, Op op, Id type, Operands operands, Id annotations) {
  uint32_t hash = hashWords(op, type, operands);
  // A sum, because the order of decorations does not matter.
  for (Id note = annotations; note; note = m[note].annotations) {
    if (!isName(m.opOf(note))) hash += hashWords(m.opOf(note), {}, m[note].operands());
  }
  return hash;
}

std::vector<const Inst*> sortedDecorations(const Module& m, Id list) {
  std::vector<const Inst*> decorations;
  for (Id note = list; note; note = m[note].annotations) {
    if (!isName(m.opOf(note))) decorations.push_back(&m[note]);
  }
  std::ranges::sort(decorations, [](const Inst* left, const Inst* right) {
    if (left->op != right->op) return left->op < right->op;
    return std::ranges::lexicographical_compare(left->operands(), right->operands(), {},
                                                &Operand::word, &Operand::word);
  });
  return decorations;
}

bool haveSameDecorations(const Module& m, Id first, Id second) {
  // The order is mostly the same.
  while (first && second && first != second && m.opOf(first) == m.opOf(second) &&
         std::ranges::equal(m[first].operands(), m[second].operands())) {
    first = m[first].annotations;
    second = m[second].annotations;
  }
  if (first == second) return true;
  return std::ranges::equal(sortedDecorations(m, first), sortedDecorations(m, second),
                            [](const Inst* left, const Inst* right) {
                              return left->op == right->op &&
                                     std::ranges::equal(left->operands(), right->operands());
                            });
}

// Whether an OpExtInst is one of the usual math functions, without a literal among its arguments.
bool takesOnlyIds(const Module& m, const Inst& inst) {
  return m.isMathImport(inst.id(0)) &&
         (inst.id(0) == m.glslImport() || inst.as<ClOp>(1) < ClOp::vloadn);
}

bool takesId(OperandKind kind, uint32_t value) {
  const spec::Enumerant* row = spec::findEnumerant(kind, value);
  return row != nullptr && std::ranges::any_of(row->parameters, [](const auto& parameter) {
           return spec::of(parameter.kind).kindClass == spec::KindClass::Id;
         });
}

bool isDeclaration(const spec::OpSpec& row) {
  return row.category == Category::Type || row.category == Category::Constant ||
         row.op == Op::ExtInstImport;
}

bool isImportOf(const Inst& inst, ExtSet set) {
  return inst.op == Op::ExtInstImport && inst.string(0) == spec::of(set).importName;
}

// The uniqued instructions, by the hash of their form.
class InternTable {
 public:
  // The place of this form, which holds no id if the form is new.
  Id& find(const Module& m, Op op, Id type, Operands operands, Id annotations) {
    if (2 * ++upperBound_ > slots_.size()) grow();
    const uint32_t hash = hashForm(m, op, type, operands, annotations);
    Slot& slot = slots_[indexOf(m, hash, op, type, operands, annotations)];
    slot.hash = hash;
    if (slot.id) --upperBound_;
    return slot.id;
  }

  Id lookUp(const Module& m, const Inst& form) const {
    const uint32_t hash = hashForm(m, form.op, form.type, form.operands(), form.annotations);
    return slots_[indexOf(m, hash, form.op, form.type, form.operands(), form.annotations)].id;
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    Id id;
  };

  size_t indexOf(const Module& m, uint32_t hash, Op op, Id type, Operands operands,
                 Id annotations) const {
    const size_t mask = slots_.size() - 1;
    for (size_t index = hash & mask;; index = (index + 1) & mask) {
      const Slot& slot = slots_[index];
      if (!slot.id) return index;
      if (slot.hash != hash) continue;
      const Inst& known = m[slot.id];
      if (known.op == op && known.type == type && std::ranges::equal(known.operands(), operands) &&
          haveSameDecorations(m, known.annotations, annotations)) {
        return index;
      }
    }
  }

  void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(4 * slots_.size()));
    for (const Slot& slot : old) {
      if (!slot.id) continue;
      size_t index = slot.hash;
      while (slots_[index & (slots_.size() - 1)].id) ++index;
      slots_[index & (slots_.size() - 1)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(256);
  size_t upperBound_ = 0;
};

}  // namespace

struct Module::Storage {
  Arena<Inst> insts{kChunkSize};
  InternTable interned;
  IdHashMap<uint32_t> depths;  // Of the types and constants that hold others.
};

Module::Module() : tables_(std::make_unique<Tables>()), storage_(std::make_unique<Storage>()) {
  reserve();
}
Module::Module(Module&&) noexcept = default;
Module& Module::operator=(Module&&) noexcept = default;
Module::~Module() = default;

void Module::addChunk() {
  if (bound_ >= limits::kInstructions) {
    fail((*this)[Id{bound_ - 1}].loc, "the module grows past the limit of {} instructions",
         limits::kInstructions);
  }
  chunks_.push_back(storage_->insts.allocate(kChunkSize));
  ops_.resize(chunks_.size() * kChunkSize);
}

Id Module::reserve(Id type) {
  if (bound_ % kChunkSize == 0) [[unlikely]]
    addChunk();
  new (chunks_.back() + bound_ % kChunkSize) Inst{.data = operands_.allocate(0), .type = type};
  return Id{bound_++};
}

[[gnu::always_inline]] inline uint16_t Module::findIrregularIdBits(const Inst& inst,
                                                                   uint16_t present) {
  // The commonest of the rest, without a walk: the first three memory operands take no id.
  if (inst.op == Op::Load && (inst.size < 2 || inst.word(1) < 8)) return 0b01 & present;
  if (inst.op == Op::Store && (inst.size < 3 || inst.word(2) < 8)) return 0b11 & present;
  if (inst.op == Op::ExtInst && inst.size >= 2) {
    tables_->callsMade[static_cast<uint8_t>(inst.word(1))] = true;
    if (takesOnlyIds(*this, inst)) return ~0b10 & present;
  }
  return walkForIdBits(inst);
}

[[gnu::always_inline]] inline void Module::fill(Id id, Inst& inst, Op op, Operands operands) {
  // Fresh words, so that a view of the old operands stays true.
  Operand* data = operands_.allocate(operands.size());
  copyFew(operands, data);
  inst.data = data;
  inst.size = static_cast<uint32_t>(operands.size());
  ops_[id.raw] = inst.op = op;
  const uint16_t rowIndex = spec::rowIndexOf(op);
  const spec::OpSpec& row = spec::kOps[rowIndex];
  if (!std::exchange(tables_->opsMade[rowIndex], true)) [[unlikely]]
    noteOp(row);

  const auto present = static_cast<uint16_t>((1U << std::min(inst.size, kMaskedOperands + 1)) - 1);
  inst.idBits = row.isRegular ? row.idBits & present : findIrregularIdBits(inst, present);
  if (isDeclaration(row)) noteDeclaration(id, row);
}

[[gnu::noinline]] void Module::noteOp(const spec::OpSpec& row) {
  opsMade_.push_back(row.op);
  if (row.isRegular && !isDeclaration(row))
    tables_->plain[static_cast<uint8_t>(row.op)] = {row.op, row.idBits};
}

[[gnu::noinline]] void Module::noteDeclaration(Id id, const spec::OpSpec& row) {
  const Inst& inst = (*this)[id];
  if (row.category == Category::Type) types_.push_back(id);
  if (inst.idBits != 0) noteNesting(id);
  mayImportOtherSets_ |= inst.op == Op::ExtInstImport && !isImportOf(inst, ExtSet::GlslStd450) &&
                         !isImportOf(inst, ExtSet::OpenClStd);
}

// Most calls need neither the grammar nor more memory, and so call nothing.
Id Module::create(Op op, Id type, Operands operands, Loc loc) {
  const Tables::Plain plain = tables_->plain[static_cast<uint8_t>(op)];
  const auto size = static_cast<uint32_t>(operands.size());
  if (plain.op != op || op == Op::Nop || operands.size() > kFewIds || bound_ % kChunkSize == 0 ||
      !operands_.hasRoom(size)) {
    return createByGrammar(op, type, operands, loc);
  }
  const Id id{bound_++};
  Operand* const data = operands_.allocate(size);
  new (chunks_.back() + id.raw % kChunkSize)
      Inst{.data = data,
           .size = size,
           .op = op,
           .idBits = static_cast<uint16_t>(plain.idBits & ((1U << size) - 1)),
           .type = type,
           .loc = loc};
  ops_[id.raw] = op;
  copyFew(operands, data);
  return id;
}

[[gnu::noinline]] Id Module::createByGrammar(Op op, Id type, Operands operands, Loc loc) {
  if (bound_ % kChunkSize == 0) [[unlikely]]
    addChunk();
  Inst* inst = new (chunks_.back() + bound_ % kChunkSize) Inst{.type = type, .loc = loc};
  const Id id{bound_++};
  fill(id, *inst, op, operands);
  return id;
}

void Module::define(Id id, Op op, Id type, Operands operands) {
  Inst& inst = (*this)[id];
  inst.type = type;
  fill(id, inst, op, operands);
}

void Module::noteNesting(Id id) {
  const Inst& inst = (*this)[id];
  uint32_t depth = 0;
  forEachId(inst, [&](Id part) { depth = std::max(depth, storage_->depths.get(part)); });
  if (depth >= limits::kTypeDepth) {
    fail(inst.loc, "{} are nested more than the limit of {} deep",
         isTypeOp(inst.op) ? "types" : "constants", limits::kTypeDepth);
  }
  if (inst.op != Op::TypePointer) storage_->depths[id] = depth + 1;
}

Id Module::clone(Id id) {
  const Id copy = reserve();
  const Inst& original = (*this)[id];
  Inst& inst = (*this)[copy];
  inst = original;
  ops_[copy.raw] = original.op;
  inst.data = operands_.allocate(original.size);
  copyFew(original.operands(), inst.data);
  return copy;
}

Id Module::intern(Op op, Id type, Operands operands, Id annotations) {
  // Most calls ask again for one of a few scalar types and small constants.
  if (operands.size() > 2 || annotations) return internByTable(op, type, operands, annotations);
  const Operand first = operands.empty() ? Operand() : operands.front();
  const Operand last = operands.empty() ? Operand() : operands.back();
  const Recent wanted{static_cast<uint32_t>(operands.size() << 16) | static_cast<uint32_t>(op),
                      type, first, last};
  const uint32_t hash =
      (wanted.head + 31 * type.raw + 977 * first.word + (last.word << 9)) * 0x9e3779b1U;
  Recent& recent = tables_->recent[hash >> (32 - kRecentBits)];
  if (std::memcmp(&recent, &wanted, offsetof(Recent, id)) != 0) [[unlikely]] {
    const Id id = internByTable(op, type, operands, {});
    recent = wanted;
    recent.id = id;
  }
  return recent.id;
}

[[gnu::noinline]] Id Module::internByTable(Op op, Id type, Operands operands, Id annotations) {
  Id& known = storage_->interned.find(*this, op, type, operands, annotations);
  if (!known) {
    known = create(op, type, operands);
    (*this)[known].annotations = annotations;
    noteInterned(known);
  }
  return known;
}

Id Module::adopt(Id id) {
  const Inst& inst = (*this)[id];
  Id& known = storage_->interned.find(*this, inst.op, inst.type, inst.operands(), inst.annotations);
  if (!known) noteInterned(known = id);
  return known;
}

bool Module::isInterned(Id id) const { return storage_->interned.lookUp(*this, (*this)[id]) == id; }

void Module::noteInterned(Id id) {
  const Inst& inst = (*this)[id];
  if (inst.op != Op::ExtInstImport || inst.annotations) return;
  if (isImportOf(inst, ExtSet::GlslStd450)) glslImport_ = id;
  if (isImportOf(inst, ExtSet::OpenClStd)) openClImport_ = id;
}

uint16_t Module::walkForIdBits(const Inst& inst) const {
  if (inst.size >= 2) {
    if (inst.op == Op::VectorShuffle) return 0b11;
    if (inst.op == Op::EntryPoint && inst.size <= kMaskedOperands) {
      const auto interface = static_cast<unsigned>(2 + stringWords(inst.string(2)));
      return static_cast<uint16_t>(0b10 | (lowBits(inst.size) & ~lowBits(interface)));
    }
    if (inst.op == Op::ExecutionMode && !takesId(OperandKind::ExecutionMode, inst.word(1)))
      return 0b1;
    if (inst.op == Op::MemberDecorate && !takesId(OperandKind::Decoration, inst.word(1))) return 0;
  }
  if (inst.op == Op::Decorate && inst.size != 0 && !takesId(OperandKind::Decoration, inst.word(0)))
    return 0;
  uint32_t bits = 0, lateIds = 0;
  walkOperands(*this, inst.op, inst.operands(), [&](const DecodedOperand& operand) {
    if (!operand.isId()) return;
    if (operand.index < kMaskedOperands) {
      bits |= 1U << operand.index;
    } else {
      ++lateIds;
    }
  });
  if (lateIds == 0) return static_cast<uint16_t>(bits);
  return lateIds == inst.size - kMaskedOperands ? bits | kIrregular : kIrregular;
}

std::vector<uint32_t> Module::irregularIdPositions(const Inst& inst) const {
  std::vector<uint32_t> positions;
  positions.reserve(inst.size);
  if (inst.idBits == kIrregular) {
    walkOperands(*this, inst.op, inst.operands(), [&](const DecodedOperand& operand) {
      if (operand.isId()) positions.push_back(operand.index);
    });
    return positions;
  }
  for (uint32_t index = 0; index < inst.size; ++index) {
    if (index >= kMaskedOperands || (inst.idBits >> index & 1) != 0) positions.push_back(index);
  }
  return positions;
}

}  // namespace spirula
