// gpu.printf, vector.print and the message of cf.assert, as OpenCL's printf.
#include <algorithm>
#include <string>

#include "emit/c_string.h"
#include "from_mlir/ops/rules.h"
#include "from_mlir/types/lanes.h"

namespace spirula::from_mlir {
namespace {

class Message {
 public:
  explicit Message(Lowering& l) : l_(l) {}

  void addText(std::string_view text) {
    for (const char c : text) format_.append(c == '%' ? 2 : 1, c);
  }

  // `options` are the flags, width and precision. The length modifier follows from the value.
  void addNumber(Id value, std::string_view options, char conversion) {
    const Id type = l_.typeOf(value);
    const bool wantsFloat = std::string_view("aAeEfFgG").find(conversion) != std::string_view::npos;
    const bool wantsInt = std::string_view("cdiouxX").find(conversion) != std::string_view::npos;
    const uint32_t width = bitWidth(l_.m, type);
    if (wantsFloat == wantsInt || wantsFloat != isFloat(l_.m, type) || width > 64) {
      fail(l_.loc, "'%{}' cannot print a value of type {}", conversion, describeType(l_.m, type));
    }
    const uint32_t printed = width > 32 ? 64 : 32;
    const bool isSigned = width != 1 && (conversion == 'd' || conversion == 'i');
    arguments_.emplace_back(wantsFloat ? l_.floatCast(value, floatType(l_.m, printed))
                                       : l_.intCast(value, intType(l_.m, printed),
                                                    isSigned ? Sign::Signed : Sign::Unsigned));
    format_ += fmt::format("%{}{}{}", options, wantsInt && printed == 64 ? "l" : "", conversion);
  }

  void print() {
    arguments_.insert(arguments_.begin(), addCString(l_.m, format_, l_.loc));
    l_.extInst(ClOp::printf, intType(l_.m, 32), arguments_);
  }

 private:
  Lowering& l_;
  std::string format_;
  std::vector<Operand> arguments_;
};

Id formatted(Lowering& l, Operation op) {
  Message message(l);
  std::string_view rest = op.attr("format").string();
  size_t next = 0;
  for (size_t percent = rest.find('%'); percent != std::string_view::npos;
       percent = rest.find('%')) {
    message.addText(rest.substr(0, percent));
    const size_t length = rest.find_first_not_of("-+ #0123456789.", percent + 1);
    const size_t conversion = rest.find_first_not_of("hljztL", length);
    if (conversion == std::string_view::npos) fail(l.loc, "the format ends inside a conversion");
    if (rest[conversion] == '%') {
      message.addText("%");
    } else if (next == op.operandCount()) {
      fail(l.loc, "the format needs more than {} arguments", next);
    } else {
      message.addNumber(l.operand(op, next++), rest.substr(percent + 1, length - percent - 1),
                        rest[conversion]);
    }
    rest.remove_prefix(conversion + 1);
  }
  message.addText(rest);
  message.print();
  return {};
}

// As MLIR's runtime prints it: ( ( 1, 2 ), ( 3, 4 ) ).
void addVector(Lowering& l, Message& message, const TypeInfo& type, Id value) {
  if (type.kind == TypeKind::Complex || type.storedBits == 0) {
    fail(l.loc, "'vector.print' cannot print '{}'", type.source.text());
  }
  const TypeInfo& scalar = *type.scalar;
  const bool isUnsigned = scalar.isUnsigned || scalar.kind == TypeKind::Index;
  const char conversion = scalar.kind == TypeKind::Float ? 'g' : isUnsigned ? 'u' : 'd';
  Shape shape = type.shape;
  if (shape.empty() && type.kind == TypeKind::Vector) shape.push_back(1);
  size_t lane = 0;
  forEachPoint(shape, [&](const Point& point) {
    if (lane != 0) message.addText(", ");
    for (size_t i = point.size(); i > 0 && point[i - 1] == 0; --i) message.addText("( ");
    message.addNumber(laneOf(l, value, lane++), "", conversion);
    for (size_t i = point.size(); i > 0 && point[i - 1] + 1 == shape[i - 1]; --i)
      message.addText(" )");
  });
}

Id printVector(Lowering& l, Operation op) {
  static constexpr std::string_view kPunctuation[] = {"", "\n", ", ", "( ", " )"};
  Message message(l);
  if (op.operandCount() != 0) addVector(l, message, l.operandType(op), l.operand(op));
  const Attr text = op.attr("stringLiteral"), punctuation = op.attr("punctuation");
  message.addText(text ? text.string() : kPunctuation[punctuation ? punctuation.integer() : 1]);
  message.print();
  return {};
}

Id assertion(Lowering& l, Operation op) {
  const Input& input = l.module.input;
  l.ifThen(l.unary(Op::LogicalNot, l.operand(op)), [&] {
    if (input.options.debugLines) {
      Message message(l);
      if (const std::optional<Origin> origin = op.origin()) {
        const Origin place = input.locations.spelledOut(*origin);
        message.addText(fmt::format("{}:{}: ", place.file, place.line));
      }
      message.addText(fmt::format("assertion failed: {}\n", op.attr("msg").string()));
      message.print();
    }
    l.emit(Op::Trap, {}, {});
  });
  return {};
}

constexpr std::string_view kPrintf = "As [printf](emulation.md#printf)";

constexpr OpRule kRules[] = {
    {"cf.assert", assertion,
     "One that fails ends the invocation. With `-g`, it first prints its message"},
    {"gpu.printf", formatted, kPrintf},
    {"vector.print", printVector, kPrintf},
};

}  // namespace

Rules printRules() { return kRules; }

}  // namespace spirula::from_mlir
