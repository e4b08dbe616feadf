// What a pass may know besides the module.
#pragma once

#include "support/diagnostics.h"
#include "target/target.h"

namespace spirula {

struct ClspvLayout;

// How a shader reaches its buffers.
enum class Pointers : uint8_t { AsNeeded, Logical, Addresses };

// For OpenCL: valid instructions to avoid, since PoCL cannot link them.
struct Workarounds {
  bool subgroups = true;  // Non-uniform operations but for shuffles and ballots.
  bool half = true;       // Functions of f16, and conversions of its vectors.
  bool extended = true;   // Products and sums with two results.

  bool operator==(const Workarounds&) const = default;
};

// The user's choices that change the code.
struct PassOptions {
  bool optimize = true;
  bool pushConstants = false;
  bool fastMath = false;
  bool preserveDenormals = false;
  bool debugPrintf = false;
  bool allowUnknownIntrinsics = false;
  Pointers pointers = Pointers::AsNeeded;
  bool roundDivideAndSqrt = false;  // Correctly, for f32.
  // A shader's constants of this size go to buffers, unless it is 0.
  uint32_t constantBufferBytes = 0;
  Workarounds workarounds{};
  const ClspvLayout* clspv = nullptr;  // For a host of clspv's modules, in place of our interface.
};

struct PassContext {
  const Target& target;
  PassOptions options;
  Diagnostics& diagnostics;
};

}  // namespace spirula
