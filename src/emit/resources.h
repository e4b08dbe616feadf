// How a shader's code names its resources, and the variables that each invocation has for itself,
// before the pass `features` gives them to its kernels. Each is a call of a function without body
// or linkage, whose name says which kind it is, and whose `PointeeHint` what the result points to.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/builder.h"

namespace spirula {

// With the arguments of the call.
enum class ResourceCall : uint8_t {
  Bound,     // Set, binding, length of the array of resources, name, whether it is writable.
  Implicit,  // The same, with the resource's place in the source instead of a binding.
  Texel,     // Image, index, number of channels, whether they are unsigned.
  Own,       // A module-level variable, of which the result is the invocation's copy.
  Held,      // The same variable as for `Own`. The result is the one buffer that is stored there.
  Pushed,    // A module-level variable, which stands for the push constants.
};

// `pointee` may be none.
Id callResource(Builder& b, ResourceCall kind, Id type, Id pointee, Ids arguments);
std::optional<ResourceCall> resourceCallOf(const Module& m, const Function& function);

}  // namespace spirula
