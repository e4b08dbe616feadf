#include "from_llvm/declared_arguments.h"

#include "from_llvm/bitcode/function_body.h"

namespace spirula {
namespace from_llvm {
namespace {

// By SPIR's address space: private, global, constant and local.
constexpr uint32_t kAddressQualifiers[] = {0x119e, 0x119b, 0x119d, 0x119c};

uint32_t accessQualifierOf(std::string_view text) {
  if (text == "read_only") return 0x11a0;
  if (text == "write_only") return 0x11a1;
  return text == "read_write" ? 0x11a2 : 0x11a3;
}

uint32_t typeQualifiersOf(std::string_view text) {
  uint32_t bits = 0, bit = 1;
  for (const std::string_view word : {"const", "restrict", "volatile", "pipe"}) {
    if (text.find(word) != std::string_view::npos) bits |= bit;
    bit *= 2;
  }
  return bits;
}

std::vector<DeclaredArgument> readKernel(const Bitcode& bitcode, const Attachments& attachments) {
  const Metadata& metadata = bitcode.metadata;
  std::vector<DeclaredArgument> arguments;
  for (const MetadataRef type :
       metadata.tuple(findAttachment(attachments, MetadataKind::ArgumentTypes))) {
    const auto own = [&](MetadataKind kind) {
      return metadata.element(findAttachment(attachments, kind), arguments.size());
    };
    const int64_t space = bitcode.integer(own(MetadataKind::ArgumentAddressSpaces)).value_or(0);
    const std::string_view name = metadata.string(type);
    arguments.push_back({std::string(name.substr(0, name.find('\0'))),
                         kAddressQualifiers[space >= 0 && space < 4 ? space : 0],
                         accessQualifierOf(metadata.string(own(MetadataKind::ArgumentAccess))),
                         typeQualifiersOf(metadata.string(own(MetadataKind::ArgumentQualifiers)))});
  }
  return arguments;
}

}  // namespace
}  // namespace from_llvm

std::map<std::string, std::vector<DeclaredArgument>, std::less<>> readDeclaredArguments(
    std::string_view bitcodeBytes) {
  using namespace from_llvm;
  Bitcode bitcode = Bitcode::read(bitcodeBytes);
  FunctionBody body;
  std::map<std::string, std::vector<DeclaredArgument>, std::less<>> kernels;
  for (const Symbol& symbol : bitcode.symbols) {
    if (!symbol.isKernel || !symbol.isDefined) continue;
    body.read(bitcode, symbol, false);
    kernels.emplace(symbol.name, readKernel(bitcode, body.functionAttachments));
  }
  return kernels;
}

}  // namespace spirula
