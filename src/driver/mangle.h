// Mangling, as the command and the library offer it.
#pragma once

#include "driver/flags.h"
#include "opencl/mangling/mangling.h"

namespace spirula {

// As `kSpirFlag` and `kAddressBitsFlag` ask.
inline std::string mangleWithFlags(std::string_view signature, const Arguments& arguments) {
  const bool isOld = arguments.value("--spir") == "1.2";
  return opencl::mangleText(signature, isOld ? opencl::SpirVersion::V12 : opencl::SpirVersion::V20,
                            arguments.value("--address-bits") == "32" ? 32 : 64);
}

}  // namespace spirula
