// spirula run

#include <algorithm>
#include <cstdio>

#include "cli/command.h"
#include "cli/file_guard.h"
#include "cli/run_program.h"
#include "driver/driver.h"
#include "driver/input.h"
#include "driver/mlir_host.h"
#include "passes/entry_points.h"
#include "platform/file.h"
#include "reflect/reflect.h"
#include "run/image.h"
#include "run/npy.h"
#include "run/plan.h"
#include "run/png.h"
#include "support/files.h"
#include "support/numbers.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

using Assignments = std::vector<std::pair<std::string, std::string>>;

uint32_t parseOffset(std::string_view text, std::string_view option) {
  const std::optional<uint32_t> offset = parseNumber<uint32_t>(text);
  if (!offset) throw UsageError{fmt::format("{} takes numbers from 0 up, not '{}'", option, text)};
  return *offset;
}

run::Range rangeOptions(const Arguments& arguments) {
  run::Range range;
  const auto read = [&](std::string_view option, uint32_t rest, auto parse) {
    std::optional<run::Extent> extent;
    if (!arguments.has(option)) return extent;
    const std::string text = arguments.value(option);
    extent = {rest, rest, rest};
    for (uint32_t start = 0, axis = 0; start <= text.size(); ++axis) {
      if (axis == 3) throw UsageError{fmt::format("{} takes X, X,Y or X,Y,Z", option)};
      const std::string number = text.substr(start, text.find(',', start) - start);
      (*extent)[axis] = parse(number, option);
      range.dimensions = std::max(range.dimensions, axis + 1);
      start += number.size() + 1;
    }
    return extent;
  };
  range.groups = read("--groups", 1, parseCount);
  range.global = read("--global", 1, parseCount);
  range.local = read("--local", 1, parseCount);
  range.offset = read("--offset", 0, parseOffset).value_or(run::Extent{});
  if (range.groups && range.global) throw UsageError{"give --groups or --global, not both"};
  return range;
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
         !text.ends_with(".png") && !platform::statusOf(text);
}

run::Value parseValue(const std::string& text);

run::Array parseArray(const std::string& text) {
  run::Value value = parseValue(text);
  auto* array = std::get_if<run::Array>(&value);
  if (array == nullptr) fail({}, "expected a file, or numbers with a type, as in f32:1.5,2");
  return std::move(*array);
}

run::Value parseValue(const std::string& text) {
  if (text == "zeros") return run::Zeros{};
  if (text == "null") return run::NullPointer{};
  if (isMeantAsNumbers(text)) return run::Numbers{text};
  if (const size_t colon = text.find(':'); colon != std::string::npos) {
    const std::string kind = text.substr(0, colon), rest = text.substr(colon + 1);
    if (kind == "zeros") return run::parseZeros(rest);
    if (kind == "local") return run::LocalBytes{parseCount(rest, "local:")};
    if (kind == "same") return run::SameAs{parseOffset(rest, "same:")};
    if (kind == "sampler") return run::SamplerBits{run::parseSampler(rest)};
    if (const auto element = run::findElementType(kind)) return run::parseNumbers(rest, *element);
    if (const auto hint = run::findImageHint(kind)) {
      return run::HintedImage{*hint, parseArray(rest)};
    }
  }
  declareInput(text);
  const InputFile file(text);
  return run::isPng(file.bytes()) ? run::readPng(file.bytes()) : run::readNpy(file.bytes());
}

void readValues(const Arguments& arguments, run::Request& request, Diagnostics& diagnostics) {
  const auto read = [&](const std::string& text, auto parse) {
    try {
      return parse(text);
    } catch (const Failure& failure) {
      diagnostics.report(Severity::Error, Position{text}, failure.message);
      return decltype(parse(text)){};
    }
  };
  for (const std::string& text : std::span(arguments.positionals).subspan(1)) {
    request.values.push_back(read(text, parseValue));
  }
  for (const auto& [key, text] : assignments(arguments, "--address", "ARG+OFFSET=ARRAY")) {
    const size_t plus = std::min(key.find('+'), key.size());
    const uint32_t position = parseOffset(key.substr(0, plus), "--address");
    const uint32_t offset = plus < key.size() ? parseOffset(key.substr(plus + 1), "--address") : 0;
    request.pointees.push_back({position, offset, read(text, parseValue)});
  }
  for (const auto& [name, text] : assignments(arguments, "--variable", "NAME=ARRAY")) {
    request.variables.emplace_back(name, read(text, parseArray));
  }
  diagnostics.abandonOnError();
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

// Vulkan's validation layer charges a pipeline with the workgroup memory of every kernel in its
// module, so the others go if they have any.
std::vector<uint32_t> wordsToLaunch(VerifiedModule verified,
                                    const reflect::Description& description,
                                    const run::Launch& launch) {
  std::vector<std::string> names = description.program.constructors;
  names.push_back(launch.dispatches[0].entryPoint);
  const auto isCharged = [&](const reflect::EntryPoint& entry) {
    return entry.name != names.back() && entry.workgroupBytes != 0;
  };
  if (!launch.isOpenCl && std::ranges::any_of(description.entryPoints, isCharged)) {
    keepEntryPoints(verified.module, names);
    verified.globals = orderGlobals(verified.module);
  }
  return toWords(verified);
}

// The word that gave a result its array, which may go back to the file that it came from.
std::string originOf(const run::Result& result, const Arguments& arguments) {
  if (result.position && !result.offset) return arguments.positionals[1 + *result.position];
  const std::string start = (result.position ? result.label() : result.name) + '=';
  for (const std::string& text : arguments.values(result.position ? "--address" : "--variable")) {
    if (text.starts_with(start)) return text.substr(start.size());
  }
  return {};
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
  run::Request request{.entryPoint = arguments.value("--entry"),
                       .range = rangeOptions(arguments),
                       .specializations = assignments(arguments, "--spec", "ID=VALUE"),
                       .checksArrays = !arguments.has("--unchecked")};
  const uint32_t timedRuns =
      arguments.has("--repeat") ? parseCount(arguments.value("--repeat"), "--repeat") : 0;
  const Assignments outputs = assignments(arguments, "--output", "ARG=FILE, such as 2=out.npy");
  const std::string folder = arguments.value("--output-dir");
  CompileOptions options = compileOptions(arguments);
  // A shader's buffer cannot be null.
  if (options.pointers == Pointers::AsNeeded &&
      std::ranges::count(std::span(arguments.positionals).subspan(1), "null") != 0) {
    options.pointers = Pointers::Addresses;
  }

  return withInput(arguments.positionals[0], [&](const Source& source, Diagnostics& diagnostics) {
    if (isHostProgram(source, request.entryPoint, diagnostics)) {
      readValues(arguments, request, diagnostics);
      return runProgram(source, arguments, options, std::move(request.values), diagnostics);
    }
    VerifiedModule verified = compileForApi(source, options, api, diagnostics);
    const reflect::Description description = reflect::describe(verified.module);
    readValues(arguments, request, diagnostics);
    run::Plan plan = run::makePlan(description, std::move(request), diagnostics);
    const std::vector<Destination> files = destinations(plan, outputs, folder);
    for (const Destination& file : files) {
      if (file.isPng()) run::checkFitsPng(file.result.array);
      declareOutput(file.path, originOf(file.result, arguments));
    }
    plan.launch.words = wordsToLaunch(std::move(verified), description, plan.launch);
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
