// printf in a shader, as NonSemantic.DebugPrintf, which takes its format as an OpString.
#include <string>
#include <vector>

#include "passes/legalize/math/builtins.h"

namespace spirula::legalize {
namespace {

// The C string at a constant address in a module-level array of bytes.
std::optional<std::string> constantString(Module& m, Id pointer) {
  uint64_t offset = 0;
  while (!isVariableOp(m.opOf(pointer))) {
    const Inst& inst = m[pointer];
    const bool isConstant = inst.op == Op::SpecConstantOp;
    const Op op = isConstant ? view::SpecConstantOp{inst}.op : inst.op;
    const Operands operands = isConstant ? view::SpecConstantOp{inst}.operands : inst.operands();
    if (op == Op::PtrOffset) {
      const std::optional<int64_t> index =
          constantSigned(m, operands[view::PtrOffset::kIndex].id());
      if (!index) return std::nullopt;
      offset += static_cast<uint64_t>(*index) * operands[view::PtrOffset::kStride].word;
    } else if (op != Op::Bitcast && op != Op::PtrCastToGeneric && op != Op::GenericCastToPtr) {
      return std::nullopt;
    }
    pointer = operands[view::Access::kPointer].id();
  }
  const Id bytes = initializerOf(m, pointer);
  if (!bytes || !isArray(m, m.typeOf(bytes)) || partType(m, m.typeOf(bytes)) != intType(m, 8)) {
    return std::nullopt;
  }
  std::string text;
  for (; offset < partCount(m, m.typeOf(bytes)); ++offset) {
    const uint64_t byte =
        constantBits(m, constantPart(m, bytes, static_cast<uint32_t>(offset))).value_or(0);
    if (byte == 0) break;
    text += static_cast<char>(byte);
  }
  return text;
}

// Rewrites a format for DebugPrintf, which has no strings, no characters and no narrow types.
class FormatTranslator {
 public:
  FormatTranslator(InstLowering& pass, Operands arguments) : pass_(pass), arguments_(arguments) {}

  // The operands of the DebugPrintf.
  std::vector<Operand> translate(std::string_view format) {
    for (size_t at = 0; at < format.size(); ++at) {
      const size_t end = format[at] == '%' ? format.find_first_of("%diouxXfFeEgGaAcsp", at + 1)
                                           : std::string_view::npos;
      if (end == std::string_view::npos) {
        appendText(format.substr(at, 1));
        continue;
      }
      convert(format.substr(at + 1, end - at - 1), format[end]);
      at = end;
    }
    operands_.insert(operands_.begin(), stringOf(pass_.m, text_));
    return operands_;
  }

 private:
  void appendText(std::string_view text) {
    for (const char letter : text) text_.append(letter == '%' ? 2 : 1, letter);
  }

  void convert(std::string_view options, char letter) {
    if (letter == '%') return appendText("%");
    if (next_ == arguments_.size()) fail(pass_.loc, "printf's format needs more arguments");
    const Id argument = arguments_[next_++].id();
    Module& m = pass_.m;
    if (letter == 'c' && constantBits(m, argument)) {
      return appendText(std::string(1, static_cast<char>(*constantBits(m, argument))));
    }
    if (letter == 's' || letter == 'c' || isPointer(m, m.typeOf(argument))) {
      const std::optional<std::string> text =
          letter == 's' ? constantString(m, argument) : std::nullopt;
      if (text) return appendText(*text);
      fail(pass_.loc,
           "printf in a shader cannot print '%{}' of a value that is known only at run time",
           letter);
    }
    const Expr value = printable(argument, letter == 'd' || letter == 'i');
    const std::string_view flags = options.substr(0, options.find_first_of("vhlzjt"));
    for (uint32_t lane = 0; lane < value.lanes(); ++lane) {
      text_ += fmt::format("{}%{}{}{}", lane == 0 ? "" : ",", flags, value.width() == 64 ? "l" : "",
                           letter);
      operands_.emplace_back(value.lane(lane).id());
    }
  }

  Expr printable(Id argument, bool isSigned) {
    const Module& m = pass_.m;
    // C turns a float into a double on the way, which would need Float64 for nothing.
    if (m.opOf(argument) == Op::FConvert && bitWidth(m, m.typeOf(argument)) == 64) {
      argument = view::Unary{m[argument]}.value;
    }
    const Expr value = pass_.f(argument, isSigned ? Sign::Signed : Sign::Unsigned);
    if (value.isFloat())
      return value.toFloat(value.width() == 64 && pass_.canCompute(value.type()) ? 64 : 32);
    if (value.width() == 1) return value.asUnsigned().toInt(32);
    if (value.width() > 32 && (value.width() > 64 || !pass_.target.allows(Capability::Int64))) {
      fail(pass_.loc, "printf cannot print {} on {}; print its 32-bit words",
           describeType(m, value.type()), pass_.target.name);
    }
    return value.toInt(value.width() > 32 ? 64 : 32);
  }

  InstLowering& pass_;
  Operands arguments_;
  size_t next_ = 0;
  std::string text_;
  std::vector<Operand> operands_;
};

}  // namespace

Id lowerPrintf(InstLowering& pass, const Inst& inst) {
  Module& m = pass.m;
  if (pass.target.maxVersion < spirvVersion(6) &&
      !pass.target.allows(Extension::SPV_KHR_non_semantic_info)) {
    fail(pass.loc, "printf on {} needs '--ext SPV_KHR_non_semantic_info'", pass.target.name);
  }
  const view::ExtInst call{inst};
  const std::optional<std::string> format = constantString(m, call.argument(0));
  if (!format) fail(pass.loc, "printf in a shader needs a string literal as its format");
  std::vector<Operand> operands =
      FormatTranslator(pass, call.arguments.subspan(1)).translate(*format);
  constexpr uint32_t kDebugPrintf = 1;
  operands.insert(operands.begin(), {importOf(m, ExtSet::DebugPrintf), kDebugPrintf});
  pass.emit(Op::ExtInst, voidType(m), operands);
  return intConstant(m, inst.type, 0);
}

}  // namespace spirula::legalize
