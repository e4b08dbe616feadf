// Finds what each instruction of a module needs of its environment.
#pragma once

#include "ir/global_order.h"
#include "ir/module.h"
#include "support/function_ref.h"

namespace spirula {

struct Need {
  spec::Availability availability;
  Id user;                // The instruction that has the need, if any has.
  std::string_view kind;  // With `name`, what has the need: "StorageClass" and "Generic".
  std::string_view name;
};

// Which needs count. The specification asks for a few things that validators let pass, and a module
// that passes them must come through unchanged.
enum class Strictness : uint8_t { Specification, Validator };

// Reports each need at least once, at its first use. Safe on modules that are not yet verified.
void findNeeds(const Module& m, const GlobalOrder& globals, Strictness strictness,
               FunctionRef<void(const Need&)> report);

}  // namespace spirula
