// spirula run

#include <algorithm>
#include <cstdio>

#include "cli/command.h"
#include "cli/file_guard.h"
#include "cli/run_program.h"
#include "driver/driver.h"
#include "driver/input.h"
#include "driver/mlir_host.h"
#include "host/kernel.h"
#include "host/request.h"
#include "platform/file.h"
#include "run/launcher.h"
#include "run/npy.h"
#include "run/plan.h"
#include "run/png.h"
#include "support/files.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

using host::Assignments;

run::Array readFile(const std::string& path) {
  declareInput(path);
  const InputFile file(path);
  return run::isPng(file.bytes()) ? run::readPng(file.bytes()) : run::readNpy(file.bytes());
}

VerifiedModule compileForApi(const Source& source, CompileOptions options, const std::string& api,
                             Diagnostics& diagnostics) {
  const InputKind kind = detectInput(source.bytes);
  if (!options.target && !isSpirv(kind)) {
    std::string problem;
    options.target = parseTarget(api.empty() ? "vulkan" : api, problem);
  }
  VerifiedModule verified = compileOne(source, options, diagnostics);
  const bool isKernel = verified.module.memoryModel == MemoryModel::OpenCL;
  if (const char* own = isKernel ? "opencl" : "vulkan"; !api.empty() && api != own) {
    fail({}, "this module is for --api {}; compile its source with --target {}", own, api);
  }
  return verified;
}

struct Destination {
  const run::Result& result;
  std::string path;

  bool isPng() const { return path.ends_with(".png") || path.ends_with(".PNG"); }
};

// An argument hides a variable of the same name.
const run::Result& findResult(const run::Plan& plan, const std::string& key) {
  const auto found = std::find_if(plan.results.rbegin(), plan.results.rend(), [&](const auto& r) {
    return key == r.name || (r.position && (key == r.label() || key == "arg" + r.label()));
  });
  if (found == plan.results.rend()) {
    fail({}, "the kernel has no buffer '{}'; `spirula info` lists its arguments", key);
  }
  return *found;
}

std::vector<Destination> destinations(const run::Plan& plan, const Assignments& outputs,
                                      const std::string& folder) {
  std::vector<Destination> all;
  for (const auto& [key, path] : outputs) all.push_back({findResult(plan, key), path});
  for (const run::Result& result : plan.results) {
    if (folder.empty() || !result.position) continue;
    all.push_back({result, fmt::format("{}/arg{}.npy", folder, result.label())});
  }
  return all;
}

std::string formatResults(const run::Plan& plan) {
  std::string text;
  for (const run::Result& result : plan.results) {
    if (result.isReadOnly || !result.position) continue;
    text += fmt::format("arg{} = {}\n{}", result.label(), describeShape(result.array),
                        formatElements(result.array));
  }
  return text;
}

std::string describeTimes(run::Outcome& outcome) {
  std::vector<double>& times = outcome.microseconds;
  std::sort(times.begin(), times.end());
  const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  return fmt::format(
      "first run, with compilation: {:.1f} ms of CPU time\n"
      "{} run{} on {}: median {:.1f} us, fastest {:.1f} us\n",
      outcome.firstRunCpuMicroseconds / 1000, times.size(), times.size() == 1 ? "" : "s",
      outcome.devices[0], median, times[0]);
}

int listDevices(const std::string& wantedApi) {
  return withText({"spirula", ""}, [&](const Source&, Diagnostics& diagnostics) {
    std::string text;
    for (const std::string_view api : {"vulkan", "opencl"}) {
      if (!wantedApi.empty() && wantedApi != api) continue;
      try {
        const run::Outcome outcome =
            run::execute({.isOpenCl = api == "opencl", .onlyListsDevices = true});
        for (size_t index = 0; index < outcome.devices.size(); ++index) {
          text += fmt::format("{} {}: {}\n", api, index, outcome.devices[index]);
        }
      } catch (const Failure& failure) {
        diagnostics.note({}, "{}", failure.message);
      }
    }
    if (text.empty()) fail({}, "no device can run kernels");
    writeOutput("-", text);
  });
}

int runRun(const Arguments& arguments) {
  const std::string api = arguments.value("--api");
  if (arguments.has("--list-devices")) return listDevices(api);
  if (arguments.positionals.empty()) throw UsageError{"name a kernel's source or binary to run"};
  run::Request request = host::readOptions(arguments);
  const uint32_t timedRuns =
      arguments.has("--repeat") ? parseCount(arguments.value("--repeat"), "--repeat") : 0;
  const Assignments outputs =
      host::assignments(arguments, "--output", "ARG=FILE, such as 2=out.npy");
  const std::string folder = arguments.value("--output-dir");
  CompileOptions options = compileOptions(arguments);
  // A shader's buffer cannot be null.
  if (options.pointers == Pointers::AsNeeded &&
      std::ranges::count(std::span(arguments.positionals).subspan(1), "null") != 0) {
    options.pointers = Pointers::Addresses;
  }

  return withInput(arguments.positionals[0], [&](const Source& source, Diagnostics& diagnostics) {
    if (isHostProgram(source, request.entryPoint, diagnostics)) {
      host::readValues(arguments, &readFile, request, diagnostics);
      return runProgram(source, arguments, options, std::move(request.values), diagnostics);
    }
    host::Kernel kernel(compileForApi(source, options, api, diagnostics), request.entryPoint);
    host::readValues(arguments, &readFile, request, diagnostics);
    run::Plan plan = run::makePlan(kernel.description, std::move(request), diagnostics);
    const std::vector<Destination> files = destinations(plan, outputs, folder);
    for (const Destination& file : files) {
      if (file.isPng()) run::checkFitsPng(file.result.array);
      declareOutput(file.path, host::originOf(file.result, arguments));
    }
    plan.launch.words = std::move(kernel.words);
    plan.launch.device = arguments.value("--device");
    plan.launch.timedRuns = timedRuns;

    run::Outcome outcome = run::execute(plan.launch);
    run::Printed printed = plan.collect(outcome);
    if (outputs.empty() && folder.empty()) printed.text += formatResults(plan);
    if (!printed.text.empty()) writeOutput("-", printed.text);
    if (printed.isCutOff) diagnostics.warning({}, "the kernel printed more than its buffer holds");
    if (!folder.empty()) platform::makeFolder(folder);
    for (const Destination& file : files) {
      writeOutput(file.path, (file.isPng() ? run::writePng : run::writeNpy)(file.result.array));
    }
    if (timedRuns != 0) std::fputs(describeTimes(outcome).c_str(), stderr);
  });
}

constexpr Flag kFlags[] = {
    {"--api", "vulkan|opencl", "By default that of the module or the target, else vulkan"},
    {"--entry", "NAME", "Which kernel, if there are several; or which function of a program"},
    {"--groups", "X[,Y,Z]", "The number of workgroups; by default 1"},
    {"--global", "X[,Y,Z]", "The number of work-items, in place of --groups"},
    {"--local", "X[,Y,Z]", "The size of a workgroup, if the kernel leaves it open"},
    {"--offset", "X[,Y,Z]", "The global id of the first work-item"},
    {"--address", "ARG+OFFSET=ARRAY", "Put an array's address at that byte of an argument"},
    {"--variable", "NAME=ARRAY", "Set a program-scope variable that the host provides"},
    {"--spec", "ID=VALUE", "Set a specialization constant, by id or by name"},
    {"-o,--output", "ARG=FILE",
     "Write an array after the run, as .npy or PNG, by position or by name"},
    {"--output-dir", "FOLDER", "Write each array after the run, as argN.npy or resultN.npy"},
    {"--device", "DEVICE", "An index from --list-devices, or a part of a name"},
    {"--list-devices", "", "List the devices, and run nothing"},
    {"--repeat", "N", "Time N more runs"},
    {"--unchecked", "", "Pass arrays whatever their size and element type"},
};

}  // namespace

constexpr Command kRunCommand{
    .name = "run",
    .summary = "Run a kernel on .npy and PNG files, numbers, zeros[:4x8xf32] or local:BYTES",
    .positional = "IN ARG",
    .minPositionals = 0,
    .maxPositionals = kAnyNumber,
    .flags = kFlags,
    .compiles = true,
    .examples =
        "spirula run saxpy.cl 2.5 x.npy y.npy --global 1024 --local 64 -o 2=result.npy\n"
        "spirula run fft.mlir --api opencl signal.npy zeros\n"
        "spirula run blur.cl in.png sampler:linear zeros:256x256x3xu8 --global 256,256 -o "
        "2=out.png\n"
        "spirula run square.spv 1,2,3,4 --groups 4 --repeat 100\n"
        "spirula run --list-devices",
    .run = runRun,
};

}  // namespace spirula::cli
