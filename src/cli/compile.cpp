// spirula compile

#include <algorithm>
#include <cctype>
#include <set>

#include "binary/binary.h"
#include "cli/depfile.h"
#include "cli/file_guard.h"
#include "cli/jobs.h"
#include "driver/driver.h"
#include "driver/mlir_host.h"
#include "platform/file.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

using FileKind = platform::FileStatus::Kind;

struct Output {
  std::string path;
  std::vector<uint32_t> words;
};

bool isOfKind(const std::string& path, FileKind kind) {
  const std::optional<platform::FileStatus> status = platform::statusOf(path);
  return status && status->kind == kind;
}

// Something that has no folder to hold further outputs.
bool isStream(const std::string& path) {
  return path == "-" || path == "/dev/stdout" || path.starts_with("/dev/fd/") ||
         isOfKind(path, FileKind::Other);
}

std::string withoutSuffix(const std::string& path) {
  const size_t dot = path.rfind('.'), name = path.rfind('/') + 1;
  return dot != std::string::npos && dot > name ? path.substr(0, dot) : path;
}

// Without a file for it, a result goes beside its input, or into the given folder.
std::vector<std::string> outputPaths(const Arguments& arguments) {
  const std::vector<std::string>& inputs = arguments.positionals;
  std::string given = arguments.value("--output");
  if (given.ends_with('/')) {
    platform::makeFolder(given);
  } else if (isOfKind(given, FileKind::Folder)) {
    given += '/';
  } else if (!given.empty()) {
    if (inputs.size() > 1) {
      throw UsageError{fmt::format("with several inputs, -o must name a folder, as in {}/", given)};
    }
    return {given};
  }
  std::vector<std::string> outputs;
  std::set<std::string> taken;
  for (const std::string& input : inputs) {
    std::string path = withoutSuffix(input) + ".spv";
    if (!given.empty()) path.replace(0, path.rfind('/') + 1, given);
    if (input == "-") path = "-";
    if (path == input && input != "-") {
      throw UsageError{fmt::format("the output would replace '{}'; name one with -o", input)};
    }
    if (!taken.insert(path).second) {
      throw UsageError{fmt::format("two inputs would both be written to '{}'", path)};
    }
    outputs.push_back(std::move(path));
  }
  return outputs;
}

// For each module after the first: `out.spv` becomes `out.NAME.spv`.
std::string siblingPath(const std::string& first, std::string name, size_t index,
                        std::set<std::string>& taken) {
  std::ranges::replace_if(
      name, [](char byte) { return std::isalnum(static_cast<unsigned char>(byte)) == 0; }, '_');
  while (name.empty() || !taken.insert(name).second) name += std::to_string(index);
  const std::string stem = withoutSuffix(first);
  return stem + "." + name + first.substr(stem.size());
}

std::vector<Output> outputsOf(std::vector<Binary> modules, const std::string& first,
                              bool bigEndian) {
  const bool hasSiblings = modules.size() > 1 && first != "/dev/null";
  if (hasSiblings && isStream(first)) {
    fail({}, "the input has {} modules; choose one with --module, or write to a file",
         modules.size());
  }
  std::vector<Output> outputs;
  std::set<std::string> taken;
  for (Binary& module : modules) {
    const bool isSibling = hasSiblings && !outputs.empty();
    outputs.push_back({isSibling ? siblingPath(first, module.name, outputs.size(), taken) : first,
                       std::move(module.words)});
    if (bigEndian) binary::swapByteOrder(outputs.back().words);
  }
  return outputs;
}

// One input, from its compilation until it is written.
struct Job {
  std::string input, firstOutput, depfile;
  std::vector<Output> outputs{};
  std::string rule{};
  bool isBinary = false;

  void compile(const Source& source, CompileOptions options, bool bigEndian,
               Diagnostics& diagnostics);
  void declareOutputs() const;
  void write(Diagnostics& diagnostics) const;
};

void Job::compile(const Source& source, CompileOptions options, bool bigEndian,
                  Diagnostics& diagnostics) {
  std::vector<std::string> inputs, paths;
  if (input != "-") inputs.push_back(input);
  options.onHeader = [&](const std::string& path) { declareInput(inputs.emplace_back(path)); };
  std::vector<Output> made =
      outputsOf(compileToBinaries(source, options, diagnostics), firstOutput, bigEndian);
  for (const Output& output : made) paths.push_back(output.path);
  if (!depfile.empty()) rule = dependencyRule(paths, inputs);
  isBinary = binary::hasMagic(source.bytes);
  outputs = std::move(made);
}

// A binary may be rewritten in place, as `fmt` rewrites text.
void Job::declareOutputs() const {
  for (const Output& output : outputs) declareOutput(output.path, isBinary ? input : "");
  if (!rule.empty()) declareOutput(depfile);
}

void Job::write(Diagnostics& diagnostics) const {
  for (size_t index = 0; index < outputs.size(); ++index) {
    const auto& [path, words] = outputs[index];
    writeOutput(path, binary::asBytes(words));
    if (path != firstOutput) {
      diagnostics.note({}, "module {} of {} is in '{}'", index + 1, outputs.size(), path);
    }
  }
  if (!rule.empty()) writeOutput(depfile, rule);
}

// What is text goes to standard output by default.
int emitText(const Arguments& arguments, const CompileOptions& options) {
  if (arguments.positionals.size() > 1 || arguments.has("--depfile") ||
      arguments.has("--big-endian")) {
    throw UsageError{
        "--emit gpu-binary and --print-pipeline take one input, without --depfile or --big-endian"};
  }
  const bool isPipeline = arguments.has("--print-pipeline");
  const std::string output = isPipeline ? "-" : arguments.value("--output", "-");
  return withInput(
      arguments.positionals[0], output, [&](const Source& source, Diagnostics& diagnostics) {
        writeOutput(output, isPipeline ? describePipeline(source, diagnostics)
                                       : compileToGpuBinaries(source, options, diagnostics));
      });
}

int runCompile(const Arguments& arguments) {
  CompileOptions options = optionsForEachInput(arguments);
  options.specializations = arguments.values("--spec");
  if (arguments.value("--emit") == "gpu-binary" || arguments.has("--print-pipeline")) {
    return emitText(arguments, options);
  }
  const std::vector<std::string> outputs = outputPaths(arguments);
  const std::string depfile = arguments.value("--depfile");
  if (outputs[0] == "-" && platform::kStandardOutput.isTerminal()) {
    throw UsageError{"SPIR-V is binary and would garble the terminal; name a file with -o"};
  }
  if (arguments.has("--depfile")) {
    if (outputs.size() > 1) throw UsageError{"--depfile takes one input"};
    if (depfile.empty() || depfile == "-") throw UsageError{"--depfile takes a file's name"};
  }
  std::vector<Job> jobs;
  jobs.reserve(outputs.size());
  for (size_t index = 0; index < outputs.size(); ++index) {
    jobs.push_back({arguments.positionals[index], outputs[index], depfile});
  }

  // Only when all are compiled is it known which files are read and written.
  const int compiled = forEachInput(arguments, [&](size_t index) {
    return withInput(jobs[index].input, [&](const Source& source, Diagnostics& diagnostics) {
      jobs[index].compile(source, options, arguments.has("--big-endian"), diagnostics);
    });
  });
  for (const Job& job : jobs) {
    const auto declare = [&](const Source&, Diagnostics&) { job.declareOutputs(); };
    if (withText({inputName(job.input), ""}, declare) != kSuccess) return kBadInput;
  }
  const int written = forEachInput(arguments, [&](size_t index) {
    return withText(
        {inputName(jobs[index].input), ""},
        [&](const Source&, Diagnostics& diagnostics) { jobs[index].write(diagnostics); });
  });
  return std::max(compiled, written);
}

constexpr Flag kFlags[] = {
    {"-o,--output", "PATH",
     "A file, a folder (made if it ends in /), or - for standard output; by default beside the "
     "input"},
    {"--depfile", "FILE", "List the input and the headers that it includes, as rules for make"},
    {"--emit", "spirv|gpu-binary",
     "For MLIR, gpu-binary writes the input with each gpu.module replaced by its binary"},
    {"--print-pipeline", "",
     "Print the mlir-opt command that makes kernels of a program, and stop"},
    kFreezeFlag,
    kBigEndianFlag,
};

}  // namespace

constexpr Command kCompileCommand{
    .name = "compile",
    .summary = "Compile MLIR, LLVM IR, OpenCL C or SPIR-V to a SPIR-V binary",
    .positional = "IN",
    .maxPositionals = kAnyNumber,
    .flags = kFlags,
    .compiles = true,
    .examples =
        "spirula compile fft.mlir --target vulkan -o fft.spv\n"
        "spirula compile saxpy.cl --target opencl -D WIDTH=4\n"
        "spirula compile *.bc --target vulkan1.1 --without Int64 -o shaders/",
    .run = runCompile,
};

}  // namespace spirula::cli
