// OpenCL.std's integer functions, for any width.
#include <algorithm>
#include <array>

#include "emit/expand.h"
#include "passes/legalize/math/builtins.h"

namespace spirula::legalize {
namespace {

bool isSignedBuiltin(ClOp op) {
  switch (op) {
  case ClOp::s_abs:
  case ClOp::s_abs_diff:
  case ClOp::s_add_sat:
  case ClOp::s_sub_sat:
  case ClOp::s_hadd:
  case ClOp::s_rhadd:
  case ClOp::s_clamp:
  case ClOp::s_min:
  case ClOp::s_max:
  case ClOp::s_mul_hi:
  case ClOp::s_mad_hi:
  case ClOp::s_mad_sat: return true;
  default: return false;
  }
}

bool isSigned(Expr x) { return x.sign() == Sign::Signed; }

// Folds `step` over the 32-bit words of `x`, lowest first. It gets the number of bits below each.
Expr foldWords(Expr x, Expr start, FunctionRef<Expr(Expr sofar, Expr word, uint32_t below)> step) {
  for (uint32_t below = 0; below < x.width(); below += 32) {
    start = step(start, (x >> below).toInt(32), below);
    start.id();
  }
  return start;
}

Expr countOnes(const InstLowering& pass, Expr x) {
  return foldWords(x, x.toInt(32).like(0),
                   [&](Expr sum, Expr word, uint32_t) {
                     return sum + (pass.target.isShader
                                       ? x.formula().apply(Op::BitCount, word.type(), {word})
                                       : builtin(ClOp::popcount, {word}));
                   })
      .to(x.type());
}

Expr countLeadingZeros(const InstLowering& pass, Expr x) {
  return foldWords(x, x,
                   [&](Expr lower, Expr word, uint32_t below) {
                     // Both give -1 for zero.
                     const Expr highest = pass.target.isShader ? glsl(GlslOp::FindUMsb, {word})
                                                               : 31 - builtin(ClOp::clz, {word});
                     const Expr count = x.width() - 1 - below - highest;
                     return below == 0 ? count : select(word == 0, lower, count);
                   })
      .to(x.type());
}

Expr countTrailingZeros(Expr x) { return builtin(ClOp::popcount, {~x & (x - 1)}); }

Expr highProduct(InstLowering& pass, Expr x, Expr y) {
  if (pass.target.isShader && x.width() >= 32 && pass.canCompute(x.type())) {
    if (!staysWhole(pass.m, pass.target, x.type())) {
      return pass.f.fromLanes(
          x.type(), [&](uint32_t lane) { return highProduct(pass, x.lane(lane), y.lane(lane)); });
    }
    const Op op = isSigned(x) ? Op::SMulExtended : Op::UMulExtended;
    const Id both = pass.emit(op, structType(pass.m, {x.type(), x.type()}), {x.id(), y.id()});
    return pass.f(pass.extract(both, 1), x.sign());
  }
  const uint32_t wide = std::max(32U, 2 * x.width());
  return (x.toInt(wide) * y.toInt(wide) >> x.width()).to(x.type());
}

// The limit on the side of a signed `model`'s sign.
Expr limitLike(Expr model) {
  return (model >> (model.width() - 1)) ^ model.mask(0, model.width() - 1);
}

Expr multiplyAddSaturating(Expr x, Expr y, Expr z) {
  const uint32_t width = x.width(), wide = std::max(32U, 2 * width);
  const Expr sum = x.toInt(wide) * y.toInt(wide) + z.toInt(wide), low = sum.to(x.type());
  const Expr limit = isSigned(x) ? limitLike((sum >> width).to(x.type())) : x.like(-1);
  return select(low.toInt(wide) == sum, low, limit);
}

// Hashes are made of little else, so this does without a `Formula`.
Id rotateByConstant(Builder& b, Id value, uint64_t amount) {
  const uint32_t last = bitWidth(b.m, b.m.typeOf(value)) - 1;
  if ((amount & last) == 0) return value;
  const Id upper = b.binary(Op::ShiftLeftLogical, value, static_cast<int64_t>(amount & last));
  const Id lower = b.binary(Op::ShiftRightLogical, value, static_cast<int64_t>(-amount & last));
  return b.binary(Op::BitwiseOr, upper, lower);
}

std::optional<Expr> expandInteger(InstLowering& pass, ClOp op, Id type, Expr x, Expr y, Expr z) {
  switch (op) {
  case ClOp::u_abs: return x;
  case ClOp::s_abs_diff:
  case ClOp::u_abs_diff: return select(x < y, y - x, x - y);
  case ClOp::u_add_sat: return x + builtin(ClOp::u_min, {y, ~x});
  case ClOp::u_sub_sat: return x - builtin(ClOp::u_min, {x, y});
  case ClOp::s_add_sat:
  case ClOp::s_sub_sat: {
    const auto check = op == ClOp::s_add_sat ? expand::addWithOverflow : expand::subWithOverflow;
    const expand::Checked result = check(pass, x.id(), y.id(), Sign::Signed);
    return select(pass.f(result.overflow), limitLike(x), pass.f(result.value));
  }
  case ClOp::s_hadd:
  case ClOp::u_hadd: return (x & y) + ((x ^ y) >> 1);
  case ClOp::s_rhadd:
  case ClOp::u_rhadd: return (x | y) - ((x ^ y) >> 1);
  case ClOp::s_mul_hi:
  case ClOp::u_mul_hi: return highProduct(pass, x, y);
  case ClOp::s_mad_hi: return builtin(ClOp::s_mul_hi, {x, y}) + z;
  case ClOp::u_mad_hi: return builtin(ClOp::u_mul_hi, {x, y}) + z;
  case ClOp::s_mad_sat:
  case ClOp::u_mad_sat: return multiplyAddSaturating(x, y, z);
  case ClOp::s_mul24:
  case ClOp::u_mul24: return x * y;
  case ClOp::s_mad24:
  case ClOp::u_mad24: return x * y + z;
  case ClOp::s_upsample:
  case ClOp::u_upsample: return x.to(type) << x.width() | y.to(type);
  case ClOp::clz: return countLeadingZeros(pass, x);
  case ClOp::ctz: return countTrailingZeros(x);
  case ClOp::popcount: return countOnes(pass, x);
  case ClOp::rotate: {
    const uint32_t last = x.width() - 1;
    return x << (y & last) | x >> (-y & last);
  }
  case ClOp::bitselect: return (x.bits() ^ ((x.bits() ^ y.bits()) & z.bits())).reinterpret(type);
  case ClOp::select: return select(isVector(pass.m, type) ? hasSignBit(z) : z != 0, y, x);
  case ClOp::s_abs: return select(x < 0, -x, x);
  case ClOp::s_min:
  case ClOp::u_min: return lesser(x, y);
  case ClOp::s_max:
  case ClOp::u_max: return greater(x, y);
  case ClOp::s_clamp:
  case ClOp::u_clamp: return lesser(greater(x, y), z);
  default: return std::nullopt;
  }
}

Expr reverseWord(const InstLowering& pass, Expr word) {
  if (pass.target.isShader || pass.target.allows(Capability::BitInstructions)) {
    return word.formula().apply(Op::BitReverse, word.type(), {word});
  }
  uint32_t mask = 0xffff;
  for (uint32_t span = 16; span != 0; span /= 2, mask ^= mask << span) {
    word = (word >> span & mask) | (word & mask) << span;
  }
  return word;
}

}  // namespace

std::optional<Id> lowerIntegerBuiltin(InstLowering& pass, ClOp op, const Inst& inst) {
  const bool isInteger =
      (op >= ClOp::s_abs && op <= ClOp::u_mul24) || (op >= ClOp::u_abs && op <= ClOp::u_mad_hi);
  if (!isInteger && op != ClOp::bitselect && op != ClOp::select) return std::nullopt;
  const view::ExtInst call{inst};
  if (op == ClOp::rotate) {
    if (const std::optional<uint64_t> fixed = splatBits(pass.m, call.argument(1)))
      return rotateByConstant(pass, call.argument(0), *fixed);
  }
  std::array<Expr, 3> operands;
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    operands.at(index) =
        pass.f(call.argument(index), isSignedBuiltin(op) ? Sign::Signed : Sign::Unsigned);
  }
  return expandInteger(pass, op, inst.type, operands[0], operands[1], operands[2]).value().id();
}

Id lowerBitCount(InstLowering& pass, const Inst& inst) {
  return countOnes(pass, pass.f(view::Unary{inst}.value)).to(inst.type).id();
}

Id lowerBitReverse(InstLowering& pass, const Inst& inst) {
  const Expr x = pass.f(view::Unary{inst}.value);
  return foldWords(x, x.like(0),
                   [&](Expr result, Expr word, uint32_t below) {
                     const uint32_t above = x.width() - below;
                     const Expr reversed = reverseWord(pass, word);
                     return result | (above >= 32 ? reversed.to(inst.type) << (above - 32)
                                                  : (reversed >> (32 - above)).to(inst.type));
                   })
      .id();
}

}  // namespace spirula::legalize
