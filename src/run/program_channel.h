// How `spirula run` and the runtime library inside mlir-runner reach each other.
#pragma once

#include "platform/file.h"

namespace spirula::run {

// Each array is the sizes that its type leaves open, in 64 bits each, and then its bytes.
inline constexpr platform::Stream kProgramInputs{40}, kProgramOutputs{41};

// In the environment: an index or a part of a device's name.
inline constexpr const char* kDeviceVariable = "SPIRULA_DEVICE";

}  // namespace spirula::run
