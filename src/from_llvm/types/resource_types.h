// The handles of a shader's resources: `target("spirv.VulkanBuffer", ...)` and its images.
#pragma once

#include <cstdint>

#include "ir/module.h"

namespace spirula::from_llvm {

// A buffer's handle is a pointer, and an image's one of OpenCL's, so neither says all of this.
struct ResourceType {
  Id contents{};  // Of a buffer, or one channel of an image. None if the type is no resource's.
  bool isWritable = false;
  bool isUnsigned = false;
  uint32_t channels = 4;
};

// A declared function that stands for an intrinsic until its arguments are known.
struct ResourceCall {
  enum class Kind : uint8_t {
    Bound,     // Takes a set, a binding, the length of an array of resources, and a name.
    Implicit,  // The same, with the resource's place in the source instead of a binding.
    Texel,     // Takes an image and an index, and gives a pointer.
  };
  Kind kind = Kind::Bound;
  ResourceType type;
};

}  // namespace spirula::from_llvm
