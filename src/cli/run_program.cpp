#include "cli/run_program.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "cli/file_guard.h"
#include "driver/mlir_host.h"
#include "platform/process.h"
#include "run/npy.h"
#include "run/program_channel.h"
#include "support/numbers.h"
#include "support/output_file.h"

namespace spirula::cli {
namespace {

constexpr std::optional<uint64_t> kOpen;

// An argument or a result of the program.
struct Port {
  std::string name;
  std::string type;  // Such as "?x4xf32".
  run::ElementType element;
  std::vector<std::optional<uint64_t>> shape{};
  std::string origin{};  // What the user gave for an argument.
  std::vector<std::string> paths{};
};

struct Ports {
  std::vector<Port> inputs, outputs;
};

Ports readPorts(std::string_view text, const Arguments& arguments) {
  Ports ports;
  std::vector<Port> changed;
  for (const std::string_view word : splitList(text)) {
    std::string_view rest = word.substr(word.find(':') + 1);
    Port port{.type = std::string(rest)};
    for (size_t x = rest.find('x'); x != std::string_view::npos; x = rest.find('x')) {
      port.shape.push_back(parseNumber<uint64_t>(rest.substr(0, x)));
      rest.remove_prefix(x + 1);
    }
    port.element = run::findElementType(rest).value();
    if (word.starts_with("out:")) {
      port.name = fmt::format("result{}", ports.outputs.size());
      ports.outputs.push_back(port);
      continue;
    }
    const size_t position = ports.inputs.size();
    port.name = fmt::format("arg{}", position);
    if (position + 1 < arguments.positionals.size())
      port.origin = arguments.positionals[position + 1];
    ports.inputs.push_back(port);
    if (word.starts_with("inout:")) changed.push_back(port);
  }
  ports.outputs.insert(ports.outputs.end(), changed.begin(), changed.end());
  return ports;
}

// Numbers and zeros take the shape that the type has, if it leaves at most one size open.
run::Array arrayFor(const Port& port, run::Value value) {
  const auto open = std::ranges::count(port.shape, kOpen);
  std::vector<uint64_t> shape;
  shape.reserve(port.shape.size());
  for (const auto size : port.shape) shape.push_back(size.value_or(1));
  const uint64_t fixedBytes = run::byteCount(port.element, shape);
  if (std::holds_alternative<run::Zeros>(value)) {
    if (open != 0) fail({}, "it is {}, so give a shape, as in zeros:4x8xf32", port.type);
    return {port.element, shape, std::string(fixedBytes, '\0')};
  }
  if (const auto* numbers = std::get_if<run::Numbers>(&value)) {
    run::Array array = run::parseNumbers(numbers->text, port.element);
    if (open == 1 && fixedBytes != 0)
      shape[std::ranges::find(port.shape, kOpen) - port.shape.begin()] =
          array.bytes.size() / fixedBytes;
    if (run::byteCount(port.element, shape) == array.bytes.size()) array.shape = shape;
    return array;
  }
  auto* array = std::get_if<run::Array>(&value);
  if (array == nullptr) fail({}, "a program takes only arrays and numbers");
  if (port.shape.empty() && array->shape == std::vector<uint64_t>{1}) array->shape.clear();
  return std::move(*array);
}

// MLIR's integers have no signs, and numpy has a bf16 only as its bits.
bool isSameElement(const run::ElementType& wanted, const run::ElementType& given) {
  const bool takesIntegers = wanted.isInteger() || wanted.kind == run::ElementType::Kind::BFloat;
  return wanted.size == given.size &&
         (wanted.kind == given.kind || (takesIntegers && given.isInteger()));
}

void append(std::string& stream, const Port& port, const run::Array& array) {
  const auto fits = [](std::optional<uint64_t> wanted, uint64_t size) {
    return wanted.value_or(size) == size;
  };
  if (!isSameElement(port.element, array.element) ||
      !std::ranges::equal(port.shape, array.shape, fits))
    fail({}, "the program takes {}, not {}", port.type, run::describeShape(array));
  for (size_t axis = 0; axis < port.shape.size(); ++axis) {
    if (!port.shape[axis])
      stream.append(reinterpret_cast<const char*>(&array.shape[axis]), sizeof(uint64_t));
  }
  stream += array.bytes;
}

std::string encode(const std::vector<Port>& inputs, std::vector<run::Value> values,
                   Diagnostics& diagnostics) {
  if (values.size() != inputs.size()) {
    fail({}, "the program takes {} argument{}, not {}", inputs.size(),
         inputs.size() == 1 ? "" : "s", values.size());
  }
  std::string stream;
  for (size_t i = 0; i < inputs.size(); ++i) {
    try {
      append(stream, inputs[i], arrayFor(inputs[i], std::move(values[i])));
    } catch (const Failure& failure) {
      diagnostics.error({}, "argument {}: {}", i, failure.message);
    }
  }
  diagnostics.abandonOnError();
  return stream;
}

run::Array decode(std::string_view& stream, const Port& port) {
  const auto take = [&](uint64_t count) {
    if (count > stream.size()) fail({}, "the program has ended without giving {}", port.name);
    return std::exchange(stream, stream.substr(count)).substr(0, count);
  };
  run::Array array{port.element};
  for (const auto size : port.shape) {
    uint64_t& own = array.shape.emplace_back(size.value_or(0));
    if (!size) take(sizeof own).copy(reinterpret_cast<char*>(&own), sizeof own);
  }
  array.bytes = take(run::byteCount(array.element, array.shape));
  return array;
}

void choosePaths(std::vector<Port>& outputs, const Arguments& arguments) {
  for (const std::string& text : arguments.values("--output")) {
    const std::string name = text.substr(0, text.find('='));
    const auto found = std::ranges::find_if(
        outputs, [&](const Port& port) { return port.name == name || port.name == "arg" + name; });
    if (found == outputs.end())
      fail({}, "the program gives no '{}'; name a result, as in result0, or a memref argument",
           name);
    found->paths.push_back(text.substr(name.size() + 1));
  }
  const std::string folder = arguments.value("--output-dir");
  for (Port& port : outputs) {
    if (!folder.empty()) port.paths.push_back(fmt::format("{}/{}.npy", folder, port.name));
    for (const std::string& path : port.paths) declareOutput(path, port.origin);
  }
}

std::string execute(const HostProgram& program, std::string_view inputs) {
  using platform::File;
  const File text = File::inMemory(), in = File::inMemory(), out = File::inMemory(),
             errors = File::inMemory();
  if (!text || !in || !out || !errors || !text.writeAt(0, program.text) || !in.writeAt(0, inputs))
    fail({}, "cannot pass the program to mlir-runner: {}", platform::lastError());
  for (const std::string& command : program.commands) {
    const auto ending = platform::runProgram(command, program.arguments,
                                             {{text, 0},
                                              {errors, 2},
                                              {in, run::kProgramInputs.number()},
                                              {out, run::kProgramOutputs.number()}});
    if (!ending) continue;
    std::string messages = errors.contents().value_or("");
    if (ending->succeeded()) {
      std::fputs(messages.c_str(), stderr);
      return out.contents().value_or("");
    }
    if (!ending->signal.empty()) {
      fail({},
           "the program has crashed ({}); a failed assertion, or sizes that do not fit together, "
           "can cause that",
           ending->signal);
    }
    constexpr std::string_view kLabel = "error: ";
    if (const size_t at = messages.find(kLabel); at != std::string::npos)
      messages.erase(0, at + kLabel.size());
    fail({}, "{}", messages.substr(0, messages.find_last_not_of('\n') + 1));
  }
  fail({},
       "running a program needs {} or {}, and neither is on the PATH; on Debian, install "
       "mlir-22-tools",
       program.commands.front(), program.commands.back());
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
  const HostProgram program =
      compileHostProgram(source, arguments.value("--entry"), options, diagnostics);
  Ports ports = readPorts(program.ports, arguments);
  const std::string inputs = encode(ports.inputs, std::move(values), diagnostics);
  choosePaths(ports.outputs, arguments);
  platform::setVariable(run::kDeviceVariable, arguments.value("--device"));

  const std::string outputs = execute(program, inputs);
  if (arguments.has("--output-dir")) platform::makeFolder(arguments.value("--output-dir"));
  const bool prints = !arguments.has("--output") && !arguments.has("--output-dir");
  std::string printed;
  std::string_view rest = outputs;
  for (const Port& port : ports.outputs) {
    const run::Array array = decode(rest, port);
    for (const std::string& path : port.paths) writeOutput(path, run::writeNpy(array));
    if (prints)
      printed += fmt::format("{} = {}\n{}", port.name, run::describeShape(array),
                             run::formatElements(array));
  }
  if (!printed.empty()) writeOutput("-", printed);
}

}  // namespace spirula::cli
