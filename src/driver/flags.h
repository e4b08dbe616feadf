// Flags as data, and the one reader of them, for the command line and the library alike.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spirula {

struct Flag {
  std::string_view names;  // Such as "-o,--output". `Arguments` knows it by the last one.
  std::string_view value;  // Such as "FILE", or all the choices, as in "dot|svg". Empty for none.
  std::string_view help;

  bool hasChoices() const { return value.find('|') != std::string_view::npos; }
};
using FlagList = std::span<const Flag>;

// The caller's mistake, as against one in the input.
struct UsageError {
  std::string message;
};

class Arguments {
 public:
  std::vector<std::string> positionals;
  std::vector<std::pair<std::string_view, std::string>> flags;

  bool has(std::string_view name) const;
  // The last one that was given.
  std::string value(std::string_view name, std::string_view fallback = {}) const;
  std::vector<std::string> values(std::string_view name) const;
};

// A value follows a long name and '=', or a short name, or comes as the next word. A negative
// number is a positional, and so is all after "--". Throws `UsageError`.
Arguments readArguments(std::span<const char* const> words, std::initializer_list<FlagList> known);

inline constexpr Flag kTargetFlag{
    "--target", "TARGET",
    "vulkan[1.0-1.4], opencl[1.2|2.0|2.1|2.2|3.0], spv1.0-1.6, or a #spirv.vce<...> or "
    "#spirv.target_env<...>"};
inline constexpr Flag kExtFlag{"--ext", "A,B", "Extensions to allow, or 'all'"};
inline constexpr Flag kWithoutFlag{"--without", "CAP,...",
                                   "Capabilities to avoid, by emulating their effect"};
inline constexpr Flag kIndexBitsFlag{
    "--index-bits", "32|64", "The width of MLIR's index; by default the data layout's, or 64"};

// Those of whatever compiles its input; see `applyOption`.
inline constexpr Flag kCompileFlags[] = {
    kTargetFlag,
    kExtFlag,
    kWithoutFlag,
    {"-O", "LEVEL", "0 or 1; by default 1 for kernels and 0 for SPIR-V"},
    {"-g", "", "Keep debug information: lines, functions, scopes, types and variables"},
    {"--gline-tables-only", "", "Keep only source lines, as OpLine; also with one dash"},
    {"--push-constants", "", "For Vulkan, pass scalar arguments as push constants"},
    {"--fast-math", "", "Take the device's own float accuracy and freedoms, for the whole module"},
    {"--denormals", "device|preserve",
     "Whether subnormal floats may be flushed as the device likes, which is the default"},
    {"--printf", "buffer|debug",
     "For Vulkan, print through a buffer, which is the default, or the validation layer"},
    kIndexBitsFlag,
    {"--pointers", "logical|addresses",
     "For Vulkan, bind buffers or pass their device addresses; by default, only a kernel that "
     "needs addresses gets them"},
    {"--constant-buffers", "BYTES",
     "For Vulkan, have the host provide each constant table of at least this size; by default, "
     "only one that a shader cannot hold"},
    {"--workarounds", "A,B",
     "For OpenCL, which of 'subgroups', 'half' and 'extended' to keep, or 'none'; PoCL needs all"},
    {"--allow-unknown-intrinsics", "", "For OpenCL, import LLVM intrinsics that have no lowering"},
    {"--module", "NAME", "Which of the input's modules to take"},
    {"-D", "NAME[=VALUE]", "For OpenCL C, define a macro"},
    {"-I", "FOLDER", "For OpenCL C, search here for headers"},
    {"--cl-std", "VERSION", "For OpenCL C, the language version; also -cl-std"},
    {"--cl", "OPTION", "One of OpenCL's build options, usually spelt as in -cl-mad-enable"},
    {"-w", "", "Hide warnings"},
    {"--Werror", "", "Make each warning an error; also -Werror"},
    {"-j,--jobs", "N",
     "How many threads share several inputs, or one large module; by default one for each core"},
    {"--print-after", "NAME", "Print the IR after this pass, after 'import', or after 'all'"},
    {"--verify-each", "", "Check the IR after each pass"},
    {"--time-passes", "", "Print the time that each pass takes"},
};

inline constexpr Flag kBigEndianFlag{"--big-endian", "",
                                     "Write words with their highest byte first"};
inline constexpr Flag kJsonFlag{"--json", "", "Write versioned JSON, for programs"};
// Not among `kCompileFlags`, since `run` gives its own --spec to the driver.
inline constexpr Flag kFreezeFlag{"--spec", "ID=VALUE",
                                  "Freeze a specialization constant, and fold it"};
inline constexpr Flag kToFlag{
    "--to", "mlir|llvm|bitcode",
    "By default mlir, unless the output is named .ll or .bc; in a .bc, llvm means bitcode"};
inline constexpr Flag kBuiltinsFlag{"--builtins", "cl1.2|cl2.0|spv-ir",
                                    "For LLVM IR, how to name builtins; by default cl2.0"};
inline constexpr Flag kPlainFlag{"--plain", "",
                                 "Use only MLIR's own syntax, and drop debug instructions"};
inline constexpr Flag kSpirFlag{"--spir", "1.2|2.0",
                                "Refuse the types that this version of SPIR lacks; by default 2.0"};
inline constexpr Flag kAddressBitsFlag{"--address-bits", "32|64",
                                       "The width of size_t; by default 64"};

}  // namespace spirula
