// The function that mlir-runner starts for `spirula run`. It reads each argument from the runtime
// library, calls the program, and writes each result and then each memref argument. An array
// travels as the sizes that its type leaves open, in 64 bits each, and then its bytes.
#pragma once

#include <string>
#include <vector>

namespace spirula::mlir_plugin {

// An argument or a result. Types are in MLIR's spelling.
struct Port {
  std::string type, element;
  std::string declaredElement;  // With the sign that lowering drops.
  std::vector<std::string> shape;
  bool isArray = false;
  bool isMemRef = false;  // As declared, so the program may write it.
};

bool canPass(const Port& port);

// Such as "in:?x4xf32 inout:8xi32 out:f32", with the element types of `spirula run`.
std::string describe(const std::vector<Port>& inputs, const std::vector<Port>& results);

std::string runnerText(const std::string& callee, const std::vector<Port>& inputs,
                       const std::vector<Port>& results);

}  // namespace spirula::mlir_plugin
