#include "from_mlir/upstream/tools.h"

#include <algorithm>

#include "from_mlir/upstream/messages.h"
#include "from_mlir/upstream/tokens.h"
#include "platform/file.h"
#include "platform/own_folder.h"
#include "support/limits.h"
#include "support/process.h"

namespace spirula::from_mlir {
namespace {

constexpr std::string_view kPipedName = "<stdin>";

// Beside libspirula; or, seen from the command, where it is built, installed, or put by pip.
std::string findLibrary(std::string_view name) {
  const std::string folder = platform::ownFolder();
  for (const char* place : {".", "../lib", SPIRULA_LIB_FROM_BIN, "../libexec/spirula"}) {
    if (auto path = platform::realPath(fmt::format("{}/{}/{}", folder, place, name))) return *path;
  }
  fail({}, "cannot find {} near {}; it is built and installed with spirula", name, folder);
}

std::string runTool(std::string_view tool, std::string_view purpose, const Source& source,
                    std::vector<std::string> arguments, Diagnostics& diagnostics) {
  const std::vector<std::string> names = commandsFor(tool);
  std::vector<const char*> commands(names.size());
  std::ranges::transform(names, commands.begin(), &std::string::c_str);
  arguments.insert(arguments.end(),
                   {"--mlir-print-op-on-diagnostic=false", "--allow-unregistered-dialect"});
  std::optional<ProcessResult> result = runProcess(commands, arguments, source.bytes);
  if (!result) refuseWithout(tool, purpose);
  if (result->output.size() > limits::kInputBytes)
    fail({}, "{} makes more than {} bytes of this input", tool, limits::kInputBytes);
  if (result->succeeded) return std::move(result->output);
  if (result->errors.find("PLEASE submit a bug report") != std::string::npos)
    fail({}, "{} crashes on this input", tool);
  for (Diagnostic& message : readMessages(result->errors)) {
    std::string& file = message.position.file;
    if (file == kPipedName || file == source.name) file.clear();
    diagnostics.report(message.severity, std::move(message.position), std::move(message.message));
  }
  diagnostics.abandonOnError();
  fail({}, "{} has failed, and does not say why", tool);
}

std::string replaced(std::string_view text, std::string_view old, std::string_view fresh) {
  std::string result;
  for (size_t at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
    result.append(text.substr(0, at)).append(fresh);
    text.remove_prefix(at + old.size());
  }
  return result.append(text);
}

std::vector<std::string> argumentsFor(const Optimization& job) {
  std::vector<std::string> arguments;
  if (job.usesPlugin) arguments.push_back("--load-pass-plugin=" + pluginPath());
  arguments.push_back("--pass-pipeline=builtin.module(" + job.pipeline + ")");
  return arguments;
}

}  // namespace

std::vector<std::string> commandsFor(std::string_view tool) {
  return {fmt::format("{}-22", tool), std::string(tool)};
}

void refuseWithout(std::string_view tool, std::string_view purpose) {
  fail({}, "{0} needs {1}-22 or {1}, and neither is on the PATH; on Debian, install mlir-22-tools",
       purpose, tool);
}

std::string pluginPath() { return findLibrary("libspirula_mlir_plugin.so"); }

std::string runtimePath() { return findLibrary("libspirula_mlir_runtime.so"); }

std::vector<std::string> runnerUtilities() {
  std::vector<std::string> paths{SPIRULA_LLVM_ROOT "/lib/libmlir_c_runner_utils.so.22.1",
                                 SPIRULA_LLVM_ROOT "/lib/libmlir_runner_utils.so.22.1"};
  std::erase_if(paths, [](const std::string& path) { return !platform::statusOf(path); });
  return paths;
}

std::string optimize(const Source& source, const Optimization& job, Diagnostics& diagnostics) {
  std::vector<std::string> arguments = argumentsFor(job);
  arguments.insert(arguments.end(), {"--mlir-print-debuginfo", "--mlir-disable-threading"});
  if (job.printsGenericForm) arguments.emplace_back("--mlir-print-op-generic");
  const std::string text =
      runTool("mlir-opt", job.purpose, source, std::move(arguments), diagnostics);
  return renamePlaces(text, kPipedName, job.placesName.empty() ? source.name : job.placesName);
}

std::string renamePlaces(std::string_view text, std::string_view oldFile,
                         std::string_view newFile) {
  return replaced(text, stringLiteral(oldFile) + ":", stringLiteral(newFile) + ":");
}

std::string commandLine(const Source& source, const Optimization& job) {
  const auto quoted = [](std::string_view word) {
    return "'" + replaced(word, "'", "'\\''") + "'";
  };
  std::string line =
      commandsFor("mlir-opt")[0] + " " + quoted(source.name == kPipedName ? "-" : source.name);
  for (const std::string& argument : argumentsFor(job)) line += " \\\n  " + quoted(argument);
  return line + "\n";
}

std::string translateToLlvm(const Source& source, Diagnostics& diagnostics) {
  return runTool("mlir-translate", "a module in the llvm dialect", source, {"--mlir-to-llvmir"},
                 diagnostics);
}

}  // namespace spirula::from_mlir
