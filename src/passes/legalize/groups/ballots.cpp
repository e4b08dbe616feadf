#include "passes/legalize/groups/ballots.h"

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

bool prefersShuffles(const Target& target, Op op) {
  const bool isForAnyOpenCl = !target.isShader && target.apiVersion != 0;
  return (isForAnyOpenCl || !target.allows(spec::of(op).availability)) &&
         target.allows(Capability::GroupNonUniformShuffle) &&
         target.allows(Capability::GroupNonUniformBallot);
}

Id lowerToShuffle(InstLowering& pass, const Inst& inst) {
  const Subgroup group(pass, inst.id(0));
  const auto operand = [&](size_t index) { return pass.f(inst.id(index)); };
  switch (inst.op) {
  case Op::GroupNonUniformAny: return group.any(operand(1)).id();
  case Op::GroupNonUniformAll: return (!group.any(!operand(1))).id();
  case Op::GroupNonUniformAllEqual: {
    const Expr differs = operand(1) != group.shuffle(operand(1), group.firstActive());
    const bool isScalar = differs.lanes() == 1;
    return (!group.any(isScalar ? differs : pass.f.apply(Op::Any, inst.type, {differs}))).id();
  }
  case Op::GroupNonUniformElect: return (group.own() == group.firstActive()).id();
  case Op::GroupNonUniformBroadcast: return group.shuffle(operand(1), operand(2)).id();
  case Op::GroupNonUniformBroadcastFirst:
    return group.shuffle(operand(1), group.firstActive()).id();
  case Op::GroupNonUniformShuffleUp:
    return group.shuffle(operand(1), group.own() - operand(2).toInt(32)).id();
  case Op::GroupNonUniformShuffleDown:
    return group.shuffle(operand(1), group.own() + operand(2).toInt(32)).id();
  case Op::GroupNonUniformRotateKHR: {
    const Expr own = group.own();
    const BuiltIn size = pass.target.isShader ? BuiltIn::SubgroupSize : BuiltIn::SubgroupMaxSize;
    const Expr last = (inst.size > 3 ? operand(3).toInt(32) : group.builtIn(size)) - 1;
    return group.shuffle(operand(1), ((own + operand(2).toInt(32)) & last) | (own & ~last)).id();
  }
  default: return {};
  }
}

}  // namespace spirula::legalize
