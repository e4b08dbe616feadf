// What metadata says about kernels, their arguments and the module.
#pragma once

#include <array>
#include <map>

#include "from_llvm/context.h"
#include "from_llvm/globals/symbols.h"
#include "ir/builder.h"
#include "opencl/builtins/ir_types.h"

namespace spirula::from_llvm {

// Make one for a module: it remembers what the names of arguments' types mean.
class FunctionMetadata {
 public:
  explicit FunctionMetadata(Context& context) : context_(context) {}

  // `b` stands at the start of the function.
  void apply(Builder& b, const Symbol& symbol, const Attachments& attachments);

 private:
  // The strings for an argument's base type, access and qualifiers.
  using Spelling = std::array<MetadataRef, 3>;

  void describeArguments(Builder& b, const Attachments& attachments);
  opencl::DeclaredType declaredType(const Spelling& spelling);

  Context& context_;
  std::map<Spelling, opencl::DeclaredType> declaredTypes_;
};

// The source language, and `!spirv.ExecutionMode`. Call it last: it also drops each execution mode
// that repeats an earlier one.
void applyModuleMetadata(Context& context, const Symbols& symbols);

}  // namespace spirula::from_llvm
