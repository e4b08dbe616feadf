// Running the installed mlir-opt and mlir-translate. All here refuse with `fail` or, after they
// have reported the tool's messages, with `Abandoned`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostics.h"

namespace spirula::from_mlir {

// What to run, in order, for a tool such as "mlir-opt".
std::vector<std::string> commandsFor(std::string_view tool);
// `purpose` completes "... needs mlir-opt".
[[noreturn]] void refuseWithout(std::string_view tool, std::string_view purpose);

std::string pluginPath();
std::string runtimePath();
// Upstream's libraries for mlir-runner, where they are installed.
std::vector<std::string> runnerUtilities();

struct Optimization {
  std::string_view purpose;
  std::string pipeline;  // What stands inside `builtin.module(...)`.
  bool usesPlugin = false;
  bool printsGenericForm = false;
  std::string_view
      placesName{};  // The file that the result's locations name; by default the source.
};

// The result is text with locations.
std::string optimize(const Source& source, const Optimization& job, Diagnostics& diagnostics);
std::string renamePlaces(std::string_view text, std::string_view oldFile, std::string_view newFile);
// What `optimize` does, as a command for a shell.
std::string commandLine(const Source& source, const Optimization& job);

std::string translateToLlvm(const Source& source, Diagnostics& diagnostics);

}  // namespace spirula::from_mlir
