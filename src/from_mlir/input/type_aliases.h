// Kernels repeat a few memref types, each of which takes MLIR's parser as long as the rest of its
// op. An alias is parsed once. The text changes, so this is only for one whose places do not
// matter.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace spirula::from_mlir {

class TypeAliases {
 public:
  // Needs: `text` is whole lines, and outlives this.
  void appendAbbreviated(std::string_view text, std::string& out);
  // For the start of the file.
  const std::string& definitions() const { return definitions_; }

 private:
  const std::string& aliasOf(std::string_view type);

  std::unordered_map<std::string_view, std::string> aliases_;
  std::string definitions_;
};

}  // namespace spirula::from_mlir
