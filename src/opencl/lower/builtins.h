// What OpenCL C and SYCL mean by the names in their LLVM IR: builtin functions and built-in
// variables, as pre-legal IR.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "ir/builder.h"

namespace spirula::opencl {

// A call as LLVM IR has it.
struct Call {
  Id type;  // Of the result; none or OpTypeVoid if there is no result.
  // Pre-legal values: pointers are untyped, and a `byval` argument is its pointer. Where the
  // argument is a function's address, cast or not, it is the id of the OpFunction.
  Ids arguments;
  Id sretType{};  // If the first argument is `sret`: the type that it points to.
};

// A declared function that is an instruction, or a few, rather than an import.
class Builtin {
 public:
  // None for an ordinary import. Resolve each declaration once, not each call.
  static std::optional<Builtin> resolve(std::string_view symbol);

  // Emits the call, which may make blocks, and returns a value of `call.type`, or none if that is
  // void. A call that does not fit the builtin is refused at `b.loc`.
  Id lower(Builder& b, const Call& call) const;

  struct Resolved;

 private:
  explicit Builtin(std::shared_ptr<const Resolved> resolved) : resolved_(std::move(resolved)) {}

  std::shared_ptr<const Resolved> resolved_;
};

// For a variable such as `__spirv_BuiltInGlobalInvocationId`, which is read with ReadBuiltIn.
std::optional<BuiltIn> findBuiltInVariable(std::string_view symbol);

// Needs: wherever a pointer stands for a handle, an OpBitcast between the two, as `lower` emits.
// Guarantees: those are gone, and the phis, selects, loads, local variables, parameters and results
// on their way have the handle's type.
void recoverHandles(Module& m);

}  // namespace spirula::opencl
