// Files that hold several inputs, and telling inputs apart.
#include "driver/input.h"
#include "driver/link_archive.h"
#include "fuzz.h"

void spirula::fuzz::tryInput(const Source& source) {
  const auto identify = [&](std::string_view bytes) {
    std::string storage;
    accepts(source, [&](Diagnostics&) { detectInput(decodeText(bytes, storage)); });
  };
  identify(source.bytes);
  accepts(source, [&](Diagnostics&) {
    for (const std::string& module : splitBitcode(source.bytes))
      mustHold(isBitcode(module), "each module of a bitcode file is bitcode");
    if (!isArchive(source.bytes)) return;
    for (const ArchiveMember& member : readArchive(source.bytes))
      identify(std::string(member.bytes));
  });
}
