#include "passes/legalize/memory/atomics.h"

#include <bit>

#include "emit/expand.h"
#include "ir/views.h"
#include "target/requirements.h"

namespace spirula::legalize {
namespace {

bool hasResult(Op op) { return op != Op::AtomicStore && op != Op::AtomicFlagClear; }

// Vulkan has no sequential consistency, and wants storage classes named exactly when there is an
// order.
Id shaderSemantics(Module& m, bool acquires, bool releases) {
  if (!acquires && !releases) return u32Constant(m, 0);
  MemorySemantics order = acquires ? MemorySemantics::Acquire : MemorySemantics::Release;
  if (acquires && releases) order = MemorySemantics::AcquireRelease;
  const MemorySemantics all = MemorySemantics::UniformMemory | MemorySemantics::WorkgroupMemory;
  return u32Constant(m, static_cast<uint32_t>(order | all));
}

bool orders(const Module& m, Id semantics, MemorySemantics direction) {
  if (!semantics) return false;
  const MemorySemantics both =
      MemorySemantics::AcquireRelease | MemorySemantics::SequentiallyConsistent;
  const std::optional<uint64_t> bits = constantBits(m, semantics);
  return !bits || (*bits & static_cast<uint32_t>(both | direction)) != 0;
}

void adaptToShader(Module& m, Atomic& atomic, StorageClass storage) {
  const auto asked = static_cast<Scope>(constantBits(m, atomic.scope).value_or(0));
  const bool isNarrow =
      asked == Scope::Workgroup || asked == Scope::Subgroup || asked == Scope::Invocation;
  const bool inWorkgroup = isNarrow || storage == StorageClass::Workgroup;
  atomic.scope =
      u32Constant(m, static_cast<uint32_t>(inWorkgroup ? Scope::Workgroup : Scope::Device));

  const bool failureAcquires = orders(m, atomic.semanticsIfUnequal, MemorySemantics::Acquire);
  const bool acquires = failureAcquires || orders(m, atomic.semantics, MemorySemantics::Acquire);
  const bool releases = orders(m, atomic.semantics, MemorySemantics::Release);
  atomic.semantics = shaderSemantics(m, acquires && atomic.op != Op::AtomicStore,
                                     releases && atomic.op != Op::AtomicLoad);
  if (atomic.semanticsIfUnequal) {
    atomic.semanticsIfUnequal = shaderSemantics(m, failureAcquires, false);
  }
}

Id keepIf(Builder& b, Op comparison, Id old, Id value) {
  Id keeps = b.compare(comparison, old, value);
  if (const Id type = b.m.typeOf(value); isFloat(b.m, type)) {
    keeps = b.binary(Op::LogicalOr, keeps, b.emit(Op::IsNan, boolType(b.m), {value}));
  }
  return b.select(keeps, old, value);
}

// What memory holds after the operation.
Id updatedValue(Builder& b, const Atomic& atomic, Id old) {
  const Id value = atomic.value;
  switch (atomic.op) {
  case Op::AtomicIIncrement: return b.binary(Op::IAdd, old, 1);
  case Op::AtomicIDecrement: return b.binary(Op::ISub, old, 1);
  case Op::AtomicIAdd: return b.binary(Op::IAdd, old, value);
  case Op::AtomicISub: return b.binary(Op::ISub, old, value);
  case Op::AtomicAnd: return b.binary(Op::BitwiseAnd, old, value);
  case Op::AtomicOr: return b.binary(Op::BitwiseOr, old, value);
  case Op::AtomicXor: return b.binary(Op::BitwiseXor, old, value);
  case Op::AtomicFAddEXT: return b.binary(Op::FAdd, old, value);
  case Op::AtomicSMin: return keepIf(b, Op::SLessThan, old, value);
  case Op::AtomicUMin: return keepIf(b, Op::ULessThan, old, value);
  case Op::AtomicSMax: return keepIf(b, Op::SGreaterThan, old, value);
  case Op::AtomicUMax: return keepIf(b, Op::UGreaterThan, old, value);
  case Op::AtomicFMinEXT: return keepIf(b, Op::FOrdLessThan, old, value);
  case Op::AtomicFMaxEXT: return keepIf(b, Op::FOrdGreaterThan, old, value);
  case Op::AtomicCompareExchange: {
    const Id bits = toBits(b, old);
    return b.select(b.compare(Op::IEqual, bits, toBits(b, atomic.comparator)), value, old);
  }
  default: return value;
  }
}

Id valueInCell(Builder& b, const Atomic& atomic, const Span& span, Id cellBits) {
  return fromBits(b, shiftOutOfSpan(b, span, cellBits), atomic.type);
}

Id updatedCell(Builder& b, const Atomic& atomic, const Span& span, Id cellBits) {
  const Id updated = updatedValue(b, atomic, valueInCell(b, atomic, span, cellBits));
  const Id bits = shiftIntoSpan(b, span, b.intCast(toBits(b, updated), b.m.typeOf(cellBits)));
  if (span.isWholeCell()) return bits;
  return b.binary(Op::BitwiseOr, b.binary(Op::BitwiseAnd, cellBits, maskAroundSpan(b, span)), bits);
}

Id emitUnshared(Builder& b, const Atomic& atomic, const Span& span) {
  const Cell& cell = span.cell;
  const Id old = toBits(b, b.load(cell.type, cell.pointer));
  if (atomic.op != Op::AtomicLoad) {
    b.store(cell.pointer, fromBits(b, updatedCell(b, atomic, span, old), cell.type));
  }
  return valueInCell(b, atomic, span, old);
}

Id emitNative(Builder& b, const Atomic& atomic, const Cell& cell) {
  const auto inCell = [&](Id value) { return cell.type == atomic.type ? value : toBits(b, value); };
  std::vector<Operand> operands{cell.pointer, atomic.scope, atomic.semantics};
  if (atomic.semanticsIfUnequal) operands.emplace_back(atomic.semanticsIfUnequal);
  if (atomic.value) operands.emplace_back(inCell(atomic.value));
  if (atomic.comparator) operands.emplace_back(inCell(atomic.comparator));
  const Id old = b.emit(atomic.op, hasResult(atomic.op) ? cell.type : Id{}, operands);
  return cell.type == atomic.type || !hasResult(atomic.op) ? old : fromBits(b, old, atomic.type);
}

Id emitRetrying(Builder& b, const Atomic& atomic, const Span& span) {
  const Cell& cell = span.cell;
  const auto update = [&](Id bits) { return updatedCell(b, atomic, span, bits); };
  const Id old =
      atomic.op == Op::AtomicLoad
          ? b.emit(Op::AtomicLoad, cell.type, {cell.pointer, atomic.scope, atomic.semantics})
          : expand::atomicUpdate(b, cell.type, cell.pointer, atomic.scope, atomic.semantics,
                                 update);
  return valueInCell(b, atomic, span, old);
}

}  // namespace

Atomic decodeAtomic(Module& m, const Inst& inst) {
  const view::Atomic operands{inst};
  Atomic atomic{inst.op,        inst.type,          operands.pointer,
                operands.scope, operands.semantics, operands.value};
  if (operands.compares) {
    atomic.op = Op::AtomicCompareExchange;
    atomic.semanticsIfUnequal = view::CompareExchange{inst}.unequal;
    atomic.comparator = view::CompareExchange{inst}.comparator;
  } else if (inst.op == Op::AtomicFlagTestAndSet || inst.op == Op::AtomicFlagClear) {
    atomic.value = u32Constant(m, inst.op == Op::AtomicFlagTestAndSet ? 1 : 0);
  }
  if (atomic.value) atomic.type = m.typeOf(atomic.value);
  return atomic;
}

uint32_t atomicSize(const Module& m, const Target& target, const Atomic& atomic, Loc loc) {
  const auto size = static_cast<uint32_t>(ceilDiv(bitWidth(m, atomic.type), 8));
  if (isVector(m, atomic.type) || !std::has_single_bit(size) || size > 8) {
    fail(loc, "an atomic operation needs a scalar of 1, 2, 4 or 8 bytes, not {}",
         describeType(m, atomic.type));
  }
  if (size == 8 && !target.allows(Capability::Int64Atomics) &&
      !isNativeFloatAtomic(m, target, atomic.op, atomic.type)) {
    fail(loc, "a 64-bit atomic operation needs the capability Int64Atomics, {}",
         whyMissing(target, Capability::Int64Atomics));
  }
  return size;
}

bool isNativeFloatAtomic(const Module& m, const Target& target, Op op, Id type) {
  if (!isFloatArithmetic(op) || isBFloat16(m, type)) return false;
  const bool adds = op == Op::AtomicFAddEXT;
  switch (bitWidth(m, type)) {
  case 16:
    return target.allows(Capability::Float16) &&
           target.allows(adds ? Capability::AtomicFloat16AddEXT
                              : Capability::AtomicFloat16MinMaxEXT);
  case 32:
    return target.allows(adds ? Capability::AtomicFloat32AddEXT
                              : Capability::AtomicFloat32MinMaxEXT);
  case 64:
    return target.allows(adds ? Capability::AtomicFloat64AddEXT
                              : Capability::AtomicFloat64MinMaxEXT);
  default: return false;
  }
}

Id emitAtomic(Builder& b, const Target& target, Atomic atomic, const Span& span) {
  const bool isFlag = atomic.op == Op::AtomicFlagTestAndSet;
  if (isFlag) atomic.op = Op::AtomicExchange;
  if (atomic.op == Op::AtomicFlagClear) atomic.op = Op::AtomicStore;
  if (target.isShader) adaptToShader(b.m, atomic, span.cell.storage);

  const bool fillsCell = bitWidth(b.m, atomic.type) == 8 * span.cell.size;
  Id old;
  const StorageClass storage = span.cell.storage;
  const bool isReadOnly = storage == StorageClass::Uniform || storage == StorageClass::PushConstant;
  if (!isShared(storage) || isReadOnly) {
    old = emitUnshared(b, atomic, span);
  } else if (fillsCell && (!isFloatArithmetic(atomic.op) || span.cell.type == atomic.type)) {
    old = emitNative(b, atomic, span.cell);
  } else {
    old = emitRetrying(b, atomic, span);
  }
  if (!hasResult(atomic.op)) return {};
  return isFlag ? b.compare(Op::INotEqual, old, 0) : old;
}

}  // namespace spirula::legalize
