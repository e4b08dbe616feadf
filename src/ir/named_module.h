// One of the modules that a file of MLIR may hold.
#pragma once

#include <string>

#include "ir/module.h"

namespace spirula {

struct NamedModule {
  std::string name;  // Its symbol, if it has one.
  Module module;
};

}  // namespace spirula
