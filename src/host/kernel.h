// What it takes to launch one kernel of a module.
#pragma once

#include "driver/driver.h"
#include "reflect/description.h"

namespace spirula::host {

struct Kernel {
  // The name may be empty if there is only one kernel. Refuses with `fail`.
  Kernel(VerifiedModule verified, const std::string& name);

  reflect::Description description;
  std::vector<uint32_t> words;
};

}  // namespace spirula::host
