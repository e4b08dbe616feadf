#include "from_llvm/functions/atomics.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <bit>

#include "emit/expand.h"
#include "from_llvm/errors.h"
#include "from_llvm/functions/operations.h"
#include "from_llvm/types/type_table.h"

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

constexpr MemorySemantics kSharedMemory =
    MemorySemantics::WorkgroupMemory | MemorySemantics::CrossWorkgroupMemory;

Id scopeOf(Module& m, std::string_view name) {
  Scope scope = Scope::CrossDevice;  // The widest is right for any name.
  // AMD's suffix only narrows which memory is ordered.
  name = name.substr(0, name.find("-one-as"));
  if (name == "singlethread" || name == "work_item") scope = Scope::Invocation;
  if (name == "subgroup" || name == "sub_group") scope = Scope::Subgroup;
  if (name == "workgroup" || name == "block") scope = Scope::Workgroup;
  if (name == "device" || name == "agent") scope = Scope::Device;
  return u32Constant(m, static_cast<uint32_t>(scope));
}

// An ordering in LLVM covers all memory, not only the address space of the access.
Id semanticsOf(Module& m, uint64_t ordering) {
  const auto ordered = [&](MemorySemantics semantics) {
    return u32Constant(m, static_cast<uint32_t>(semantics | kSharedMemory));
  };
  switch (ordering) {
  case bitc::ORDERING_UNORDERED:
  case bitc::ORDERING_MONOTONIC: return u32Constant(m, 0);
  case bitc::ORDERING_ACQUIRE: return ordered(MemorySemantics::Acquire);
  case bitc::ORDERING_RELEASE: return ordered(MemorySemantics::Release);
  case bitc::ORDERING_ACQREL: return ordered(MemorySemantics::AcquireRelease);
  case bitc::ORDERING_SEQCST: return ordered(MemorySemantics::SequentiallyConsistent);
  default: damaged("an atomic instruction has no ordering");
  }
}

// SPIR-V wants the ordering on success to be at least as strong as that on failure.
uint64_t strengthen(uint64_t success, uint64_t failure) {
  if (success == bitc::ORDERING_RELEASE && failure == bitc::ORDERING_ACQUIRE) {
    return bitc::ORDERING_ACQREL;
  }
  return std::max(success, failure);
}

// The integer that has the bits of a value in memory.
Id bitsType(Module& m, Id type, Id pointer) {
  require(isPointer(m, m.typeOf(pointer)), "memory is accessed through no pointer");
  const uint32_t bits = bitWidth(m, type) * laneCount(m, type);
  const bool isPointerVector = isVector(m, type) && holdsPointers(m, type);
  if (bits < 8 || bits > 64 || !std::has_single_bit(bits) || isPointerVector) {
    refuse("SPIR-V has no atomic access to {}", describeType(m, type));
  }
  return intType(m, bits);
}

// What SPIR-V's atomics take for a value: an integer or a float.
Id carrierType(Module& m, Id type, Id pointer) {
  const Id bits = bitsType(m, type, pointer);
  return m.opOf(type) == Op::TypeFloat && !isBFloat16(m, type) ? type : bits;
}

Id reinterpret(Builder& b, Id value, Id type) {
  if (isPointer(b.m, type)) return b.emit(Op::ConvertUToPtr, type, {value});
  if (isPointer(b.m, b.m.typeOf(value))) return b.emit(Op::ConvertPtrToU, type, {value});
  return b.bitcast(value, type);
}

bool takesFloats(uint64_t operation) {
  return (operation >= bitc::RMW_FADD && operation <= bitc::RMW_FMIN) ||
         operation >= bitc::RMW_FMAXIMUM;
}

// OpNop if SPIR-V has none.
Op nativeOperation(uint64_t operation) {
  switch (operation) {
  case bitc::RMW_XCHG: return Op::AtomicExchange;
  case bitc::RMW_ADD: return Op::AtomicIAdd;
  case bitc::RMW_SUB: return Op::AtomicISub;
  case bitc::RMW_AND: return Op::AtomicAnd;
  case bitc::RMW_OR: return Op::AtomicOr;
  case bitc::RMW_XOR: return Op::AtomicXor;
  case bitc::RMW_MAX: return Op::AtomicSMax;
  case bitc::RMW_MIN: return Op::AtomicSMin;
  case bitc::RMW_UMAX: return Op::AtomicUMax;
  case bitc::RMW_UMIN: return Op::AtomicUMin;
  case bitc::RMW_FADD: return Op::AtomicFAddEXT;
  case bitc::RMW_FMAX: return Op::AtomicFMaxEXT;
  case bitc::RMW_FMIN: return Op::AtomicFMinEXT;
  default: return Op::Nop;
  }
}

Id applyOperation(Builder& b, uint64_t operation, Id old, Id value) {
  using expand::Combine;
  switch (operation) {
  case bitc::RMW_NAND: return b.unary(Op::Not, b.binary(Op::BitwiseAnd, old, value));
  case bitc::RMW_FADD: return b.binary(Op::FAdd, old, value);
  case bitc::RMW_FMAX: return expand::combine(b, Combine::MaxNum, old, value);
  case bitc::RMW_FMIN: return expand::combine(b, Combine::MinNum, old, value);
  case bitc::RMW_FMAXIMUM: return expand::combine(b, Combine::Maximum, old, value);
  case bitc::RMW_FMINIMUM: return expand::combine(b, Combine::Minimum, old, value);
  case bitc::RMW_USUB_SAT: return expand::subSaturating(b, old, value, Sign::Unsigned);
  case bitc::RMW_USUB_COND: {
    const Id fits = b.compare(Op::UGreaterThanEqual, old, value);
    return b.select(fits, b.binary(Op::ISub, old, value), old);
  }
  case bitc::RMW_UINC_WRAP: {
    const Id wraps = b.compare(Op::UGreaterThanEqual, old, value);
    const Id next = b.binary(Op::IAdd, old, 1);
    return b.select(wraps, nullConstant(b.m, b.m.typeOf(old)), next);
  }
  case bitc::RMW_UDEC_WRAP: {
    // Zero wraps too, since one less is then the largest value.
    const Id next = b.binary(Op::ISub, old, 1);
    return b.select(b.compare(Op::UGreaterThanEqual, next, value), value, next);
  }
  default: damaged("an atomicrmw has an unknown operation");
  }
}

}  // namespace

Id atomicLoad(Builder& b, Id type, Id pointer, Synchronization sync) {
  Module& m = b.m;
  const Id carrier = carrierType(m, type, pointer);
  const Id loaded = b.emit(Op::AtomicLoad, carrier,
                           {pointer, scopeOf(m, sync.scope), semanticsOf(m, sync.ordering)});
  return reinterpret(b, loaded, type);
}

void atomicStore(Builder& b, Id pointer, Id value, Synchronization sync) {
  Module& m = b.m;
  const Id stored = reinterpret(b, value, carrierType(m, m.typeOf(value), pointer));
  b.emit(Op::AtomicStore, {},
         {pointer, scopeOf(m, sync.scope), semanticsOf(m, sync.ordering), stored});
}

Id atomicModify(Builder& b, uint64_t operation, Id pointer, Id value, Synchronization sync) {
  Module& m = b.m;
  const Id type = m.typeOf(value), carrier = carrierType(m, type, pointer);
  require(operation == bitc::RMW_XCHG ||
              (takesFloats(operation) ? isFloat(m, type) : m.opOf(type) == Op::TypeInt),
          "an atomicrmw does not fit its type");
  if (operation == bitc::RMW_FSUB) {
    operation = bitc::RMW_FADD;
    value = b.unary(Op::FNegate, value);
  }
  const Id scope = scopeOf(m, sync.scope), semantics = semanticsOf(m, sync.ordering);
  const Op op = nativeOperation(operation);
  if (op == Op::AtomicExchange || (op != Op::Nop && carrier == type)) {
    const Id operand = reinterpret(b, value, carrier);
    return reinterpret(b, b.emit(op, carrier, {pointer, scope, semantics, operand}), type);
  }
  const Id old = expand::atomicUpdate(b, carrier, pointer, scope, semantics, [&](Id current) {
    return b.bitcast(applyOperation(b, operation, b.bitcast(current, type), value), carrier);
  });
  return b.bitcast(old, type);
}

Id compareExchange(Builder& b, Id pointer, Id expected, Id desired, Synchronization sync,
                   uint64_t failureOrdering) {
  Module& m = b.m;
  const Id type = m.typeOf(expected), bits = bitsType(m, type, pointer);
  expectType(m, desired, type);
  const Id expectedBits = reinterpret(b, expected, bits);
  const Id old = b.emit(
      Op::AtomicCompareExchange, bits,
      {pointer, scopeOf(m, sync.scope), semanticsOf(m, strengthen(sync.ordering, failureOrdering)),
       semanticsOf(m, failureOrdering), reinterpret(b, desired, bits), expectedBits});
  const Id pair = structType(m, {type, boolType(m)});
  return b.construct(pair, {reinterpret(b, old, type), b.compare(Op::IEqual, old, expectedBits)});
}

void fence(Builder& b, Synchronization sync) {
  b.emit(Op::MemoryBarrier, {}, {scopeOf(b.m, sync.scope), semanticsOf(b.m, sync.ordering)});
}

}  // namespace spirula::from_llvm
