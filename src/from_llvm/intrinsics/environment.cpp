// Intrinsics that compute nothing: hints and markers for optimisers and tools, traps, and queries
// about the work-item.
#include "from_llvm/intrinsics/intrinsics.h"

namespace spirula::from_llvm {

namespace {

Id ignore(const IntrinsicCall& call) {
  return call.b.m.opOf(call.type) == Op::TypeVoid ? Id{} : nullConstant(call.b.m, call.type);
}

Id passThrough(const IntrinsicCall& call) { return call[0]; }

Id assume(const IntrinsicCall& call) {
  expectType(call.b.m, call[0], boolType(call.b.m));
  call.b.emit(Op::AssumeTrueKHR, {}, {call[0]});
  return {};
}

Id expect(const IntrinsicCall& call) {
  const Module& m = call.b.m;
  const bool isLegal = m.opOf(call.type) == Op::TypeBool || isPlainScalar(m, call.type);
  if (!isLegal) return call[0];
  return call.b.emit(Op::ExpectKHR, call.type, {call[0], call[1]});
}

Id isConstant(const IntrinsicCall& call) {
  return boolConstant(call.b.m, isFixedConstant(call.b.m, call[0]));
}

// The size is unknown. The second argument asks for the least that it may be, or else the most.
Id objectSize(const IntrinsicCall& call) {
  return intConstant(call.b.m, call.type, call.immediate(1) != 0 ? 0 : -1);
}

Id giveOne(const IntrinsicCall& call) { return intConstant(call.b.m, call.type, 1); }

Id refuseVariadic(const IntrinsicCall&) { refuse("SPIR-V has no variadic functions"); }

Id readBuiltIn(const IntrinsicCall& call) {
  const Id component = call.arguments.empty() ? Id{} : call[0];
  if (!isInt(call.b.m, call.type) || (component && !isInt(call.b.m, call.b.m.typeOf(component)))) {
    return {};
  }
  return call.b.readBuiltIn(call.detailAs<BuiltIn>(), call.type, component);
}

Id castFromGeneric(const IntrinsicCall& call) {
  return call.b.emit(Op::GenericCastToPtrExplicit, call.type,
                     {call[0], storageOf(call.b.m, call.type)});
}

constexpr Intrinsic kIntrinsics[] = {
    {"allow.runtime.check", "n:*", giveOne},
    {"allow.ubsan.check", "n:*", giveOne},
    {"annotation", "t:t*", passThrough},
    {"arithmetic.fence", "t:t", passThrough},
    {"assume", "?:n", assume},
    {"codeview.annotation", "?:*", ignore},
    {"convergence", "n:", ignore},
    {"dbg", "?:*", ignore},
    {"debugtrap", "?:", ignore},
    {"donothing", "?:", ignore},
    {"expect", "i:ii*", expect},
    {"fake.use", "?:*", ignore},
    {"flt.rounds", "n:", giveOne},  // To nearest.
    {"get.rounding", "n:", giveOne},
    {"instrprof", "?:*", ignore},
    {"invariant.end", "?:*", ignore},
    {"invariant.start", "?:*", ignore},
    {"is.constant", "n:?", isConstant},
    {"launder.invariant.group", "t:t", passThrough},
    {"lifetime", "?:*", ignore},
    {"noalias.scope.decl", "?:*", ignore},
    {"objectsize", "n:_n*", objectSize},
    {"prefetch", "?:*", ignore},
    {"pseudoprobe", "?:*", ignore},
    {"ptr.annotation", "t:t*", passThrough},
    {"sideeffect", "?:", ignore},
    {"spv.flattened.thread.id.in.group", "n:", readBuiltIn, BuiltIn::LocalInvocationIndex},
    {"spv.generic.cast.to.ptr.explicit", "p:p", castFromGeneric},
    {"spv.global.offset", "n:n", readBuiltIn, BuiltIn::GlobalOffset},
    {"spv.global.size", "n:n", readBuiltIn, BuiltIn::GlobalSize},
    {"spv.group.id", "n:n", readBuiltIn, BuiltIn::WorkgroupId},
    {"spv.num.subgroups", "n:", readBuiltIn, BuiltIn::NumSubgroups},
    {"spv.num.workgroups", "n:n", readBuiltIn, BuiltIn::NumWorkgroups},
    {"spv.subgroup.id", "n:", readBuiltIn, BuiltIn::SubgroupId},
    {"spv.subgroup.local.invocation.id", "n:", readBuiltIn, BuiltIn::SubgroupLocalInvocationId},
    {"spv.subgroup.max.size", "n:", readBuiltIn, BuiltIn::SubgroupMaxSize},
    {"spv.subgroup.size", "n:", readBuiltIn, BuiltIn::SubgroupSize},
    {"spv.thread.id", "n:n", readBuiltIn, BuiltIn::GlobalInvocationId},
    {"spv.thread.id.in.group", "n:n", readBuiltIn, BuiltIn::LocalInvocationId},
    {"spv.wave.get.lane.count", "n:", readBuiltIn, BuiltIn::SubgroupMaxSize},
    {"spv.workgroup.size", "n:n", readBuiltIn, BuiltIn::WorkgroupSize},
    {"ssa.copy", "t:t", passThrough},
    {"strip.invariant.group", "t:t", passThrough},
    {"trap", "?:", lowerTrap},
    {"ubsantrap", "?:_", lowerTrap},
    {"va_copy", "?:*", refuseVariadic},
    {"va_end", "?:*", refuseVariadic},
    {"va_start", "?:*", refuseVariadic},
    {"var.annotation", "?:*", ignore},
};

}  // namespace

std::span<const Intrinsic> environmentIntrinsics() { return kIntrinsics; }

}  // namespace spirula::from_llvm
