// A command, described as data: the parser, the help, the manual page and the completions are all
// made from it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "driver/options.h"
#include "support/diagnostics.h"
#include "support/function_ref.h"

namespace spirula::cli {

inline constexpr int kSuccess = 0, kBadInput = 1, kBadUsage = 2;

struct Option {
  std::string_view names;  // Such as "-o,--output". `Arguments` knows it by the last one.
  std::string_view value;  // Such as "FILE"; empty for a flag.
  std::string_view help;
  bool repeats = false;
};

class Arguments {
 public:
  std::vector<std::string> positionals;
  std::vector<std::pair<std::string_view, std::string>> options;

  bool has(std::string_view name) const;
  std::string value(std::string_view name, std::string_view fallback = {}) const;
  std::vector<std::string> values(std::string_view name) const;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view positional;  // Such as "IN".
  int minPositionals;
  int maxPositionals;  // -1 for any number.
  std::span<const Option> options;
  std::string_view examples;  // Lines of shell.
  int (*run)(const Arguments&);
};

// Ends the command with `kBadUsage`.
struct UsageError {
  std::string message;
};

inline constexpr Option kOutputOption{"-o,--output", "FILE",
                                      "Where to write; - for standard output"};
inline constexpr Option kTargetOption{
    "--target", "TARGET",
    "vulkan[1.0-1.4], opencl[1.2|2.0|2.2|3.0], spv1.0-1.6, or a #spirv.vce<...> or "
    "#spirv.target_env<...>"};
inline constexpr Option kExtOption{"--ext", "A,B", "Extensions to allow, or 'all'", true};
inline constexpr Option kWithoutOption{"--without", "CAP,...",
                                       "Capabilities to avoid, by emulating their effect", true};
inline constexpr Option kLevelOption{"-O", "LEVEL",
                                     "0 or 1; by default 1 for kernels and 0 for SPIR-V"};
inline constexpr Option kModuleOption{"--module", "NAME", "Which of the input's modules to take"};
inline constexpr Option kPushConstantsOption{"--push-constants", "",
                                             "For Vulkan, pass scalar arguments as push constants"};
inline constexpr Option kDefineOption{"-D", "NAME[=VALUE]", "For OpenCL C, define a macro", true};
inline constexpr Option kIncludeOption{"-I", "FOLDER", "For OpenCL C, search here for headers",
                                       true};
inline constexpr Option kClStdOption{"--cl-std", "VERSION",
                                     "For OpenCL C, the language version; also -cl-std"};

// From whichever of the options of `compile` the command has.
CompileOptions compileOptions(const Arguments& arguments);

// Loads the file ("-" is standard input), runs `action`, prints the diagnostics, and returns the
// exit status. `action` may `fail`; it writes its result with `writeOutput` of support/files.h.
int withInput(const std::string& path, FunctionRef<void(const Source&, Diagnostics&)> action);

// The same without an input file: `text` is what messages quote.
int withText(const Source& text, FunctionRef<void(const Source&, Diagnostics&)> action);

// Each is defined in the file of its name.
extern const Command kCompileCommand, kLiftCommand, kFmtCommand, kCheckCommand, kInfoCommand,
    kTypeCommand, kOpsCommand, kMangleCommand, kDemangleCommand, kRunCommand, kGraphCommand;

}  // namespace spirula::cli
