// Checks what a user gives a kernel against its interface, and makes a launch of it.
#pragma once

#include <map>
#include <utility>

#include "run/grid.h"
#include "run/launch.h"
#include "run/printf.h"
#include "run/values.h"
#include "support/diagnostics.h"

namespace spirula::run {

// An array whose address goes into an argument's bytes.
struct Pointee {
  uint32_t position;
  uint64_t offset;
  Value value;
};

// Of a memref, in elements.
struct Strided {
  int64_t offset = 0;
  std::vector<int64_t> sizes{}, strides{};
};

struct Request {
  std::string entryPoint;  // May be empty if there is only one.
  std::vector<Value> values;
  std::vector<Pointee> pointees;
  std::vector<std::pair<std::string, Array>> variables;  // Of the program's scope, by name.
  Range range;
  std::vector<std::pair<std::string, std::string>> specializations;  // An id or a name; a number.
  bool checksArrays = true;
  std::map<uint32_t, Strided> layouts{};  // By position, in place of an array's own shape.
};

// A buffer or an image that the user may want back.
struct Result {
  std::optional<uint32_t> position;  // Of its argument; none for a program-scope variable.
  std::optional<uint64_t> offset;    // Of a pointee's address in that argument.
  std::string name;
  bool isReadOnly = false;
  uint32_t memory = 0;
  Array array;  // Without its bytes until `collect`.

  // Such as "2", or "0+8" for a pointee. Needs: it has a position.
  std::string label() const;
};

struct Plan {
  Launch launch;  // All but the words, the device and the number of timed runs.
  std::vector<Result> results;
  std::optional<uint32_t> printfMemory;
  std::vector<PrintfFormat> printfFormats;

  // Fills the results in. Returns what a shader has printed; OpenCL's drivers print by themselves.
  Printed collect(Outcome& outcome);
};

// These refuse with `fail`. The name may be empty if there is only one kernel.
const reflect::EntryPoint& findEntryPoint(const reflect::Description& description,
                                          const std::string& name);
Plan makePlan(const reflect::Description& description, Request request, Diagnostics& diagnostics);

}  // namespace spirula::run
