// Messages about the user's input, kept as data until somebody prints them.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <forward_list>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace spirula {

// A place in the input. Only the reader that made it knows what the number means, and it gives
// `Diagnostics` a locator to decode it. Zero is "nowhere in particular".
struct Loc {
  uint32_t raw = 0;
  explicit operator bool() const { return raw != 0; }
  bool operator==(const Loc&) const = default;
};

struct Position {
  std::string file{};     // Empty for the input itself.
  uint32_t line = 0;      // From 1; zero for an input without lines.
  uint32_t column = 0;    // From 1, in bytes.
  std::string context{};  // Such as "word 57 (OpLoad)" or "in function 'f'".
};

enum class Severity : uint8_t { Note, Warning, Error };

enum class Warnings : uint8_t { Shown, Hidden, Errors };

struct Diagnostic {
  Severity severity = Severity::Error;
  Position position;
  std::string message;
  std::string sourceLine;  // The text of the line, where it is known.
};

// An input in memory. Text is UTF-8 without a byte-order mark by the time that a reader sees it,
// and the byte after the last one is readable and zero.
struct Source {
  std::string name;
  std::string_view bytes;
};

// Thrown by `fail`, and turned into a diagnostic by `Diagnostics::guard`.
struct Failure {
  Loc loc;
  std::string message;
};

// Thrown when the errors are already reported and nothing more can be done.
struct Abandoned {};

[[noreturn]] void throwFailure(Loc loc, fmt::string_view format, fmt::format_args args);

// Refuses the input. For our own bugs, use `assert`.
template <typename... Args>
[[noreturn]] void fail(Loc loc, fmt::format_string<Args...> format, Args&&... args) {
  throwFailure(loc, format, fmt::make_format_args(args...));
}

class Diagnostics {
 public:
  // A locator outlives the reader that set it, so it must own what it needs.
  using Locator = std::function<Position(Loc)>;

  // Past this many errors, `error` gives up and throws `Abandoned`.
  static constexpr size_t kMaxErrors = 20;
  // Further ones are dropped, as finding each one's line takes time in proportion to the input.
  static constexpr size_t kMaxWarnings = 100;

  explicit Diagnostics(Source source = {}) : source_(std::move(source)) {}

  // Without a locator, a `Loc` is a byte offset into the source, plus one.
  void setLocator(Locator locator) { locator_ = std::move(locator); }
  void setSource(Source source) { source_ = std::move(source); }
  void setWarnings(Warnings warnings) { warnings_ = warnings; }
  // Keeps bytes alive for as long as a locator may look at them.
  const std::string& keep(std::string bytes) { return kept_.emplace_front(std::move(bytes)); }

  void report(Severity severity, Loc loc, std::string message);
  void report(Severity severity, Position position, std::string message);

  template <typename... Args>
  void error(Loc loc, fmt::format_string<Args...> format, Args&&... args) {
    report(Severity::Error, loc, fmt::vformat(format, fmt::make_format_args(args...)));
  }
  template <typename... Args>
  void warning(Loc loc, fmt::format_string<Args...> format, Args&&... args) {
    report(Severity::Warning, loc, fmt::vformat(format, fmt::make_format_args(args...)));
  }
  template <typename... Args>
  void note(Loc loc, fmt::format_string<Args...> format, Args&&... args) {
    report(Severity::Note, loc, fmt::vformat(format, fmt::make_format_args(args...)));
  }

  // Runs `action`, records how it failed if it did, and says whether there is still no error.
  bool guard(const std::function<void()>& action);
  void abandonOnError() const;

  bool hasErrors() const { return errorCount_ != 0; }
  bool drops(Severity severity) const {
    return severity == Severity::Warning &&
           (warnings_ == Warnings::Hidden || warningCount_ >= kMaxWarnings);
  }
  const std::vector<Diagnostic>& all() const { return all_; }
  Position locate(Loc loc) const;

 private:
  void record(Severity severity, Position position, std::string message);

  Source source_;
  Locator locator_;
  Warnings warnings_ = Warnings::Shown;
  std::forward_list<std::string> kept_;
  std::vector<Diagnostic> all_;
  size_t errorCount_ = 0;
  size_t warningCount_ = 0;
};

// `file:line:column: error: message`, then the source line with a caret. Ends with a newline.
std::string render(const Diagnostic& diagnostic, bool colour = false);

}  // namespace spirula
