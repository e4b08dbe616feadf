#include "from_llvm/bitcode/platform.h"

#include <string_view>

#include "from_llvm/bitcode/bitcode.h"

namespace spirula::from_llvm {
namespace {

// Until LLVM 19, a kernel is a list of the function and pairs of a key and a value.
void markAnnotatedKernels(Bitcode& bitcode) {
  const Metadata& metadata = bitcode.metadata;
  for (const MetadataRef item : metadata.named("nvvm.annotations")) {
    const std::span<const MetadataRef> parts = metadata.tuple(item);
    const uint64_t number = metadata.value(metadata.element(item, 0)).value_or(UINT64_MAX);
    if (number >= bitcode.symbols.size()) continue;
    Symbol& symbol = bitcode.symbols[number];
    for (size_t key = 1; key + 1 < parts.size(); key += 2) {
      symbol.isKernel |= symbol.kind == Symbol::Kind::Function &&
                         metadata.string(parts[key]) == "kernel" &&
                         bitcode.integer(parts[key + 1]) == 1;
    }
  }
}

void markShaders(Bitcode& bitcode) {
  for (Symbol& symbol : bitcode.symbols) {
    if (symbol.kind != Symbol::Kind::Function || !symbol.isDefined) continue;
    if (!bitcode.attributes[symbol.attributes].ofFunction().isEntryPoint) continue;
    symbol.isKernel = true;
    bitcode.platform = Platform::Shader;
  }
}

}  // namespace

void recognizePlatform(Bitcode& bitcode) {
  const std::string_view triple = bitcode.triple;
  const std::string_view architecture = triple.substr(0, triple.find('-'));
  bitcode.hasNarrowAddresses =
      architecture == "spir" || architecture.starts_with("spirv32") || architecture == "nvptx";
  if (architecture == "nvptx" || architecture == "nvptx64") {
    bitcode.platform = Platform::Nvptx;
    markAnnotatedKernels(bitcode);
  } else if (architecture == "amdgcn") {
    bitcode.platform = Platform::Amdgcn;
  } else if (architecture.starts_with("spirv")) {
    markShaders(bitcode);
  } else if (!triple.empty() && architecture != "spir" && architecture != "spir64") {
    refuse("this IR is for '{}'; compile the source with --target=spir64", triple);
  }
}

}  // namespace spirula::from_llvm
