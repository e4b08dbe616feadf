// spirula compile

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "binary/binary.h"
#include "cli/heap.h"
#include "cli/jobs.h"
#include "driver/driver.h"
#include "driver/input.h"
#include "support/files.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

bool isFolder(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool isSameFile(const std::string& first, const std::string& second) {
  struct stat one{}, other{};
  return ::stat(second.c_str(), &other) == 0 && S_ISREG(other.st_mode) &&
         ::stat(first.c_str(), &one) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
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
    makeFolder(given);
  } else if (isFolder(given)) {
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

void writeModules(std::vector<VerifiedModule>& modules, const std::string& output, bool bigEndian,
                  Diagnostics& diagnostics) {
  if (modules.size() > 1 && output == "-") {
    fail({}, "the input has {} modules; choose one with --module, or write to a file",
         modules.size());
  }
  std::vector<std::vector<uint32_t>> binaries;
  for (const VerifiedModule& module : modules) {
    binaries.push_back(toWords(module));
    if (bigEndian) binary::swapByteOrder(binaries.back());
  }
  writeOutput(output, binary::asBytes(binaries[0]));
  if (output.starts_with("/dev/")) return;
  std::set<std::string> taken;
  for (size_t index = 1; index < modules.size(); ++index) {
    const std::string path = siblingPath(output, modules[index].name, index, taken);
    writeOutput(path, binary::asBytes(binaries[index]));
    diagnostics.note({}, "module {} of {} is in '{}'", index + 1, modules.size(), path);
  }
}

std::string escapedForMake(std::string_view path) {
  std::string text;
  for (const char byte : path) {
    if (byte == ' ' || byte == '#') text += '\\';
    if (byte == '$') text += '$';
    text += byte;
  }
  return text;
}

// Clang has listed the headers of OpenCL C, but never sees the source as a file. Ninja takes a rule
// without prerequisites for a missing one.
void finishDepfile(const std::string& path, const Source& source, const std::string& input,
                   const std::string& output) {
  std::string rules;
  if (detectInput(source.bytes) == InputKind::OpenClC) {
    if (path.starts_with("/dev/")) return;  // It cannot be read back.
    rules = InputFile(path).bytes();
  }
  rules +=
      fmt::format("{}: {}\n", escapedForMake(output), input == "-" ? "" : escapedForMake(input));
  writeOutput(path, rules);
}

int runCompile(const Arguments& arguments) {
  CompileOptions options = compileOptions(arguments);
  const std::vector<std::string> outputs = outputPaths(arguments);
  if (outputs[0] == "-" && ::isatty(STDOUT_FILENO) != 0) {
    throw UsageError{"SPIR-V is binary and would garble the terminal; name a file with -o"};
  }
  if (arguments.has("--depfile")) {
    if (outputs.size() > 1) throw UsageError{"--depfile takes one input"};
    if (arguments.value("--depfile") == "-") throw UsageError{"--depfile takes a file's name"};
    options.clangFlags.insert(options.clangFlags.end(),
                              {"-MMD", "-MF", arguments.value("--depfile"), "-MQ", outputs[0]});
  }
  return forEachInput(arguments, [&](size_t index) {
    const std::string &input = arguments.positionals[index], &output = outputs[index];
    return withInput(input, [&](const Source& source, Diagnostics& diagnostics) {
      if (!binary::hasMagic(source.bytes) && isSameFile(input, output)) {
        fail({}, "the binary would replace its source; name another file with -o");
      }
      std::vector<VerifiedModule> modules = compile(source, options, diagnostics);
      writeModules(modules, output, arguments.has("--big-endian"), diagnostics);
      if (arguments.has("--depfile")) {
        finishDepfile(arguments.value("--depfile"), source, input, output);
      }
      if (options.skipTearDown) leaveToExit(std::move(modules));
    });
  });
}

constexpr Flag kFlags[] = {
    {"-o,--output", "PATH",
     "A file, a folder (made if it ends in /), or - for standard output; by default beside the "
     "input"},
    {"--depfile", "FILE", "List the input and the headers that it includes, as rules for make"},
    kBigEndianFlag,
    kJobsFlag,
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
