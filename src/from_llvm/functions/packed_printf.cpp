#include "from_llvm/functions/packed_printf.h"

#include <string>
#include <vector>

#include "emit/c_string.h"
#include "from_llvm/errors.h"

namespace spirula::from_llvm {
namespace {

bool isAmong(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

// Moves a conversion, which follows a '%', from `format` to `text`, as OpenCL spells it. Gives the
// type of its argument, if it has one.
Id moveConversion(Module& m, std::string_view& format, std::string& text) {
  const size_t length = format.find_first_not_of("-+ #.0123456789");
  const size_t end = format.find_first_not_of("hlzjt", length);
  const char letter = end < format.size() ? format[end] : '?';
  if (!isAmong(letter, "%cdiouxXaAeEfFgG")) {
    refuse("printf can print only numbers and characters here, not '%{}'",
           format.substr(0, end < format.size() ? end + 1 : end));
  }
  const std::string_view size = format.substr(length, end - length);
  const bool isFloat = isAmong(letter, "aAeEfFgG"), isLong = !size.empty() && size[0] != 'h';
  text.append(format.substr(0, length)).append(isFloat ? "" : isLong ? "l" : size) += letter;
  format.remove_prefix(end + 1);
  if (letter == '%') return {};
  return isFloat ? floatType(m, 64) : intType(m, isLong ? 64 : 32);
}

}  // namespace

Id lowerPackedPrintf(Builder& b, std::string_view format, Id arguments) {
  Module& m = b.m;
  std::string text;
  std::vector<Operand> operands(1);
  uint64_t offset = 0;
  while (!format.empty()) {
    const char letter = format.front();
    text += letter;
    format.remove_prefix(1);
    const Id type = letter == '%' ? moveConversion(m, format, text) : Id{};
    if (!type) continue;
    const uint32_t size = bitWidth(m, type) / 8;
    offset = alignUp(offset, size);
    operands.emplace_back(b.load(type, b.offsetPointer(arguments, static_cast<int64_t>(offset))));
    offset += size;
  }
  operands[0] = b.typedPointer(addCString(m, text, b.loc), intType(m, 8));
  return b.extInst(ClOp::printf, intType(m, 32), operands);
}

}  // namespace spirula::from_llvm
