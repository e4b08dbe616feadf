// Divides bitcode by the lengths of its kernels' bodies, none of which it decodes.
#pragma once

#include <memory>

#include "from_llvm/bitcode/bitcode.h"
#include "target/partitions.h"

namespace spirula::from_llvm {

// Null if the module is small, or has constructors. The result refers to `bitcode`.
std::unique_ptr<Partitions> divideBitcode(const Bitcode& bitcode);

}  // namespace spirula::from_llvm
