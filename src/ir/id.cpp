#include "ir/id.h"

#include <bit>
#include <cstring>

namespace spirula {

static_assert(std::endian::native == std::endian::little, "strings are viewed in place");

void appendString(std::vector<Operand>& operands, std::string_view text) {
  text = text.substr(0, text.find('\0'));
  const size_t start = operands.size();
  operands.resize(start + stringWords(text));
  text.copy(reinterpret_cast<char*>(&operands[start]), text.size());
}

std::string_view readString(Operands operands) {
  if (operands.empty()) return {};
  const auto* bytes = reinterpret_cast<const char*>(operands.data());
  return {bytes, ::strnlen(bytes, operands.size_bytes())};
}

}  // namespace spirula
