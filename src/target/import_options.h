// What the driver tells a front end.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "target/target.h"

namespace spirula {

namespace debug {
class Info;
}

struct ImportOptions {
  // Combines the user's wishes with the target that the input declares or suggests. A front end
  // calls it once for each module, before it emits anything. `isBinding` is true for a
  // `spirv.target_env`, which also takes capabilities away from a target that the user named.
  std::function<Target(const Target& declared, bool isBinding)> chooseTarget;
  bool wantsSuggestion = true;  // Without it, a target that is not binding may be left empty.
  bool keepNames = false;     // OpName for values and blocks; functions and globals always get one.
  bool debugLines = false;    // Fill `Inst::line`.
  bool kernelsOnly = false;   // Nothing is exported, so what no kernel reaches need not be read.
  uint32_t indexBits = 0;     // Of MLIR's `index`; zero leaves it to the input.
  std::string moduleName;     // If not empty, only the module of this name.
  bool skipTearDown = false;  // The process ends soon, so a parser's memory may be left to it.
  bool recordSignatures = false;  // See reflect/mlir_signature.h.
  // Takes each module of an MLIR input that is in the llvm dialect, as the text of LLVM IR.
  std::function<void(const std::string& name, std::string text)> takeLlvmIr;
  bool keepsArgumentTypes = false;  // In OpStrings, as the Khronos translator can.
  bool splitsMultiplyAdd = false;   // `llvm.fmuladd` is two instructions, and not `mad`.
  // When linking, whether another module defines a declared name. If so, it is not a builtin.
  std::function<bool(std::string_view name)> isDefinedElsewhere{};
  debug::Info* debugInfo =
      nullptr;  // Where to put scopes, types and variables, if they are wanted.
};

}  // namespace spirula
