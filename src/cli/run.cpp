// spirula run

#include <algorithm>
#include <cstdio>

#include "cli/command.h"
#include "cli/file_guard.h"
#include "driver/driver.h"
#include "driver/input.h"
#include "platform/file.h"
#include "reflect/reflect.h"
#include "run/npy.h"
#include "run/plan.h"
#include "support/files.h"
#include "support/numbers.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

using Assignments = std::vector<std::pair<std::string, std::string>>;

std::optional<run::Extent> extentOption(const Arguments& arguments, std::string_view option) {
  if (!arguments.has(option)) return std::nullopt;
  const std::string text = arguments.value(option);
  run::Extent extent{1, 1, 1};
  for (size_t start = 0, axis = 0; start <= text.size(); ++axis) {
    if (axis == extent.size()) throw UsageError{fmt::format("{} takes X, X,Y or X,Y,Z", option)};
    const size_t end = std::min(text.find(',', start), text.size());
    extent[axis] = parseCount(text.substr(start, end - start), option);
    start = end + 1;
  }
  return extent;
}

uint32_t givenDimensions(const Arguments& arguments) {
  ptrdiff_t commas = 0;
  for (const std::string_view option : {"--groups", "--global", "--local"}) {
    commas = std::max(commas, std::ranges::count(arguments.value(option), ','));
  }
  return static_cast<uint32_t>(commas + 1);
}

Assignments assignments(const Arguments& arguments, std::string_view option,
                        std::string_view form) {
  Assignments pairs;
  for (const std::string& text : arguments.values(option)) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError{fmt::format("{} takes {}, not '{}'", option, form, text)};
    }
    pairs.emplace_back(text.substr(0, equals), text.substr(equals + 1));
  }
  return pairs;
}

// A file may have a name like 1.npy, but a mistake like 2.5f is better reported as a number.
bool isMeantAsNumbers(const std::string& text) {
  const std::string_view first = std::string_view(text).substr(0, text.find(','));
  if (first == "true" || first == "false" || parseNumber<double>(first)) return true;
  return text.find_first_of("+-[0123456789") == 0 && text != "-" && !text.ends_with(".npy") &&
         !platform::statusOf(text);
}

run::Value parseValue(const std::string& text) {
  if (text == "zeros") return run::Zeros{};
  if (isMeantAsNumbers(text)) return run::Numbers{text};
  if (const size_t colon = text.find(':'); colon != std::string::npos) {
    const std::string kind = text.substr(0, colon), rest = text.substr(colon + 1);
    if (kind == "zeros") return run::parseZeros(rest);
    if (kind == "local") return run::LocalBytes{parseCount(rest, "local:")};
    if (const auto element = run::findElementType(kind)) return run::parseNumbers(rest, *element);
  }
  declareInput(text);
  return run::readNpy(InputFile(text).bytes());
}

std::vector<run::Value> readValues(const Arguments& arguments, Diagnostics& diagnostics) {
  std::vector<run::Value> values;
  for (const std::string& text : std::span(arguments.positionals).subspan(1)) {
    try {
      values.push_back(parseValue(text));
    } catch (const Failure& failure) {
      diagnostics.report(Severity::Error, Position{text}, failure.message);
    }
  }
  diagnostics.abandonOnError();
  return values;
}

reflect::Description compileForApi(const Source& source, CompileOptions options,
                                   const std::string& api, Diagnostics& diagnostics,
                                   std::vector<uint32_t>& words) {
  const InputKind kind = detectInput(source.bytes);
  if (!options.target && kind != InputKind::SpirvBinary && kind != InputKind::SpirvDialect) {
    std::string problem;
    options.target = parseTarget(api.empty() ? "vulkan" : api, problem);
  }
  const VerifiedModule verified = compileOne(source, options, diagnostics);
  reflect::Description description = reflect::describe(verified.module);
  if (const char* own = description.isKernel ? "opencl" : "vulkan"; !api.empty() && api != own) {
    fail({}, "this module is for --api {}; compile its source with --target {}", own, api);
  }
  words = toWords(verified);
  return description;
}

// For each result, the files that it goes to.
std::vector<std::vector<std::string>> destinations(const run::Plan& plan,
                                                   const Assignments& outputs,
                                                   const std::string& folder) {
  std::vector<std::vector<std::string>> paths(plan.results.size());
  for (const auto& output : outputs) {
    const auto found = std::find_if(plan.results.begin(), plan.results.end(), [&](const auto& r) {
      const std::string position = std::to_string(r.position);
      return output.first == r.name || output.first == position || output.first == "arg" + position;
    });
    if (found == plan.results.end()) {
      fail({}, "the kernel has no buffer '{}'; `spirula info` lists its arguments", output.first);
    }
    paths[found - plan.results.begin()].push_back(output.second);
  }
  for (size_t index = 0; index < paths.size() && !folder.empty(); ++index) {
    paths[index].push_back(fmt::format("{}/arg{}.npy", folder, plan.results[index].position));
  }
  return paths;
}

void printResults(const run::Plan& plan) {
  std::string text;
  for (const run::Result& result : plan.results) {
    if (result.isReadOnly) continue;
    text += fmt::format("arg{} = {}\n{}", result.position, describeShape(result.array),
                        formatElements(result.array));
  }
  writeOutput("-", text);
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
  run::Request request{.entryPoint = arguments.value("--entry"),
                       .groups = extentOption(arguments, "--groups"),
                       .global = extentOption(arguments, "--global"),
                       .local = extentOption(arguments, "--local"),
                       .dimensions = givenDimensions(arguments),
                       .specializations = assignments(arguments, "--spec", "ID=VALUE"),
                       .checksArrays = !arguments.has("--unchecked")};
  if (request.groups && request.global) throw UsageError{"give --groups or --global, not both"};
  const uint32_t timedRuns =
      arguments.has("--repeat") ? parseCount(arguments.value("--repeat"), "--repeat") : 0;
  const Assignments outputs = assignments(arguments, "--output", "ARG=FILE, such as 2=out.npy");
  const std::string folder = arguments.value("--output-dir");
  const CompileOptions options = compileOptions(arguments);

  return withInput(arguments.positionals[0], [&](const Source& source, Diagnostics& diagnostics) {
    std::vector<uint32_t> words;
    const reflect::Description description =
        compileForApi(source, options, api, diagnostics, words);
    request.values = readValues(arguments, diagnostics);
    run::Plan plan = run::makePlan(description, std::move(request), diagnostics);
    const auto paths = destinations(plan, outputs, folder);
    for (size_t index = 0; index < paths.size(); ++index) {
      // An array may go back to the file that it came from.
      const std::string& own = arguments.positionals[1 + plan.results[index].position];
      for (const std::string& path : paths[index]) declareOutput(path, own);
    }
    plan.launch.words = std::move(words);
    plan.launch.device = arguments.value("--device");
    plan.launch.timedRuns = timedRuns;

    run::Outcome outcome = run::execute(plan.launch);
    plan.collect(outcome);
    if (!folder.empty()) platform::makeFolder(folder);
    for (size_t index = 0; index < paths.size(); ++index) {
      for (const std::string& path : paths[index]) {
        writeOutput(path, run::writeNpy(plan.results[index].array));
      }
    }
    if (outputs.empty() && folder.empty()) printResults(plan);
    if (timedRuns != 0) std::fputs(describeTimes(outcome).c_str(), stderr);
  });
}

constexpr Flag kFlags[] = {
    {"--api", "vulkan|opencl", "By default that of the module or the target, else vulkan"},
    {"--entry", "NAME", "Which kernel, if there are several"},
    {"--groups", "X[,Y,Z]", "The number of workgroups; by default 1"},
    {"--global", "X[,Y,Z]", "The number of work-items, in place of --groups"},
    {"--local", "X[,Y,Z]", "The size of a workgroup, if the kernel leaves it open"},
    {"--spec", "ID=VALUE", "Set a specialization constant, by id or by name"},
    {"-o,--output", "ARG=FILE", "Write an array after the run, by position or by name"},
    {"--output-dir", "FOLDER", "Write each array after the run, as argN.npy"},
    {"--device", "DEVICE", "An index from --list-devices, or a part of a name"},
    {"--list-devices", "", "List the devices, and run nothing"},
    {"--repeat", "N", "Time N more runs"},
    {"--unchecked", "", "Pass arrays whatever their size and element type"},
};

}  // namespace

constexpr Command kRunCommand{
    .name = "run",
    .summary = "Run a kernel on .npy files, numbers, zeros[:4x8xf32] or local:BYTES",
    .positional = "IN ARG",
    .minPositionals = 0,
    .maxPositionals = kAnyNumber,
    .flags = kFlags,
    .compiles = true,
    .examples =
        "spirula run saxpy.cl 2.5 x.npy y.npy --global 1024 --local 64 -o 2=result.npy\n"
        "spirula run fft.mlir --api opencl signal.npy zeros\n"
        "spirula run square.spv 1,2,3,4 --groups 4 --repeat 100\n"
        "spirula run --list-devices",
    .run = runRun,
};

}  // namespace spirula::cli
