#include "passes/legalize/groups/ballots.h"

#include "passes/legalize/groups/views.h"

namespace spirula::legalize {
namespace {

class Subgroup {
 public:
  Subgroup(InstLowering& pass, Id scope) : pass_(pass), f_(pass.f), scope_(pass.f(scope)) {}

  Expr builtIn(BuiltIn which) const { return f_(pass_.readBuiltIn(which, intType(pass_.m, 32))); }
  Expr own() const { return builtIn(BuiltIn::SubgroupLocalInvocationId); }

  Expr shuffle(Expr value, Expr source) const {
    return f_.apply(Op::GroupNonUniformShuffle, value.type(), {scope_, value, source.toInt(32)});
  }

  Expr any(Expr condition) const {
    const Expr words = ballot(condition);
    return (words.lane(0) | words.lane(1) | words.lane(2) | words.lane(3)) != 0;
  }

  Expr firstActive() const {
    const Expr words = ballot(f_(boolConstant(pass_.m, true)));
    Expr first = builtin(ClOp::ctz, {words.lane(3)});
    for (uint32_t index = 3; index-- != 0;) {
      first = select(words.lane(index) == 0, first + 32, builtin(ClOp::ctz, {words.lane(index)}));
    }
    return first;
  }

 private:
  Expr ballot(Expr condition) const {
    const Id type = vectorType(pass_.m, intType(pass_.m, 32), 4);
    return f_.apply(Op::GroupNonUniformBallot, type, {scope_, condition});
  }

  InstLowering& pass_;
  Formula& f_;
  Expr scope_;
};

}  // namespace

bool prefersShuffles(const Target& target, Op op, bool hasWorkaround) {
  const bool isForAnyOpenCl = hasWorkaround && !target.isShader && target.apiVersion != 0;
  return (isForAnyOpenCl || !target.allows(spec::of(op).availability)) &&
         target.allows(Capability::GroupNonUniformShuffle) &&
         target.allows(Capability::GroupNonUniformBallot);
}

Id lowerToShuffle(InstLowering& pass, const Inst& inst) {
  const view::Group operands{inst};
  const Subgroup group(pass, operands.scope);
  if (inst.op == Op::GroupNonUniformElect) return (group.own() == group.firstActive()).id();
  const auto value = [&] { return pass.f(view::GroupValue{inst}.value); };
  const auto lane = [&] { return pass.f(view::GroupMove{inst}.lane).toInt(32); };
  switch (inst.op) {
  case Op::GroupNonUniformAny: return group.any(value()).id();
  case Op::GroupNonUniformAll: return (!group.any(!value())).id();
  case Op::GroupNonUniformAllEqual: {
    const Expr differs = value() != group.shuffle(value(), group.firstActive());
    const bool isScalar = differs.lanes() == 1;
    return (!group.any(isScalar ? differs : pass.f.apply(Op::Any, inst.type, {differs}))).id();
  }
  case Op::GroupNonUniformBroadcast: return group.shuffle(value(), lane()).id();
  case Op::GroupNonUniformBroadcastFirst: return group.shuffle(value(), group.firstActive()).id();
  case Op::GroupNonUniformShuffleUp:
  case Op::GroupNonUniformShuffleDown: {
    const Expr own = group.own(), delta = lane();
    const bool isUp = inst.op == Op::GroupNonUniformShuffleUp;
    return group.shuffle(value(), isUp ? own - delta : own + delta).id();
  }
  case Op::GroupNonUniformRotateKHR: {
    const Expr own = group.own();
    const Id cluster = view::GroupMove{inst}.clusterSize;
    const Expr last =
        (cluster ? pass.f(cluster).toInt(32) : group.builtIn(BuiltIn::SubgroupMaxSize)) - 1;
    return group.shuffle(value(), ((own + lane()) & last) | (own & ~last)).id();
  }
  default: return {};
  }
}

}  // namespace spirula::legalize
