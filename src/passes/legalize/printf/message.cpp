#include "passes/legalize/printf/message.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ir/views.h"
#include "passes/legalize/printf/strings.h"

namespace spirula::legalize {
namespace {

// What follows a `%`.
struct Conversion {
  std::string_view layout;  // Flags, width and precision.
  std::string_view length;  // With the number of lanes.
  char letter = 0;

  bool isReal() const {
    return std::string_view("aAeEfFgG").find(letter) != std::string_view::npos;
  }
  bool isSigned() const { return letter == 'd' || letter == 'i'; }
};

std::string_view takeAll(std::string_view& text, std::string_view letters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(letters));
  text.remove_prefix(taken.size());
  return taken;
}

class Translator {
 public:
  Translator(Builder& b, Operands arguments, FunctionRef<Id(Id)> numberOfString)
      : b_(b), m_(b.m), f_(b), arguments_(arguments), numberOfString_(numberOfString) {}

  Message translate(std::string_view format) {
    for (size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%')) {
      message_.format += format.substr(0, at);
      format.remove_prefix(at + 1);
      convert(takeConversion(format));
    }
    message_.format += format;
    return std::move(message_);
  }

 private:
  Conversion takeConversion(std::string_view& rest) const {
    const std::string_view start = rest;
    Conversion conversion;
    conversion.layout = takeAll(rest, "-+ #0123456789.");
    conversion.length = takeAll(rest, "vhlzjt0123456789");
    if (rest.empty()) fail(b_.loc, "printf's format ends inside a conversion");
    conversion.letter = rest[0];
    rest.remove_prefix(1);
    if (std::string_view("%diouxXfFeEgGaAcsp").find(conversion.letter) == std::string_view::npos) {
      fail(b_.loc, "OpenCL's printf has no conversion '%{}'",
           start.substr(0, start.size() - rest.size()));
    }
    return conversion;
  }

  void paste(std::string_view text) {
    for (const char letter : text) message_.format.append(letter == '%' ? 2 : 1, letter);
  }

  void add(const Conversion& conversion, Expr value) {
    const bool isLong = value.width() == 64;
    message_.format +=
        fmt::format("%{}{}{}", conversion.layout, isLong ? "l" : "", conversion.letter);
    message_.values.push_back(value.id());
  }

  void convert(const Conversion& conversion) {
    if (conversion.letter == '%') return paste("%");
    if (next_ == arguments_.size()) fail(b_.loc, "printf's format needs more arguments");
    const Id argument = arguments_[next_++].id(), type = m_.typeOf(argument);
    const bool takesPointer = conversion.letter == 's' || conversion.letter == 'p';
    const bool fits = takesPointer          ? isPointer(m_, type)
                      : conversion.isReal() ? isFloat(m_, type)
                                            : isInt(m_, type) || isBool(m_, type);
    if (!fits || bitWidth(m_, type) > 64) return convertMismatch(conversion, argument);
    if (const std::optional<std::string> text = constantText(conversion, argument))
      return paste(*text);
    if (conversion.letter == 's') return add(conversion, f_(numberOfString_(argument)));
    if (conversion.letter == 'p') {
      paste("0x");
      return add({.letter = 'x'}, f_.apply(Op::ConvertPtrToU, sizeType(m_), {f_(argument)}));
    }
    addLanes(conversion, conversion.isReal() ? realOf(argument) : integerOf(conversion, argument));
  }

  // C leaves it undefined, but such calls do occur. A number is printed as what it is.
  void convertMismatch(const Conversion& conversion, Id argument) {
    const Id type = m_.typeOf(argument);
    const bool isNumber = (isInt(m_, type) && bitWidth(m_, type) <= 64) || isFloat(m_, type);
    if ((!isNumber && !isPointer(m_, type)) || conversion.letter == 's') {
      fail(b_.loc, "printf's '%{}' cannot print a value of type {}", conversion.letter,
           describeType(m_, type));
    }
    --next_;
    convert({.letter = isPointer(m_, type) ? 'p' : isFloat(m_, type) ? 'g' : 'd'});
  }

  void addLanes(const Conversion& conversion, Expr value) {
    for (uint32_t lane = 0; lane < value.lanes(); ++lane) {
      if (lane != 0) paste(",");
      add(conversion, value.lane(lane));
    }
  }

  std::optional<std::string> constantText(const Conversion& conversion, Id argument) const {
    if (!conversion.layout.empty()) return std::nullopt;
    if (conversion.letter == 's') return constantString(m_, argument);
    const auto letter = static_cast<char>(constantBits(m_, argument).value_or(0));
    return conversion.letter == 'c' && letter > 0 ? std::optional(std::string(1, letter))
                                                  : std::nullopt;
  }

  // C turns a float into a double on the way, which would need Float64 for nothing.
  Expr realOf(Id argument) {
    if (m_.opOf(argument) == Op::FConvert && f_(argument).width() == 64) {
      argument = view::Unary{m_[argument]}.value;
    }
    const Expr value = f_(argument);
    const std::optional<double> known = constantFloat(m_, argument);
    if (known && decodeFloat(encodeFloat(*known, kSingle), kSingle) == *known) {
      return f_.of(floatType(m_, 32), *known);
    }
    return value.toFloat(std::max(32U, value.width()));
  }

  Expr integerOf(const Conversion& conversion, Id argument) {
    Expr value = f_(argument, conversion.isSigned() ? Sign::Signed : Sign::Unsigned);
    if (value.width() == 1) return value.asUnsigned().toInt(32);
    value = value.toInt(value.width() > 32 && conversion.letter != 'c' ? 64 : 32);
    if (!conversion.length.ends_with('h')) return value;
    const int spare = conversion.length.ends_with("hh") ? 24 : 16;
    return value.toInt(32) << spare >> spare;
  }

  Builder& b_;
  Module& m_;
  Formula f_;
  Operands arguments_;
  FunctionRef<Id(Id)> numberOfString_;
  size_t next_ = 0;
  Message message_;
};

}  // namespace

Message translateFormat(Builder& b, std::string_view format, Operands arguments,
                        FunctionRef<Id(Id)> numberOfString) {
  return Translator(b, arguments, numberOfString).translate(format);
}

}  // namespace spirula::legalize
