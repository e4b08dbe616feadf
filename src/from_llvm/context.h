// What all parts of the importer share.
#pragma once

#include "from_llvm/bitcode/bitcode.h"
#include "from_llvm/metadata/locations.h"
#include "from_llvm/share.h"
#include "from_llvm/types/data_layout.h"
#include "from_llvm/types/type_table.h"
#include "ir/module.h"
#include "target/import_options.h"

namespace spirula::from_llvm {

class DebugReader;

struct Context {
  Module& m;
  Bitcode& bitcode;
  const Share& share;
  const ImportOptions& options;
  Diagnostics& diagnostics;
  Locations& locations;
  DataLayout layout{m, bitcode.dataLayout};
  TypeTable types{m, bitcode, layout, options.keepNames};
  DebugReader* debug = nullptr;  // For `-g`.
  uint32_t warpSize = 32;
  IdSet warpUsers{};  // The functions that rely on that size.
};

}  // namespace spirula::from_llvm
