#include "driver/options.h"

#include <algorithm>

#include "driver/pass_runner.h"
#include "platform/process.h"
#include "support/numbers.h"

namespace spirula {
namespace {

// Returns the names that `take` does not know.
std::vector<std::string> takeNames(std::string_view list, auto take) {
  std::vector<std::string> unknown;
  for (const std::string_view name : splitList(list)) {
    if (!take(name)) unknown.emplace_back(name);
  }
  return unknown;
}

std::vector<std::string> addWithout(CompileOptions& options, std::string_view list) {
  return takeNames(list, [&](std::string_view name) {
    const std::optional<Capability> capability = spec::parseEnum<Capability>(name);
    if (capability) options.without.push_back(*capability);
    return capability.has_value();
  });
}

std::vector<std::string> addPrintAfter(CompileOptions& options, std::string_view list) {
  return takeNames(list, [&](std::string_view name) {
    options.printAfter.emplace_back(name);
    return name == "all" || name == kImportStage || findPass(name) != nullptr;
  });
}

// `name` follows "-cl-". Most reach the code through clang, as macros and fast-math flags.
bool applyBuildOption(CompileOptions& options, std::string_view name) {
  constexpr std::string_view kForClang[] = {"denorms-are-zero",
                                            "fast-relaxed-math",
                                            "finite-math-only",
                                            "fp32-correctly-rounded-divide-sqrt",
                                            "mad-enable",
                                            "no-signed-zeros",
                                            "single-precision-constant",
                                            "uniform-work-group-size",
                                            "unsafe-math-optimizations"};
  if (name == "no-signed-zeroes") name = "no-signed-zeros";  // As it is spelt for linking.
  if (name == "opt-disable") options.optimize = false;
  if (name == "denorms-are-zero") options.preserveDenormals = false;
  if (name == "fast-relaxed-math") options.fastMath = true;
  if (name == "fp32-correctly-rounded-divide-sqrt") options.roundDivideAndSqrt = true;
  if (name == "mad-enable") options.clangFlags.emplace_back("-ffp-contract=fast");
  if (std::ranges::find(kForClang, name) != std::end(kForClang)) {
    options.clangFlags.push_back(fmt::format("-cl-{}", name));
    return true;
  }
  // Names of arguments are always kept, and the last two only permit what is never done.
  return name == "opt-disable" || name == "kernel-arg-info" || name == "no-subgroup-ifp" ||
         name == "strict-aliasing";
}

std::vector<std::string> chooseWorkarounds(Workarounds& chosen, std::string_view list) {
  chosen = {false, false, false};
  return takeNames(list, [&](std::string_view name) {
    if (name == "subgroups") return chosen.subgroups = true;
    if (name == "half") return chosen.half = true;
    if (name == "extended") return chosen.extended = true;
    return name == "none";
  });
}

}  // namespace

std::vector<std::string_view> splitList(std::string_view list) {
  std::vector<std::string_view> words;
  while (!list.empty()) {
    const std::string_view word = list.substr(0, list.find_first_of(", "));
    list.remove_prefix(std::min(word.size() + 1, list.size()));
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

std::vector<std::string> addExtensions(CompileOptions& options, std::string_view list) {
  return takeNames(list, [&](std::string_view name) {
    if (name == "all") {
      for (size_t index = 0; index < spec::kExtensionCount; ++index) {
        options.extensions.push_back(static_cast<Extension>(index));
      }
      return true;
    }
    const std::optional<Extension> extension = spec::findExtension(name);
    if (extension) options.extensions.push_back(*extension);
    return extension.has_value();
  });
}

unsigned CompileOptions::threadCount() const {
  return threads != 0 ? threads : platform::coreCount();
}

std::optional<Diagnostic> applyOption(CompileOptions& options, std::string_view name,
                                      const std::string& value) {
  const auto error = [](std::string message) {
    return Diagnostic{Severity::Error, {}, std::move(message), {}};
  };
  options.applied.emplace_back(name, value);
  if (name == "--target") {
    std::string problem;
    options.target = parseTarget(value, problem);
    if (!options.target) return error(problem);
  } else if (name == "--ext") {
    std::string unknown;
    for (const std::string& one : addExtensions(options, value)) unknown += " '" + one + "'";
    if (!unknown.empty())
      return Diagnostic{Severity::Warning, {}, "unknown extension" + unknown, {}};
  } else if (name == "--without") {
    const std::vector<std::string> unknown = addWithout(options, value);
    if (!unknown.empty()) return error(fmt::format("there is no capability '{}'", unknown[0]));
  } else if (name == "-O") {
    if (value != "0" && value != "1") return error("the levels are -O0 and -O1");
    options.optimize = value == "1";
  } else if (name == "-g" || name == "--gline-tables-only") {
    options.debugLines = true;
    options.debugInfo = name == "-g";
    options.clangFlags.emplace_back(options.debugInfo ? "-g" : "-gline-tables-only");
  } else if (name == "--push-constants") {
    options.pushConstants = true;
  } else if (name == "--fast-math") {
    options.fastMath = true;
  } else if (name == "--denormals") {
    options.preserveDenormals = value == "preserve";
  } else if (name == "--pointers") {
    options.pointers = value == "logical" ? Pointers::Logical : Pointers::Addresses;
  } else if (name == "--constant-buffers") {
    options.constantBufferBytes = parseNumber<uint32_t>(value).value_or(0);
    if (options.constantBufferBytes == 0) return error("--constant-buffers takes a size from 1 up");
  } else if (name == "--workarounds") {
    const std::vector<std::string> unknown = chooseWorkarounds(options.workarounds, value);
    if (!unknown.empty()) return error(fmt::format("there is no workaround '{}'", unknown[0]));
  } else if (name == "--printf") {
    options.debugPrintf = value == "debug";
  } else if (name == "--index-bits") {
    options.indexBits = value == "32" ? 32 : 64;
  } else if (name == "--allow-unknown-intrinsics") {
    options.allowUnknownIntrinsics = true;
  } else if (name == "--print-after") {
    const std::vector<std::string> unknown = addPrintAfter(options, value);
    if (!unknown.empty()) {
      return error(
          fmt::format("there is no pass '{}'; `spirula opt --list-passes` names them", unknown[0]));
    }
  } else if (name == "--jobs") {
    options.threads = parseNumber<unsigned>(value).value_or(0);
    if (options.threads == 0)
      return error(fmt::format("-j takes numbers from 1 up, not '{}'", value));
  } else if (name == "--verify-each") {
    options.verifyEach = true;
  } else if (name == "--time-passes") {
    options.timePasses = true;
  } else if (name == "--module") {
    options.moduleName = value;
  } else if (name == "-D" || name == "-I") {
    options.clangFlags.insert(options.clangFlags.end(), {std::string(name), value});
  } else if (name == "--cl-std") {
    options.clangFlags.push_back("-cl-std=" + value);
  } else if (name == "--cl") {
    if (!applyBuildOption(options, value)) {
      return error(fmt::format("OpenCL has no build option '-cl-{}'", value));
    }
  } else if (name == "-w") {
    options.warnings = Warnings::Hidden;
  } else if (name == "--Werror" && options.warnings != Warnings::Hidden) {
    options.warnings = Warnings::Errors;
  }
  return std::nullopt;
}

PassOptions passOptions(const CompileOptions& options) {
  return {.optimize = options.optimize.value_or(true),
          .pushConstants = options.pushConstants,
          .fastMath = options.fastMath,
          .preserveDenormals = options.preserveDenormals,
          .debugPrintf = options.debugPrintf,
          .allowUnknownIntrinsics = options.allowUnknownIntrinsics,
          .pointers = options.pointers,
          .roundDivideAndSqrt = options.roundDivideAndSqrt,
          .constantBufferBytes = options.constantBufferBytes,
          .workarounds = options.workarounds,
          .clspv = options.clspv};
}

Target withFlags(Target target, const CompileOptions& options) {
  for (const Extension extension : options.extensions) {
    target.extensions.set(static_cast<size_t>(extension));
  }
  // This one only extends the other, which it demands.
  if (target.allows(Extension::SPV_EXT_shader_atomic_float16_add)) {
    target.extensions.set(static_cast<size_t>(Extension::SPV_EXT_shader_atomic_float_add));
  }
  for (const Capability capability : options.without) target.withhold(capability);
  return target;
}

Target chooseTarget(const Target& declared, bool isBinding, const CompileOptions& options) {
  if (!options.target) return withFlags(declared, options);
  Target target = *options.target;
  // A universal target has both, and leaves the choice to the input.
  if (target.capabilities.contains(Capability::Shader) &&
      target.capabilities.contains(Capability::Kernel) && target.api == Api::Universal) {
    target.isShader = declared.isShader;
  }
  if (isBinding) target.restrictTo(declared);
  return withFlags(std::move(target), options);
}

}  // namespace spirula
