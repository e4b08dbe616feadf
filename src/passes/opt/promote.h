// Turns local variables into SSA values.
#pragma once

#include "ir/rewriter.h"
#include "passes/context.h"
#include "passes/opt/dead_code.h"
#include "passes/opt/promote_accesses.h"

namespace spirula::opt {

// For pre-legal memory. A variable that is only accessed at constant offsets is cut wherever an
// access begins or ends, and each piece becomes a value. Make one for a pass.
class Promoter {
 public:
  // With `forShader`, variables that hold pointers are promoted even if large or volatile.
  Promoter(Module& m, bool forShader) : builder_(m), parts_(builder_), forShader_(forShader) {}

  // Says whether it promoted anything, and then leaves dead code behind.
  bool run(Function& function, DeadCode& deadCode);

  bool keepsSourceVariables = false;  // Those that debug information describes stay in memory.

 private:
  class Round;

  bool runRounds(Function& function, DeadCode& deadCode);

  Builder builder_;
  MemoryParts parts_;
  Replacements replacements_;
  LocalAddresses addresses_;
  bool forShader_;
};

class DebugInfo;

// For legal memory. A variable that is only accessed through access chains with constant indices
// becomes one value, and one that is never read loses its stores. It leaves dead code behind.
// `privates` are module-level variables that nothing else uses, of a function that runs once.
void promoteTypedIn(Module& m, Function& function, Replacements& replacements, Ids privates = {},
                    DebugInfo* debug = nullptr);

// The passes, which do those for each function. Only the first drops the dead code.
void promote(Module& m, const PassContext& context);
void promoteTyped(Module& m, const PassContext& context);

}  // namespace spirula::opt
