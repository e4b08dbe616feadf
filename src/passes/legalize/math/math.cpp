// The core instructions and decorations that only kernels have, or that Vulkan leaves undefined
// for some operands. builtins.cpp has OpenCL.std.
#include <algorithm>
#include <array>
#include <cmath>

#include "emit/expand.h"
#include "emit/soft_float.h"
#include "passes/legalize/common/conversions.h"
#include "passes/legalize/common/take_over.h"
#include "passes/legalize/math/builtins.h"
#include "passes/legalize/math/fusion.h"
#include "passes/legalize/math/math.h"
#include "passes/legalize/math/real.h"

namespace spirula::legalize {
namespace {

// A kernel keeps these unless its target lacks one of their types.
constexpr std::array kKernelOps{
    Op::ExtInst,        Op::SRem,        Op::SMod,        Op::FRem,
    Op::FMod,           Op::IsFinite,    Op::IsNormal,    Op::SignBitSet,
    Op::Ordered,        Op::Unordered,   Op::BitCount,    Op::SatConvertSToU,
    Op::SatConvertUToS, Op::IsNan,       Op::IsInf,       Op::Dot,
    Op::FConvert,       Op::ConvertSToF, Op::ConvertUToF, Op::ConvertFToS,
    Op::ConvertFToU,    Op::FDiv};
constexpr std::array kOptionalOps{
    Op::LessOrGreater,     Op::BitReverse, Op::BitFieldInsert, Op::BitFieldSExtract,
    Op::BitFieldUExtract,  Op::IAddCarry,  Op::ISubBorrow,     Op::UMulExtended,
    Op::SMulExtended,      Op::FmaKHR,     Op::AssumeTrueKHR,  Op::ExpectKHR,
    Op::ArithmeticFenceEXT};

constexpr OpcodeMask kOptional([](Op op) { return std::ranges::count(kOptionalOps, op) != 0; });
constexpr OpcodeMask kKernelOrOptional([](Op op) {
  return kOptional.passes(op) ||
         std::find(kKernelOps.begin(), kKernelOps.end(), op) != kKernelOps.end();
});

struct BitField {
  view::Of<Op::BitFieldInsert, Op::BitFieldSExtract, Op::BitFieldUExtract> inst;
  Id base = inst.id(0), inserted = inst->op == Op::BitFieldInsert ? inst.id(1) : Id{};
  Id offset = inst.id(inst->size - 2), count = inst.id(inst->size - 1);
};

Sign signIf(bool isSigned) { return isSigned ? Sign::Signed : Sign::Unsigned; }

// An integer, clamped to the range of another type.
Expr saturate(Expr x, Id type, Sign sign) {
  const bool isSigned = x.sign() == Sign::Signed;
  const uint32_t magnitudeBits = bitWidth(x.module(), type) - (sign == Sign::Signed ? 1 : 0);
  if (magnitudeBits < x.width() - (isSigned ? 1 : 0)) {
    x = builtin(isSigned ? ClOp::s_min : ClOp::u_min, {x, x.mask(0, magnitudeBits)});
  }
  if (isSigned && (sign == Sign::Unsigned || magnitudeBits < x.width() - 1)) {
    x = builtin(ClOp::s_max, {x, sign == Sign::Signed ? x.mask(magnitudeBits, x.width()) : 0});
  }
  return x.to(type);
}

Expr roundToWhole(Expr x, FPRoundingMode mode) {
  switch (mode) {
  case FPRoundingMode::RTE: return builtin(ClOp::rint, {x});
  case FPRoundingMode::RTP: return builtin(ClOp::ceil, {x});
  case FPRoundingMode::RTN: return builtin(ClOp::floor, {x});
  default: return x;
  }
}

class MathLowering final : public InstLowering {
 public:
  MathLowering(Module& module, const PassContext& context)
      : InstLowering(module, context.target),
        avoidsExtended_(context.options.workarounds.extended) {
    avoidsHalfLibrary = context.options.workarounds.half;
    preservesDenormals = context.options.preserveDenormals;
    const auto isOptional = [&](Op op) { return m.mayHave(op); };
    const auto isForeign = [&](Id type) {
      return !hasLibraryFor(type) || !staysWhole(m, target, type);
    };
    // Expanding an optional operation may bring in any type.
    const bool watchesAll = target.isShader || std::ranges::any_of(kOptionalOps, isOptional) ||
                            std::ranges::any_of(m.types(), isForeign);
    watchOnly(watchesAll ? kKernelOrOptional : kOptional, true);
  }

 private:
  bool wants(Id id) override {
    const Inst& inst = m[id];
    return needsExpansion(inst) || convertsHalfVector(inst) ||
           (inst.annotations &&
            (convertsByRule(id) || clampsToFloat8(id) || contractedProduct(inst)));
  }

  // What OpenCL's drivers make a library call of, they may lack for f16.
  bool hasLibraryFor(Id type) const {
    if (!canCompute(type)) return false;
    return target.isShader || !isFloat(m, type) || bitWidth(m, type) > 16 ||
           (!avoidsHalfLibrary && bitWidth(m, type) == 16 && !isBFloat16(m, type));
  }
  bool isNative(const Inst& inst) const {
    return hasLibraryFor(inst.type) && hasLibraryFor(operandType(inst));
  }

  bool needsExpansion(const Inst& inst) const {
    switch (inst.op) {
    case Op::ExtInst: return isForeignBuiltin(*this, inst);
    case Op::SRem:
    case Op::SMod: return target.isShader;
    case Op::FRem:
    case Op::FMod:
      return target.isShader || (bitWidth(m, inst.type) == 64 && !canCompute(inst.type));
    case Op::IsFinite:
    case Op::IsNormal:
    case Op::SignBitSet:
    case Op::Ordered:
    case Op::Unordered:
    case Op::SatConvertSToU:
    case Op::SatConvertUToS: return target.isShader || !isNative(inst);
    case Op::LessOrGreater: return true;
    case Op::IsNan:
    case Op::IsInf:
    case Op::Dot:
      return !target.isShader && !isNative(inst) && bitWidth(m, operandType(inst)) == 16;
    case Op::BitCount:
      return target.isShader ? bitWidth(m, operandType(inst)) != 32 || !isNative(inst)
                             : !isNative(inst);
    case Op::BitReverse:
    case Op::BitFieldInsert:
    case Op::BitFieldSExtract:
    case Op::BitFieldUExtract:
      if (target.isShader) return bitWidth(m, inst.type) != 32;
      return !target.allows(Capability::BitInstructions) || !isNative(inst);
    case Op::IAddCarry:
    case Op::ISubBorrow:
    case Op::UMulExtended:
    case Op::SMulExtended:
      return (!target.isShader && avoidsExtended_) || !isNative(inst) ||
             !staysWhole(m, target, operandType(inst));
    case Op::FConvert:
    case Op::ConvertSToF:
    case Op::ConvertUToF: return target.isShader && roundsToHalf(inst);
    case Op::FDiv: return target.isShader && mayLeaveDivisionRange(inst);
    case Op::FmaKHR: return !target.allows(Capability::FMAKHR) || !isNative(inst);
    case Op::AssumeTrueKHR:
    case Op::ExpectKHR: return !target.allows(Capability::ExpectAssumeKHR);
    case Op::ArithmeticFenceEXT: return !target.allows(Capability::ArithmeticFenceEXT);
    default: return false;
    }
  }

  // A kernel's driver makes a library call of a conversion of vectors, but not of scalars.
  bool convertsHalfVector(const Inst& inst) const {
    if (target.isShader || !avoidsHalfLibrary || inst.op < Op::ConvertFToU ||
        inst.op > Op::FConvert)
      return false;
    const auto isHalf = [&](Id type) {
      return isFloat(m, type) && bitWidth(m, type) == 16 && canCompute(scalarOf(m, type));
    };
    return isVector(m, inst.type) && (isHalf(inst.type) || isHalf(operandType(inst)));
  }

  Id convertLanes(const Inst& inst) {
    std::vector<Id> lanes(laneCount(m, inst.type));
    for (uint32_t lane = 0; lane < lanes.size(); ++lane) {
      lanes[lane] = emit(inst.op, scalarOf(m, inst.type), {extract(view::Unary{inst}.value, lane)});
    }
    return construct(inst.type, lanes);
  }

  // Vulkan leaves open which way a conversion to f16 rounds, and drivers cancel it against the
  // next.
  bool roundsToHalf(const Inst& inst) const {
    const Id from = operandType(inst);
    if (isFloat(m, from) && bitWidth(m, from) == 64 && !canCompute(from)) return false;
    return isFloat(m, inst.type) && floatFormatOf(m, inst.type) == kHalf && canCompute(inst.type) &&
           bitWidth(m, from) > kHalf.fractionBits + 1 && !fastMathOf(m, inst).allows(kApproximate);
  }

  // An integer that f32 must round is beyond the range of f16.
  Id convertToHalf(const Inst& inst) {
    const Expr x = f(view::Unary{inst}.value, signIf(inst.op == Op::ConvertSToF));
    const Expr nearest = real::nearestHalf(x.isFloat() && isDouble(x) ? x : x.toFloat(32));
    nearest.id();
    return emitWith({kApproximate}, nearest.to(inst.type));
  }

  // Vulkan bounds a quotient's error only while the divisor and its inverse are normal numbers.
  bool mayLeaveDivisionRange(const Inst& inst) const {
    const FastMath freedoms = fastMathOf(m, inst);
    if (!isFloat(m, inst.type) || freedoms.allows(FPFastMathMode::AllowRecip) ||
        freedoms.allowsMoreErrorThan(2.5)) {
      return false;
    }
    if (bitWidth(m, inst.type) == 64 && !canCompute(inst.type)) return false;
    return bitWidth(m, inst.type) < 32 || preservesDenormals ||
           !isModerate(view::Binary{inst}.right);
  }

  bool isModerate(Id value) const {
    const Inst& inst = m[value];
    if (const std::optional<uint64_t> bits = splatBits(m, value)) {
      const FloatFormat format = floatFormatOf(m, inst.type);
      return std::abs(decodeFloat(*bits, format)) <= std::ldexp(1.0, exponentBias(format) - 1);
    }
    if (inst.op == Op::ConvertSToF || inst.op == Op::ConvertUToF) {
      return bitWidth(m, operandType(inst)) <= 64;
    }
    if (inst.op == Op::FConvert) return floatFormatOf(m, operandType(inst)) == kHalf;
    return openClOpOf(m, inst) == ClOp::sqrt || moderate_.contains(value);
  }

  Id lowerDivision(const Inst& inst) {
    const view::Binary operands{inst};
    const Expr x = f(operands.left), y = f(operands.right);
    if (x.width() < 32) return computeInSingle(inst);
    if (!preservesDenormals) return real::divide(x, y).id();
    return callForLanes("fdiv", inst.type, {x, y},
                        [](ListRef<Expr> p) { return real::divideSubnormals(p[0], p[1]); })
        .id();
  }

  // A shader cannot let a driver fuse a sum without letting it regroup, so it is fused here.
  Id contractedProduct(const Inst& inst) const {
    if (!target.isShader || (inst.op != Op::FAdd && inst.op != Op::FSub) ||
        !isFloat(m, inst.type)) {
      return {};
    }
    const FastMath ofSum = fastMathOf(m, inst);
    if (!ofSum.allows(FPFastMathMode::AllowContract)) return {};
    const view::Binary terms{inst};
    for (const Id term : {terms.left, terms.right}) {
      if (m.opOf(term) != Op::FMul) continue;
      const FastMath common{fastMathOf(m, term).flags & ofSum.flags};
      if (common.allows(FPFastMathMode::AllowContract) &&
          !common.allows(FPFastMathMode::AllowReassoc)) {
        return term;
      }
    }
    return {};
  }

  Id contract(const Inst& sum, Id product) {
    const view::Binary terms{sum}, factors{m[product]};
    const Expr x = f(factors.left), y = f(factors.right);
    const bool subtracts = sum.op == Op::FSub;
    if (product != terms.left) return mad(subtracts ? -x : x, y, f(terms.left)).id();
    return mad(x, y, subtracts ? -f(terms.right) : f(terms.right)).id();
  }

  bool convertsByRule(Id id) const {
    const Inst& inst = m[id];
    return inst.op >= Op::ConvertFToU && inst.op <= Op::FConvert &&
           (target.isShader || !isNative(inst)) &&
           (hasDecoration(m, id, Decoration::SaturatedConversion) ||
            hasDecoration(m, id, Decoration::FPRoundingMode));
  }

  bool clampsToFloat8(Id id) const {
    return hasDecoration(m, id, Decoration::SaturatedToLargestFloat8NormalConversionEXT) &&
           !canCompute(m.typeOf(id));
  }

  Id clampToFloat8(const Inst& inst) {
    const double limit = soft_float::largestValue(soft_float::encodingOf(m, inst.type));
    const Expr given = f(view::Unary{inst}.value, signIf(inst.op == Op::ConvertSToF));
    const Expr x = given.isFloat() && isDouble(given) ? given : given.toFloat(32);
    return greater(-limit, lesser(limit, x)).to(inst.type).id();
  }

  Id lower(Id id) override {
    if (isFloat(m, m.typeOf(id)) && isModerate(id)) moderate_[id] = 1;
    return replaceInPlace(*this, id, [&] { return replacementFor(id); });
  }

  Id replacementFor(Id id) {
    const Inst& inst = m[id];
    if (inst.op == Op::ExtInst) return lowerBuiltin(*this, id);
    if (clampsToFloat8(id)) return clampToFloat8(inst);
    if (convertsByRule(id)) return lowerConversion(id);
    if (convertsHalfVector(inst)) return convertLanes(inst);
    if (const Id product = contractedProduct(inst)) return contract(inst, product);
    if (!needsExpansion(inst)) return id;
    switch (inst.op) {
    case Op::IsNan:
    case Op::IsInf:
    case Op::Dot: return computeInSingle(inst);
    case Op::BitCount: return lowerBitCount(*this, inst);
    case Op::BitReverse: return lowerBitReverse(*this, inst);
    case Op::BitFieldInsert:
    case Op::BitFieldSExtract:
    case Op::BitFieldUExtract: return bitField(inst).id();
    case Op::IAddCarry:
    case Op::ISubBorrow:
    case Op::UMulExtended:
    case Op::SMulExtended: return lowerExtended(id);
    case Op::FConvert:
    case Op::ConvertSToF:
    case Op::ConvertUToF: return convertToHalf(inst);
    case Op::FDiv: return lowerDivision(inst);
    case Op::FmaKHR: return extInst(ClOp::fma, inst.type, inst.operands());
    case Op::AssumeTrueKHR: return {};
    case Op::ExpectKHR:
    case Op::ArithmeticFenceEXT: return view::Unary{inst}.value;
    default: return arithmetic(inst).id();
    }
  }

  Expr arithmetic(const Inst& inst) {
    const Expr x = f(view::Unary{inst}.value, Sign::Signed),
               y = f(inst.operands().back().id(), Sign::Signed);
    switch (inst.op) {
    case Op::SRem: return x - x / y * y;
    case Op::FRem: return builtin(ClOp::fmod, {x, y});
    case Op::SMod:
    case Op::FMod: {
      const Expr rest = f.apply(inst.op == Op::SMod ? Op::SRem : Op::FRem, inst.type, {x, y});
      return spirula::select(rest != 0 && hasSignBit(rest) != hasSignBit(y), rest + y, rest);
    }
    case Op::IsFinite: return f(expand::isFloatClass(*this, x.id(), expand::float_class::kFinite));
    case Op::IsNormal: return f(expand::isFloatClass(*this, x.id(), expand::float_class::kNormal));
    case Op::SignBitSet: return hasSignBit(x);
    case Op::Ordered: return !(isNan(x) || isNan(y));
    case Op::Unordered: return isNan(x) || isNan(y);
    case Op::LessOrGreater: return f.apply(Op::FOrdNotEqual, inst.type, {x, y});
    case Op::SatConvertSToU: return saturate(x, inst.type, Sign::Unsigned);
    default: return saturate(x.asUnsigned(), inst.type, Sign::Signed);
    }
  }

  // The field may be empty or the whole value, and no shift here is by the whole width.
  Expr bitField(const Inst& inst) {
    const BitField field{inst};
    const Expr base = f(field.base, signIf(inst.op == Op::BitFieldSExtract));
    const Expr offset = f(field.offset).toInt(32), count = f(field.count).toInt(32);
    const Expr spare = base.width() - count;
    if (inst.op != Op::BitFieldInsert) {
      return spirula::select(count == 0, 0, base << (spare - offset) >> spare);
    }
    const Expr mask = base.like(-1) >> spare << offset;
    return spirula::select(count == 0, base, (base & ~mask) | (f(field.inserted) << offset & mask));
  }

  Id lowerExtended(Id id) {
    const Inst& inst = m[id];
    const view::Binary operands{inst};
    const Id left = operands.left, right = operands.right, type = m.typeOf(left);
    if (inst.op == Op::IAddCarry || inst.op == Op::ISubBorrow) {
      const auto check =
          inst.op == Op::IAddCarry ? expand::addWithOverflow : expand::subWithOverflow;
      const expand::Checked result = check(*this, left, right, Sign::Unsigned);
      return construct(inst.type, {result.value, intCast(result.overflow, type)});
    }
    const expand::Product product =
        expand::mulExtended(*this, left, right, signIf(inst.op == Op::SMulExtended));
    return construct(inst.type, {product.low, product.high});
  }

  Id lowerConversion(Id id) {
    const Inst& inst = m[id];
    const Op op = inst.op;
    const Sign sign = signIf(op == Op::ConvertFToS || op == Op::ConvertSToF || op == Op::SConvert);
    const Expr x = f(view::Unary{inst}.value, sign);
    const bool saturates = hasDecoration(m, id, Decoration::SaturatedConversion);
    const std::optional<uint32_t> given = decorationValue(m, id, Decoration::FPRoundingMode);
    const auto mode = given ? static_cast<FPRoundingMode>(*given) : FPRoundingMode::RTZ;
    if (isFloat(m, inst.type)) {
      const uint32_t exactWidth =
          x.isFloat() ? bitWidth(m, inst.type) : floatFormatOf(m, inst.type).fractionBits + 1;
      if (!given || x.width() <= exactWidth) return x.to(inst.type).id();
      return roundToFloat(*this, x, inst.type, mode).id();
    }
    if (!x.isFloat()) return (saturates ? saturate(x, inst.type, sign) : x.to(inst.type)).id();
    const Id whole = roundToWhole(x, mode).id();
    return saturates ? expand::floatToIntSaturating(*this, whole, inst.type, sign)
                     : floatToInt(whole, inst.type, sign);
  }

  bool avoidsExtended_;
  IdHashMap<uint8_t> moderate_;  // Values that no longer show it, now that they are lowered.
};

// What the source has is free, but not what this pass and later ones build from it.
void allowFastMath(Module& m) {
  const Id all = fastMathAnnotations(m, {kAllFastMath});
  for (const Function& function : m.functions) {
    forEachInst(m, function, [&](Id id, const Inst& inst) {
      if (!takesFastMath(m, inst)) return;
      if (!inst.annotations) {
        m[id].annotations = all;
      } else if (!hasDecoration(m, id, Decoration::NoContraction)) {
        removeDecoration(m, id, Decoration::FPFastMathMode);
        decorate(m, id, Decoration::FPFastMathMode, {kAllFastMath});
      }
    });
  }
}

}  // namespace

void math(Module& m, const PassContext& context) {
  if (context.options.fastMath) allowFastMath(m);
  specializeForFusion(m, context.target);
  MathLowering(m, context).run();
}

}  // namespace spirula::legalize
