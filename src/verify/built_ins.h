// What Vulkan demands of the built-in variables that compute shaders have.
#pragma once

#include <string>

#include "spec/spec.h"

namespace spirula::verifier {

struct ComputeBuiltIn {
  // Vulkan numbers a built-in's rules in this order.
  enum Rule : uint8_t { Model, Storage, Type };

  BuiltIn builtIn;
  uint8_t lanes;         // Of 32-bit integers.
  bool needsWorkgroups;  // Without this, it has no rule about the execution model.
  uint16_t firstRule;

  // As `Context::cite` does.
  std::string cite(Rule rule) const;
};

// Null for any other.
const ComputeBuiltIn* findComputeBuiltIn(BuiltIn builtIn);

}  // namespace spirula::verifier
