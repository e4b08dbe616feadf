// Reading and writing an image of Vulkan's with the results of OpenCL.
#pragma once

#include <optional>

#include "ir/builder.h"

namespace spirula::legalize {

// An OpImageRead, OpImageWrite or OpImageSampleExplicitLod as OpenCL has it.
struct TexelAccess {
  TexelAccess(const Module& m, const Inst& inst);

  Id image, coordinate;
  Id sampler;  // None without one.
  Id value;    // What is written.
  Id type;     // Of the texel.
  bool isUnsigned = false;
  Id level, sample;
  Id gradientX, gradientY;
};

// What only the host knows. Each makes a parameter, so it is called only where it is needed.
struct HostFacts {
  FunctionRef<Id()> channelOrder;     // As OpenCL numbers it.
  FunctionRef<Id()> samplerSettings;  // As the bits of a `sampler_t`.
};

inline constexpr uint32_t kFirstChannelOrder = 0x10B0, kFirstChannelType = 0x10D0;

// `image` has its Vulkan type, and stands for the access's own.
Id readTexel(Builder& b, const TexelAccess& access, Id image);
Id sampleTexel(Builder& b, const TexelAccess& access, Id image, Id sampler, const HostFacts& host);
// `channelType` is like those of `HostFacts`.
void writeTexel(Builder& b, const TexelAccess& access, Id image, FunctionRef<Id()> channelType);
// The extent along each axis, and then the number of layers. `level` may be none.
Id querySize(Builder& b, Id image, Id level = {});

}  // namespace spirula::legalize
