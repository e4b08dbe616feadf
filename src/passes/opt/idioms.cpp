#include "passes/opt/idioms.h"

#include <optional>

#include "analysis/integer_facts.h"
#include "ir/fast_math.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/opt/dead_code.h"

namespace spirula::opt {
namespace {

// What choosing a comparison's left operand where it holds gives, and what choosing its right does.
struct Extremes {
  GlslOp ofLeft, ofRight;
};

std::optional<Extremes> extremesOf(Op comparison) {
  using enum GlslOp;
  switch (comparison) {
  case Op::ULessThan:
  case Op::ULessThanEqual: return Extremes{UMin, UMax};
  case Op::UGreaterThan:
  case Op::UGreaterThanEqual: return Extremes{UMax, UMin};
  case Op::SLessThan:
  case Op::SLessThanEqual: return Extremes{SMin, SMax};
  case Op::SGreaterThan:
  case Op::SGreaterThanEqual: return Extremes{SMax, SMin};
  case Op::FOrdLessThan:
  case Op::FOrdLessThanEqual: return Extremes{FMin, FMax};
  case Op::FOrdGreaterThan:
  case Op::FOrdGreaterThanEqual: return Extremes{FMax, FMin};
  default: return std::nullopt;
  }
}

class IdiomFinder {
 public:
  IdiomFinder(Module& m, bool isFastMath) : m_(m), isFastMath_(isFastMath) {}

  // Changes the instruction in place, and says whether it did.
  bool rewrite(Id id) {
    const Inst& inst = m_[id];
    if ((inst.op != Op::Select && inst.op != Op::ExtInst) || bitWidth(m_, inst.type) != 32) {
      return false;
    }
    const bool wasSelect = inst.op == Op::Select && (toExtreme(id) || toMagnitude(id));
    return (inst.op == Op::ExtInst && toClamp(id)) || wasSelect;
  }

 private:
  void define(Id id, GlslOp op, std::vector<Operand> operands) {
    operands.insert(operands.begin(), {importOf(m_, ExtSet::GlslStd450), op});
    m_.define(id, Op::ExtInst, m_.typeOf(id), operands);
  }

  bool toExtreme(Id id) {
    const auto [select, condition, ifTrue, ifFalse] = view::Select{m_[id]};
    const std::optional<Extremes> extremes = extremesOf(m_.opOf(condition));
    if (!extremes) return false;
    const auto [comparison, left, right] = view::Binary{m_[condition]};
    const bool takesLeft = ifTrue == left && ifFalse == right;
    if (!takesLeft && !(ifTrue == right && ifFalse == left)) return false;
    const bool isLoose =
        isFastMath_ ||
        fastMathOf(m_, condition).allows(FPFastMathMode::NotNaN | FPFastMathMode::NSZ);
    if (isFloat(m_, select->type) && !isLoose) return false;
    define(id, takesLeft ? extremes->ofLeft : extremes->ofRight, {left, right});
    return true;
  }

  bool isNegationOf(Id negation, Id value) const {
    const Inst& inst = m_[negation];
    if (inst.op == Op::SNegate) return view::Unary{inst}.value == value;
    return inst.op == Op::ISub && view::Binary{inst}.right == value &&
           splatBits(m_, view::Binary{inst}.left) == 0;
  }

  bool toMagnitude(Id id) {
    const auto [select, condition, ifTrue, ifFalse] = view::Select{m_[id]};
    if (!isSignedComparison(m_.opOf(condition))) return false;
    const auto [comparison, value, bound] = view::Binary{m_[condition]};
    const bool holdsIfNegative =
        comparison->op == Op::SLessThan || comparison->op == Op::SLessThanEqual;
    if (splatBits(m_, bound) != 0 || (holdsIfNegative ? ifFalse : ifTrue) != value ||
        !isNegationOf(holdsIfNegative ? ifTrue : ifFalse, value)) {
      return false;
    }
    define(id, GlslOp::SAbs, {value});
    return true;
  }

  // A clamp is undefined unless its bounds are in order, so they must be constants.
  bool toClamp(Id id) {
    using enum IntegerOp;
    if (!isInt(m_, m_.typeOf(id))) return false;
    const IntegerOperation outer = decodeIntegerOperation(m_, m_[id]);
    if (outer.op < MinUnsigned) return false;
    const IntegerOperation inner = decodeIntegerOperation(m_, m_[outer.left]);
    const bool isOuterMin = outer.op == MinUnsigned || outer.op == MinSigned;
    const IntegerOperation &least = isOuterMin ? inner : outer, &most = isOuterMin ? outer : inner;
    const bool isSigned = least.op == MaxSigned && most.op == MinSigned;
    if (!isSigned && !(least.op == MaxUnsigned && most.op == MinUnsigned)) return false;
    const std::optional<uint64_t> low = splatBits(m_, least.right),
                                  high = splatBits(m_, most.right);
    if (!low || !high) return false;
    if (isSigned ? signExtend(*low, 32) > signExtend(*high, 32) : *low > *high) return false;
    define(id, isSigned ? GlslOp::SClamp : GlslOp::UClamp, {inner.left, least.right, most.right});
    return true;
  }

  Module& m_;
  bool isFastMath_;
};

}  // namespace

void idioms(Module& m, const PassContext& context) {
  IdiomFinder finder(m, context.options.fastMath);
  DeadCode deadCode(m);
  for (Function& function : m.functions) {
    bool hasChanged = false;
    forEachInst(function, [&](Id id) { hasChanged |= finder.rewrite(id); });
    if (hasChanged) deadCode.run(function);
  }
}

}  // namespace spirula::opt
