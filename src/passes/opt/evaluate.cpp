#include "passes/opt/evaluate.h"

#include <bit>
#include <cmath>

#include "ir/types.h"

namespace spirula::opt {
namespace {

using Bits = std::optional<uint64_t>;

// Devices may flush denormals, and need not have infinities and NaNs.
bool isOrdinary(uint64_t bits, FloatFormat format) {
  const uint64_t magnitude = bits & lowBits(format.exponentBits + format.fractionBits);
  const uint64_t exponent = magnitude >> format.fractionBits;
  return magnitude == 0 || (exponent != 0 && exponent != lowBits(format.exponentBits));
}

// Only IEEE's own formats and bfloat16: the 8-bit ones use the top exponent for numbers.
std::optional<double> decode(const Module& m, Id type, uint64_t bits) {
  if (bitWidth(m, type) < 16 || !isOrdinary(bits, floatFormatOf(m, type))) return std::nullopt;
  return decodeFloat(bits, floatFormatOf(m, type));
}

Bits encode(const Module& m, Id type, double value) {
  if (bitWidth(m, type) < 16) return std::nullopt;
  const uint64_t bits = encodeFloat(value, floatFormatOf(m, type));
  return isOrdinary(bits, floatFormatOf(m, type)) ? Bits(bits) : std::nullopt;
}

// A double has more than twice the digits of the narrower formats, so rounding twice is exact.
Bits evaluateFloat(const Module& m, Op op, Id type, double left, double right) {
  switch (op) {
  case Op::FAdd: return encode(m, type, left + right);
  case Op::FSub: return encode(m, type, left - right);
  case Op::FMul: return encode(m, type, left * right);
  case Op::FDiv: return right == 0 ? std::nullopt : encode(m, type, left / right);
  case Op::FOrdEqual:
  case Op::FUnordEqual: return left == right;
  case Op::FOrdNotEqual:
  case Op::FUnordNotEqual: return left != right;
  case Op::FOrdLessThan:
  case Op::FUnordLessThan: return left < right;
  case Op::FOrdLessThanEqual:
  case Op::FUnordLessThanEqual: return left <= right;
  case Op::FOrdGreaterThan:
  case Op::FUnordGreaterThan: return left > right;
  case Op::FOrdGreaterThanEqual:
  case Op::FUnordGreaterThanEqual: return left >= right;
  default: return std::nullopt;
  }
}

Bits divide(Op op, uint32_t width, uint64_t left, uint64_t right) {
  if (right == 0) return std::nullopt;
  if (op == Op::UDiv) return left / right;
  if (op == Op::UMod) return left % right;
  const int64_t dividend = signExtend(left, width);
  const int64_t divisor = signExtend(right, width);
  if (divisor == -1) return op == Op::SDiv ? 0 - left : 0;
  if (op == Op::SDiv) return dividend / divisor;
  const int64_t rest = dividend % divisor;
  return op == Op::SMod && rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

Bits evaluateUncut(Op op, uint32_t width, uint64_t left, uint64_t right) {
  const int64_t signedLeft = signExtend(left, width);
  const int64_t signedRight = signExtend(right, width);
  switch (op) {
  case Op::IAdd: return left + right;
  case Op::ISub: return left - right;
  case Op::IMul: return left * right;
  case Op::UDiv:
  case Op::UMod:
  case Op::SDiv:
  case Op::SRem:
  case Op::SMod: return divide(op, width, left, right);
  case Op::LogicalAnd:
  case Op::BitwiseAnd: return left & right;
  case Op::LogicalOr:
  case Op::BitwiseOr: return left | right;
  case Op::BitwiseXor: return left ^ right;
  case Op::ShiftLeftLogical: return right < width ? Bits(left << right) : std::nullopt;
  case Op::ShiftRightLogical: return right < width ? Bits(left >> right) : std::nullopt;
  case Op::ShiftRightArithmetic: return right < width ? Bits(signedLeft >> right) : std::nullopt;
  case Op::LogicalEqual:
  case Op::IEqual: return left == right;
  case Op::LogicalNotEqual:
  case Op::INotEqual: return left != right;
  case Op::ULessThan: return left < right;
  case Op::ULessThanEqual: return left <= right;
  case Op::UGreaterThan: return left > right;
  case Op::UGreaterThanEqual: return left >= right;
  case Op::SLessThan: return signedLeft < signedRight;
  case Op::SLessThanEqual: return signedLeft <= signedRight;
  case Op::SGreaterThan: return signedLeft > signedRight;
  case Op::SGreaterThanEqual: return signedLeft >= signedRight;
  default: return std::nullopt;
  }
}

Bits floatToInteger(double value, uint32_t width, bool isSigned) {
  const double limit = std::ldexp(1.0, static_cast<int>(isSigned ? width - 1 : width));
  if (value >= limit || value < (isSigned ? -limit : 0)) return std::nullopt;
  return isSigned ? static_cast<uint64_t>(static_cast<int64_t>(value))
                  : static_cast<uint64_t>(value);
}

Bits convertFloat(const Module& m, Op op, Id from, Id to, uint64_t bits) {
  const auto value = decode(m, from, bits);
  if (!value) return std::nullopt;
  if (op == Op::FConvert) return encode(m, to, *value);
  return floatToInteger(*value, bitWidth(m, to), op == Op::ConvertFToS);
}

}  // namespace

Bits evaluateInteger(Op op, uint32_t width, uint64_t left, uint64_t right) {
  const Bits result = evaluateUncut(op, width, left, right);
  return result ? Bits(*result & lowBits(width)) : std::nullopt;
}

Bits evaluateBinary(const Module& m, Op op, Id type, uint64_t left, uint64_t right) {
  if (!isFloat(m, type)) return evaluateInteger(op, bitWidth(m, type), left, right);
  const auto first = decode(m, type, left);
  const auto second = decode(m, type, right);
  return first && second ? evaluateFloat(m, op, type, *first, *second) : std::nullopt;
}

Bits evaluateUnary(const Module& m, Op op, Id from, Id to, uint64_t value) {
  constexpr int64_t kExactInDouble = int64_t{1} << 53;
  const uint32_t width = bitWidth(m, from);
  const int64_t number = signExtend(value, width);
  switch (op) {
  case Op::Bitcast: return width == bitWidth(m, to) ? Bits(value) : std::nullopt;
  case Op::UConvert: return value;
  case Op::SConvert: return number;
  case Op::LogicalNot:
  case Op::Not: return ~value;
  case Op::SNegate: return 0 - value;
  case Op::BitCount: return std::popcount(value);
  case Op::FNegate:
    return decode(m, from, value) ? Bits(value ^ uint64_t{1} << (width - 1)) : std::nullopt;
  case Op::ConvertUToF:
    return value < kExactInDouble ? encode(m, to, static_cast<double>(value)) : std::nullopt;
  case Op::ConvertSToF:
    if (number >= kExactInDouble || number <= -kExactInDouble) return std::nullopt;
    return encode(m, to, static_cast<double>(number));
  case Op::FConvert:
  case Op::ConvertFToS:
  case Op::ConvertFToU: return convertFloat(m, op, from, to, value);
  default: return std::nullopt;
  }
}

}  // namespace spirula::opt
