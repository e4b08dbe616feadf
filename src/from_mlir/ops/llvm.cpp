// Ops of the llvm dialect on numbers and vectors, among those of other dialects. Our copy of MLIR
// lacks the dialect, so mlir-opt has verified them.
#include <utility>

#include "from_mlir/ops/rules.h"

namespace spirula::from_mlir {
namespace {

using enum Sign;

// The attribute may have another integer type than the result.
Id constant(Lowering& l, Operation op) {
  const Attr value = op.attr("value");
  if (!value.isInteger() || l.resultType(op).width > 64) return lowerConstant(l, op);
  return intConstant(l.m, l.valueType(op), value.integer());
}

Id zero(Lowering& l, Operation op) { return nullConstant(l.m, l.valueType(op)); }

template <Id (*Expand)(Builder&, Id)>
Id unary(Lowering& l, Operation op) {
  return Expand(l, l.operand(op));
}

template <Id (*Expand)(Builder&, Id, Id, Id)>
Id ternary(Lowering& l, Operation op) {
  return Expand(l, l.operand(op, 0), l.operand(op, 1), l.operand(op, 2));
}

template <expand::Combine Kind>
Id reduce(Lowering& l, Operation op) {
  const size_t last = op.operandCount() - 1;
  return expand::reduceLanes(l, Kind, l.operand(op, last), last == 0 ? Id{} : l.operand(op));
}

Id extractElement(Lowering& l, Operation op) {
  if (l.operandType(op).lanes == 1) return l.operand(op);
  return l.emit(Op::VectorExtractDynamic, l.valueType(op), {l.operand(op, 0), l.operand(op, 1)});
}

Id insertElement(Lowering& l, Operation op) {
  if (l.operandType(op).lanes == 1) return l.operand(op, 1);
  return l.emit(Op::VectorInsertDynamic, l.valueType(op),
                {l.operand(op, 0), l.operand(op, 1), l.operand(op, 2)});
}

using enum expand::Combine;

constexpr OpRule kOwnRules[] = {
    {"llvm.mlir.constant", constant},
    {"llvm.mlir.zero", zero},
    {"llvm.freeze", lowerToOperands},
    {"llvm.extractelement", extractElement},
    {"llvm.insertelement", insertElement},
    {"llvm.intr.assume", lowerToNothing},
    {"llvm.intr.expect", lowerToOperands},
    {"llvm.intr.bitreverse", unary<expand::bitReverse>},
    {"llvm.intr.bswap", unary<expand::byteSwap>},
    {"llvm.intr.fshl", ternary<expand::funnelShiftLeft>},
    {"llvm.intr.fshr", ternary<expand::funnelShiftRight>},
    {"llvm.intr.sadd.sat", lowerSigned<expand::addSaturating, Signed>},
    {"llvm.intr.uadd.sat", lowerSigned<expand::addSaturating, Unsigned>},
    {"llvm.intr.ssub.sat", lowerSigned<expand::subSaturating, Signed>},
    {"llvm.intr.usub.sat", lowerSigned<expand::subSaturating, Unsigned>},
    {"llvm.intr.sshl.sat", lowerSigned<expand::shiftLeftSaturating, Signed>},
    {"llvm.intr.ushl.sat", lowerSigned<expand::shiftLeftSaturating, Unsigned>},
    {"llvm.intr.exp10", lowerToCall<ClOp::exp10>},
    {"llvm.intr.vector.reduce.add", reduce<Add>},
    {"llvm.intr.vector.reduce.fadd", reduce<Add>},
    {"llvm.intr.vector.reduce.mul", reduce<Mul>},
    {"llvm.intr.vector.reduce.fmul", reduce<Mul>},
    {"llvm.intr.vector.reduce.and", reduce<And>},
    {"llvm.intr.vector.reduce.or", reduce<Or>},
    {"llvm.intr.vector.reduce.xor", reduce<Xor>},
    {"llvm.intr.vector.reduce.smin", reduce<SignedMin>},
    {"llvm.intr.vector.reduce.smax", reduce<SignedMax>},
    {"llvm.intr.vector.reduce.umin", reduce<UnsignedMin>},
    {"llvm.intr.vector.reduce.umax", reduce<UnsignedMax>},
    {"llvm.intr.vector.reduce.fmin", reduce<MinNum>},
    {"llvm.intr.vector.reduce.fmax", reduce<MaxNum>},
};

// Each has the operands, the attributes and the meaning of its twin.
constexpr std::pair<std::string_view, std::string_view> kTwins[] = {
    {"llvm.add", "arith.addi"},
    {"llvm.sub", "arith.subi"},
    {"llvm.mul", "arith.muli"},
    {"llvm.sdiv", "arith.divsi"},
    {"llvm.udiv", "arith.divui"},
    {"llvm.srem", "arith.remsi"},
    {"llvm.urem", "arith.remui"},
    {"llvm.xor", "arith.xori"},
    {"llvm.shl", "arith.shli"},
    {"llvm.lshr", "arith.shrui"},
    {"llvm.ashr", "arith.shrsi"},
    {"llvm.fadd", "arith.addf"},
    {"llvm.fsub", "arith.subf"},
    {"llvm.fmul", "arith.mulf"},
    {"llvm.fdiv", "arith.divf"},
    {"llvm.frem", "arith.remf"},
    {"llvm.fneg", "arith.negf"},
    {"llvm.icmp", "arith.cmpi"},
    {"llvm.fcmp", "arith.cmpf"},
    {"llvm.select", "arith.select"},
    {"llvm.bitcast", "arith.bitcast"},
    {"llvm.sext", "arith.extsi"},
    {"llvm.zext", "arith.extui"},
    {"llvm.trunc", "arith.trunci"},
    {"llvm.fpext", "arith.extf"},
    {"llvm.fptrunc", "arith.truncf"},
    {"llvm.sitofp", "arith.sitofp"},
    {"llvm.uitofp", "arith.uitofp"},
    {"llvm.fptosi", "arith.fptosi"},
    {"llvm.fptoui", "arith.fptoui"},
    {"llvm.and", "arith.andi"},
    {"llvm.or", "arith.ori"},
    {"llvm.intr.smin", "arith.minsi"},
    {"llvm.intr.smax", "arith.maxsi"},
    {"llvm.intr.umin", "arith.minui"},
    {"llvm.intr.umax", "arith.maxui"},
    {"llvm.intr.minnum", "arith.minnumf"},
    {"llvm.intr.maxnum", "arith.maxnumf"},
    {"llvm.intr.minimum", "arith.minimumf"},
    {"llvm.intr.maximum", "arith.maximumf"},
    {"llvm.intr.abs", "math.absi"},
    {"llvm.intr.acos", "math.acos"},
    {"llvm.intr.asin", "math.asin"},
    {"llvm.intr.atan", "math.atan"},
    {"llvm.intr.atan2", "math.atan2"},
    {"llvm.intr.ceil", "math.ceil"},
    {"llvm.intr.copysign", "math.copysign"},
    {"llvm.intr.cos", "math.cos"},
    {"llvm.intr.cosh", "math.cosh"},
    {"llvm.intr.ctlz", "math.ctlz"},
    {"llvm.intr.ctpop", "math.ctpop"},
    {"llvm.intr.cttz", "math.cttz"},
    {"llvm.intr.exp", "math.exp"},
    {"llvm.intr.exp2", "math.exp2"},
    {"llvm.intr.fabs", "math.absf"},
    {"llvm.intr.floor", "math.floor"},
    {"llvm.intr.fma", "math.fma"},
    {"llvm.intr.fmuladd", "math.fma"},
    {"llvm.intr.log", "math.log"},
    {"llvm.intr.log10", "math.log10"},
    {"llvm.intr.log2", "math.log2"},
    {"llvm.intr.nearbyint", "math.roundeven"},
    {"llvm.intr.pow", "math.powf"},
    {"llvm.intr.rint", "math.roundeven"},
    {"llvm.intr.round", "math.round"},
    {"llvm.intr.roundeven", "math.roundeven"},
    {"llvm.intr.sin", "math.sin"},
    {"llvm.intr.sinh", "math.sinh"},
    {"llvm.intr.sqrt", "math.sqrt"},
    {"llvm.intr.tan", "math.tan"},
    {"llvm.intr.tanh", "math.tanh"},
    {"llvm.intr.trunc", "math.trunc"},
    {"llvm.mlir.undef", "ub.poison"},
    {"llvm.mlir.poison", "ub.poison"},
    {"llvm.shufflevector", "vector.shuffle"},
};

}  // namespace

Rules llvmRules() {
  static const std::vector<OpRule> kRules = [] {
    std::vector<OpRule> rules(std::begin(kOwnRules), std::end(kOwnRules));
    for (const auto& [name, twin] : kTwins) rules.push_back({name, findRule(twin)->lower});
    return rules;
  }();
  return kRules;
}

}  // namespace spirula::from_mlir
