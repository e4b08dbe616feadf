// Files that hold several inputs: `ar` archives, and bitcode with several modules.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spirula {

struct ArchiveMember {
  std::string name;
  std::string_view bytes;
};

bool isArchive(std::string_view bytes);
// In the GNU or the BSD format, without the index of symbols. Fails for a thin or damaged archive.
std::vector<ArchiveMember> readArchive(std::string_view bytes);

// Each module as a file of its own; nothing unless this is bitcode with more than one.
std::vector<std::string> splitBitcode(std::string_view bytes);

}  // namespace spirula
