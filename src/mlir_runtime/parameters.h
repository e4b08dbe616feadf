// The parameters of `mgpuLaunchKernel`, under each of the conventions of `--gpu-to-llvm`: memref
// descriptors, bare pointers, or bare pointers with sizes. Their number tells which it is.
#pragma once

#include <span>
#include <vector>

#include "reflect/mlir_signature.h"
#include "run/plan.h"

namespace spirula::mlir_runtime {

struct BufferArgument {
  uint32_t position;
  char* pointer;
  std::optional<uint64_t> bytes;  // From the pointer to the end of the last element.
};

// For a module from elsewhere, such as the llvm dialect: each argument is a value or a pointer.
std::vector<reflect::MlirParameter> guessParameters(const reflect::Description& description,
                                                    const reflect::EntryPoint& entry);

// Gives the request a value for each parameter; that of a buffer is an array without bytes.
std::vector<BufferArgument> readParameters(std::span<const reflect::MlirParameter> parameters,
                                           std::span<void* const> words, run::Request& request);

}  // namespace spirula::mlir_runtime
