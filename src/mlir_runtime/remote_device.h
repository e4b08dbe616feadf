// A device in spirula-launcher, for buffers only. The drivers bring an LLVM that would clash with
// mlir-runner's.
#pragma once

#include "run/device/device.h"
#include "run/launcher.h"

namespace spirula::mlir_runtime {

// It starts at the first use, and ends with this process.
run::Launcher& launcher();

// Takes the launch's API, device and needs.
std::unique_ptr<run::Device> openRemoteDevice(const run::Launch& launch);

}  // namespace spirula::mlir_runtime
