// The module-level variables that are no memory of the module's: those that each invocation has for
// itself, the members of constant buffers, and the push constants.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "from_llvm/context.h"
#include "from_llvm/globals/symbols.h"
#include "ir/builder.h"

namespace spirula::from_llvm {

class ShaderVariables {
 public:
  ShaderVariables(Context& context, Symbols& symbols) : context_(context), symbols_(symbols) {}

  // In the terms of emit/resources.h. None for any other variable.
  Id addressOf(Builder& b, size_t number);

 private:
  struct Member {
    size_t holder;  // The variable that the buffer's handle is stored in.
    uint64_t offset;
  };

  void findMembers();

  Context& context_;
  Symbols& symbols_;
  std::optional<std::unordered_map<size_t, Member>> members_;  // Found at the first need.
};

}  // namespace spirula::from_llvm
