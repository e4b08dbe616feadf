// Barriers, fences, both families of atomics, and the questions about a generic pointer.
//
// As on the way in, what is only known at run time becomes the strongest that it could be.
#include <algorithm>

#include "opencl/raise/raising.h"

namespace spirula::opencl {
namespace {

using Semantics = MemorySemantics;

Semantics semanticsOf(const Module& m, Id semantics) {
  return static_cast<Semantics>(constantBits(m, semantics).value_or(~uint64_t{0}));
}

std::optional<Scope> scopeOf(const Module& m, Id scope) {
  const std::optional<uint64_t> value = constantBits(m, scope);
  return value ? std::optional(static_cast<Scope>(*value)) : std::nullopt;
}

Argument flagsArgument(Module& m, Semantics semantics) {
  uint32_t flags = 0;
  for (size_t bit = 0; bit < kFenceFlags.size(); ++bit) {
    if (hasBits(semantics, kFenceFlags[bit])) flags |= 1U << bit;
  }
  return {u32Constant(m, flags), Sign::Unsigned};
}

// Its value in OpenCL C, where zero is relaxed.
uint32_t orderOf(Semantics semantics) {
  uint32_t order = kMemoryOrders.size() - 1;
  while (order != 0 && !hasBits(semantics, kMemoryOrders[order])) --order;
  return order;
}

Argument orderArgument(Module& m, Semantics semantics) {
  return {u32Constant(m, orderOf(semantics)), Sign::Signed, Primitive::MemoryOrder};
}

Argument scopeArgument(Module& m, Id id) {
  Scope scope = scopeOf(m, id).value_or(Scope::CrossDevice);
  if (std::find(kMemoryScopes.begin(), kMemoryScopes.end(), scope) == kMemoryScopes.end()) {
    scope = Scope::Device;
  }
  const auto* found = std::find(kMemoryScopes.begin(), kMemoryScopes.end(), scope);
  return {u32Constant(m, found - kMemoryScopes.begin()), Sign::Signed, Primitive::MemoryScope};
}

// An atomic instruction as one that a family of functions has.
struct Update {
  Op op;
  Id type;   // Of the value in memory.
  Id value;  // None if it takes none.
};

Update updateOf(Module& m, const Inst& inst) {
  const view::Atomic atomic{inst};
  if (atomic.compares) return {Op::AtomicCompareExchange, inst.type, atomic.value};
  if (atomic.value) return {inst.op, m.typeOf(atomic.value), atomic.value};
  const bool isFlag = inst.op == Op::AtomicFlagTestAndSet || inst.op == Op::AtomicFlagClear;
  return {inst.op, isFlag ? intType(m, 32) : inst.type, {}};
}

const Row* findAtomicRow(Raising& r, Op op, Form form) {
  const std::vector<const Row*>& rows = r.rowsOf(op);
  const auto found =
      std::find_if(rows.begin(), rows.end(), [&](const Row* row) { return row->form == form; });
  return found == rows.end() ? nullptr : *found;
}

// These are relaxed, so a stronger order gets a fence on either side.
Id raiseLegacyAtomic(Raising& r, const Inst& inst, Update update) {
  Module& m = r.m;
  const view::Atomic atomic{inst};
  if (update.op == Op::AtomicLoad)
    update = {Op::AtomicIAdd, update.type, nullConstant(m, update.type)};
  if (update.op == Op::AtomicStore) update.op = Op::AtomicExchange;
  const Row* row = findAtomicRow(r, update.op, Form::LegacyAtomic);
  const StorageClass storage = storageOf(m, m.typeOf(atomic.pointer));
  const bool isWide = bitWidth(m, update.type) == 64;
  const bool hasType =
      isInt(m, update.type) || (update.op == Op::AtomicExchange && bitWidth(m, update.type) == 32);
  if (!row || !hasType ||
      (storage != StorageClass::CrossWorkgroup && storage != StorageClass::Workgroup)) {
    return {};
  }
  const Sign sign = signOf(*row, update.op);
  std::vector<Argument> arguments{
      {.value = atomic.pointer, .sign = sign, .pointee = update.type, .isVolatile = true}};
  if (update.op == Op::AtomicCompareExchange)
    arguments.push_back({view::CompareExchange{inst}.comparator});
  if (update.value) arguments.push_back({update.value, sign});
  const Semantics semantics = semanticsOf(m, atomic.semantics);
  const auto fenceUnless = [&](Semantics oneSided) {
    if (orderOf(semantics) == 0 || kMemoryOrders[orderOf(semantics)] == oneSided) return;
    const Semantics own = storage == StorageClass::Workgroup ? Semantics::WorkgroupMemory
                                                             : Semantics::CrossWorkgroupMemory;
    r.call("mem_fence", {}, {flagsArgument(m, semantics | own)});
  };
  fenceUnless(Semantics::Acquire);
  const std::string_view operation = row->pattern.substr(row->pattern.find('_'));
  const Id result =
      r.call(std::string(isWide ? "atom" : "atomic").append(operation), update.type, arguments);
  fenceUnless(Semantics::Release);
  return result;
}

Id raiseExplicitAtomic(Raising& r, const Inst& inst, Update update) {
  Module& m = r.m;
  const view::Atomic atomic{inst};
  if (update.op == Op::AtomicIIncrement || update.op == Op::AtomicIDecrement) {
    update.op = update.op == Op::AtomicIIncrement ? Op::AtomicIAdd : Op::AtomicISub;
    update.value = intConstant(m, update.type, 1);
  }
  const Row& row = *findAtomicRow(r, update.op, Form::Atomic);
  const std::string name = spellPattern(row.pattern, {.isExplicit = true}).value_or("");
  const Sign sign = signOf(row, update.op);
  const Argument object{.value = r.toGeneric(atomic.pointer),
                        .sign = sign,
                        .pointee = update.type,
                        .isVolatile = true,
                        .isAtomic = true};
  const Argument order = orderArgument(m, semanticsOf(m, atomic.semantics));
  const Argument scope = scopeArgument(m, atomic.scope);
  if (!update.value) return r.call(name, inst.type, {object, order, scope});
  if (update.op != Op::AtomicCompareExchange) {
    return r.call(name, inst.type, {object, {update.value, sign}, order, scope});
  }
  // Whether it succeeds or not, the variable ends up with what the memory held.
  const Id expected = r.spill(view::CompareExchange{inst}.comparator);
  r.call(name, boolType(m),
         {object,
          {.value = r.toGeneric(expected), .pointee = update.type},
          {update.value},
          order,
          orderArgument(m, semanticsOf(m, view::CompareExchange{inst}.unequal)),
          scope});
  return r.b.load(update.type, expected);
}

}  // namespace

Id raiseBarrier(Raising& r, const Inst& inst, const Row& row) {
  Module& m = r.m;
  const view::Barrier barrier{inst};
  const std::optional<Scope> execution = scopeOf(m, barrier.execution);
  const Argument flags = flagsArgument(m, semanticsOf(m, barrier.semantics));
  const bool isPlain =
      execution == Scope::Workgroup && scopeOf(m, barrier.scope) == Scope::Workgroup;
  if (inst.op == Op::ControlBarrier && isPlain && r.names == BuiltinNames::OpenCl12) {
    return r.call(row.pattern, {}, {flags});
  }
  const auto name =
      spellPattern(r.rowsOf(inst.op).back()->pattern, {.scope = execution.value_or(Scope::Device)});
  return name ? r.call(*name, {}, {flags, scopeArgument(m, barrier.scope)}) : Id{};
}

Id raiseFence(Raising& r, const Inst& inst) {
  Module& m = r.m;
  const view::MemoryBarrier fence{inst};
  const Semantics semantics = semanticsOf(m, fence.semantics);
  const Argument flags = flagsArgument(m, semantics);
  const std::vector<const Row*>& rows = r.rowsOf(inst.op);
  if (r.names == BuiltinNames::OpenCl12 && scopeOf(m, fence.scope) == Scope::Workgroup) {
    return r.call(rows.front()->pattern, {}, {flags});
  }
  return r.call(rows.back()->pattern, {},
                {flags, orderArgument(m, semantics), scopeArgument(m, fence.scope)});
}

Id raiseAtomic(Raising& r, const Inst& inst) {
  Module& m = r.m;
  const Update update = updateOf(m, inst);
  const bool isNarrow = isInt(m, update.type) && bitWidth(m, update.type) < 32;
  if (isNarrow || isVector(m, update.type) || !isOpenClNumber(m, update.type)) return {};
  const Id legacy = r.names == BuiltinNames::OpenCl12 ? raiseLegacyAtomic(r, inst, update) : Id{};
  return legacy ? legacy : raiseExplicitAtomic(r, inst, update);
}

Id raiseAddressSpaceQuery(Raising& r, const Inst& inst) {
  const Argument pointer{view::Access{inst}.pointer, Sign::Signed, Primitive::Void};
  for (const Row* row : r.rowsOf(inst.op)) {
    if (inst.op == Op::GenericPtrMemSemantics) {
      const Id flags = r.call(row->pattern, inst.type, {pointer}, row->traits);
      return r.b.binary(Op::ShiftLeftLogical, flags, kFenceFlagShift);
    }
    if (static_cast<StorageClass>(row->detail) == view::ExplicitCast{inst}.storage) {
      return r.call(row->pattern, inst.type, {pointer}, row->traits);
    }
  }
  return {};
}

}  // namespace spirula::opencl
