// Loads, stores, atomics and variables of types that a kernel's memory cannot hold.
#include <algorithm>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/memory/atomics.h"
#include "passes/legalize/memory/physical.h"
#include "target/types.h"

namespace spirula::legalize {
namespace {

// The operands of an OpUntypedVariableKHR.
constexpr size_t kDataType = 1, kInitializer = 2;

// A kernel can store the same types in every storage class.
constexpr StorageClass kAnyStorage = StorageClass::CrossWorkgroup;

class AccessSplitter : public Rewriter {
 public:
  AccessSplitter(Module& module, const Target& target, StorableTypes& storable)
      : Rewriter(module), target_(target), storable_(storable), layout_(module) {}

  void run() {
    for (const Id global : m.globals) legalizeVariable(global);
    for (Function& function : m.functions) {
      for (const Id variable : function.variables) legalizeVariable(variable);
      if (!hasWork(function)) continue;
      rewrite(
          function, [&](Id id) { return needsSplit(m[id]); }, [&](Id id) { return split(m[id]); });
    }
  }

 private:
  void legalizeVariable(Id variable) {
    Inst& inst = m[variable];
    if (inst.op != Op::UntypedVariableKHR) return;
    const Id declared = dataTypeOf(m, variable);
    if (storable_.contains(declared)) return;
    const Id type = storable_.standIn(declared);
    inst.set(kDataType, type);
    if (const Id initializer = initializerOf(m, variable)) {
      inst.set(kInitializer,
               packConstant(m, layout_, type, splitConstant(m, layout_, initializer), inst.loc));
    }
    const uint32_t alignment = layout_.alignmentOf(declared);
    if (alignment > layout_.alignmentOf(type) &&
        !hasDecoration(m, variable, Decoration::Alignment)) {
      decorate(m, variable, Decoration::Alignment, {alignment});
    }
  }

  bool hasWork(const Function& function) {
    for (const Block& block : function.blocks) {
      for (const Id id : block.insts) {
        const Inst& inst = m[id];
        const bool isAccess = inst.op == Op::Load || inst.op == Op::Store || isAtomicOp(inst.op);
        if (isAccess && needsSplit(inst)) return true;
      }
    }
    return false;
  }

  bool needsSplit(const Inst& inst) {
    if (inst.op == Op::Load || inst.op == Op::Store) {
      return !storable_.contains(accessedType(m, inst)) &&
             isUntypedPointer(m, m.typeOf(view::Access{inst}.pointer));
    }
    return isAtomicOp(inst.op) && !isNative(inst);
  }

  bool isNative(const Inst& inst) {
    const Atomic atomic = decodeAtomic(m, inst);
    if (isNativeFloatAtomic(m, target_, inst.op, atomic.type)) return true;
    if (atomic.op != inst.op) return false;
    atomicSize(m, target_, atomic, inst.loc);
    const uint32_t width = bitWidth(m, atomic.type);
    const bool onlyMoves =
        inst.op == Op::AtomicLoad || inst.op == Op::AtomicStore || inst.op == Op::AtomicExchange;
    return (width == 32 || width == 64) &&
           (isInt(m, atomic.type) || (onlyMoves && isFloat(m, atomic.type)));
  }

  Id split(const Inst& inst) {
    if (isAtomicOp(inst.op)) {
      const Atomic atomic = decodeAtomic(m, inst);
      const uint32_t size = atomicSize(m, target_, atomic, loc);
      const Span span = size < kWordBytes ? spanInWord(atomic.pointer, 0, size)
                                          : wholeSpan(atomic.pointer, 0, intType(m, 8 * size), 0);
      return emitAtomic(*this, target_, atomic, span);
    }
    const AccessFlags flags = accessFlagsOf(inst);
    const Spans spans = spansOf(view::Access{inst}.pointer, accessedType(m, inst), flags.alignment);
    if (inst.op == Op::Load) {
      return joinPieces(*this, layout_, inst.type, loadSpans(*this, spans, flags.hints));
    }
    storeSpans(*this, spans, splitValue(*this, layout_, view::Store{inst}.value), flags.hints);
    return {};
  }

  Spans spansOf(Id pointer, Id type, uint32_t declaredAlignment) {
    const Pieces scalars = scalarsOfType(m, layout_, type, loc);
    uint32_t start = declaredAlignment;
    if (start == 0) {
      start =
          isAggregate(m, type) ? layout_.alignmentOf(type) : commonAlignment(scalars[0].size, 8);
    }
    Spans spans;
    for (const Piece& scalar : scalars) {
      for (uint64_t offset = scalar.offset; offset < scalar.end(); offset += spans.back().size) {
        const Id at = offsetPointer(pointer, static_cast<int64_t>(offset));
        const uint32_t alignment = commonAlignment(start, offset);
        auto size =
            static_cast<uint32_t>(std::bit_floor(std::min<uint64_t>(scalar.end() - offset, 8)));
        if (size == 8 && !canStoreInt(target_, kAnyStorage, 8)) size = kWordBytes;
        if (storable_.contains(scalar.type)) {
          spans.push_back(wholeSpan(at, offset, scalar.type, alignment));
        } else if (canStoreInt(target_, kAnyStorage, size)) {
          spans.push_back(wholeSpan(at, offset, intType(m, 8 * size), alignment));
        } else {
          spans.push_back(spanInWord(at, offset, std::min(size, alignment)));
        }
      }
    }
    return spans;
  }

  Span wholeSpan(Id pointer, uint64_t offset, Id type, uint32_t alignment) {
    const auto size = static_cast<uint32_t>(layout_.sizeOf(type));
    return {offset, size, {pointer, type, size, storageOf(m, m.typeOf(pointer)), alignment}};
  }

  // For bytes that do not cross the edge of an aligned word.
  Span spanInWord(Id pointer, uint64_t offset, uint32_t size) {
    const Id word = intType(m, 32);
    const Id skipped = binary(Op::BitwiseAnd, emit(Op::ConvertPtrToU, word, {pointer}), 3);
    const Id start = offsetPointer(pointer, unary(Op::SNegate, skipped), 1, false);
    const Cell cell{start, word, kWordBytes, storageOf(m, m.typeOf(pointer)), kWordBytes};
    return {offset, size, cell, binary(Op::ShiftLeftLogical, skipped, 3)};
  }

  const Target& target_;
  StorableTypes& storable_;
  Layout layout_;
};

}  // namespace

bool StorableTypes::decide(Id type) {
  const Inst& inst = m_[type];
  bool isStorable = true;
  if (inst.op == Op::TypeStruct) {
    for (const Operand member : inst.operands()) isStorable = isStorable && contains(member.id());
  } else if (inst.op == Op::TypeVector) {
    isStorable = hasVectorLength(target_, laneCount(m_, type)) && contains(scalarOf(m_, type));
  } else if (isArray(m_, type)) {
    isStorable = contains(partType(m_, type));
  } else {
    isStorable = canStoreScalar(m_, target_, kAnyStorage, type);
  }
  answers_[type] = isStorable ? Answer::Yes : Answer::No;
  return isStorable;
}

Id StorableTypes::standIn(Id type) {
  if (contains(type)) return type;
  const uint64_t size = accessSize(m_, layout_, type);
  uint32_t unit = commonAlignment(size, isAggregate(m_, type) ? layout_.alignmentOf(type) : 8);
  if (!canStoreInt(target_, kAnyStorage, unit)) unit = kWordBytes;
  const Id element = intType(m_, 8 * unit);
  return size <= unit ? element : arrayType(m_, element, ceilDiv(size, unit));
}

Id StorableTypes::smallestInt() {
  return intType(m_, canStoreInt(target_, kAnyStorage, 1) ? 8 : 32);
}

void splitAccesses(Module& m, const Target& target, StorableTypes& storable) {
  AccessSplitter(m, target, storable).run();
}

}  // namespace spirula::legalize
