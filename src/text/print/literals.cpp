#include "text/print/literals.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "ir/declaration_views.h"
#include "ir/types.h"

namespace spirula::text {
namespace {

// The fewest digits that come back as the same bits by way of a double, as they do in MLIR.
std::string shortestDigits(double value, uint64_t bits, FloatFormat format) {
  char buffer[40];
  char* const end = std::end(buffer);
  if (format == kSingle) {
    char* const last = std::to_chars(buffer, end, static_cast<float>(value)).ptr;
    // Without an exponent there are too few decimal places for the two roundings to disagree.
    if (std::find(buffer, last, 'e') == last) return {buffer, last};
    double read = 0;
    std::from_chars(buffer, last, read);
    if (encodeFloat(read, format) == bits) return {buffer, last};
  } else if (format != kDouble) {
    for (int digits = 1; digits <= 5; ++digits) {
      double rounded = 0;
      std::from_chars(buffer,
                      std::to_chars(buffer, end, value, std::chars_format::general, digits).ptr,
                      rounded);
      if (encodeFloat(rounded, format) != bits) continue;
      value = rounded;
      break;
    }
  }
  return {buffer, std::to_chars(buffer, end, value).ptr};
}

}  // namespace

std::string floatLiteral(uint64_t bits, FloatFormat format) {
  const double value = decodeFloat(bits, format);
  if (!std::isfinite(value)) return fmt::format("0x{:X}", bits);
  std::string text = shortestDigits(value, bits, format);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::string scalarLiteral(const Module& m, Id type, uint64_t bits) {
  const Inst& inst = m[type];
  if (inst.op == Op::TypeBool) return bits != 0 ? "true" : "false";
  if (inst.op == Op::TypeFloat) return floatLiteral(bits, floatFormatOf(m, type));
  // A signless integer reads best as negative only if it is near zero, like the -1 of a mask.
  constexpr int64_t kSmall = 0x10000;
  const view::IntType integer{inst};
  const int64_t value = signExtend(bits, integer.width);
  const bool isSigned = integer.signedness == 1 || (integer.width >= 32 && value > -kSmall);
  return isSigned ? std::to_string(value) : std::to_string(bits);
}

std::optional<uint64_t> literalBits(const Module& m, const Inst& constant) {
  const Inst& type = m[constant.type];
  if (type.op != Op::TypeInt && type.op != Op::TypeFloat) return std::nullopt;
  const uint32_t width = bitWidth(m, constant.type);
  if (constant.size != ceilDiv(width, 32)) return std::nullopt;
  const uint32_t low = constant.operands().front().word;
  if (width > 32) return uint64_t{constant.operands()[1].word} << 32 | low;
  const uint64_t bits = low & lowBits(width);
  const bool isSigned = type.op == Op::TypeInt && view::IntType{type}.signedness != 0;
  const auto word =
      static_cast<uint32_t>(isSigned ? signExtend(bits, width) : static_cast<int64_t>(bits));
  return word == low ? std::optional(bits) : std::nullopt;
}

}  // namespace spirula::text
