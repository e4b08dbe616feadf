// Lines and columns from byte offsets.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "from_mlir/input/characters.h"
#include "support/diagnostics.h"

namespace spirula::from_mlir {

// The text is read only when the first position is asked for.
class LineIndex {
 public:
  explicit LineIndex(std::string_view text = {}) : text_(text) {}

  Position positionOf(Loc loc) {
    findStarts();
    const auto next = std::ranges::upper_bound(starts_, loc.raw - 1);
    return {.line = static_cast<uint32_t>(next - starts_.begin()), .column = loc.raw - next[-1]};
  }

  // None for a place outside the text.
  Loc locOf(uint32_t line, uint32_t column) {
    findStarts();
    const bool isInside =
        line - 1 < starts_.size() && column <= text_.size() + 1 - starts_[line - 1];
    return isInside ? Loc{starts_[line - 1] + column} : Loc{};
  }

 private:
  void findStarts() {
    if (!starts_.empty()) return;
    for (size_t at = 0; at <= text_.size(); at = lineEnd(text_, at) + 1)
      starts_.push_back(static_cast<uint32_t>(at));
  }
  std::string_view text_;
  std::vector<uint32_t> starts_;
};

}  // namespace spirula::from_mlir
