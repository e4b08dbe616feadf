// Reads the part of the Itanium C++ ABI's grammar that OpenCL C's and SYCL's builtins use.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "opencl/mangling/mangling.h"
#include "opencl/mangling/prefix.h"

namespace spirula::opencl {
namespace {

// Substitutions let a short name stand for an exponentially large type, so the components that
// they repeat are counted too.
constexpr size_t kMaxWeight = size_t{1} << 16;

// In OpenCL C, the pointee of a private pointer takes a substitution number though no qualifier is
// written for it. In C++ it takes none. The name does not say which language it comes from.
// Compilers that had __bf16 as a vendor's type number it too.
enum class Numbering : uint8_t { OpenCl, Cpp, WithBFloat16 };

struct Component {
  Type type{};
  Qualifiers qualifiers{};
  bool isQualified = false;
  bool isUnwritten = false;  // The pointee of a private pointer; nothing can refer to it.
  size_t weight = 1;
};

// After an error, all input is gone and each rule returns at once.
class Demangler {
 public:
  Demangler(std::string_view symbol, Numbering numbering)
      : symbol_(symbol), rest_(symbol), numbering_(numbering) {}

  std::optional<Signature> run() {
    Signature signature;
    expect("_Z");
    consume("L");
    readFunctionName(signature);
    if (!signature.templateArguments.empty()) signature.result = readType().type;
    signature.parameters = readParameters();
    if (!rest_.empty()) reject();
    return stoppedAt_ ? std::nullopt : std::optional(std::move(signature));
  }

  size_t stoppedAt() const { return stoppedAt_.value_or(symbol_.size()); }

 private:
  void reject() {
    if (!stoppedAt_) stoppedAt_ = symbol_.size() - rest_.size();
    rest_ = {};
  }
  bool consume(std::string_view prefix) { return consumePrefix(rest_, prefix); }
  void expect(std::string_view prefix) {
    if (!consume(prefix)) reject();
  }
  bool atDigit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }
  bool atListEnd() const { return rest_.empty() || rest_[0] == 'E'; }

  uint32_t readNumber(int base = 10) {
    uint32_t value = 0;
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    if (error != std::errc()) {
      reject();
      return 0;
    }
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  // "_" is 0, "0_" is 1, and so on.
  size_t readIndex(int base) {
    if (consume("_")) return 0;
    const size_t index = size_t{readNumber(base)} + 1;
    expect("_");
    return index;
  }

  std::string_view readSourceName() {
    const uint32_t length = readNumber();
    if (length == 0 || length > rest_.size()) reject();
    const std::string_view name = rest_.substr(0, length);
    rest_.remove_prefix(name.size());
    return name;
  }

  Component lookUp(const std::vector<Component>& table, size_t index) {
    if (index < table.size() && !table[index].isUnwritten) {
      weight_ += table[index].weight;
      if (weight_ <= kMaxWeight) return table[index];
    }
    reject();
    return {};
  }

  // `start` is what `weight_` was where the component began.
  Component remember(Component component, size_t start) {
    component.weight = weight_ - start + 1;
    seen_.push_back(component);
    return component;
  }

  void readFunctionName(Signature& signature) {
    const bool isNested = consume("N");
    if (isNested) numbering_ = Numbering::Cpp;
    if (consume("St")) signature.name = "std::";
    signature.name += readSourceName();
    while (isNested && atDigit()) {
      remember({UserType{signature.name}}, weight_);
      signature.name.append("::").append(readSourceName());
    }
    if (rest_.starts_with("I")) {
      numbering_ = Numbering::Cpp;
      remember({UserType{signature.name}}, weight_);
      templateArguments_ = readTemplateArguments();
      for (const Component& argument : templateArguments_) {
        signature.templateArguments.push_back(argument.type);
      }
    }
    if (isNested) expect("E");
  }

  std::vector<Type> readParameters() {
    std::vector<Type> parameters;
    if (consume("v")) return parameters;
    do {
      parameters.push_back(readType().type);
      if (parameters.back() == Primitive::Void) reject();
    } while (!atListEnd());
    return parameters;
  }

  std::vector<Component> readTemplateArguments() {
    std::vector<Component> arguments;
    expect("I");
    // The members of a pack, "J...E", join the list.
    for (size_t open = 1; open != 0 && !stoppedAt_;) {
      if (consume("E")) {
        --open;
      } else if (consume("J")) {
        ++open;
      } else {
        const size_t start = weight_;
        arguments.push_back(readTemplateArgument());
        arguments.back().weight = weight_ - start + 1;
      }
    }
    return arguments;
  }

  // A value stands as a type that is named after it.
  Component readTemplateArgument() {
    Component argument;
    if (consume("XT")) {
      argument = lookUp(templateArguments_, readIndex(10));
    } else if (consume("L")) {
      readType();
      std::string value = consume("n") ? "-" : "";
      for (; atDigit(); rest_.remove_prefix(1)) value += rest_[0];
      weight_ += value.size();
      argument.type = UserType{std::move(value)};
    } else {
      return readType();
    }
    expect("E");
    return argument;
  }

  Component readType() {
    if (++depth_ > kMaxTypeDepth) reject();
    Component type = rest_.empty() ? (reject(), Component{}) : readTypeAtDepth();
    --depth_;
    return type;
  }

  Component readTypeAtDepth() {
    const size_t start = weight_++;
    if (consume("P")) return remember({readPointer(false)}, start);
    if (consume("R")) return remember({readPointer(true)}, start);
    if (consume("Dv")) return remember({readVector()}, start);
    if (consume("DB")) return remember({readBitInt(true)}, start);
    if (consume("DU")) return remember({readBitInt(false)}, start);
    if (consume("U7_Atomic")) return remember({Atomic{readType().type}}, start);
    if (consume("U13block_pointer")) return remember({readBlock()}, start);
    if (consume("T")) return remember(lookUp(templateArguments_, readIndex(10)), start);
    if (consume("N")) return readNestedName(start);
    if (atDigit() || rest_[0] == 'S') return withTemplateArguments(readFirstName(start), start);
    if (std::string_view("UrVK").find(rest_[0]) != std::string_view::npos) {
      return remember(readQualified(), start);
    }
    if (numbering_ == Numbering::WithBFloat16 && consume(infoOf(Primitive::BFloat16).code)) {
      return remember({Primitive::BFloat16}, start);
    }
    for (const PrimitiveInfo& info : allPrimitives()) {
      if (!info.isMangledByName() && consume(info.code)) return {info.primitive};
    }
    reject();
    return {};
  }

  Component readQualified() {
    Qualifiers qualifiers;
    if (consume("U3AS")) {
      const int space = atDigit() ? rest_[0] - '0' : -1;
      if (space < 0 || space > static_cast<int>(AddressSpace::GlobalHost)) {
        reject();
        return {};
      }
      rest_.remove_prefix(1);
      qualifiers.space = static_cast<AddressSpace>(space);
    } else if (rest_[0] == 'U') {
      reject();
    }
    qualifiers.isRestrict = consume("r");
    qualifiers.isVolatile = consume("V");
    qualifiers.isConst = consume("K");
    const Component inner = readType();
    // A template's argument may bring qualifiers of its own.
    if (qualifiers.space == AddressSpace::Private) qualifiers.space = inner.qualifiers.space;
    qualifiers.isVolatile |= inner.qualifiers.isVolatile;
    qualifiers.isConst |= inner.qualifiers.isConst;
    return {inner.type, qualifiers, true};
  }

  Type readPointer(bool isReference) {
    const Component pointee = readType();
    if (!pointee.isQualified && numbering_ == Numbering::OpenCl) {
      seen_.push_back({.isUnwritten = true});
    }
    return Pointer{pointee.type, pointee.qualifiers, isReference};
  }

  Type readVector() {
    const uint32_t length = readNumber();
    expect("_");
    const Type element = readType().type;
    const Primitive* scalar = element.as<Primitive>();
    if (length != 0 && scalar && infoOf(*scalar).number != Number::None) {
      return Vector{*scalar, length};
    }
    reject();
    return {};
  }

  Type readBitInt(bool isSigned) {
    const uint32_t width = readNumber();
    expect("_");
    return BitInt{width, isSigned};
  }

  Type readBlock() {
    const size_t start = weight_;
    expect("F");
    Block block{readType().type};
    block.parameters = readParameters();
    expect("E");
    return remember({std::move(block)}, start).type;
  }

  // A name or a substitution, with which a type or a nested name starts.
  Component readFirstName(size_t start) {
    const bool isStandard = consume("St");
    if (!isStandard && consume("S")) return lookUp(seen_, readIndex(36));
    const std::string_view name = readSourceName();
    weight_ += name.size();
    return remember({isStandard ? UserType{fmt::format("std::{}", name)} : typeNamed(name)}, start);
  }

  Component withTemplateArguments(const Component& name, size_t start) {
    if (!rest_.starts_with("I")) return name;
    std::vector<Type> arguments;
    for (const Component& argument : readTemplateArguments()) arguments.push_back(argument.type);
    return remember({UserType{toString(name.type) + "<" + toString(arguments) + ">"}}, start);
  }

  Component readNestedName(size_t start) {
    Component name = withTemplateArguments(readFirstName(start), start);
    while (!atListEnd()) {
      const std::string spelled = fmt::format("{}::{}", toString(name.type), readSourceName());
      weight_ += spelled.size();
      if (weight_ > kMaxWeight) reject();
      name = withTemplateArguments(remember({UserType{spelled}}, start), start);
    }
    expect("E");
    return name;
  }

  Type typeNamed(std::string_view name) {
    for (const PrimitiveInfo& info : allPrimitives()) {
      if (info.isMangledByName() && info.code == name) return info.primitive;
    }
    if (name == "ocl_pipe") return nextPipe();
    if (name.starts_with("ocl_")) {
      if (const auto image = findTaggedImage(name.substr(4))) return *image;
    }
    return UserType{std::string(name)};
  }

  // All pipes are written alike, so one that is written out again differs from those before it.
  Type nextPipe() {
    const uint32_t index = pipeCount_++;
    Pipe pipe{index % 2 == 0 ? AccessQualifier::ReadOnly : AccessQualifier::WriteOnly};
    if (index >= 2) pipe.element = UserType{fmt::format("packet{}", index / 2)};
    return pipe;
  }

  std::string_view symbol_;
  std::string_view rest_;
  Numbering numbering_;
  std::vector<Component> seen_;
  std::vector<Component> templateArguments_;
  std::optional<size_t> stoppedAt_;
  size_t weight_ = 0;
  uint32_t depth_ = 0;
  uint32_t pipeCount_ = 0;
};

}  // namespace

std::optional<Signature> demangle(std::string_view symbol, size_t* stoppedAt) {
  size_t furthest = 0;
  for (const Numbering numbering : {Numbering::OpenCl, Numbering::Cpp, Numbering::WithBFloat16}) {
    Demangler demangler(symbol, numbering);
    if (std::optional<Signature> signature = demangler.run()) return signature;
    furthest = std::max(furthest, demangler.stoppedAt());
  }
  if (stoppedAt) *stoppedAt = furthest;
  return std::nullopt;
}

std::string_view mangledFunctionName(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return {};
  size_t length = 0;
  const char* end = symbol.data() + symbol.size();
  const auto [name, error] = std::from_chars(symbol.data() + 2, end, length);
  if (error != std::errc() || length > static_cast<size_t>(end - name)) return {};
  return {name, length};
}

}  // namespace spirula::opencl
