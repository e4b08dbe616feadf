#include "support/wording.h"

#include <cctype>

namespace spirula {
namespace {

bool startsWithVowelSound(std::string_view name) {
  std::string start(name.substr(0, 3));
  start.resize(3);
  const auto isLower = [&](size_t at) { return start[at] >= 'a' && start[at] <= 'z'; };
  const bool isSpelledOut = !isLower(1) || (start[2] >= '0' && start[2] <= '9');
  for (char& c : start) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (start == "uni" || start == "use") return false;
  return std::string_view(isSpelledOut ? "aefhilmnorsx8" : "aeiou").find(start[0]) !=
         std::string_view::npos;
}

}  // namespace

std::string withArticle(std::string_view name) {
  return (startsWithVowelSound(name) ? "an " : "a ") + std::string(name);
}

}  // namespace spirula
