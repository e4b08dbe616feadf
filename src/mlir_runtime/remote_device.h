// A device in spirula-device-server, for buffers only.
#pragma once

#include "run/device/device.h"

namespace spirula::mlir_runtime {

// Takes the launch's API, device and needs. The server ends with this process.
std::unique_ptr<run::Device> openRemoteDevice(const run::Launch& launch);

}  // namespace spirula::mlir_runtime
