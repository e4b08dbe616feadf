// spirula for C++17: a header over the C interface. docs/library.md is its manual.
#pragma once

#include <spirula/spirula.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace spirula {
// Keeps these names apart from the library's own, should both meet in one static link.
inline namespace v1 {

// As on the command line: {"--target=vulkan", "-O0"}.
using Flags = std::vector<std::string>;

class Result {
 public:
  explicit Result(spirula_result* handle) : handle_(handle, spirula_result_free) {}

  spirula_status status() const { return spirula_result_status(handle_.get()); }
  explicit operator bool() const { return status() == SPIRULA_OK; }

  // These point into the result.
  std::vector<const spirula_output*> outputs() const { return collect(spirula_result_output); }
  std::vector<const spirula_diagnostic*> diagnostics() const {
    return collect(spirula_result_diagnostic);
  }

  // A copy of one output; empty if there is none.
  std::string text(size_t index = 0) const { return copy<std::string>(index); }
  std::vector<uint32_t> words(size_t index = 0) const { return copy<std::vector<uint32_t>>(index); }

  // All diagnostics, as the command prints them.
  std::string messages() const {
    std::string all;
    for (const spirula_diagnostic* diagnostic : diagnostics()) all += diagnostic->text;
    return all;
  }

 private:
  template <typename Item>
  std::vector<const Item*> collect(const Item* (*get)(const spirula_result*, size_t)) const {
    std::vector<const Item*> items;
    while (const Item* item = get(handle_.get(), items.size())) items.push_back(item);
    return items;
  }

  template <typename Container>
  Container copy(size_t index) const {
    const spirula_output* output = spirula_result_output(handle_.get(), index);
    if (output == nullptr) return {};
    const auto* first = static_cast<const typename Container::value_type*>(output->data);
    return Container(first, first + output->size / sizeof(*first));
  }

  std::unique_ptr<spirula_result, void (*)(spirula_result*)> handle_;
};

// A view of text, or of the words of a binary.
struct Input {
  Input(const char* text) : Input(std::string_view(text)) {}
  Input(const std::string& bytes) : Input(std::string_view(bytes)) {}
  Input(std::string_view bytes) : data(bytes.data()), size(bytes.size()) {}
  Input(const std::vector<uint32_t>& words) : data(words.data()), size(4 * words.size()) {}
  Input(const void* bytes, size_t byteCount) : data(bytes), size(byteCount) {}

  const void* data;
  size_t size;
};

namespace detail {

template <typename Function, typename... Arguments>
Result call(Function function, const Flags& flags, Arguments... arguments) {
  std::vector<const char*> list(flags.size() + 1);
  for (size_t index = 0; index < flags.size(); ++index) list[index] = flags[index].c_str();
  return Result(function(arguments..., list.data()));
}

}  // namespace detail

inline Result compile(Input input, const Flags& flags = {}) {
  return detail::call(spirula_compile, flags, input.data, input.size);
}
inline Result lift(Input input, const Flags& flags = {}) {
  return detail::call(spirula_lift, flags, input.data, input.size);
}
inline Result check(Input input, const Flags& flags = {}) {
  return detail::call(spirula_check, flags, input.data, input.size);
}
inline Result reflect(Input input, const Flags& flags = {}) {
  return detail::call(spirula_reflect, flags, input.data, input.size);
}
inline Result convertType(const std::string& type, const Flags& flags = {}) {
  return detail::call(spirula_convert_type, flags, type.c_str());
}
inline Result mangle(const std::string& signature, const Flags& flags = {}) {
  return detail::call(spirula_mangle, flags, signature.c_str());
}
inline Result demangle(const std::string& name, const Flags& flags = {}) {
  return detail::call(spirula_demangle, flags, name.c_str());
}

// Makes a module from instructions; spirula.h says how. Mistakes are reported by `finish`.
class ModuleBuilder {
 public:
  using Id = uint32_t;

  // An id, a literal, an enumerator of the Khronos headers, a string or an enumerant's name.
  // A number is cut to one word.
  class Operand : public spirula_operand {
   public:
    template <typename Word,
              typename = std::enable_if_t<std::is_integral_v<Word> || std::is_enum_v<Word>>>
    Operand(Word value) : spirula_operand{static_cast<uint32_t>(value), nullptr} {}
    Operand(const char* name) : spirula_operand{0, name} {}
    Operand(const std::string& name)
        : spirula_operand{}, copy_(std::make_shared<const std::string>(name)) {
      text = copy_->c_str();
    }

   private:
    std::shared_ptr<const std::string> copy_;  // So that an operand may outlive its string.
  };
  using Operands = std::vector<Operand>;

  struct Member {
    Id type;
    uint32_t offset;
  };

  Id reserve() { return spirula_builder_reserve(handle_.get()); }

  // An instruction without a result type.
  Id add(const char* instruction, const Operands& operands = {}) {
    return define(0, instruction, 0, operands);
  }
  // An instruction with one.
  Id value(const char* instruction, Id type, const Operands& operands = {}) {
    return define(0, instruction, type, operands);
  }
  // Either, with an id from `reserve`.
  Id define(Id result, const char* instruction, Id type = 0, const Operands& operands = {}) {
    const std::vector<spirula_operand> plain(operands.begin(), operands.end());
    return spirula_builder_add(handle_.get(), instruction, type, result, plain.data(),
                               plain.size());
  }

  Id intType(uint32_t width, bool isSigned = false) { return add("TypeInt", {width, isSigned}); }
  Id floatType(uint32_t width) { return add("TypeFloat", {width}); }
  Id vectorType(Id element, uint32_t length) { return add("TypeVector", {element, length}); }
  Id pointerType(Id pointee, Operand storageClass) {
    return add("TypePointer", {storageClass, pointee});
  }
  Id u32(uint32_t number) { return value("Constant", intType(32), {number}); }
  Id u64(uint64_t number) { return value("Constant", intType(64), {number, number >> 32}); }
  Id f32(float number) { return value("Constant", floatType(32), {bitsOf<uint32_t>(number)}); }
  Id f64(double number) {
    const auto bits = bitsOf<uint64_t>(number);
    return value("Constant", floatType(64), {bits, bits >> 32});
  }

  // Each of these makes a new type, which can be decorated further. A stride of zero means none.
  Id arrayType(Id element, uint32_t length, uint32_t stride = 0) {
    return withStride(define(reserve(), "TypeArray", 0, {element, u32(length)}), stride);
  }
  Id runtimeArrayType(Id element, uint32_t stride = 0) {
    return withStride(define(reserve(), "TypeRuntimeArray", 0, {element}), stride);
  }
  Id structType(const std::vector<Id>& members) {
    return define(reserve(), "TypeStruct", 0, Operands(members.begin(), members.end()));
  }
  Id structTypeWithOffsets(const std::vector<Member>& members) {
    const Id type = reserve();
    Operands types;
    for (const Member& member : members) {
      add("MemberDecorate", {type, types.size(), "Offset", member.offset});
      types.emplace_back(member.type);
    }
    return define(type, "TypeStruct", 0, types);
  }

  Result finish(const Flags& flags = {}) const {
    return detail::call(spirula_builder_finish, flags, handle_.get());
  }

 private:
  template <typename Bits, typename Float>
  static Bits bitsOf(Float number) {
    Bits bits;
    std::memcpy(&bits, &number, sizeof bits);
    return bits;
  }

  Id withStride(Id type, uint32_t stride) {
    if (stride != 0) add("Decorate", {type, "ArrayStride", stride});
    return type;
  }

  std::unique_ptr<spirula_builder, void (*)(spirula_builder*)> handle_{spirula_builder_create(),
                                                                       spirula_builder_free};
};

}  // namespace v1
}  // namespace spirula
