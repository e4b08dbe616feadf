#include "text/names.h"

#include <algorithm>

namespace spirula::text {
namespace {

bool isUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool isLower(char c) { return c >= 'a' && c <= 'z'; }
char toLower(char c) { return isUpper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

std::string_view withoutNumber(std::string_view identifier) {
  while (!identifier.empty() && isDigit(identifier.back())) identifier.remove_suffix(1);
  return identifier;
}

bool matchesKey(std::string_view name, std::string_view key) {
  size_t at = 0;
  for (const char c : key) {
    if (c == '_') continue;
    if (at == name.size() || toLower(name[at]) != toLower(c)) return false;
    ++at;
  }
  return at == name.size();
}

std::string plainKey(const spec::OperandSpec& operand) {
  // A repeated operand is named like "Member 0 type, member 1 type, ...".
  std::string key = snakeCase(operand.name.substr(0, operand.name.find_first_of(",\n")));
  if (operand.quantifier == spec::Quantifier::Many &&
      (key.ends_with("_0") || key.ends_with("_1"))) {
    key.replace(key.size() - 2, 2, "s");
  }
  if (key.empty() || isDigit(key[0])) key.insert(0, snakeCase(spec::of(operand.kind).name));
  return key;
}

bool isReservedKey(std::string_view key, OperandKind kind) {
  if (key == "instruction") return kind != OperandKind::LiteralExtInstInteger;
  if (key == "opcode") return kind != OperandKind::LiteralSpecConstantOpInteger;
  return key == "result" || key == "result_type" || key == "decorations" || key == kMoreOperandsKey;
}

}  // namespace

bool isWord(std::string_view text) {
  return !text.empty() && isWordStart(text[0]) &&
         std::all_of(text.begin(), text.end(), isWordCharacter);
}

bool isLocalName(std::string_view text) {
  return !text.empty() && !isDigit(text[0]) && std::all_of(text.begin(), text.end(), [](char c) {
    return isWordCharacter(c) || c == '-';
  });
}

std::string quoted(std::string_view text) {
  constexpr std::string_view kHexDigits = "0123456789ABCDEF";
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') {
      literal += {'\\', c};
    } else if (c == '\n' || c == '\t') {
      literal += c == '\n' ? "\\n" : "\\t";
    } else if (byte < ' ' || byte > '~') {
      literal += {'\\', kHexDigits[byte >> 4], kHexDigits[byte & 15]};
    } else {
      literal += c;
    }
  }
  return literal += '"';
}

std::optional<std::string_view> nameFromSymbol(std::string_view identifier) {
  const std::string_view stem = withoutNumber(identifier);
  if (stem.size() == identifier.size()) return identifier;
  if (stem.empty() || stem == "_" || identifier.ends_with("$0")) return std::nullopt;
  return stem.back() == '$' ? stem.substr(0, stem.size() - 1) : identifier;
}

std::optional<std::string_view> nameFromLocal(std::string_view identifier) {
  const std::string_view stem = withoutNumber(identifier);
  if (stem.size() != identifier.size() && (stem == "arg" || stem == "bb")) return std::nullopt;
  return nameFromSymbol(identifier);
}

std::string snakeCase(std::string_view name) {
  std::string key;
  bool breaks = false;
  for (size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    if (!isUpper(c) && !isLower(c) && !isDigit(c)) {
      breaks = true;
      continue;
    }
    if (isUpper(c) && at != 0) {
      breaks |= !isUpper(name[at - 1]) || (at + 1 < name.size() && isLower(name[at + 1]));
    }
    if (breaks && !key.empty()) key += '_';
    breaks = false;
    key += toLower(c);
  }
  return key;
}

const spec::Enumerant* findDecorationByKey(std::string_view key) {
  if (key.empty()) return nullptr;
  const std::span<const spec::Alias> names = spec::of(OperandKind::Decoration).names;
  const char initial = toLower(key[0]);
  auto alias = std::partition_point(names.begin(), names.end(), [&](const spec::Alias& each) {
    return toLower(each.name[0]) < initial;
  });
  for (; alias != names.end() && toLower(alias->name[0]) == initial; ++alias) {
    if (matchesKey(alias->name, key))
      return spec::findEnumerant(OperandKind::Decoration, alias->value);
  }
  return nullptr;
}

std::string operandKey(std::span<const spec::OperandSpec> operands, size_t index) {
  const spec::OperandSpec& operand = operands[index];
  std::string key = plainKey(operand);
  int count = isReservedKey(key, operand.kind) ? 2 : 1;
  for (const spec::OperandSpec& earlier : operands.first(index)) {
    if (earlier.name == operand.name && (!operand.name.empty() || earlier.kind == operand.kind)) {
      ++count;
    }
  }
  return count == 1 ? key : key + '_' + std::to_string(count);
}

std::span<const spec::OperandSpec> operandsInIr(Op op) {
  return spec::of(op).operands.subspan(isAnnotationOp(op) ? 1 : 0);
}

}  // namespace spirula::text
