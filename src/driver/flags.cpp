#include "driver/flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace spirula {
namespace {

bool isAmong(std::string_view word, std::string_view list, char separator) {
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(separator, start), list.size());
    if (list.substr(start, end - start) == word) return true;
    start = end + 1;
  }
  return false;
}

bool isPositional(std::string_view word) {
  return word.size() < 2 || word[0] != '-' || word[1] == '.' ||
         std::isdigit(static_cast<unsigned char>(word[1])) != 0 || word.starts_with("-inf");
}

const Flag* findFlag(std::string_view name, std::initializer_list<FlagList> known) {
  for (const FlagList flags : known) {
    for (const Flag& flag : flags) {
      if (isAmong(name, flag.names, ',')) return &flag;
    }
  }
  return nullptr;
}

void store(const Flag& flag, std::string_view given, Arguments& arguments) {
  const std::string_view name = flag.names.substr(flag.names.rfind(',') + 1);
  std::string value(given);
  if (flag.hasChoices()) {
    for (char& c : value) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (!isAmong(value, flag.value, '|')) {
      throw UsageError{fmt::format("{} takes {}, not '{}'", name, flag.value, given)};
    }
  }
  arguments.flags.emplace_back(name, std::move(value));
}

// Returns whether it took `next` as the value. Short flags may share a word, as in -gO0.
bool readFlag(std::string word, const char* next, std::initializer_list<FlagList> known,
              Arguments& arguments) {
  const std::string given = word;
  // As OpenCL and clang spell them.
  if (word == "-gline-tables-only") word.insert(0, "-");
  if (word.starts_with("-cl-std") || word == "-Werror") word.insert(0, "-");
  if (word.starts_with("-cl-")) word.replace(0, 4, "--cl=");
  const bool isLong = word.starts_with("--");
  for (;; word.erase(1, 1)) {
    const std::string name = word.substr(0, isLong ? word.find('=') : 2);
    const Flag* flag = findFlag(name, known);
    if (flag == nullptr) throw UsageError{fmt::format("there is no flag '{}'", given)};
    if (flag->value.empty()) {
      if (isLong && name != word) throw UsageError{fmt::format("{} takes no value", name)};
      store(*flag, {}, arguments);
      if (name == word) return false;
    } else if (name != word) {
      store(*flag, std::string_view(word).substr(name.size() + (isLong ? 1 : 0)), arguments);
      return false;
    } else {
      if (next == nullptr) throw UsageError{fmt::format("{} needs a value: {}", name, flag->value)};
      store(*flag, next, arguments);
      return true;
    }
  }
}

}  // namespace

bool Arguments::has(std::string_view name) const {
  return std::ranges::any_of(flags, [&](const auto& flag) { return flag.first == name; });
}

std::string Arguments::value(std::string_view name, std::string_view fallback) const {
  for (const auto& [key, text] : flags) {
    if (key == name) fallback = text;
  }
  return std::string(fallback);
}

std::vector<std::string> Arguments::values(std::string_view name) const {
  std::vector<std::string> found;
  for (const auto& [key, text] : flags) {
    if (key == name) found.push_back(text);
  }
  return found;
}

Arguments readArguments(std::span<const char* const> words, std::initializer_list<FlagList> known) {
  Arguments arguments;
  bool flagsHaveEnded = false;
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string_view word = words[index];
    const char* const next = index + 1 < words.size() ? words[index + 1] : nullptr;
    if (flagsHaveEnded || isPositional(word)) {
      arguments.positionals.emplace_back(word);
    } else if (word == "--") {
      flagsHaveEnded = true;
    } else if (readFlag(std::string(word), next, known, arguments)) {
      ++index;
    }
  }
  return arguments;
}

}  // namespace spirula
