// A shader's function names the module-level variables that it reaches, so one that takes pointers
// gets a copy for each set of them that it is given. Local variables need no copy each: a further
// parameter stands in for any of one type.
#pragma once

#include "passes/legalize/memory/pointer_trace.h"

namespace spirula::legalize {

struct SpecializedCalls {
  struct Passed {
    Id standIn;
    Id variable;  // Or the caller's own stand-in.
  };

  ParameterRules rules;
  std::vector<Passed> passed;
};

// Needs: no recursion, and kernels have no parameters.
// Guarantees: all calls of a function give it the same module-level variables, and each local
// variable that an argument may point into is an argument too.
SpecializedCalls specializeCalls(Module& m, const Target& target, PointerTypeMap& types);

// A stand-in and all that it is given must have one type. For each object, this returns the
// variable among those whose shape it takes, and hands that one its accesses.
std::vector<ObjectIndex> joinPassedObjects(PointerTrace& trace, const SpecializedCalls& calls);

}  // namespace spirula::legalize
