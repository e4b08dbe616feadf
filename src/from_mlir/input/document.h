// A file as MLIR's parser reads it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "from_mlir/input/view.h"
#include "support/diagnostics.h"

namespace spirula::from_mlir {

// Thrown at an op that needs mlir-opt first, before anything is reported.
struct NeedsUpstream {};

// Whether the op's dialect is one that a kernel may hold only by way of mlir-opt.
bool isOfUpstreamDialect(std::string_view op);

// How the user gave the input. Places in the text that bytecode has become mean nothing to them.
enum class Encoding : uint8_t { Text, Bytecode };

// Owns all that the view's handles point to. When MLIR refuses something, these functions report
// its messages and throw `Abandoned`.
class Document {
 public:
  explicit Document(Diagnostics& diagnostics);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;
  ~Document();

  // Parses text, which must outlive the document, and returns a module around it.
  // Nothing is verified yet.
  Operation parse(const Source& source, Encoding encoding);
  Type parseType(const Source& source);
  // An op's accessors may be trusted only after this. Drops a `gpu.module`'s list of targets,
  // whose attributes belong to dialects that are not here.
  void verify(Operation op);

  // The names of all ops of all registered dialects.
  std::vector<std::string> registeredOps();
  // Leaves the memory to the end of the process, which is faster than freeing it.
  void skipTearDown();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spirula::from_mlir
