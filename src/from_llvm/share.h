// The part of a bitcode module that one import takes.
#pragma once

#include <cstddef>
#include <vector>

#include "from_llvm/bitcode/bitcode.h"
#include "ir/module.h"
#include "target/import_options.h"

namespace spirula::from_llvm {

class Locations;

struct SymbolRange {
  size_t first, end;

  bool contains(size_t number) const { return first <= number && number < end; }
};

struct Share {
  // Thrown when a partition needs what it cannot have a copy of.
  struct NeedsRest {};

  std::vector<SymbolRange> ranges;  // It has the kernels among these.
  // Other shares exist. This one then exports nothing, and has only copies of what its kernels use.
  bool isPartition = false;
};

Module importShare(Bitcode& bitcode, const Share& share, const ImportOptions& options,
                   Locations& locations, Diagnostics& diagnostics);

}  // namespace spirula::from_llvm
