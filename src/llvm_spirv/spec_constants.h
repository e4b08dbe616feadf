// `--spec-const` and `--spec-const-info`.
#pragma once

#include <string>
#include <string_view>

#include "driver/driver.h"

namespace spirula::llvm_spirv {

// In the translator's exact words, which PoCL parses.
std::string listSpecConstants(const VerifiedModule& verified);

// Freezes constants, from "ID:TYPE:VALUE ...". Throws `Exit`.
void specialize(VerifiedModule& verified, std::string_view settings);

}  // namespace spirula::llvm_spirv
