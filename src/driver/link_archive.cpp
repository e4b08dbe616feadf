// LLVM's own archive reader would bring in all of its object formats, and their cost at start-up.
#include "driver/link_archive.h"

#include <cstring>

#include "support/diagnostics.h"
#include "support/numbers.h"

namespace spirula {
namespace {

constexpr std::string_view kArchiveMagic = "!<arch>\n", kThinMagic = "!<thin>\n";
constexpr size_t kHeaderBytes = 60, kNameBytes = 16, kSizeOffset = 48, kSizeBytes = 10;

std::string_view trimmed(std::string_view text, char padding) {
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

// Reads an offset or a length, which is at most `limit`.
size_t readNumber(std::string_view field, size_t limit) {
  const std::optional<size_t> number = parseNumber<size_t>(trimmed(field, ' '));
  if (!number || *number > limit) fail({}, "the archive is damaged, or cut short");
  return *number;
}

}  // namespace

bool isArchive(std::string_view bytes) {
  return bytes.starts_with(kArchiveMagic) || bytes.starts_with(kThinMagic);
}

std::vector<ArchiveMember> readArchive(std::string_view bytes) {
  if (bytes.starts_with(kThinMagic))
    fail({}, "a thin archive has only the names of its members; make it without `ar --thin`");
  bytes.remove_prefix(kArchiveMagic.size());
  std::vector<ArchiveMember> members;
  std::string_view longNames;
  while (!bytes.empty()) {
    if (bytes.size() < kHeaderBytes) fail({}, "the archive is damaged, or cut short");
    std::string_view name = trimmed(bytes.substr(0, kNameBytes), ' ');
    const size_t size =
        readNumber(bytes.substr(kSizeOffset, kSizeBytes), bytes.size() - kHeaderBytes);
    std::string_view data = bytes.substr(kHeaderBytes, size);
    bytes.remove_prefix(std::min(kHeaderBytes + size + size % 2, bytes.size()));

    if (name == "//") longNames = data;
    if (name == "/" || name == "//" || name == "/SYM64/") continue;
    if (name.starts_with("#1/")) {
      const size_t length = readNumber(name.substr(3), size);
      name = trimmed(data.substr(0, length), '\0');
      data.remove_prefix(length);
    } else if (name.starts_with('/')) {
      name = longNames.substr(readNumber(name.substr(1), longNames.size()));
      name = name.substr(0, name.find('\n'));
    }
    if (!name.starts_with("__.SYMDEF")) members.push_back({std::string(trimmed(name, '/')), data});
  }
  return members;
}

// At the top level, a block is a word with its id, a word with its length, and its words. A module
// follows its identification, and has its names in the next string table.
std::vector<std::string> splitBitcode(std::string_view bytes) {
  constexpr std::string_view kMagic = "BC\xc0\xde";
  constexpr uint32_t kModule = 8, kIdentification = 13, kStringTable = 23;
  if (!bytes.starts_with(kMagic)) return {};
  std::vector<std::string> modules;
  size_t named = 0;
  std::string_view identification;
  uint32_t head[2];
  constexpr size_t kHeadBytes = sizeof head;
  while (bytes.size() >= kHeadBytes) {
    if (bytes.starts_with(kMagic)) {
      bytes.remove_prefix(kMagic.size());
      continue;
    }
    std::memcpy(head, bytes.data(), sizeof head);
    const std::string_view block = bytes.substr(0, sizeof head + size_t{4} * head[1]);
    bytes.remove_prefix(block.size());
    const uint32_t id = head[0] >> 2 & 0xff;
    if (id == kIdentification) identification = block;
    if (id == kModule) modules.emplace_back(kMagic).append(identification).append(block);
    for (; id == kStringTable && named < modules.size(); ++named) modules[named] += block;
  }
  if (modules.size() < 2) modules.clear();
  return modules;
}

}  // namespace spirula
