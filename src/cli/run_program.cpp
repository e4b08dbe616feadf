#include "cli/run_program.h"

#include <algorithm>
#include <cstdio>

#include "cli/file_guard.h"
#include "host/program.h"
#include "run/npy.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

// The files for each output.
std::vector<std::vector<std::string>> choosePaths(const std::vector<host::Port>& outputs,
                                                  const Arguments& arguments) {
  std::vector<std::vector<std::string>> paths(outputs.size());
  for (const std::string& text : arguments.values("--output")) {
    const std::string name = text.substr(0, text.find('='));
    const auto found = std::ranges::find_if(
        outputs, [&](const auto& port) { return port.name == name || port.name == "arg" + name; });
    if (found == outputs.end())
      fail({}, "the program gives no '{}'; name a result, as in result0, or a memref argument",
           name);
    paths[found - outputs.begin()].push_back(text.substr(name.size() + 1));
  }
  const std::string folder = arguments.value("--output-dir");
  for (size_t i = 0; i < outputs.size(); ++i) {
    const host::Port& port = outputs[i];
    if (!folder.empty()) paths[i].push_back(fmt::format("{}/{}.npy", folder, port.name));
    const std::string origin = port.position ? arguments.positionals[1 + *port.position] : "";
    for (const std::string& path : paths[i]) declareOutput(path, origin);
  }
  return paths;
}

}  // namespace

void runProgram(const Source& source, const Arguments& arguments, CompileOptions options,
                std::vector<run::Value> values, Diagnostics& diagnostics) {
  for (const char* flag : {"--groups", "--global", "--local", "--offset", "--address", "--variable",
                           "--spec", "--repeat", "--unchecked"}) {
    if (arguments.has(flag)) fail({}, "{} is for one kernel, and this is a whole program", flag);
  }
  const std::string api = arguments.value("--api");
  if (!options.target) applyOption(options, "--target", api.empty() ? "vulkan" : api);
  if (!api.empty() && options.target->api != Api::Universal &&
      options.target->isShader != (api == "vulkan"))
    fail({}, "the target '{}' is not for --api {}", options.target->name, api);
  host::Program program(
      compileHostProgram(source, arguments.value("--entry"), options, diagnostics),
      platform::kStandardOutput);
  const host::Ports& ports = program.ports();
  const std::string inputs = host::encode(ports.inputs, std::move(values), diagnostics);
  const auto paths = choosePaths(ports.outputs, arguments);

  program.start(inputs, arguments.value("--device"));
  const auto [arrays, messages] = program.finish();
  std::fputs(messages.c_str(), stderr);
  if (arguments.has("--output-dir")) platform::makeFolder(arguments.value("--output-dir"));
  const bool prints = !arguments.has("--output") && !arguments.has("--output-dir");
  std::string printed;
  for (size_t i = 0; i < arrays.size(); ++i) {
    for (const std::string& path : paths[i]) writeOutput(path, run::writeNpy(arrays[i]));
    if (prints)
      printed += fmt::format("{} = {}\n{}", ports.outputs[i].name, run::describeShape(arrays[i]),
                             run::formatElements(arrays[i]));
  }
  if (!printed.empty()) writeOutput("-", printed);
}

}  // namespace spirula::cli
