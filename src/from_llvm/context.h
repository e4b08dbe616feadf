// What all parts of the importer share.
#pragma once

#include "from_llvm/bitcode/bitcode.h"
#include "from_llvm/types/data_layout.h"
#include "from_llvm/types/type_table.h"
#include "ir/module.h"
#include "target/import_options.h"

namespace spirula::from_llvm {

struct Context {
  Module& m;
  Bitcode& bitcode;
  const Target& target;
  const ImportOptions& options;
  Diagnostics& diagnostics;
  DataLayout layout{m, bitcode.dataLayout};
  TypeTable types{m, bitcode, layout, options.keepNames};

  // Whether to emit something that the module would be right without. A device may lack the latest
  // SPIR-V version of its API, so a hint never raises the version there.
  bool welcomes(const spec::Availability& availability) const;

  template <typename Enum>
  bool welcomes(Enum value) const {
    const spec::Enumerant* found = spec::findEnumerant(kindOf(value), static_cast<uint32_t>(value));
    return found != nullptr && welcomes(found->availability);
  }

  // Refuses `what`, unless the target has the capability of the extension.
  void demand(Capability capability, Extension extension, std::string_view what) const;
};

}  // namespace spirula::from_llvm
