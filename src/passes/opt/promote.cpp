#include "passes/opt/promote.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "analysis/effects.h"
#include "analysis/memory_effects.h"
#include "emit/debug/lines.h"
#include "ir/views.h"
#include "passes/opt/pointer_tables.h"
#include "passes/opt/ssa.h"

namespace spirula::opt {
namespace {

// Each round frees the variables whose addresses were kept in those of the round before, or that
// were copied to them.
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

class Promoter::Round : LocalAccesses {
 public:
  Round(Promoter& owner, Function& function)
      : LocalAccesses(owner.builder_.m, function, owner.parts_, owner.addresses_, owner.forShader_),
        b_(owner.builder_),
        m_(b_.m),
        parts_(owner.parts_),
        function_(function) {
    if (!owner.keepsSourceVariables) return;
    for (Variable& variable : variables) {
      if (debug::isSited(m_, m_[variable.id].line) && !mustGo(variable))
        variable.staysInMemory = true;
    }
  }

  // Says whether it promoted anything. The rounds of a function share `ssa`.
  bool run(Replacements& replacements, std::optional<SsaBuilder>& ssa) {
    if (!anyPromotable()) return false;
    splitAccesses();
    cutVariables();
    if (!anyPromotable()) return false;

    if (ssa) ssa->restart();
    ssa_ = ssa ? &*ssa : &ssa.emplace(b_, replacements);
    addSlots();
    if (anyPromotable()) ssa_->rewrite([&](Id inst) { return rewrite(inst); });
    return std::erase_if(function_.variables, [&](Id id) { return promoted(id) != nullptr; }) != 0;
  }

  bool freedAnAddress() const { return freedAnAddress_; }

 private:
  // An access, or a part of one, that is a scalar or a vector. A long write has no type.
  struct Use {
    Variable* variable;
    Part part;
    uint32_t size;
    BlockIndex block;
    bool isWrite;
  };
  // The bytes from `offset` up to the next piece. A variable's last piece only marks an end.
  struct Piece {
    uint32_t variable;
    uint32_t offset;
    Id type{};  // None if no use with a type covers it.
    SsaBuilder::Slot slot = kNoSlot;
    bool isRead = false;
  };
  // How a variable is cut.
  struct Cuts {
    uint32_t firstPiece = 0, endPiece = 0;
    bool isMixed = false;  // One access ends inside another.
    Part latest{};         // Spares the sort most repeats.
  };

  Cuts& cutsOf(const Variable& variable) { return cuts_[&variable - variables.data()]; }

  // Cutting the variables into pieces.

  uint32_t sizeOf(const view::BulkMemory& bulk) const {
    return static_cast<uint32_t>(constantBits(m_, bulk.size).value_or(0));
  }

  // Fills `bulkParts_` with how a bulk instruction is split, by offsets from its start.
  void splitBulk(const Inst& inst) {
    const view::BulkMemory bulk{inst};
    // The choice may not depend on `staysInMemory`, which can change until the rewrite.
    const Id pointer = variableOf(bulk.target) ? bulk.target : bulk.source;
    const uint32_t begin = offsetOf(pointer);
    const Id type = dataTypeOf(m_, variableOf(pointer)->id);
    const bool byWords =
        isArray(m_, type) && std::min(bulkAlignment(inst, 0), bulkAlignment(inst, 1)) >= 4;
    parts_.cover(type, begin, begin + sizeOf(bulk), byWords, bulkParts_);
    for (Part& part : bulkParts_) part.offset -= begin;
  }

  void addUses(Id pointer, Id type, uint32_t offset, BlockIndex block, bool isWrite) {
    Variable* variable = promoted(pointer);
    if (!variable) return;
    parts_.forEachPart(type, offsetOf(pointer) + offset, [&](Part part) {
      uses_.push_back({variable, part, parts_.sizeOf(part.type), block, isWrite});
    });
  }

  void addBulkUses(const Inst& inst, BlockIndex block) {
    const view::BulkMemory bulk{inst};
    if (isLong(bulk)) {
      uses_.push_back(
          {promoted(bulk.target), {offsetOf(bulk.target), {}}, sizeOf(bulk), block, true});
      return;
    }
    splitBulk(inst);
    if (isCopy(inst.op)) {
      for (const Part part : bulkParts_) addUses(bulk.source, part.type, part.offset, block, false);
    }
    for (const Part part : bulkParts_) addUses(bulk.target, part.type, part.offset, block, true);
  }

  void splitAccesses() {
    uses_.reserve(accesses.size());
    for (const Variable& variable : variables) {
      if (const Id initializer = initializerOf(m_, variable.id)) {
        addUses(variable.id, m_.typeOf(initializer), 0, 0, true);
      }
    }
    for (const auto [id, block] : accesses) {
      const Inst& inst = m_[id];
      if (!isBulkOp(inst.op)) {
        addUses(view::Access{inst}.pointer, accessedType(m_, inst), 0, block, inst.op == Op::Store);
      } else if (touchesPromoted({inst})) {
        addBulkUses(inst, block);
      }
    }
  }

  bool touchesPromoted(const view::BulkMemory& bulk) {
    return promoted(bulk.target) || promoted(bulk.source);
  }

  void cut(const Use& use, uint32_t step) {
    const auto variable = static_cast<uint32_t>(use.variable - variables.data());
    for (uint32_t at = 0; at <= use.size; at += step)
      pieces_.push_back({variable, use.part.offset + at});
  }

  void sortPieces() {
    const auto key = [](const Piece& piece) {
      return uint64_t{piece.variable} << 32 | piece.offset;
    };
    std::ranges::sort(pieces_, {}, key);
    pieces_.erase(std::ranges::unique(pieces_, {}, key).begin(), pieces_.end());
    for (uint32_t index = 0; index < pieces_.size(); ++index) {
      Cuts& cuts = cuts_[pieces_[index].variable];
      if (index == 0 || pieces_[index - 1].variable != pieces_[index].variable)
        cuts.firstPiece = index;
      cuts.endPiece = index + 1;
    }
  }

  // The pieces that a range covers. The one after them can be read too.
  std::span<Piece> piecesOf(const Variable& variable, uint32_t offset, uint32_t size) {
    const Cuts& cuts = cutsOf(variable);
    const std::span all(&pieces_[cuts.firstPiece], cuts.endPiece - cuts.firstPiece);
    if (all.size() == 2) return all.first(1);
    const auto at = [&](uint32_t bytes) {
      return std::ranges::lower_bound(all, bytes, {}, &Piece::offset);
    };
    return {at(offset), at(offset + size)};
  }
  std::span<Piece> piecesOf(const Variable& variable, Part part) {
    return piecesOf(variable, part.offset, parts_.sizeOf(part.type));
  }
  std::span<Piece> piecesOf(const Use& use) {
    return piecesOf(*use.variable, use.part.offset, use.size);
  }
  static uint32_t sizeOf(const Piece& piece) { return (&piece + 1)->offset - piece.offset; }

  void cutVariables() {
    cuts_.resize(variables.size());
    for (const Use& use : uses_) {
      const Part before = std::exchange(cutsOf(*use.variable).latest, use.part);
      if (!before.type || before.type != use.part.type || before.offset != use.part.offset)
        cut(use, use.size);
    }
    sortPieces();
    bool anyMixed = false;
    for (const Use& use : uses_) {
      if (use.part.type && piecesOf(use).size() > 1)
        cutsOf(*use.variable).isMixed = anyMixed = true;
    }
    if (anyMixed) {
      // Then no vector has to pass through a wide integer.
      for (const Use& use : uses_) {
        const Id type = use.part.type;
        if (cutsOf(*use.variable).isMixed && isVector(m_, type))
          cut(use, parts_.sizeOf(scalarOf(m_, type)));
      }
      sortPieces();
    }
    for (const Use& use : uses_) {
      if (use.part.type) chooseTypes(use);
    }
  }

  // A piece takes the type of the first access that is just as large.
  void chooseTypes(const Use& use) {
    const std::span<Piece> pieces = piecesOf(use);
    const Id lane = pieces.size() == 1 ? use.part.type : scalarOf(m_, use.part.type);
    for (Piece& piece : pieces) {
      piece.isRead |= !use.isWrite;
      Id& type = piece.type;
      if (!type && (pieces.size() == 1 || sizeOf(piece) == parts_.sizeOf(lane))) type = lane;
      if (type == lane) continue;
      if (!parts_.hasBytes(lane) || (type && !parts_.hasBytes(type)))
        use.variable->staysInMemory = true;
      // A bool or an odd integer would lose bits that the other access needs.
      if (!type || bitWidth(m_, type) % 8 != 0) type = parts_.bytesType(sizeOf(piece));
    }
  }

  void addSlots() {
    std::vector<SsaBuilder::Slot> ends(variables.size());
    for (Piece& piece : pieces_) {
      if (!piece.type || variables[piece.variable].staysInMemory) continue;
      piece.slot = ssa_->addSlot(piece.type);
      ends[piece.variable] = piece.slot + 1;
    }
    for (const Use& use : uses_) {
      if (use.variable->staysInMemory) continue;
      for (const Piece& piece : piecesOf(use)) {
        if (!use.isWrite) {
          ssa_->noteRead(piece.slot, use.block);
        } else if (piece.isRead) {
          ssa_->noteWrite(piece.slot, use.block);
        }
      }
    }
    for (size_t index = 0; index < variables.size(); ++index) {
      if (ends[index] != 0 && !ssa_->admitUpTo(ends[index], mustGo(variables[index])))
        variables[index].staysInMemory = true;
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

  // Like `splitBulk`, with just the pieces that are read.
  void splitLongWrite(const view::BulkMemory& bulk) {
    freedAnAddress_ |= variableOf(bulk.source) != nullptr;
    bulkParts_.clear();
    const uint32_t begin = offsetOf(bulk.target);
    for (const Piece& piece : piecesOf(*promoted(bulk.target), begin, sizeOf(bulk))) {
      if (piece.isRead) bulkParts_.push_back({piece.offset - begin, piece.type});
    }
  }

  void expandBulk(const Inst& inst) {
    const view::BulkMemory bulk{inst};
    if (isLong(bulk)) {
      splitLongWrite(bulk);
    } else {
      splitBulk(inst);
    }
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
    for (const Variable& variable : variables) {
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

  Builder& b_;
  Module& m_;
  MemoryParts& parts_;
  Function& function_;
  SsaBuilder* ssa_ = nullptr;

  std::vector<Use> uses_;
  std::vector<Piece> pieces_;
  std::vector<Cuts> cuts_;  // By variable.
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
  std::optional<SsaBuilder> ssa;
  for (unsigned count = 0; count < kMaxRounds && !function.variables.empty(); ++count) {
    Round round(*this, function);
    if (!round.run(replacements_, ssa)) break;
    changed = true;
    function.optimizedSize = 0;
    if (!round.freedAnAddress()) break;
    // An unused phi would count as a use of an address.
    deadCode.run(function);
  }
  return changed;
}

void promote(Module& m, const PassContext& context) {
  DeadCode deadCode(m);
  Promoter promoter(m, context.target.isShader);
  promoter.keepsSourceVariables = !context.options.optimize;
  for (Function& function : m.functions) {
    if (promoter.run(function, deadCode)) deadCode.run(function);
  }
}

}  // namespace spirula::opt
