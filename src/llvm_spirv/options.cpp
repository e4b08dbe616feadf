#include "llvm_spirv/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "driver/lift_to_llvm.h"
#include "support/numbers.h"

namespace spirula::llvm_spirv {
namespace {

// What the words say, before the options are weighed against one another.
struct Given {
  Options options;
  std::vector<std::string_view> extensionChanges;
  bool hasInput = false;
  bool hasTargetEnvironment = false;
  bool reverses = false;
  bool disassembles = false;
  bool printsIr = false;
};

enum class Takes : uint8_t {
  Switch,         // Nothing, or "=true" or "=false".
  Truth,          // The same, for one that is applied when it is false too.
  Value,          // After '=', or as the next word.
  OptionalValue,  // After '=' only.
};

struct Option {
  std::string_view name;
  Takes takes;
  std::string_view help;                    // If `apply` is null, why the option has no effect.
  void (*apply)(Given&, std::string_view);  // A switch that is set to false is not applied.
};

[[noreturn]] void badValue(std::string_view option, std::string_view wanted,
                           std::string_view value) {
  throw Exit{kFailure, fmt::format("--{} takes {}, not '{}'", option, wanted, value)};
}

void setMaxVersion(Given& given, std::string_view value) {
  for (unsigned minor = 0; spirvVersion(minor) <= kLatestVersion; ++minor) {
    if (value != versionName(spirvVersion(minor))) continue;
    given.options.maxVersion = spirvVersion(minor);
    return;
  }
  badValue("spirv-max-version", "1.0 to 1.6", value);
}

bool isFalse(std::string_view value) { return value == "false" || value == "0"; }

void setContraction(Given& given, std::string_view value) {
  if (value != "on" && value != "off" && value != "fast")
    badValue("spirv-fp-contract", "on, off or fast", value);
  given.options.contraction = value == "off"    ? Contraction::Off
                              : value == "fast" ? Contraction::Fast
                                                : Contraction::AsInput;
}

void setDebugSet(Given& given, std::string_view value) {
  const bool isOpenCl = value == "ocl-100" || value == "legacy";
  if (!isOpenCl && value != "nonsemantic-shader-100" && value != "nonsemantic-shader-200") {
    badValue("spirv-debug-info-version", "ocl-100 or nonsemantic-shader-100", value);
  }
  given.options.debugSet = isOpenCl ? DebugSet::OpenCl : DebugSet::NonSemantic;
  if (value.ends_with("-100")) return;
  given.options.notes.push_back(
      fmt::format("debug information is written as {}, since Khronos has not published {}",
                  isOpenCl ? "ocl-100" : "nonsemantic-shader-100", value));
}

void setTargetEnvironment(Given& given, std::string_view value) {
  const std::optional<opencl::BuiltinNames> names = parseBuiltinNames(value);
  if (!names) badValue("spirv-target-env", "CL1.2, CL2.0 or SPV-IR", value);
  given.options.builtins = *names;
  given.hasTargetEnvironment = true;
}

void addExtensionChanges(Given& given, std::string_view value) {
  for (const std::string_view change : split(value, ',')) given.extensionChanges.push_back(change);
}

void allowIntrinsics(Given& given, std::string_view value) {
  if (value.empty()) given.options.intrinsicPrefixes.emplace_back();
  for (const std::string_view prefix : split(value, ','))
    given.options.intrinsicPrefixes.emplace_back(prefix);
}

void refuseInternalText(Given& /*given*/, std::string_view /*value*/) {
  throw Exit{kFailure,
             "the translator's own text form is not supported; --spirv-tools-dis writes assembly"};
}

void refuseRegularizing(Given& /*given*/, std::string_view /*value*/) {
  throw Exit{kFailure, "-s is not supported: LLVM IR is not rewritten on its way to SPIR-V"};
}

void alwaysSo(Given& /*given*/, std::string_view /*value*/) {}

constexpr auto kOptions = std::to_array<Option>({
    {"r", Takes::Switch, "Translate SPIR-V to LLVM bitcode",
     [](Given& g, std::string_view) { g.reverses = true; }},
    {"o", Takes::Value, "Where to write; - for standard output",
     [](Given& g, std::string_view v) { g.options.output = v; }},
    {"S", Takes::Switch, "With -r, write LLVM IR as text",
     [](Given& g, std::string_view) { g.printsIr = true; }},
    {"spirv-ext", Takes::Value, "+NAME,-NAME,...: allow or forbid extensions, or 'all'",
     addExtensionChanges},
    {"spirv-max-version", Takes::Value, "The latest SPIR-V to read or write, 1.0 to 1.6",
     setMaxVersion},
    {"spirv-target-env", Takes::Value,
     "With -r, name builtins as CL1.2 (the default), CL2.0 or SPV-IR", setTargetEnvironment},
    {"spec-const", Takes::Value, "With -r, 'ID:TYPE:VALUE ...' sets specialization constants",
     [](Given& g, std::string_view v) { g.options.specializations.append(v).append(" "); }},
    {"spec-const-info", Takes::Switch, "List a module's specialization constants",
     [](Given& g, std::string_view) { g.options.action = Action::ListConstants; }},
    {"spirv-allow-unknown-intrinsics", Takes::OptionalValue,
     "Import unknown intrinsics, or those with these prefixes", allowIntrinsics},
    {"spirv-fp-contract", Takes::Value,
     "Fuse float operations: on (as the input says), off or fast", setContraction},
    {"spirv-replace-fmuladd-with-ocl-mad", Takes::Truth,
     "With =false, llvm.fmuladd is a product and a sum",
     [](Given& g, std::string_view v) { g.options.splitsMultiplyAdd = isFalse(v); }},
    {"preserve-ocl-kernel-arg-type-metadata-through-string", Takes::Truth,
     "Keep the source's names for the types of arguments",
     [](Given& g, std::string_view v) { g.options.keepsArgumentTypes = !isFalse(v); }},
    {"spirv-debug-info-version", Takes::Value,
     "Keep more than lines, as ocl-100 or nonsemantic-shader-100", setDebugSet},
    {"spirv-tools-dis", Takes::Switch, "Write assembly, through spirv-dis",
     [](Given& g, std::string_view) { g.disassembles = true; }},
    {"help", Takes::Switch, "Print this",
     [](Given& g, std::string_view) { g.options.action = Action::Help; }},
    {"h", Takes::Switch, "", [](Given& g, std::string_view) { g.options.action = Action::Help; }},
    {"version", Takes::Switch, "Print the version",
     [](Given& g, std::string_view) { g.options.action = Action::Version; }},

    {"spirv-lower-const-expr", Takes::Switch, "", alwaysSo},
    {"spirv-gen-kernel-arg-name-md", Takes::Switch, "", alwaysSo},
    {"spirv-text", Takes::Switch, "", refuseInternalText},
    {"to-text", Takes::Switch, "", refuseInternalText},
    {"to-binary", Takes::Switch, "", refuseInternalText},
    {"s", Takes::Switch, "", refuseRegularizing},

    {"spirv-allow-extra-diexpressions", Takes::Switch,
     "a variable with an expression gets no location", nullptr},
    {"spirv-preserve-auxdata", Takes::Switch,
     "attributes and metadata that SPIR-V lacks are dropped", nullptr},
    {"spirv-mem2reg", Takes::Switch, "the input is not optimised", nullptr},
    {"spirv-builtin-format", Takes::Value, "built-in variables always become calls", nullptr},
    {"spirv-ext-inst", Takes::Value, "math is always OpenCL.std", nullptr},
    {"spirv-emit-function-ptr-addr-space", Takes::Switch, "functions stay in address space 0",
     nullptr},
});

const Option& findOption(std::string_view word, std::string_view name) {
  const auto* found = std::find_if(kOptions.begin(), kOptions.end(),
                                   [&](const Option& option) { return option.name == name; });
  if (found == kOptions.end())
    throw Exit{kFailure, fmt::format("unknown option '{}'; try --help", word)};
  return *found;
}

// Returns how many of the words it has read.
size_t readOption(Given& given, std::span<const std::string_view> words) {
  const std::string_view text = words[0].substr(words[0].starts_with("--") ? 2 : 1);
  const size_t equals = text.find('=');
  const Option& option = findOption(words[0], text.substr(0, equals));
  const bool takesNext = equals == std::string_view::npos && option.takes == Takes::Value;
  if (takesNext && words.size() < 2)
    throw Exit{kFailure, fmt::format("{} needs a value", words[0])};
  const std::string_view value = takesNext                          ? words[1]
                                 : equals == std::string_view::npos ? ""
                                                                    : text.substr(equals + 1);
  if (option.takes == Takes::Switch && isFalse(value)) return 1;
  if (option.takes == Takes::Switch || option.takes == Takes::Truth) {
    if (!value.empty() && !isFalse(value) && value != "true" && value != "1")
      badValue(option.name, "true or false", value);
  }
  if (option.apply) {
    option.apply(given, value);
  } else {
    given.options.notes.push_back(fmt::format("--{} has no effect: {}", option.name, option.help));
  }
  return takesNext ? 2 : 1;
}

// The translator has extensions that Khronos has not published, and compilers list them all.
bool mayBeUnpublished(std::string_view name) {
  return name.starts_with("SPV_INTEL_") || name.starts_with("SPV_ALTERA_") ||
         name.starts_with("SPV_AMD_");
}

void changeExtensions(Options& options, std::span<const std::string_view> changes) {
  std::string unknown;
  for (const std::string_view change : changes) {
    const bool allows = change[0] == '+';
    const std::string_view name = change.substr(1);
    if ((!allows && change[0] != '-') || name.empty()) {
      throw Exit{kBadValue, fmt::format("--spirv-ext takes +NAME or -NAME, not '{}'", change)};
    }
    if (name == "all") {
      allows ? options.extensions.set() : options.extensions.reset();
    } else if (const std::optional<Extension> extension = spec::findExtension(name)) {
      options.extensions[static_cast<size_t>(*extension)] = allows;
    } else if (!mayBeUnpublished(name)) {
      throw Exit{kBadValue, fmt::format("--spirv-ext names the unknown extension '{}'", name)};
    } else if (allows) {
      unknown.append(unknown.empty() ? "" : ", ").append(name);
    }
  }
  if (!unknown.empty())
    options.notes.push_back("these extensions are unknown, and will not be used: " + unknown);
}

std::string defaultOutput(const std::string& input, std::string_view suffix) {
  if (input == "-") return input;
  const size_t dot = input.find_last_of("./");
  return input.substr(0, dot != std::string::npos && input[dot] == '.' ? dot : input.size())
      .append(suffix);
}

// Each LLVM has a translator of its own, such as llvm-spirv-19. Zero if the name does not say.
unsigned versionInName(std::string_view program) {
  return parseNumber<unsigned>(program.substr(program.rfind('-') + 1)).value_or(0);
}

void noteUnused(Options& options, bool isUnused, std::string_view option) {
  if (isUnused) options.notes.push_back(fmt::format("{} has no effect in this direction", option));
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t at = 0; (at = text.find_first_not_of(separator, at)) != std::string_view::npos;) {
    pieces.push_back(text.substr(at, text.find(separator, at) - at));
    at += pieces.back().size();
  }
  return pieces;
}

Options parseOptions(std::string_view program, std::span<const std::string_view> words) {
  Given given;
  Options& options = given.options;
  options.llvmVersion = versionInName(program);
  while (!words.empty()) {
    if (words[0].size() > 1 && words[0][0] == '-') {
      words = words.subspan(readOption(given, words));
      continue;
    }
    if (given.hasInput)
      throw Exit{kFailure,
                 fmt::format("there can be only one input, and '{}' is a second", words[0])};
    options.input = words[0];
    given.hasInput = true;
    words = words.subspan(1);
  }
  if (options.action == Action::ToSpirv && given.reverses) options.action = Action::ToLlvm;
  const bool writesSpirv = options.action == Action::ToSpirv;
  if (!writesSpirv) options.extensions.set();
  changeExtensions(options, given.extensionChanges);
  options.asText = writesSpirv ? given.disassembles : given.printsIr;
  noteUnused(options, writesSpirv && given.hasTargetEnvironment, "--spirv-target-env");
  noteUnused(options, writesSpirv && !options.specializations.empty(), "--spec-const");
  noteUnused(options, writesSpirv ? given.printsIr : given.disassembles,
             writesSpirv ? "-S" : "--spirv-tools-dis");
  if (options.output.empty()) {
    options.output = defaultOutput(options.input, writesSpirv      ? ".spv"
                                                  : options.asText ? ".ll"
                                                                   : ".bc");
  }
  return std::move(options);
}

std::string usage() {
  std::string text =
      "Translates LLVM IR to SPIR-V and back, with the Khronos translator's command line.\n\n"
      "Usage: llvm-spirv [options] [@file of options] [input]\n\nOptions take one dash or two:\n";
  for (const Option& option : kOptions) {
    if (!option.apply || option.help.empty()) continue;
    const std::string_view value = option.takes == Takes::Value           ? "=..."
                                   : option.takes == Takes::OptionalValue ? "[=...]"
                                                                          : "";
    text +=
        fmt::format("  {:39} {}\n",
                    fmt::format("{}{}{}", option.name.size() == 1 ? "-" : "--", option.name, value),
                    option.help);
  }
  text += "\nTaken, with a note that they have no effect:\n";
  for (const Option& option : kOptions) {
    if (!option.apply) text += fmt::format("  --{}\n", option.name);
  }
  return text;
}

}  // namespace spirula::llvm_spirv
