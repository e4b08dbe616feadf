// A command, described as data: the parser, the help, the manual page and the completions are all
// made from it.
#pragma once

#include <string>
#include <string_view>

#include "driver/flags.h"
#include "driver/options.h"
#include "support/diagnostics.h"
#include "support/function_ref.h"

namespace spirula::cli {

inline constexpr int kSuccess = 0, kBadInput = 1, kBadUsage = 2;

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view positional;  // Such as "IN".
  size_t minPositionals = 1;
  size_t maxPositionals = 1;
  FlagList flags;
  bool compiles = false;      // It takes `kCompileFlags` too.
  std::string_view examples;  // Lines of shell.
  int (*run)(const Arguments&);

  FlagList sharedFlags() const { return compiles ? kCompileFlags : FlagList(); }
};

inline constexpr size_t kAnyNumber = ~size_t{0};

inline constexpr Flag kOutputFlag{"-o,--output", "FILE", "Where to write; - for standard output"};

// A number from 1 up, as the value of `flag`.
uint32_t parseCount(std::string_view text, std::string_view flag);

// From whichever of the `kCompileFlags` the command has.
CompileOptions compileOptions(const Arguments& arguments);

// What messages call the input.
inline std::string inputName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

// Loads the file ("-" is standard input), runs `action`, prints the diagnostics, and returns the
// exit status. `action` may `fail`; it writes its result with `writeOutput` of
// support/output_file.h.
int withInput(const std::string& path, FunctionRef<void(const Source&, Diagnostics&)> action);

// The same for a command with one output, which it refuses if that is the input.
int withInput(const std::string& path, const std::string& output,
              FunctionRef<void(const Source&, Diagnostics&)> action);

// The same without an input file: `text` is what messages quote.
int withText(const Source& text, FunctionRef<void(const Source&, Diagnostics&)> action);

// For a command that has no input and cannot fail but to write.
int writeText(const std::string& path, std::string_view text);

// Each is defined in the file of its name.
extern const Command kCompileCommand, kLinkCommand, kLiftCommand, kFmtCommand, kCheckCommand,
    kInfoCommand, kTypeCommand, kOpsCommand, kMangleCommand, kDemangleCommand, kRunCommand,
    kGraphCommand, kOptCommand, kManualCommand, kCompletionCommand;

}  // namespace spirula::cli
