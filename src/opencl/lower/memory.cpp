// Barriers, fences, both families of atomics, and the questions about a generic pointer.
//
// A scope, an order or a set of fence flags that is only known at run time becomes the strongest
// one, which is right whatever the value turns out to be.
#include "opencl/lower/lowering.h"

namespace spirula::opencl {
namespace {

using Semantics = MemorySemantics;

template <typename Value, size_t kSize>
Value translate(const Lowering& call, size_t index, const std::array<Value, kSize>& values,
                Value absent, Value strongest) {
  if (index >= call.arguments.size()) return absent;
  const std::optional<uint64_t> value = constantBits(call.m, call.arguments[index]);
  return value && *value < kSize ? values[*value] : strongest;
}

Scope scopeAt(const Lowering& call, size_t index, Scope absent) {
  return translate(call, index, kMemoryScopes, absent, Scope::CrossDevice);
}

Semantics orderAt(const Lowering& call, size_t index) {
  return translate(call, index, kMemoryOrders, Semantics::SequentiallyConsistent,
                   Semantics::SequentiallyConsistent);
}

// The order and the memory that the first argument's flags name; nothing without both.
Id fenceSemantics(Lowering& call, Semantics order) {
  const uint64_t flags = constantBits(call.m, call.arguments[0]).value_or(~uint64_t{0});
  Semantics memory = Semantics::None;
  for (size_t bit = 0; bit < kFenceFlags.size(); ++bit) {
    if ((flags >> bit & 1) != 0) memory = memory | kFenceFlags[bit];
  }
  const bool orders = order != Semantics::None && memory != Semantics::None;
  return call.semanticsConstant(orders ? order | memory : Semantics::None);
}

// An atomic orders accesses to the kind of memory that it is in.
Id atomicSemantics(Lowering& call, Id pointer, Semantics order) {
  const StorageClass storage = storageOf(call.m, call.m.typeOf(pointer));
  if (order != Semantics::None) {
    if (storage != StorageClass::Workgroup) order = order | Semantics::CrossWorkgroupMemory;
    if (storage != StorageClass::CrossWorkgroup) order = order | Semantics::WorkgroupMemory;
  }
  return call.semanticsConstant(order);
}

Semantics withoutRelease(Semantics order) {
  if (order == Semantics::Release) return Semantics::None;
  return order == Semantics::AcquireRelease ? Semantics::Acquire : order;
}

Semantics withoutAcquire(Semantics order) {
  if (order == Semantics::Acquire) return Semantics::None;
  return order == Semantics::AcquireRelease ? Semantics::Release : order;
}

// It compares bits, and leaves what it found in `*expected` if they differ.
Id lowerCompareExchange(Lowering& call, Id pointer) {
  Builder& b = call.b;
  const Id type = intType(call.m, bitWidth(call.m, call.typeOf(2)));
  const Id expectedPointer = call.beforeGenericCast(call.arguments[1]);
  const Id expected = b.load(type, expectedPointer);
  Operand operands[] = {pointer,
                        call.scopeConstant(scopeAt(call, 5, Scope::Device)),
                        atomicSemantics(call, pointer, orderAt(call, 3)),
                        atomicSemantics(call, pointer, withoutRelease(orderAt(call, 4))),
                        b.bitcast(call.arguments[2], type),
                        expected};
  reconcileOrders(call, operands);
  const Id found = b.emit(Op::AtomicCompareExchange, type, std::span<Operand>(operands));
  const Id succeeded = b.compare(Op::IEqual, found, expected);
  // Other work-items may read `*expected` once the exchange has published it, so success must not
  // write there, unless it is private.
  if (storageOf(call.m, call.m.typeOf(expectedPointer)) == StorageClass::Function) {
    b.store(expectedPointer, found);
  } else {
    b.ifThen(b.unary(Op::LogicalNot, succeeded), [&] { b.store(expectedPointer, found); });
  }
  return call.fromBool(succeeded);
}

}  // namespace

void reconcileOrders(Lowering& call, std::span<Operand> operands) {
  using enum MemorySemantics;
  constexpr Semantics kOrders = Acquire | Release | AcquireRelease | SequentiallyConsistent;
  constexpr size_t kSuccess = 2, kFailure = 3;
  const auto given = [&](size_t index) {
    return static_cast<Semantics>(constantBits(call.m, operands[index].id()).value_or(0));
  };
  const auto flagsOf = [&](size_t index) {
    return static_cast<Semantics>(static_cast<uint32_t>(given(index)) &
                                  ~static_cast<uint32_t>(kOrders));
  };
  const Semantics failure = withoutRelease(given(kFailure) & kOrders);
  Semantics success = given(kSuccess) & kOrders;
  if (failure == SequentiallyConsistent || success == None) success = failure;
  if (failure == Acquire && success == Release) success = AcquireRelease;
  const Semantics flags =
      failure == None ? flagsOf(kSuccess) : flagsOf(kSuccess) | flagsOf(kFailure);
  operands[kSuccess] = call.semanticsConstant(success | flags);
  operands[kFailure] = call.semanticsConstant(failure | flagsOf(kFailure));
}

Id lowerBarrier(Lowering& call) {
  const auto op = call.code.as<Op>();
  const Scope execution =
      call.builtin.name == "barrier" ? Scope::Workgroup : call.builtin.choices.scope;
  const Semantics order = op == Op::ControlBarrierArriveINTEL ? Semantics::Release
                          : op == Op::ControlBarrierWaitINTEL ? Semantics::Acquire
                                                              : Semantics::SequentiallyConsistent;
  return call.emit(op,
                   {call.scopeConstant(execution), call.scopeConstant(scopeAt(call, 1, execution)),
                    fenceSemantics(call, order)});
}

Id lowerFence(Lowering& call) {
  const Semantics order = call.arguments.size() == 1
                              ? static_cast<Semantics>(call.builtin.row->detail)
                              : orderAt(call, 1);
  const Id semantics = fenceSemantics(call, order);
  if (constantBits(call.m, semantics) == 0U) return {};
  return call.emit(Op::MemoryBarrier,
                   {call.scopeConstant(scopeAt(call, 2, Scope::Workgroup)), semantics});
}

Id lowerLegacyAtomic(Lowering& call) {
  const auto op = call.code.as<Op>();
  const Id pointer = call.beforeGenericCast(call.arguments[0]);
  const bool isLocal = storageOf(call.m, call.m.typeOf(pointer)) == StorageClass::Workgroup;
  const Id scope = call.scopeConstant(isLocal ? Scope::Workgroup : Scope::Device);
  const Id relaxed = call.semanticsConstant(Semantics::None);
  if (op == Op::AtomicCompareExchange) {
    return call.emit(op, {pointer, scope, relaxed, relaxed, call.arguments[2], call.arguments[1]});
  }
  return call.arguments.size() == 1 ? call.emit(op, {pointer, scope, relaxed})
                                    : call.emit(op, {pointer, scope, relaxed, call.arguments[1]});
}

Id lowerAtomic(Lowering& call) {
  auto op = call.code.as<Op>();
  const Id pointer = call.beforeGenericCast(call.arguments[0]);
  if (op == Op::AtomicCompareExchange) return lowerCompareExchange(call, pointer);
  if (op == Op::Store) {
    call.b.store(pointer, call.arguments[1]);
    return {};
  }
  const bool hasValue = call.builtin.row->parameter(1) == Parameter::Scalar;
  Semantics order = orderAt(call, hasValue ? 2 : 1);
  if (op == Op::AtomicLoad) order = withoutRelease(order);
  if (op == Op::AtomicStore || op == Op::AtomicFlagClear) order = withoutAcquire(order);
  const Id scope = call.scopeConstant(scopeAt(call, hasValue ? 3 : 2, Scope::Device));
  const Id semantics = atomicSemantics(call, pointer, order);
  if (op == Op::AtomicFlagTestAndSet) {
    return call.fromBool(call.b.emit(op, boolType(call.m), {pointer, scope, semantics}));
  }
  if (!hasValue) return call.emit(op, {pointer, scope, semantics});
  Id value = call.arguments[1];
  if (op == Op::AtomicISub && isFloat(call.m, call.typeOf(1))) {
    op = Op::AtomicFAddEXT;
    value = call.b.unary(Op::FNegate, value);
  }
  return call.emit(op, {pointer, scope, semantics, value});
}

Id lowerAddressSpaceQuery(Lowering& call) {
  const auto op = call.code.as<Op>();
  Id pointer = call.arguments[0];
  if (storageOf(call.m, call.typeOf(0)) != StorageClass::Generic) {
    pointer = call.b.emit(Op::PtrCastToGeneric, untypedPointerType(call.m, StorageClass::Generic),
                          {pointer});
  }
  if (op == Op::GenericCastToPtrExplicit) return call.emit(op, {pointer, call.builtin.row->detail});
  call.require(isInt(call.m, call.resultType()), "it must return an integer");
  return call.b.binary(Op::ShiftRightLogical, call.emit(op, {pointer}), kFenceFlagShift);
}

}  // namespace spirula::opencl
