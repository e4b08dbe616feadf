#include <fmt/core.h>

#include <cassert>
#include <unordered_map>

#include "opencl/mangling/mangling.h"
#include "support/function_ref.h"

namespace spirula::opencl {
namespace {

std::string sourceName(std::string_view name) { return fmt::format("{}{}", name.size(), name); }

// "S_", "S0_" ... "S9_", "SA_" ... "SZ_", "S10_".
std::string substitutionCode(size_t index) {
  constexpr std::string_view kDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (index == 0) return "S_";
  std::string digits;
  for (size_t rest = index - 1; digits.empty() || rest != 0; rest /= kDigits.size()) {
    digits.insert(digits.begin(), kDigits[rest % kDigits.size()]);
  }
  return "S" + digits + "_";
}

std::string qualifierCodes(const Qualifiers& qualifiers) {
  std::string codes;
  if (qualifiers.space != AddressSpace::Private) {
    codes = fmt::format("U3AS{}", static_cast<int>(qualifiers.space));
  }
  if (qualifiers.isRestrict) codes += 'r';
  if (qualifiers.isVolatile) codes += 'V';
  if (qualifiers.isConst) codes += 'K';
  return codes;
}

class Mangler {
 public:
  std::string run(const Signature& signature) {
    out_ = "_Z";
    if (const size_t split = signature.name.rfind("::"); split != std::string::npos) {
      addNested(signature.name, split);
    } else {
      out_ += sourceName(signature.name);
    }
    addParameters(signature.parameters);
    return std::move(out_);
  }

 private:
  // Writes a component in full the first time, and its number after that. A component is numbered
  // when it ends, so after its parts. `key` is its spelling in OpenCL C.
  void addComponent(std::string key, FunctionRef<void()> write) {
    if (const auto found = numbers_.find(key); found != numbers_.end()) {
      out_ += substitutionCode(found->second);
      return;
    }
    write();
    numbers_.emplace(std::move(key), numbers_.size());
  }

  void addParameters(const std::vector<Type>& parameters) {
    if (parameters.empty()) out_ += 'v';
    for (const Type& parameter : parameters) add(parameter);
  }

  void add(const Type& type) {
    const Primitive* primitive = type.as<Primitive>();
    if (primitive && !infoOf(*primitive).isMangledByName()) {
      out_ += infoOf(*primitive).code;
      return;
    }
    addComponent(toString(type), [&] { type.visit([&](const auto& node) { write(node); }); });
  }

  void write(Primitive primitive) { out_ += sourceName(infoOf(primitive).code); }
  void write(const Vector& vector) {
    out_ += fmt::format("Dv{}_{}", vector.length, infoOf(vector.element).code);
  }
  void write(const BitInt& integer) {
    out_ += fmt::format("D{}{}_", integer.isSigned ? 'B' : 'U', integer.width);
  }
  void write(const Image& image) { out_ += sourceName("ocl_" + taggedStemOf(image)); }
  void write(const Pipe& /*pipe*/) { out_ += sourceName("ocl_pipe"); }

  void write(const Pointer& pointer) {
    out_ += pointer.isReference ? 'R' : 'P';
    // In OpenCL every pointee has an address space, so it takes a number as a qualified type even
    // where no qualifier is written.
    const std::string codes = qualifierCodes(pointer.qualifiers);
    addComponent(codes + "@" + toString(pointer.pointee), [&] {
      out_ += codes;
      add(pointer.pointee);
    });
  }

  void write(const Atomic& atomic) {
    out_ += "U7_Atomic";
    add(atomic.value);
  }

  void write(const Block& block) {
    out_ += "U13block_pointer";
    addComponent("@function " + toString(Type(block)), [&] {
      out_ += 'F';
      add(block.result);
      addParameters(block.parameters);
      out_ += 'E';
    });
  }

  void write(const UserType& user) {
    if (const size_t split = user.name.rfind("::"); split != std::string::npos) {
      addNested(user.name, split);
    } else {
      out_ += sourceName(user.name);
    }
  }

  // `split` is where the last "::" stands.
  void addNested(std::string_view name, size_t split) {
    out_ += 'N';
    addScope(name.substr(0, split));
    out_ += sourceName(name.substr(split + 2)) + 'E';
  }

  void addScope(std::string_view scope) {
    addComponent(std::string(scope), [&] {
      const size_t split = scope.rfind("::");
      if (split != std::string_view::npos) addScope(scope.substr(0, split));
      out_ += sourceName(split == std::string_view::npos ? scope : scope.substr(split + 2));
    });
  }

  std::string out_;
  std::unordered_map<std::string, size_t> numbers_;
};

}  // namespace

std::string mangle(const Signature& signature) {
  assert(signature.templateArguments.empty());
  return Mangler().run(signature);
}

}  // namespace spirula::opencl
