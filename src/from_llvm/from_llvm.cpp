#include "from_llvm/from_llvm.h"

#include <algorithm>
#include <memory>

#include "from_llvm/debug/debug_reader.h"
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

// AMD's GPUs had only waves of 64 until their names had four digits.
uint32_t warpSizeOf(const Bitcode& bitcode) {
  if (bitcode.platform != Platform::Amdgcn) return 32;
  for (const Symbol& symbol : bitcode.symbols) {
    if (!symbol.isKernel) continue;
    if (const uint32_t size = bitcode.attributes[symbol.attributes].ofFunction().waveSize)
      return size;
  }
  return 64;
}

// The driver has the last word, and nothing here depends on it.
void suggestTarget(const ImportOptions& options, Platform platform) {
  const char* const name = platform == Platform::Shader ? "vulkan" : "opencl";
  std::string problem;
  if (options.chooseTarget)
    options.chooseTarget(parseTarget(name, problem).value_or(Target{}), false);
}

void importSymbols(Context& context) {
  Module& m = context.m;
  Symbols symbols(context);
  Constants constants(context, symbols);
  Initializers initializers(context, symbols, constants);
  FunctionImporter functions(context, symbols, constants);

  std::optional<DebugReader> debug;
  if (context.options.debugInfo != nullptr)
    context.debug = &debug.emplace(m, context.bitcode, *context.options.debugInfo);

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
  if (debug) debug->describeGlobals([&](uint64_t number) { return symbols.find(number); });
  readBuiltInVariables(context, symbols.builtInVariables());
  applyModuleMetadata(context, symbols);
  requireWarpSize(context);
  opencl::recoverHandles(m);
}

}  // namespace
}  // namespace from_llvm

Module importLlvm(const Source& source, const ImportOptions& options, Diagnostics& diagnostics,
                  std::function<std::string()> makeLineTables) {
  using namespace from_llvm;
  const bool isText = !isBitcode(source.bytes);
  Assembly assembly = isText ? assemble(source.bytes, diagnostics) : Assembly{};
  Bitcode bitcode = Bitcode::read(isText ? assembly.bitcode : source.bytes);
  const auto locations =
      std::make_shared<Locations>(bitcode, std::move(assembly.places), std::move(makeLineTables));
  diagnostics.setLocator([locations](Loc loc) { return locations->locate(loc); });

  Module m;
  m.addressingModel =
      bitcode.hasNarrowAddresses ? AddressingModel::Physical32 : AddressingModel::Physical64;
  m.memoryModel = MemoryModel::OpenCL;
  suggestTarget(options, bitcode.platform);
  Context context{m, bitcode, options, diagnostics, *locations};
  context.warpSize = warpSizeOf(bitcode);
  importSymbols(context);
  return m;
}

}  // namespace spirula
