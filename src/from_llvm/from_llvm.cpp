#include "from_llvm/from_llvm.h"

#include <memory>

#include "from_llvm/metadata/locations.h"
#include "from_llvm/partitions.h"
#include "from_llvm/share.h"
#include "from_llvm/text/assembler.h"

namespace spirula {

Module importLlvm(const Source& source, const ImportOptions& options, Diagnostics& diagnostics,
                  std::function<std::string()> makeLineTables) {
  return offerOrImportLlvm(source, options, diagnostics, std::move(makeLineTables),
                           [](Partitions&) { return false; })
      .value();
}

std::optional<Module> offerOrImportLlvm(const Source& source, const ImportOptions& options,
                                        Diagnostics& diagnostics,
                                        std::function<std::string()> makeLineTables,
                                        FunctionRef<bool(Partitions&)> take) {
  using namespace from_llvm;
  const bool isText = !isBitcode(source.bytes);
  Assembly assembly = isText ? assemble(source.bytes, diagnostics) : Assembly{};
  Bitcode bitcode = Bitcode::read(isText ? assembly.bitcode : source.bytes);
  if (const auto partitions = divideBitcode(bitcode); partitions && take(*partitions))
    return std::nullopt;

  const auto locations =
      std::make_shared<Locations>(bitcode, std::move(assembly.places), std::move(makeLineTables));
  diagnostics.setLocator([locations](Loc loc) { return locations->locate(loc); });
  return importShare(bitcode, {{{0, bitcode.symbols.size()}}}, options, *locations, diagnostics);
}

}  // namespace spirula
