// A whole launch, on memory that is made for it.
#pragma once

#include "run/server/devices.h"

namespace spirula::run {

// It uses up the contents of the launch's memories. Refuses with `fail`.
Outcome perform(Devices& devices, Launch& launch);

}  // namespace spirula::run
