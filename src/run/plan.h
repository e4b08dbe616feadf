// Checks what a user gives a kernel against its interface, and makes a launch of it.
#pragma once

#include <utility>
#include <variant>

#include "run/array.h"
#include "run/launch.h"
#include "support/diagnostics.h"

namespace spirula::run {

// These take their type, and `Zeros` its size too, from the kernel.
struct Numbers {
  std::string text;
};
struct Zeros {};
struct LocalBytes {
  uint64_t count;
};
using Value = std::variant<Array, Numbers, Zeros, LocalBytes>;

struct Request {
  std::string entryPoint;  // May be empty if there is only one.
  std::vector<Value> values;
  std::optional<Extent> groups, global, local;
  uint32_t dimensions = 1;  // The most axes that one of those was given with.
  std::vector<std::pair<std::string, std::string>> specializations;  // An id or a name; a number.
  bool checksArrays = true;
};

// An argument that is a buffer.
struct Result {
  uint32_t position;
  std::string name;
  bool isReadOnly;
  size_t slot;
  Array array;  // Without its bytes until `collect`.
};

struct Plan {
  Launch launch;  // All but the words, the device and the number of timed runs.
  std::vector<Result> results;

  void collect(Outcome& outcome);
};

// Refuses with `fail`.
Plan makePlan(const reflect::Description& description, Request request, Diagnostics& diagnostics);

}  // namespace spirula::run
