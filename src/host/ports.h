// The arguments and results of a program in MLIR, as the bytes of `run::Verb::Call`.
#pragma once

#include "run/values.h"

namespace spirula::host {

struct Port {
  std::string name;  // Such as "arg0" or "result1".
  std::string type;  // Such as "?x4xf32".
  run::ElementType element;
  std::vector<std::optional<uint64_t>> shape{};
  std::optional<size_t> position{};  // Of an argument.
};

// The outputs are the results, and then the arguments that are memrefs.
struct Ports {
  std::vector<Port> inputs, outputs;
};

// From `HostProgram::ports`.
Ports readPorts(std::string_view text);
// Reports each value that does not fit its port.
std::string encode(const std::vector<Port>& inputs, std::vector<run::Value> values,
                   Diagnostics& diagnostics);
// Takes one array off the stream. Refuses with `fail`.
run::Array decode(std::string_view& stream, const Port& port);

}  // namespace spirula::host
