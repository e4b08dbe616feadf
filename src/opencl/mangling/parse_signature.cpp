// Reads a function's declaration in OpenCL C. The result type and the parameters' names may be
// there or not, and any name that is not a builtin type is a user's.
#include <algorithm>
#include <array>

#include "opencl/mangling/mangling.h"
#include "support/diagnostics.h"
#include "support/numbers.h"

namespace spirula::opencl {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isWordCharacter(char c) {
  return isDigit(c) || c == '_' || c == '$' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
bool isIdentifier(std::string_view token) {
  return !token.empty() && isWordCharacter(token[0]) && !isDigit(token[0]);
}

// The words of an arithmetic type, which may come in any order.
struct IntegerWords {
  bool isSigned = false;
  bool isUnsigned = false;
  int longs = 0;
  bool hasInt = false;
  std::optional<Primitive> base;  // char, short or __int128.
  uint32_t bitWidth = 0;          // Of a _BitInt.
  uint32_t length = 0;            // Of a vector.

  bool any() const { return isSigned || isUnsigned || longs || hasInt || base || bitWidth; }
};

Primitive unsignedOf(Primitive primitive) {
  return static_cast<Primitive>(static_cast<int>(primitive) + 1);
}

class Parser {
 public:
  Parser(std::string_view text, uint32_t addressBits) : text_(text), addressBits_(addressBits) {
    advance();
  }

  Signature readSignature() {
    if (!startsWithFunctionName()) readType();
    skipAttributes();
    Signature signature{readName("a function's name")};
    if (token_ == "<") fail(here(), "a template cannot be mangled; its name needs its declaration");
    signature.parameters = readParameters();
    consume(";");
    expectEnd();
    return signature;
  }

  Type readWholeType() {
    Type type = readType();
    expectEnd();
    return type;
  }

 private:
  Loc here() const { return Loc{static_cast<uint32_t>(start_ + 1)}; }

  void advance() {
    start_ = std::min(text_.find_first_not_of(" \t\r\n", start_ + token_.size()), text_.size());
    const std::string_view rest = text_.substr(start_);
    size_t size = 0;
    while (size < rest.size() && isWordCharacter(rest[size])) ++size;
    if (size == 0) size = rest.starts_with("...") ? 3 : rest.starts_with("::") ? 2 : 1;
    token_ = rest.substr(0, size);
  }
  bool consume(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
  }
  // A keyword of OpenCL may have two underscores before it.
  bool consumeKeyword(std::string_view keyword) {
    return (token_.starts_with("__") && token_.substr(2) == keyword) ? consume(token_)
                                                                     : consume(keyword);
  }
  [[noreturn]] void expected(std::string_view what) const {
    if (token_.empty()) fail(here(), "expected {}, but the text ends", what);
    fail(here(), "expected {}, not '{}'", what, token_);
  }
  void expect(std::string_view token) {
    if (!consume(token)) expected(fmt::format("'{}'", token));
  }
  void expectEnd() const {
    if (!token_.empty()) expected("the end");
  }

  bool startsWithFunctionName() const {
    Parser ahead = *this;
    do {
      ahead.advance();
    } while (ahead.consume("::"));
    return token_ != "_Atomic" && token_ != "__attribute__" &&
           (ahead.token_ == "(" || ahead.token_ == "<" || ahead.token_.empty());
  }

  std::string readName(std::string_view what) {
    std::string name;
    for (uint32_t depth = 0;; ++depth) {
      if (!isIdentifier(token_)) expected(what);
      checkDepth(depth);
      name += token_;
      advance();
      if (!consume("::")) return name;
      name += "::";
    }
  }

  uint32_t readCountInParentheses() {
    expect("(");
    const uint32_t count = parseNumber<uint32_t>(token_).value_or(0);
    if (count == 0) expected("a positive number");
    advance();
    expect(")");
    return count;
  }

  void checkDepth(uint32_t depth) const {
    if (depth >= kMaxTypeDepth) fail(here(), "types are nested more than {} deep", kMaxTypeDepth);
  }

  std::vector<Type> readParameters() {
    std::vector<Type> parameters;
    expect("(");
    if (consume(")")) return parameters;
    do {
      const Loc loc = here();
      if (consume("...")) {
        parameters.emplace_back(Primitive::VarArgs);
        break;
      }
      Type type = readType();
      if (isIdentifier(token_)) advance();
      if (type != Primitive::Void) {
        parameters.push_back(std::move(type));
      } else if (!parameters.empty() || token_ != ")") {
        fail(loc, "'void' must be the only parameter");
      }
    } while (consume(","));
    if (!consume(")")) expected("',' or ')'");
    return parameters;
  }

  // A parameter's own qualifiers are no part of the function's type, so they are dropped.
  Type readType() {
    const uint32_t outerDepth = depth_;
    checkDepth(depth_++);
    Qualifiers qualifiers;
    Type type = readSpecifiers(qualifiers);
    while (token_ == "*" || token_ == "&") {
      checkDepth(depth_++);
      type = Pointer{type, std::exchange(qualifiers, {}), token_ == "&"};
      advance();
      while (readQualifier(qualifiers)) {
      }
    }
    if (consume("(")) {
      expect("^");
      if (isIdentifier(token_)) advance();
      expect(")");
      type = Block{type, readParameters()};
    }
    depth_ = outerDepth;
    return type;
  }

  bool readQualifier(Qualifiers& qualifiers) {
    for (int space = 0; space <= static_cast<int>(AddressSpace::GlobalHost); ++space) {
      if (!consumeKeyword(nameOf(static_cast<AddressSpace>(space)))) continue;
      qualifiers.space = static_cast<AddressSpace>(space);
      return true;
    }
    bool* flag = consumeKeyword("const")      ? &qualifiers.isConst
                 : consumeKeyword("volatile") ? &qualifiers.isVolatile
                 : consumeKeyword("restrict") ? &qualifiers.isRestrict
                                              : nullptr;
    if (flag) *flag = true;
    return flag != nullptr;
  }

  bool readAccess(std::optional<AccessQualifier>& access) {
    constexpr std::array<std::string_view, 3> kNames{"read_only", "write_only", "read_write"};
    for (size_t index = 0; index < kNames.size(); ++index) {
      if (!consumeKeyword(kNames[index])) continue;
      access = static_cast<AccessQualifier>(index);
      return true;
    }
    return false;
  }

  bool readAttribute(Qualifiers& qualifiers, uint32_t& vectorLength) {
    if (!consume("__attribute__")) return false;
    expect("(");
    expect("(");
    if (consume("ext_vector_type")) {
      vectorLength = readCountInParentheses();
    } else if (consume("opencl_global_device")) {
      qualifiers.space = AddressSpace::GlobalDevice;
    } else if (consume("opencl_global_host")) {
      qualifiers.space = AddressSpace::GlobalHost;
    } else if (!consume("overloadable")) {
      expected("ext_vector_type, opencl_global_device, opencl_global_host or overloadable");
    }
    expect(")");
    expect(")");
    return true;
  }

  void skipAttributes() {
    Qualifiers qualifiers;
    uint32_t length = 0;
    while (readAttribute(qualifiers, length)) {
    }
  }

  // Any of the words may carry a vector's length: "unsigned char4", "unsigned4", "long int2".
  bool readIntegerWord(IntegerWords& words) {
    if (consume("_BitInt")) {
      words.bitWidth = readCountInParentheses();
      return true;
    }
    std::string_view word = token_;
    uint32_t length = 0;
    const size_t stem = token_.find_last_not_of("0123456789") + 1;
    if (const auto sample = findBuiltinType(fmt::format("int{}", token_.substr(stem)))) {
      word = token_.substr(0, stem);
      if (const Vector* vector = sample->as<Vector>()) length = vector->length;
    }
    if (word == "signed" || word == "unsigned") {
      (word == "signed" ? words.isSigned : words.isUnsigned) = true;
    } else if (word == "long") {
      ++words.longs;
    } else if (word == "int" && !words.hasInt) {
      words.hasInt = true;
    } else if ((word == "char" || word == "short" || word == "__int128") && !words.base) {
      words.base = *findBuiltinType(word).value_or(Type()).as<Primitive>();
    } else {
      return false;
    }
    if (length != 0) words.length = length;
    advance();
    return true;
  }

  static Type integerOf(const IntegerWords& words, Loc loc) {
    const bool takesInt = !words.bitWidth && (!words.base || words.base == Primitive::Short);
    const int bases = (words.base ? 1 : 0) + (words.longs ? 1 : 0) + (words.bitWidth ? 1 : 0);
    if ((words.isSigned && words.isUnsigned) || words.longs > 2 || bases > 1 ||
        (words.hasInt && !takesInt)) {
      fail(loc, "these words do not make an integer type");
    }
    if (words.bitWidth != 0) return BitInt{words.bitWidth, !words.isUnsigned};
    constexpr std::array kByLongs{Primitive::Int, Primitive::Long, Primitive::LongLong};
    const Primitive base = words.base.value_or(kByLongs[words.longs]);
    if (base == Primitive::Char && words.isSigned) return Primitive::SignedChar;
    return words.isUnsigned ? unsignedOf(base) : base;
  }

  // The types whose width is that of an address.
  std::optional<Type> findAddressType(std::string_view name) const {
    const bool isAtomic = name.starts_with("atomic_");
    if (isAtomic) name.remove_prefix(std::string_view("atomic_").size());
    Primitive primitive = addressBits_ == 32 ? Primitive::Int : Primitive::Long;
    if (name == "size_t" || name == "uintptr_t") {
      primitive = unsignedOf(primitive);
    } else if (name != "ptrdiff_t" && name != "intptr_t") {
      return std::nullopt;
    }
    return isAtomic ? Type(Atomic{primitive}) : Type(primitive);
  }

  Type readNamedType() {
    if (consume("_Atomic")) {
      expect("(");
      Type value = readType();
      expect(")");
      return Atomic{std::move(value)};
    }
    const bool isTagged = consume("struct") || consume("union") || consume("enum");
    std::string name = readName("a type");
    std::optional<Type> type = findBuiltinType(name);
    if (!type) type = findAddressType(name);
    // A tag hides a builtin type's name, unless that type is itself mangled by this name.
    const Primitive* primitive = type ? type->as<Primitive>() : nullptr;
    if (type && (!isTagged || (primitive && infoOf(*primitive).code == name))) return *type;
    return UserType{std::move(name)};
  }

  Type readSpecifiers(Qualifiers& qualifiers) {
    const Loc loc = here();
    std::optional<Type> type;
    std::optional<AccessQualifier> access;
    IntegerWords words;
    bool isPipe = false;
    while (true) {
      if (readQualifier(qualifiers) || readAccess(access)) continue;
      if (readAttribute(qualifiers, words.length) || (!type && readIntegerWord(words))) continue;
      if (consume("pipe")) {
        isPipe = true;
      } else if (type || words.any() || (isPipe && !isIdentifier(token_))) {
        break;
      } else {
        type = readNamedType();
      }
    }
    if (words.any()) type = integerOf(words, loc);
    Type result = withLength(type.value_or(Primitive::Int), words.length, loc);
    if (isPipe) return Pipe{access.value_or(AccessQualifier::ReadOnly), std::move(result)};
    return access ? withAccess(result, *access, loc) : result;
  }

  static Type withLength(const Type& element, uint32_t length, Loc loc) {
    if (length == 0) return element;
    const Primitive* scalar = element.as<Primitive>();
    if (!scalar || infoOf(*scalar).number == Number::None) {
      fail(loc, "a vector cannot hold '{}'", toString(element));
    }
    return Vector{*scalar, length};
  }

  static Type withAccess(const Type& type, AccessQualifier access, Loc loc) {
    if (!type.as<Image>()) {
      fail(loc, "only an image or a pipe has an access qualifier, not '{}'", toString(type));
    }
    Image image = *type.as<Image>();
    image.access = access;
    return image;
  }

  std::string_view text_;
  uint32_t addressBits_;
  std::string_view token_;
  size_t start_ = 0;
  uint32_t depth_ = 0;
};

}  // namespace

Signature parseSignature(std::string_view text, uint32_t addressBits) {
  return Parser(text, addressBits).readSignature();
}

Type parseType(std::string_view text, uint32_t addressBits) {
  return Parser(text, addressBits).readWholeType();
}

}  // namespace spirula::opencl
