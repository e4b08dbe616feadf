// Numbers in text.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace spirula {

// Nothing unless all of the text is one number that `Number` can hold. An integer may have a base.
template <typename Number, typename... Base>
std::optional<Number> parseNumber(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

}  // namespace spirula
