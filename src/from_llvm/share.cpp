#include "from_llvm/share.h"

#include "from_llvm/debug/debug_reader.h"
#include "from_llvm/functions/function_importer.h"
#include "from_llvm/globals/builtin_variables.h"
#include "from_llvm/globals/constructors.h"
#include "from_llvm/globals/initializers.h"
#include "from_llvm/metadata/kernel_metadata.h"
#include "opencl/lower/builtins.h"

namespace spirula::from_llvm {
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
  if (!options.chooseTarget) return;
  std::optional<Target> suggested;
  if (std::string problem; options.wantsSuggestion)
    suggested = parseTarget(platform == Platform::Shader ? "vulkan" : "opencl", problem);
  options.chooseTarget(suggested.value_or(Target{}), false);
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

Module importShare(Bitcode& bitcode, const Share& share, const ImportOptions& options,
                   Locations& locations, Diagnostics& diagnostics) {
  Module m;
  m.addressingModel =
      bitcode.hasNarrowAddresses ? AddressingModel::Physical32 : AddressingModel::Physical64;
  m.memoryModel = MemoryModel::OpenCL;
  suggestTarget(options, bitcode.platform);
  Context context{m, bitcode, share, options, diagnostics, locations};
  context.warpSize = warpSizeOf(bitcode);
  importSymbols(context);
  return m;
}

}  // namespace spirula::from_llvm
