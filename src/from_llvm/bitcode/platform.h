// What the IR was made for. That says which functions are kernels, and what address spaces mean.
#pragma once

#include <cstdint>

namespace spirula::from_llvm {

struct Bitcode;

enum class Platform : uint8_t {
  Spir,
  Shader,  // A SPIR-V triple, with entry points as HLSL has them.
  Nvptx,
  Amdgcn,
};

// Sets the platform and the width of addresses from the triple, and marks the kernels that no
// calling convention does. Refuses the triples of other machines.
void recognizePlatform(Bitcode& bitcode);

}  // namespace spirula::from_llvm
