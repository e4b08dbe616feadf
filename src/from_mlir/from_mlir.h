// MLIR kernels to pre-legal IR.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ir/named_module.h"
#include "target/import_options.h"
#include "target/partitions.h"

namespace spirula {

// One module for each `gpu.module` of the text or bytecode, or for each kernel that a program
// becomes. Those in the llvm dialect go to `ImportOptions::takeLlvmIr` instead.
std::vector<NamedModule> importMlir(const Source& source, const ImportOptions& options,
                                    Diagnostics& diagnostics);

// Null unless it is a large text that looks like one `gpu.module` of many kernels. The result
// refers to `source`.
std::unique_ptr<Partitions> divideMlir(const Source& source);

// The text itself, or that of bytecode.
std::string mlirText(const Source& source, Diagnostics& diagnostics);

struct ConvertedType {
  Module module;
  Id type;  // For a memref, an untyped pointer.
  Id data;  // A memref's PointeeHint, or a `!spirv` type once more; else none.
  std::vector<std::string> notes;  // What is emulated.
};

// The pre-legal type that stands for an MLIR type. Zero `indexBits` means the default.
ConvertedType importMlirType(const Source& text, uint32_t indexBits, Diagnostics& diagnostics);

// A Markdown page that lists each op as supported, or says why it is not.
std::string describeMlirOps();

}  // namespace spirula
