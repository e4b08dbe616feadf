#include "passes/opt/promote.h"

#include <algorithm>
#include <bit>

#include "analysis/effects.h"
#include "analysis/memory_effects.h"
#include "ir/type_parts.h"
#include "ir/views.h"
#include "passes/opt/pointer_tables.h"
#include "passes/opt/ssa.h"

namespace spirula::opt {
namespace {

// A copy of a whole variable becomes a load and a store for each part. A kernel has a single
// instruction for the copy, which a shader lacks.
constexpr uint32_t kMaxCopiedBytesInKernel = 32;
constexpr uint32_t kMaxCopiedBytesInShader = 256;
constexpr uint32_t kMaxCopiedBytesWithPointers = 4096;
constexpr uint64_t kMaxVariableBytes = 1U << 30;
// Each round frees the variables whose addresses were kept in those of the round before.
constexpr unsigned kMaxRounds = 16;

constexpr SsaBuilder::Slot kNoSlot = ~0U;

bool isCopy(Op op) { return op == Op::CopyMemorySized || op == Op::MoveMemory; }

// What a bulk instruction promises about its target (0) or its source (1).
uint32_t bulkAlignment(const Inst& inst, uint32_t side) {
  uint32_t alignment = 1;
  for (uint32_t at = 3, seen = 0; at < inst.size && seen <= side; ++seen) {
    const bool isAligned = hasBits(inst.as<MemoryAccess>(at++), MemoryAccess::Aligned);
    alignment = isAligned ? inst.word(at++) : 1;
  }
  return alignment;
}

}  // namespace

class Promoter::Round {
 public:
  Round(Promoter& owner, Function& function)
      : owner_(owner),
        b_(owner.builder_),
        m_(b_.m),
        parts_(owner.parts_),
        function_(function),
        firstVariable_(owner.nextVariable_) {}

  // Says whether it promoted anything.
  bool run() {
    findAccesses();
    if (!anyPromotable()) return false;
    splitAccesses();
    cutVariables();
    if (!anyPromotable()) return false;

    SsaBuilder ssa(b_, owner_.replacements_);
    ssa_ = &ssa;
    addSlots();
    ssa.rewrite([&](Id inst) { return rewrite(inst); });
    ssa_ = nullptr;
    std::erase_if(function_.variables, [&](Id variable) { return promoted(variable) != nullptr; });
    return true;
  }

  bool freedAnAddress() const { return freedAnAddress_; }

 private:
  struct Variable {
    Id id;
    uint32_t size;
    bool staysInMemory = false;
    bool isMixed = false;  // One access ends inside another.
    uint32_t firstPiece = 0, endPiece = 0;
  };
  struct Access {
    Id inst;
    BlockIndex block;
  };
  // An access, or a part of one, that is a scalar or a vector.
  struct Use {
    Variable* variable;
    Part part;
    BlockIndex block;
    bool isWrite;
  };
  // The bytes from `offset` up to the next piece. A variable's last piece only marks an end.
  struct Piece {
    uint32_t variable;
    uint32_t offset;
    SsaBuilder::Slot slot = kNoSlot;
  };

  Variable* variableOf(Id pointer) {
    const uint32_t number = owner_.addresses_.get(pointer).variable;
    return number >= firstVariable_ ? &variables_[number - firstVariable_] : nullptr;
  }
  Variable* promoted(Id pointer) {
    Variable* variable = variableOf(pointer);
    return variable && !variable->staysInMemory ? variable : nullptr;
  }
  uint32_t offsetOf(Id pointer) const {
    return static_cast<uint32_t>(owner_.addresses_.get(pointer).offset);
  }
  bool anyPromotable() const {
    return std::ranges::any_of(variables_,
                               [](const Variable& each) { return !each.staysInMemory; });
  }

  // Finding the variables whose every use is understood.

  void findAccesses() {
    variables_.reserve(function_.variables.size());
    for (const Id id : function_.variables) {
      if (m_.opOf(id) != Op::UntypedVariableKHR) continue;
      const uint64_t size = parts_.layout().sizeOf(dataTypeOf(m_, id));
      owner_.addresses_[id] = {owner_.nextVariable_++, 0};
      variables_.push_back({id, static_cast<uint32_t>(size), size > kMaxVariableBytes});
      if (initializerOf(m_, id)) checkWhole(variables_.back(), size);
    }
    std::vector<Id> phis;
    for (BlockIndex index = 0; index < function_.blocks.size(); ++index) {
      for (const Id inst : function_.blocks[index].insts) {
        if (m_.opOf(inst) == Op::Phi) {
          phis.push_back(inst);
        } else {
          classify(inst, index);
        }
      }
    }
    for (const Id phi : phis) pinOperands(m_[phi]);
  }

  void pin(Id pointer) {
    if (Variable* variable = variableOf(pointer)) variable->staysInMemory = true;
  }
  void pinOperands(const Inst& inst) {
    m_.forEachId(inst, [&](Id operand) { pin(operand); });
  }

  void classify(Id id, BlockIndex block) {
    const Inst& inst = m_[id];
    bool isAccess = false;
    switch (inst.op) {
    case Op::Load: isAccess = checkTyped(inst, inst.type); break;
    case Op::Store:
      pin(view::Store{inst}.value);
      isAccess = checkTyped(inst, accessedType(m_, inst));
      break;
    case Op::CopyMemorySized:
    case Op::MoveMemory: isAccess = checkBulk(inst, view::BulkMemory{inst}.source); [[fallthrough]];
    case Op::FillMemory: isAccess |= checkBulk(inst, view::BulkMemory{inst}.target); break;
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
    if (isAccess) accesses_.push_back({id, block});
  }

  void derive(Id id, Id base, std::optional<int64_t> index, uint32_t stride) {
    const LocalAddress address = owner_.addresses_.get(base);
    const auto isNear = [](int64_t value) { return value == static_cast<int32_t>(value); };
    if (index && isNear(*index) && isPointer(m_, m_.typeOf(id))) {
      if (const int64_t offset = address.offset + *index * stride; isNear(offset)) {
        owner_.addresses_[id] = {address.variable, static_cast<int32_t>(offset)};
        return;
      }
    }
    pin(base);
  }

  bool mustGo(const Variable& variable) const {
    return owner_.forShader_ && holdsPointerOrImage(m_, dataTypeOf(m_, variable.id));
  }

  void checkWhole(Variable& variable, uint64_t size) {
    size = std::max<uint64_t>(size, variable.size);
    uint32_t limit = owner_.forShader_ ? kMaxCopiedBytesInShader : kMaxCopiedBytesInKernel;
    if (size > limit && mustGo(variable)) limit = kMaxCopiedBytesWithPointers;
    if (size > limit) variable.staysInMemory = true;
  }

  void checkRange(Variable& variable, const Inst& inst, Id pointer, uint64_t size) {
    const bool fits = size <= variable.size && offsetOf(pointer) <= variable.size - size;
    if (!fits || (!isPlainAccess(inst) && !mustGo(variable))) variable.staysInMemory = true;
  }

  bool checkTyped(const Inst& inst, Id type) {
    const view::Access access{inst};
    Variable* variable = promoted(access.pointer);
    if (!variable) return false;
    const bool isWhole = isAggregate(m_, type);
    checkRange(*variable, inst, access.pointer,
               isWhole ? parts_.layout().sizeOf(type) : parts_.sizeOf(type));
    if (isWhole) checkWhole(*variable, 0);
    return true;
  }

  bool checkBulk(const Inst& inst, Id pointer) {
    Variable* variable = promoted(pointer);
    if (!variable) return false;
    checkRange(*variable, inst, pointer,
               constantBits(m_, view::BulkMemory{inst}.size).value_or(~uint64_t{0}));
    checkWhole(*variable, 0);
    return true;
  }

  // Cutting them into pieces.

  // Fills `bulkParts_` with how a bulk instruction is split, by offsets from its start.
  void splitBulk(const Inst& inst) {
    const view::BulkMemory bulk{inst};
    // The choice may not depend on `staysInMemory`, which can change until the rewrite.
    const auto isSmall = [&](Id pointer) {
      const Variable* variable = variableOf(pointer);
      return variable && variable->size <= kMaxCopiedBytesWithPointers;
    };
    const Id pointer = isSmall(bulk.target) ? bulk.target : bulk.source;
    const uint32_t begin = offsetOf(pointer);
    const auto size = static_cast<uint32_t>(constantBits(m_, bulk.size).value_or(0));
    const Id type = dataTypeOf(m_, variableOf(pointer)->id);
    const bool byWords =
        isArray(m_, type) && std::min(bulkAlignment(inst, 0), bulkAlignment(inst, 1)) >= 4;
    parts_.cover(type, begin, begin + size, byWords, bulkParts_);
    for (Part& part : bulkParts_) part.offset -= begin;
  }

  void addUses(Id pointer, Id type, uint32_t offset, BlockIndex block, bool isWrite) {
    Variable* variable = promoted(pointer);
    if (!variable) return;
    parts_.forEachPart(type, offsetOf(pointer) + offset,
                       [&](Part part) { uses_.push_back({variable, part, block, isWrite}); });
  }

  void splitAccesses() {
    uses_.reserve(accesses_.size());
    for (const Variable& variable : variables_) {
      if (const Id initializer = initializerOf(m_, variable.id)) {
        addUses(variable.id, m_.typeOf(initializer), 0, 0, true);
      }
    }
    for (const auto [id, block] : accesses_) {
      const Inst& inst = m_[id];
      if (!isBulkOp(inst.op)) {
        addUses(view::Access{inst}.pointer, accessedType(m_, inst), 0, block, inst.op == Op::Store);
      } else if (touchesPromoted({inst})) {
        splitBulk(inst);
        if (isCopy(inst.op)) {
          for (const Part part : bulkParts_)
            addUses(view::BulkMemory{inst}.source, part.type, part.offset, block, false);
        }
        for (const Part part : bulkParts_)
          addUses(view::BulkMemory{inst}.target, part.type, part.offset, block, true);
      }
    }
  }

  bool touchesPromoted(const view::BulkMemory& bulk) {
    return promoted(bulk.target) || promoted(bulk.source);
  }

  void cut(const Use& use, uint32_t step) {
    const auto variable = static_cast<uint32_t>(use.variable - variables_.data());
    const uint32_t end = use.part.offset + parts_.sizeOf(use.part.type);
    for (uint32_t at = use.part.offset; at <= end; at += step) pieces_.push_back({variable, at});
  }

  void sortPieces() {
    const auto key = [](const Piece& piece) {
      return uint64_t{piece.variable} << 32 | piece.offset;
    };
    std::ranges::sort(pieces_, {}, key);
    pieces_.erase(std::ranges::unique(pieces_, {}, key).begin(), pieces_.end());
    for (uint32_t index = 0; index < pieces_.size(); ++index) {
      Variable& variable = variables_[pieces_[index].variable];
      if (index == 0 || pieces_[index - 1].variable != pieces_[index].variable)
        variable.firstPiece = index;
      variable.endPiece = index + 1;
    }
  }

  // The pieces that a part covers. The one after them can be read too.
  std::span<Piece> piecesOf(const Variable& variable, Part part) {
    Piece* first = &pieces_[variable.firstPiece];
    if (variable.endPiece - variable.firstPiece == 2) return {first, 1};
    const std::span all(first, variable.endPiece - variable.firstPiece);
    const auto at = [&](uint32_t offset) {
      return std::ranges::lower_bound(all, offset, {}, &Piece::offset);
    };
    return {at(part.offset), at(part.offset + parts_.sizeOf(part.type))};
  }
  static uint32_t sizeOf(const Piece& piece) { return (&piece + 1)->offset - piece.offset; }

  void cutVariables() {
    std::vector<Part> last(variables_.size());
    for (const Use& use : uses_) {
      const Part before = std::exchange(last[use.variable - variables_.data()], use.part);
      if (before.offset == use.part.offset && before.type == use.part.type) continue;
      cut(use, parts_.sizeOf(use.part.type));
    }
    sortPieces();
    bool anyMixed = false;
    for (const Use& use : uses_) {
      if (piecesOf(*use.variable, use.part).size() > 1) use.variable->isMixed = anyMixed = true;
    }
    if (anyMixed) {
      // Then no vector has to pass through a wide integer.
      for (const Use& use : uses_) {
        const Id type = use.part.type;
        if (use.variable->isMixed && isVector(m_, type))
          cut(use, parts_.sizeOf(scalarOf(m_, type)));
      }
      sortPieces();
    }
    chooseTypes();
  }

  // A piece takes the type of the first access that is just as large.
  void chooseTypes() {
    types_.resize(pieces_.size());
    for (const Use& use : uses_) {
      const std::span<Piece> pieces = piecesOf(*use.variable, use.part);
      const Id lane = pieces.size() == 1 ? use.part.type : scalarOf(m_, use.part.type);
      for (const Piece& piece : pieces) {
        Id& type = types_[&piece - pieces_.data()];
        const bool isExact = pieces.size() == 1 || sizeOf(piece) == parts_.sizeOf(lane);
        if (!type && isExact) type = lane;
        if (type == lane) continue;
        if (!parts_.hasBytes(lane) || (type && !parts_.hasBytes(type)))
          use.variable->staysInMemory = true;
        // A bool or an odd integer would lose bits that the other access needs.
        if (!type || bitWidth(m_, type) % 8 != 0) type = parts_.bytesType(sizeOf(piece));
      }
    }
  }

  void addSlots() {
    for (const Use& use : uses_) {
      if (use.variable->staysInMemory) continue;
      for (Piece& piece : piecesOf(*use.variable, use.part)) {
        if (piece.slot == kNoSlot) piece.slot = ssa_->addSlot(types_[&piece - pieces_.data()]);
        if (use.isWrite) {
          ssa_->noteWrite(piece.slot, use.block);
        } else {
          ssa_->noteRead(piece.slot, use.block);
        }
      }
    }
  }

  // Rewriting.

  Id read(const Variable& variable, Part part) {
    const std::span<Piece> pieces = piecesOf(variable, part);
    if (pieces.size() == 1) return parts_.reinterpret(ssa_->read(pieces[0].slot), part.type);
    if (isVector(m_, part.type)) {
      const Id lane = scalarOf(m_, part.type);
      std::vector<Id> lanes(laneCount(m_, part.type));
      for (uint32_t index = 0; index < lanes.size(); ++index) {
        lanes[index] = read(variable, {part.offset + index * parts_.sizeOf(lane), lane});
      }
      return b_.construct(part.type, lanes);
    }
    const Id whole = parts_.bytesType(parts_.sizeOf(part.type));
    Id bits;
    for (const Piece& piece : pieces) {
      const Id value = ssa_->read(piece.slot);
      // Bytes that were never written must not make the others undefined.
      if (m_.opOf(value) == Op::Undef) continue;
      Id field = b_.intCast(parts_.reinterpret(value, parts_.bytesType(sizeOf(piece))), whole);
      const int64_t shift = 8 * int64_t{piece.offset - part.offset};
      if (shift != 0) field = b_.binary(Op::ShiftLeftLogical, field, shift);
      bits = bits ? b_.binary(Op::BitwiseOr, bits, field) : field;
    }
    return bits ? parts_.reinterpret(bits, part.type) : undefValue(m_, part.type);
  }

  void write(const Variable& variable, Part part, Id value) {
    freedAnAddress_ |= variableOf(value) != nullptr;
    const std::span<Piece> pieces = piecesOf(variable, part);
    if (pieces.size() == 1) {
      ssa_->write(pieces[0].slot, parts_.reinterpret(value, ssa_->typeOf(pieces[0].slot)));
    } else if (isVector(m_, part.type)) {
      const Id lane = scalarOf(m_, part.type);
      for (uint32_t index = 0; index < laneCount(m_, part.type); ++index) {
        write(variable, {part.offset + index * parts_.sizeOf(lane), lane},
              b_.extract(value, index));
      }
    } else {
      const Id bits = parts_.reinterpret(value, parts_.bytesType(parts_.sizeOf(part.type)));
      for (const Piece& piece : pieces) {
        const int64_t shift = 8 * int64_t{piece.offset - part.offset};
        Id field = shift == 0 ? bits : b_.binary(Op::ShiftRightLogical, bits, shift);
        field = b_.intCast(field, parts_.bytesType(sizeOf(piece)));
        ssa_->write(piece.slot, parts_.reinterpret(field, ssa_->typeOf(piece.slot)));
      }
    }
  }

  void store(const Variable& variable, uint32_t offset, Id value) {
    parts_.scatter(value, offset, [&](Part part, Id each) { write(variable, part, each); });
  }

  // The address and the alignment of one part on the side of a copy that stays in memory.
  std::pair<Id, uint32_t> placeInMemory(const Inst& inst, uint32_t side, Part part) {
    if (part.offset == 0) return {inst.id(side), bulkAlignment(inst, side)};
    return {b_.offsetPointer(inst.id(side), part.offset),
            std::min(bulkAlignment(inst, side), 1U << std::countr_zero(part.offset))};
  }

  void expandBulk(const Inst& inst) {
    const view::BulkMemory bulk{inst};
    splitBulk(inst);
    const MemoryAccess access = isPlainAccess(inst) ? MemoryAccess::None : MemoryAccess::Volatile;
    // All is read before anything is written, as the ranges may overlap.
    std::vector<Id> values;
    values.reserve(bulkParts_.size());
    for (const Part part : bulkParts_) {
      if (inst.op == Op::FillMemory) {
        values.push_back(parts_.repeatByte(bulk.source, part.type));
      } else if (const Variable* source = promoted(bulk.source)) {
        values.push_back(read(*source, {offsetOf(bulk.source) + part.offset, part.type}));
      } else {
        const auto [pointer, alignment] = placeInMemory(inst, 1, part);
        values.push_back(b_.load(part.type, pointer, alignment, access));
      }
    }
    for (size_t index = 0; index < values.size(); ++index) {
      const Part part = bulkParts_[index];
      if (const Variable* target = promoted(bulk.target)) {
        store(*target, offsetOf(bulk.target) + part.offset, values[index]);
      } else if (m_.opOf(values[index]) != Op::Undef) {
        const auto [pointer, alignment] = placeInMemory(inst, 0, part);
        b_.store(pointer, values[index], alignment, access);
      }
    }
  }

  void initialize() {
    for (const Variable& variable : variables_) {
      const Id initializer = initializerOf(m_, variable.id);
      if (initializer && !variable.staysInMemory) store(variable, 0, initializer);
    }
  }

  Id rewrite(Id id) {
    if (!std::exchange(isInitialized_, true)) initialize();
    const Inst& inst = m_[id];
    switch (inst.op) {
    case Op::Load:
    case Op::Store: {
      const Id pointer = view::Access{inst}.pointer;
      const Variable* variable = promoted(pointer);
      if (!variable) return id;
      if (inst.op == Op::Load) {
        return parts_.gather(inst.type, offsetOf(pointer),
                             [&](Part part) { return read(*variable, part); });
      }
      store(*variable, offsetOf(pointer), view::Store{inst}.value);
      return {};
    }
    case Op::CopyMemorySized:
    case Op::MoveMemory:
    case Op::FillMemory:
      if (!touchesPromoted({inst})) return id;
      expandBulk(inst);
      return {};
    case Op::LifetimeStart:
    case Op::LifetimeStop: return promoted(view::Access{inst}.pointer) ? Id{} : id;
    default: return promoted(id) ? Id{} : id;
    }
  }

  Promoter& owner_;
  Builder& b_;
  Module& m_;
  MemoryParts& parts_;
  Function& function_;
  uint32_t firstVariable_;
  SsaBuilder* ssa_ = nullptr;

  std::vector<Variable> variables_;
  std::vector<Access> accesses_;
  std::vector<Use> uses_;
  std::vector<Piece> pieces_;
  std::vector<Id> types_;  // By piece.
  std::vector<Part> bulkParts_;
  bool isInitialized_ = false;
  bool freedAnAddress_ = false;
};

bool Promoter::run(Function& function, DeadCode& deadCode) {
  const bool changed = runRounds(function, deadCode);
  if (!forShader_ || !unrollPointerTables(builder_.m, function, parts_)) return changed;
  deadCode.run(function);
  runRounds(function, deadCode);
  return true;
}

bool Promoter::runRounds(Function& function, DeadCode& deadCode) {
  builder_.enter(function);
  bool changed = false;
  for (unsigned count = 0; count < kMaxRounds && !function.variables.empty(); ++count) {
    Round round(*this, function);
    if (!round.run()) break;
    changed = true;
    if (!round.freedAnAddress()) break;
    // An unused phi would count as a use of an address.
    deadCode.run(function);
  }
  return changed;
}

void promote(Module& m, const PassContext& context) {
  DeadCode deadCode(m);
  Promoter promoter(m, context.target.isShader);
  for (Function& function : m.functions) {
    if (promoter.run(function, deadCode)) deadCode.run(function);
  }
}

}  // namespace spirula::opt
