#include "from_llvm/from_llvm.h"

#include <algorithm>
#include <memory>

#include "from_llvm/functions/function_importer.h"
#include "from_llvm/globals/builtin_variables.h"
#include "from_llvm/globals/constructors.h"
#include "from_llvm/globals/initializers.h"
#include "from_llvm/metadata/kernel_metadata.h"
#include "from_llvm/text/assembler.h"
#include "opencl/lower/builtins.h"

namespace spirula {

namespace from_llvm {
namespace {

AddressingModel addressingOf(std::string_view triple) {
  const std::string_view architecture = triple.substr(0, triple.find('-'));
  if (triple.empty() || architecture == "spir64" || architecture.starts_with("spirv64")) {
    return AddressingModel::Physical64;
  }
  if (architecture == "spir" || architecture.starts_with("spirv32")) {
    return AddressingModel::Physical32;
  }
  // Logical SPIR-V has 64-bit pointers in LLVM's data layout.
  if (architecture.starts_with("spirv")) return AddressingModel::Physical64;
  refuse("this IR is for '{}'; compile the source with --target=spir64", triple);
}

// The driver has the last word, and nothing here depends on it.
void suggestTarget(const ImportOptions& options) {
  std::string problem;
  if (options.chooseTarget)
    options.chooseTarget(parseTarget("opencl", problem).value_or(Target{}), false);
}

void importSymbols(Context& context) {
  Module& m = context.m;
  Symbols symbols(context);
  Constants constants(context, symbols);
  Initializers initializers(context, symbols, constants);
  FunctionImporter functions(context, symbols, constants);

  symbols.addRoots();
  addConstructorKernels(context, symbols, constants);
  if (m.entryPoints.empty() && context.options.kernelsOnly) {
    refuse("the module has no kernel; a shader needs a function that is 'spir_kernel'");
  }
  while (const std::optional<size_t> number = symbols.nextUnfinished()) {
    if (context.bitcode.symbols[*number].kind == Symbol::Kind::Function) {
      functions.import(*number);
    } else {
      initializers.initialize(*number);
    }
  }
  readBuiltInVariables(context, symbols.builtInVariables());
  applyModuleMetadata(context, symbols);
  opencl::recoverHandles(m);
}

}  // namespace
}  // namespace from_llvm

Module importLlvm(const Source& source, const ImportOptions& options, Diagnostics& diagnostics) {
  using namespace from_llvm;
  const bool isText = !isBitcode(source.bytes);
  Assembly assembly = isText ? assemble(source.bytes, diagnostics) : Assembly{};
  Bitcode bitcode = Bitcode::read(isText ? assembly.bitcode : source.bytes);
  const auto locations = std::make_shared<Locations>(bitcode, std::move(assembly.places));
  diagnostics.setLocator([locations](Loc loc) { return locations->locate(loc); });

  Module m;
  m.addressingModel = addressingOf(bitcode.triple);
  m.memoryModel = MemoryModel::OpenCL;
  suggestTarget(options);
  Context context{m, bitcode, options, diagnostics, *locations};
  importSymbols(context);
  return m;
}

}  // namespace spirula
