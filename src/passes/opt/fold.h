// Constant folding and algebraic identities, one instruction at a time.
//
// No rule changes a floating-point result, and none brings in a scalar type but a 32-bit integer.
// Integers wider than 64 bits are left alone, but for their casts.
#pragma once

#include <optional>
#include <utility>

#include "ir/builder.h"
#include "ir/views.h"
#include "target/layout.h"

namespace spirula::opt {

struct FoldOptions {
  // The scalar types that have arithmetic. Others are only loaded, converted and stored, and their
  // values must stay just as they are.
  bool hasInt8 = true, hasInt16 = true, hasFloat16 = true, hasOtherFloats = true;
  bool roundsToNearest = true;
  // Whether the driver may let an undefined operand spoil a result that does not depend on it.
  bool spreadsUndefined = false;
  bool prefersNarrowIndices = false;  // 64-bit arithmetic costs more than 32-bit.
};

bool roundsToNearest(const Module& m);
// The options with arithmetic on only those narrow types whose capability it `has`.
FoldOptions withLegalTypes(FoldOptions options, FunctionRef<bool(Capability)> has);

class Folder {
 public:
  // Simplifies a new instruction, places it before the one being folded, and returns its value.
  using Emit = FunctionRef<Id(Op, Id type, Operands)>;

  Folder(Module& m, const FoldOptions& options, Emit emit);

  // A simpler value that can stand for a pure instruction, or none. It may reorder the operands.
  // Needs: `canCompute` its type.
  Id fold(Inst& inst, bool mayBeConstant) {
    Id result = mayBeConstant ? foldConstants(inst) : Id{};
    if (!result) result = dispatch(inst);
    return result && canStandFor(result, inst) ? result : Id{};
  }

  // The constant that a plain load reads from a pre-legal table, or none.
  Id foldLoad(const Inst& inst);

  bool canCompute(Id type) const { return computesAll_ || hasArithmetic(type); }

 private:
  using Bits = std::optional<uint64_t>;

  // fold.cpp
  bool hasArithmetic(Id type) const;
  bool canStandFor(Id value, const Inst& inst) const;
  Id dispatch(Inst& inst);
  bool isConstant(Id value) const { return isFixedConstant(m_, value); }
  // Of a scalar, or of each lane.
  Bits bitsOf(Id value) const {
    const Inst& inst = m_[value];
    if (inst.op == Op::Constant && inst.size == 1)
      return inst.operands().front().word & lowBits(bitWidth(m_, inst.type));
    return isConstant(value) ? splatBits(m_, value) : std::nullopt;
  }
  // The operands of what makes `value`, if that is an `op` that a rule may look through.
  template <typename View>
  std::optional<View> match(Id value, Op op) const {
    if (m_.opOf(value) != op || !isTransparent(m_[value])) return std::nullopt;
    return View{m_[value]};
  }
  bool isTransparent(const Inst& inst) const;
  Id constant(Id type, uint64_t bits) { return bitsConstant(m_, type, bits); }
  Id boolean(Id type, bool value) { return constant(type, value ? 1 : 0); }
  Id foldConstants(const Inst& inst);
  void putConstantLast(Inst& inst) const;
  Id foldInvolution(const Inst& inst);
  Id foldLogical(Inst& inst);
  Id foldNot(const Inst& inst);
  Id foldSelect(const Inst& inst);
  Id foldBitcast(const Inst& inst);
  Id foldPointer(const Inst& inst);

  // fold_integer.cpp
  uint64_t possibleBits(Id value) const;
  Id foldArithmetic(Inst& inst);
  Id foldWithConstant(const Inst& inst, uint64_t right);
  Id foldMask(const Inst& inst, uint64_t mask);
  Id foldShift(const Inst& inst, uint64_t amount);
  Id reassociate(const Inst& inst, uint64_t right);
  Id foldComparison(Inst& inst);
  Id foldIntegerCast(const Inst& inst);
  Id convert(Op op, Id type, Id value);

  // fold_composite.cpp
  struct Lane {
    Id vector;
    uint32_t index;
  };
  Id foldExtract(const Inst& inst);
  Id partOf(Id& composite, uint32_t& index);
  Id foldInsert(const Inst& inst);
  Id foldConstruct(const Inst& inst);
  Id foldShuffle(const Inst& inst);
  Id foldDynamicIndex(const Inst& inst);
  Lane shuffledLane(const view::VectorShuffle& shuffle, uint32_t index) const;

  // fold_load.cpp
  Id constantAt(Id value, uint64_t offset, Id type);

  Module& m_;
  Layout layout_{m_};
  FoldOptions options_;
  Emit emit_;
  bool computesAll_;  // Every type of the module has arithmetic.
};

}  // namespace spirula::opt
