#include "mlir_plugin/runner_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

namespace spirula::mlir_plugin {
namespace {

struct Element {
  std::string_view inMlir, name;
  int bytes;
};

const Element* findElement(std::string_view type) {
  static constexpr Element kElements[] = {{"i1", "bool", 1},          {"i8", "i8", 1},
                                          {"i16", "i16", 2},          {"i32", "i32", 4},
                                          {"i64", "i64", 8},          {"index", "i64", 8},
                                          {"ui8", "u8", 1},           {"ui16", "u16", 2},
                                          {"ui32", "u32", 4},         {"ui64", "u64", 8},
                                          {"f16", "f16", 2},          {"bf16", "bf16", 2},
                                          {"f32", "f32", 4},          {"f64", "f64", 8},
                                          {"complex<f32>", "c64", 8}, {"complex<f64>", "c128", 16}};
  if (type.starts_with("si")) type.remove_prefix(1);
  const Element* found = std::ranges::find(kElements, type, &Element::inMlir);
  return found == std::end(kElements) ? nullptr : found;
}

std::string shaped(const Port& port, std::string_view element) {
  return fmt::format("{}{}{}", fmt::join(port.shape, "x"), port.shape.empty() ? "" : "x", element);
}

// The type of the contiguous memory that holds it.
std::string bufferType(const Port& port) { return "memref<" + shaped(port, port.element) + ">"; }

class Writer {
 public:
  std::string text;

  // Appends an op, and returns the name of its result.
  template <typename... Args>
  std::string value(fmt::format_string<Args...> format, Args&&... args) {
    std::string name = fmt::format("%v{}", text.size());
    text += name + " = " + fmt::format(format, std::forward<Args>(args)...) + "\n";
    return name;
  }

  std::string read(const Port& port) {
    std::vector<std::string> sizes(std::ranges::count(port.shape, "?"));
    for (std::string& size : sizes) size = value("call @spirulaReadSize() : () -> index");
    std::string buffer = allocate(port, sizes);
    transfer("spirulaRead", port, buffer);
    if (!port.isArray) return value("memref.load {}[] : {}", buffer, bufferType(port));
    return value("memref.cast {} : {} to {}", buffer, bufferType(port), port.type);
  }

  void write(const Port& port, const std::string& source) {
    std::vector<std::string> sizes;
    for (size_t axis = 0; axis < port.shape.size(); ++axis) {
      if (port.shape[axis] != "?") continue;
      sizes.push_back(sizeOf(source, port.type, axis));
      text += fmt::format("call @spirulaWriteSize({}) : (index) -> ()\n", sizes.back());
    }
    if (port.type == bufferType(port)) return transfer("spirulaWrite", port, source);
    const std::string buffer = allocate(port, sizes);
    text += port.isArray ? fmt::format("memref.copy {}, {} : {} to ", source, buffer, port.type)
                         : fmt::format("memref.store {}, {}[] : ", source, buffer);
    text += bufferType(port) + "\n";
    transfer("spirulaWrite", port, buffer);
  }

 private:
  std::string allocate(const Port& port, const std::vector<std::string>& sizes) {
    return value("memref.alloc({}) : {}", fmt::join(sizes, ", "), bufferType(port));
  }

  std::string sizeOf(const std::string& buffer, const std::string& type, size_t axis) {
    return value("memref.dim {}, {} : {}", buffer, value("arith.constant {} : index", axis), type);
  }

  void transfer(std::string_view function, const Port& port, const std::string& buffer) {
    const std::string type = bufferType(port);
    std::string bytes = value("arith.constant {} : index", findElement(port.element)->bytes);
    for (size_t axis = 0; axis < port.shape.size(); ++axis)
      bytes = value("arith.muli {}, {} : index", bytes, sizeOf(buffer, type, axis));
    const std::string address =
        value("memref.extract_aligned_pointer_as_index {} : {} -> index", buffer, type);
    text += fmt::format("call @{}({}, {}) : (index, index) -> ()\n", function, address, bytes);
  }
};

std::string typesOf(const std::vector<Port>& ports) {
  std::string text;
  for (const Port& port : ports) text += (text.empty() ? "" : ", ") + port.type;
  return text;
}

}  // namespace

bool canPass(const Port& port) {
  return findElement(port.element) && findElement(port.declaredElement);
}

std::string describe(const std::vector<Port>& inputs, const std::vector<Port>& results) {
  std::string text;
  const auto add = [&](std::string_view role, const Port& port) {
    text += fmt::format("{}:{} ", role, shaped(port, findElement(port.declaredElement)->name));
  };
  for (const Port& port : inputs) add(port.isMemRef ? "inout" : "in", port);
  for (const Port& port : results) add("out", port);
  return text;
}

std::string runnerText(const std::string& callee, const std::vector<Port>& inputs,
                       const std::vector<Port>& results) {
  Writer writer;
  std::vector<std::string> arguments;
  arguments.reserve(inputs.size());
  for (const Port& port : inputs) arguments.push_back(writer.read(port));
  if (!results.empty()) writer.text += fmt::format("%r:{} = ", results.size());
  writer.text += fmt::format("call {}({}) : ({}) -> ({})\n", callee, fmt::join(arguments, ", "),
                             typesOf(inputs), typesOf(results));
  for (size_t i = 0; i < results.size(); ++i) writer.write(results[i], fmt::format("%r#{}", i));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].isMemRef) writer.write(inputs[i], arguments[i]);
  }
  return "func.func private @spirulaBegin()\n"
         "func.func private @spirulaEnd()\n"
         "func.func private @spirulaReadSize() -> index\n"
         "func.func private @spirulaWriteSize(index)\n"
         "func.func private @spirulaRead(index, index)\n"
         "func.func private @spirulaWrite(index, index)\n"
         "func.func @spirulaMain() {\n"
         "call @spirulaBegin() : () -> ()\n" +
         writer.text + "call @spirulaEnd() : () -> ()\nreturn\n}\n";
}

}  // namespace spirula::mlir_plugin
