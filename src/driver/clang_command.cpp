#include "driver/clang_command.h"

#include <algorithm>
#include <cstdlib>

namespace spirula {
namespace {

constexpr const char* kClangNames[] = {"clang-22", "clang-21", "clang-20", "clang-19", "clang-18",
                                       "clang-17", "clang-16", "clang-15", "clang"};

constexpr const char* kFixedArguments[] = {"-x", "cl", "--target=spir64", "-emit-llvm", "-c",
                                           "-cl-kernel-arg-info", "-fno-caret-diagnostics",
                                           "-fdebug-compilation-dir=.",
                                           // Drivers warn of these, as clang once did.
                                           "-Wno-error=incompatible-pointer-types",
                                           "-Wno-error=int-conversion", "-Wno-error=implicit-int"};

// LLVM's passes shape code for a CPU, and would take nine tenths of the time. Lifetime markers turn
// returns into switches on a flag, and nothing here reads the types of accesses.
constexpr const char* kWithoutPasses[] = {"-Xclang", "-disable-llvm-passes", "-Xclang",
                                          "-disable-lifetime-markers", "-fno-strict-aliasing"};
// Nor does anything here keep the order of a value's uses, which takes clang a tenth of its time to
// write down.
constexpr const char* kWithoutUseLists[] = {"-Xclang", "-no-emit-llvm-uselists"};

// In C99, `inline` alone leaves the definition to another file, which a driver's program lacks.
constexpr const char* kWithoutInline[] = {"-Dinline=", "-D__inline=", "-D__inline__="};

// To clang, a word that starts with '@' names a file of further arguments, and a folder that starts
// with '=' or '$' lies in the system root.
std::string folderArgument(const std::string& path) {
  return path.find_first_of("@=$-") == 0 ? "./" + path : path;
}

void addUserFlags(const CompileOptions& options, std::vector<std::string>& arguments) {
  std::string_view previous;
  for (const std::string& word : options.clangFlags) {
    if (previous == "-D" && word.starts_with('@')) {
      fail({}, "-D needs the name of a macro, which '{}' is not", word);
    }
    arguments.push_back(previous == "-I" ? folderArgument(word) : word);
    previous = previous == "-D" || previous == "-I" ? std::string_view() : word;
  }
}

bool isCpp(const CompileOptions& options) {
  const auto& flags = options.clangFlags;
  const auto standard = std::find_if(flags.rbegin(), flags.rend(), [](const std::string& word) {
    return word.starts_with("-cl-std=");
  });
  return standard != flags.rend() && standard->find("++") != std::string::npos;
}

}  // namespace

std::vector<std::string> clangArguments(const std::string& folder, const CompileOptions& options,
                                        LineTables lines) {
  std::vector<std::string> arguments(std::begin(kFixedArguments), std::end(kFixedArguments));
  arguments.emplace_back(options.optimize.value_or(true) ? "-O2" : "-O0");
  arguments.insert(arguments.end(), std::begin(kWithoutPasses), std::end(kWithoutPasses));
  arguments.insert(arguments.end(), std::begin(kWithoutUseLists), std::end(kWithoutUseLists));
  if (lines == LineTables::Yes) arguments.emplace_back("-gline-tables-only");
  const bool isOld =
      options.target && options.target->api == Api::OpenCL && options.target->apiVersion == 12;
  arguments.emplace_back(isOld ? "-cl-std=CL1.2" : "-cl-std=CL3.0");
  if (!isCpp(options)) {
    arguments.insert(arguments.end(), std::begin(kWithoutInline), std::end(kWithoutInline));
  }
  if (options.warnings == Warnings::Hidden) arguments.emplace_back("-w");  // And their notes.
  // Without the driver's own -H, this leaves out system headers.
  if (options.onHeader) arguments.insert(arguments.end(), {"-Xclang", "-H"});

  arguments.insert(arguments.end(), {"-iquote", folder.empty() ? "." : folderArgument(folder)});
  addUserFlags(options, arguments);
  arguments.insert(arguments.end(), {"-I", ".", "-o", "-"});
  return arguments;
}

ProcessResult runClang(const std::vector<std::string>& arguments, std::string_view text) {
  const char* const chosen = std::getenv("SPIRULA_CLANG");
  std::optional<ProcessResult> clang =
      runProcess(chosen ? std::span(&chosen, 1) : std::span(kClangNames), arguments, text);
  if (!clang) {
    fail({}, "OpenCL C needs clang, and {} was not found; install it, or name it in SPIRULA_CLANG",
         chosen ? chosen : "it");
  }
  return std::move(*clang);
}

}  // namespace spirula
