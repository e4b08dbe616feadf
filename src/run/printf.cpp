#include "run/printf.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "support/bits.h"
#include "support/numbers.h"

namespace spirula::run {
namespace {

constexpr std::string_view kDigits = "0123456789";

uint64_t bitsOf(std::string_view bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), std::min(bytes.size(), sizeof bits));
  return bits;
}

std::string_view takeAll(std::string_view& text, std::string_view letters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(letters));
  text.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& text, std::string_view start) {
  const bool isThere = text.starts_with(start);
  if (isThere) text.remove_prefix(start.size());
  return isThere;
}

// What follows a `%`. A format comes from the module, so only these parts reach the C library.
struct Conversion {
  explicit Conversion(std::string_view& rest) : flags(takeAll(rest, "-+ #0")) {
    width = takeNumber(rest);
    if (take(rest, ".")) precision = takeNumber(rest);
    if (take(rest, "v")) lanes = std::max(takeNumber(rest), 1);
    laneSize = take(rest, "hh") ? 1 : take(rest, "hl") ? 4 : take(rest, "h") ? 2 : 0;
    if (!takeAll(rest, "lzjt").empty()) laneSize = 8;
    letter = rest.empty() ? '\0' : rest[0];
    rest.remove_prefix(rest.empty() ? 0 : 1);
  }

  static int takeNumber(std::string_view& rest) {
    constexpr int kMost = 1 << 16;
    return std::min(parseNumber<int>(takeAll(rest, kDigits)).value_or(0), kMost);
  }

  bool isOneOf(std::string_view letters) const { return letters.find(letter) != letters.npos; }

  template <typename Value>
  std::string print(std::string_view ending, Value value) const {
    const std::string format = "%" + std::string(flags) + "*.*" + std::string(ending);
    const int size = std::snprintf(nullptr, 0, format.c_str(), width, precision, value);
    std::string text(static_cast<size_t>(std::max(size, 0)), '\0');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), width, precision, value);
    return text;
  }

  std::string_view flags;
  int width = 0, precision = -1, lanes = 1;
  size_t laneSize = 0;  // Zero if the format does not say.
  char letter = 0;
};

class Printer {
 public:
  Printer(std::string_view records, std::span<const PrintfFormat> formats)
      : rest_(records), formats_(formats) {}

  Printed print() {
    while (!rest_.empty() && !printed_.isCutOff) printed_.isCutOff = !printRecord();
    return std::move(printed_);
  }

 private:
  bool printRecord() {
    const uint64_t index = bitsOf(rest_.substr(0, 4));
    if (index >= formats_.size()) return false;
    std::vector<std::string_view> arguments;
    uint64_t end = 4;
    for (const uint32_t size : formats_[index].argumentBytes) {
      if (end + alignUp(size, 4) > rest_.size()) return false;
      arguments.push_back(rest_.substr(end, size));
      end += alignUp(size, 4);
    }
    rest_.remove_prefix(end);
    printFormat(formats_[index].text, arguments);
    return true;
  }

  void printFormat(std::string_view format, std::span<const std::string_view> arguments) {
    std::string& text = printed_.text;
    for (size_t at = format.find('%'); at != format.npos; at = format.find('%')) {
      text += format.substr(0, at);
      format.remove_prefix(at + 1);
      const Conversion conversion(format);
      if (conversion.letter == '%') {
        text += '%';
      } else if (!arguments.empty()) {
        printArgument(conversion, arguments.front());
        arguments = arguments.subspan(1);
      }
    }
    text += format;
  }

  void printArgument(const Conversion& conversion, std::string_view bytes) {
    const auto lanes = static_cast<size_t>(conversion.lanes);
    const size_t size = lanes > 1 && conversion.laneSize != 0
                            ? conversion.laneSize
                            : bytes.size() / (lanes == 3 ? 4 : lanes);
    for (size_t lane = 0; lane < lanes && size != 0 && (lane + 1) * size <= bytes.size(); ++lane) {
      if (lane != 0) printed_.text += ',';
      printed_.text += formatLane(conversion, bytes.substr(lane * size, size));
    }
  }

  std::string formatLane(const Conversion& conversion, std::string_view bytes) const {
    const uint64_t bits = bitsOf(bytes);
    const std::string letter(1, conversion.letter);
    if (conversion.isOneOf("aAeEfFgG")) {
      const FloatFormat format = bytes.size() == 8 ? kDouble : bytes.size() == 2 ? kHalf : kSingle;
      return conversion.print(letter, decodeFloat(bits, format));
    }
    if (conversion.letter == 's') {
      return conversion.print("s", bits < formats_.size() ? formats_[bits].text.c_str() : "");
    }
    if (conversion.letter == 'c') return conversion.print("c", static_cast<int>(bits & 0xff));
    const size_t named = conversion.laneSize != 0 ? conversion.laneSize : sizeof bits;
    const auto width = static_cast<unsigned>(8 * std::min(bytes.size(), named));
    if (conversion.isOneOf("di")) {
      return conversion.print("lld", static_cast<long long>(signExtend(bits, width)));
    }
    const auto number = static_cast<unsigned long long>(bits & lowBits(width));
    if (conversion.letter == 'p') return "0x" + conversion.print("llx", number);
    return conversion.isOneOf("ouxX") ? conversion.print("ll" + letter, number) : "";
  }

  std::string_view rest_;
  std::span<const PrintfFormat> formats_;
  Printed printed_;
};

}  // namespace

Printed formatPrintf(std::string_view buffer, std::span<const PrintfFormat> formats) {
  if (buffer.size() < 4) return {};
  const uint64_t used = 4 * bitsOf(buffer.substr(0, 4)), room = (buffer.size() - 4) / 4 * 4;
  Printed printed = Printer(buffer.substr(4, std::min(used, room)), formats).print();
  printed.isCutOff |= used > room;
  return printed;
}

}  // namespace spirula::run
