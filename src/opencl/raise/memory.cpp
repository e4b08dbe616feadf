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
  const bool compares =
      inst.op == Op::AtomicCompareExchange || inst.op == Op::AtomicCompareExchangeWeak;
  if (compares) return {Op::AtomicCompareExchange, inst.type, inst.id(4)};
  if (inst.size > 3) return {inst.op, m.typeOf(inst.id(3)), inst.id(3)};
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
  if (update.op == Op::AtomicLoad)
    update = {Op::AtomicIAdd, update.type, nullConstant(m, update.type)};
  if (update.op == Op::AtomicStore) update.op = Op::AtomicExchange;
  const Row* row = findAtomicRow(r, update.op, Form::LegacyAtomic);
  const StorageClass storage = storageOf(m, m.typeOf(inst.id(0)));
  const bool isWide = bitWidth(m, update.type) == 64;
  const bool hasType =
      isInt(m, update.type) || (update.op == Op::AtomicExchange && bitWidth(m, update.type) == 32);
  if (!row || !hasType ||
      (storage != StorageClass::CrossWorkgroup && storage != StorageClass::Workgroup)) {
    return {};
  }
  const Sign sign = signOf(*row, update.op);
  std::vector<Argument> arguments{
      {.value = inst.id(0), .sign = sign, .pointee = update.type, .isVolatile = true}};
  if (update.op == Op::AtomicCompareExchange) arguments.push_back({inst.id(5)});
  if (update.value) arguments.push_back({update.value, sign});
  const Semantics semantics = semanticsOf(m, inst.id(2));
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
  if (update.op == Op::AtomicIIncrement || update.op == Op::AtomicIDecrement) {
    update.op = update.op == Op::AtomicIIncrement ? Op::AtomicIAdd : Op::AtomicISub;
    update.value = intConstant(m, update.type, 1);
  }
  const Row& row = *findAtomicRow(r, update.op, Form::Atomic);
  const std::string name = spellPattern(row.pattern, {.isExplicit = true}).value_or("");
  const Sign sign = signOf(row, update.op);
  const Argument object{.value = r.toGeneric(inst.id(0)),
                        .sign = sign,
                        .pointee = update.type,
                        .isVolatile = true,
                        .isAtomic = true};
  const Argument order = orderArgument(m, semanticsOf(m, inst.id(2)));
  const Argument scope = scopeArgument(m, inst.id(1));
  if (!update.value) return r.call(name, inst.type, {object, order, scope});
  if (update.op != Op::AtomicCompareExchange) {
    return r.call(name, inst.type, {object, {update.value, sign}, order, scope});
  }
  // Whether it succeeds or not, the variable ends up with what the memory held.
  const Id expected = r.spill(inst.id(5));
  r.call(name, boolType(m),
         {object,
          {.value = r.toGeneric(expected), .pointee = update.type},
          {update.value},
          order,
          orderArgument(m, semanticsOf(m, inst.id(3))),
          scope});
  return r.b.load(update.type, expected);
}

}  // namespace

Id raiseBarrier(Raising& r, const Inst& inst, const Row& row) {
  Module& m = r.m;
  const std::optional<Scope> execution = scopeOf(m, inst.id(0));
  const Argument flags = flagsArgument(m, semanticsOf(m, inst.id(2)));
  const bool isPlain = execution == Scope::Workgroup && scopeOf(m, inst.id(1)) == Scope::Workgroup;
  if (inst.op == Op::ControlBarrier && isPlain && r.names == BuiltinNames::OpenCl12) {
    return r.call(row.pattern, {}, {flags});
  }
  const auto name =
      spellPattern(r.rowsOf(inst.op).back()->pattern, {.scope = execution.value_or(Scope::Device)});
  return name ? r.call(*name, {}, {flags, scopeArgument(m, inst.id(1))}) : Id{};
}

Id raiseFence(Raising& r, const Inst& inst) {
  Module& m = r.m;
  const Semantics semantics = semanticsOf(m, inst.id(1));
  const Argument flags = flagsArgument(m, semantics);
  const std::vector<const Row*>& rows = r.rowsOf(inst.op);
  if (r.names == BuiltinNames::OpenCl12 && scopeOf(m, inst.id(0)) == Scope::Workgroup) {
    return r.call(rows.front()->pattern, {}, {flags});
  }
  return r.call(rows.back()->pattern, {},
                {flags, orderArgument(m, semantics), scopeArgument(m, inst.id(0))});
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
  const Argument pointer{inst.id(0), Sign::Signed, Primitive::Void};
  for (const Row* row : r.rowsOf(inst.op)) {
    if (inst.op == Op::GenericPtrMemSemantics) {
      const Id flags = r.call(row->pattern, inst.type, {pointer}, row->traits);
      return r.b.binary(Op::ShiftLeftLogical, flags, kFenceFlagShift);
    }
    if (row->detail == inst.word(1)) return r.call(row->pattern, inst.type, {pointer}, row->traits);
  }
  return {};
}

}  // namespace spirula::opencl
