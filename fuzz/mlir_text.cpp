// All that we read of MLIR's text without MLIR: its outline, ops of the spirv dialect among others,
// `gpu.binary`, and the messages of its tools.
#include "from_mlir/input/outline.h"
#include "from_mlir/input/spirv_text.h"
#include "from_mlir/upstream/gpu_binary.h"
#include "from_mlir/upstream/messages.h"
#include "from_mlir/upstream/tokens.h"
#include "fuzz.h"

void spirula::fuzz::tryInput(const Source& source) {
  using namespace from_mlir;
  const std::string_view text = source.bytes;
  accepts(source, [&](Diagnostics&) {
    const Outline found = outline(text);
    for (const auto& [name, definition] : found.aliases) found.expandAliases(definition);
    SpirvText spirv(found);
    for (size_t offset : found.spirvOps) spirv.translateOp(text, offset);
  });
  accepts(source, [&](Diagnostics&) { readGpuBinaries(text); });
  accepts(source, [&](Diagnostics&) { replaceGpuModules(text, {{"kernels", "bytes"}}); });
  readMessages(text);
  mustHold(valueOf(stringLiteral(text)) == text, "a string comes back from its literal");
}
