// A whole launch, on memory that is made for it.
#pragma once

#include "run/server/devices.h"

namespace spirula::run {

// Refuses with `fail`.
Outcome perform(Devices& devices, const Launch& launch);

}  // namespace spirula::run
