// For reading names from left to right.
#pragma once

#include <string_view>

namespace spirula::opencl {

// Takes the prefix off the text, and says whether it was there.
inline bool consumePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace spirula::opencl
