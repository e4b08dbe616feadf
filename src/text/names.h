// How OpNames, operands and decorations are spelled as identifiers. Both directions follow it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "spec/spec.h"

namespace spirula::text {

// An identified struct whose name starts with this, and has no '$', stands in for another type.
inline constexpr std::string_view kStandInPrefix = "spirv.";

// The ops and attributes that we add to the dialect, beside "spirv.Op...".
inline constexpr std::string_view kExactOp = "spirv.mlir.exact";
inline constexpr std::string_view kSymbolOp = "spirv.mlir.symbol";
inline constexpr std::string_view kViewOp = "spirv.mlir.view";
inline constexpr std::string_view kInitializerAttr = "spirula.initializer";
inline constexpr std::string_view kUnnamedAttr = "spirula.unnamed";
inline constexpr std::string_view kUndecoratedAttr = "spirula.undecorated";

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isWordStart(char c) { return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_'; }

inline constexpr std::array<bool, 256> kWordCharacters = [] {
  std::array<bool, 256> table{};
  for (size_t code = 0; code < 128; ++code) {
    const auto c = static_cast<char>(code);
    table[code] = isWordStart(c) || isDigit(c) || c == '$' || c == '.';
  }
  return table;
}();
constexpr bool isWordCharacter(char c) { return kWordCharacters[static_cast<unsigned char>(c)]; }

// Whether it can stand without quotes, as a keyword or after '@'.
bool isWord(std::string_view text);
// Whether it can follow '%' or '^'.
bool isLocalName(std::string_view text);

// As a string literal.
std::string quoted(std::string_view text);
// As it follows '@'.
inline std::string asSymbol(std::string_view name) {
  return isWord(name) ? std::string(name) : quoted(name);
}

// The OpName that a symbol or a struct's identifier gives its item: "x" for "x" and "x$12", and
// none for "x$0", "_12" or "12".
std::optional<std::string_view> nameFromSymbol(std::string_view identifier);
// The same for a value or a block, where MLIR's own "arg12" and "bb12" give none either.
std::optional<std::string_view> nameFromLocal(std::string_view identifier);
// Whether the name needs a "$1" to be read back as itself.
inline bool symbolNeedsSuffix(std::string_view name) {
  return name.empty() || nameFromSymbol(name) != name;
}
inline bool localNeedsSuffix(std::string_view name) {
  return name.empty() || nameFromLocal(name) != name;
}

// "FPFastMathMode" and "Operand 1" become "fp_fast_math_mode" and "operand_1".
std::string snakeCase(std::string_view name);
// Ignores case and underscores.
const spec::Enumerant* findDecorationByKey(std::string_view key);

// The attribute that holds operand `index` of a generic op.
std::string operandKey(std::span<const spec::OperandSpec> operands, size_t index);
// The attribute for ids that follow all that the grammar names.
inline constexpr std::string_view kMoreOperandsKey = "more";

// An instruction's operands as the IR has them: an annotation lacks its target.
std::span<const spec::OperandSpec> operandsInIr(Op op);

// An instruction that adds operands to the declaration just before it.
constexpr bool isContinuation(Op op) {
  return op == Op::TypeStructContinuedINTEL || op == Op::ConstantCompositeContinuedINTEL ||
         op == Op::SpecConstantCompositeContinuedINTEL;
}
constexpr bool isExtInstOp(Op op) {
  return op == Op::ExtInst || op == Op::ExtInstWithForwardRefsKHR;
}
// SPIR-V allows several equal types only of these kinds.
constexpr bool mayRepeatType(Op op) {
  return op == Op::TypeStruct || op == Op::TypeArray || op == Op::TypeRuntimeArray ||
         op == Op::TypeNodePayloadArrayAMDX || op == Op::TypePointer ||
         op == Op::TypeUntypedPointerKHR;
}

}  // namespace spirula::text
