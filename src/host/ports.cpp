#include "host/ports.h"

#include <algorithm>
#include <utility>

#include "driver/options.h"
#include "support/numbers.h"

namespace spirula::host {
namespace {

constexpr std::optional<uint64_t> kOpen;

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

}  // namespace

Ports readPorts(std::string_view text) {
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
    port.position = ports.inputs.size();
    port.name = fmt::format("arg{}", *port.position);
    ports.inputs.push_back(port);
    if (word.starts_with("inout:")) changed.push_back(port);
  }
  ports.outputs.insert(ports.outputs.end(), changed.begin(), changed.end());
  return ports;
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

}  // namespace spirula::host
