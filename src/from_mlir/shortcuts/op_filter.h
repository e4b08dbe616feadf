// Registering each op of a dialect is most of the time that a small input takes, so those that
// its text does not name are left out.
#pragma once

#include <bitset>
#include <string_view>

namespace spirula::from_mlir {

// While it lives, the dialects that this thread loads have only the ops that `text` may hold.
class OpFilter {
 public:
  explicit OpFilter(std::string_view text);
  OpFilter(const OpFilter&) = delete;
  OpFilter& operator=(const OpFilter&) = delete;
  ~OpFilter();

  bool admits(std::string_view opName) const;

 private:
  void addWords(std::string_view text);

  std::bitset<4096> words_;  // By their hashes.
  const OpFilter* outer_;
};

}  // namespace spirula::from_mlir
