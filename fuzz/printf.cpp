// The buffer that a shader prints into, and its formats. The input has a line with the sizes of the
// arguments, as digits, a line with the format, and then the buffer.
#include "run/printf.h"

#include <algorithm>

#include "fuzz.h"

void spirula::fuzz::tryInput(const Source& source) {
  std::string_view rest = source.bytes;
  const auto takeLine = [&] {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    return line;
  };
  PrintfFormat format;
  for (const unsigned char digit : takeLine()) format.argumentBytes.push_back(digit % 16);
  format.text = takeLine();
  const PrintfFormat formats[] = {format, {"a string"}};
  accepts(source, [&](Diagnostics&) { run::formatPrintf(rest, formats); });
}
