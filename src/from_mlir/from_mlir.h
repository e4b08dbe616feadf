// MLIR kernels to pre-legal IR.
#pragma once

#include <string>
#include <vector>

#include "ir/named_module.h"
#include "target/import_options.h"
#include "target/layout.h"

namespace spirula {

// One module for each `gpu.module` of the text or bytecode.
std::vector<NamedModule> importMlir(const Source& source, const ImportOptions& options,
                                    Diagnostics& diagnostics);

struct ConvertedType {
  Module module;
  Id type;
  Id data;  // What a pointer points to, or else the type itself; none if it has no bytes.
  LayoutRules rules = LayoutRules::OpenClC;
  std::vector<std::string> notes;  // What is emulated.
};

// The SPIR-V type that stands for an MLIR type on the target. docs/mlir.md has the rules.
ConvertedType convertMlirType(const Source& text, const Target& target, Diagnostics& diagnostics);

// A Markdown page that lists each op as supported, or says why it is not.
std::string describeMlirOps();

}  // namespace spirula
