// This folder holds all that buys speed by going behind the back of the C library, the C++ runtime
// or MLIR. docs/tricks.md says what each gains, and why it is safe. None changes any output.
#pragma once

#include <cstdlib>
#include <string_view>

namespace spirula::tricks {

// False under SPIRULA_TRICKS=off. It allocates nothing, and may be called before `main`.
inline bool areOn() {
  static const bool isOn = [] {
    const char* const setting = std::getenv("SPIRULA_TRICKS");
    return setting == nullptr || std::string_view(setting) != "off";
  }();
  return isOn;
}

}  // namespace spirula::tricks
