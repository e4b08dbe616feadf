// Carries a module's debug instructions through the optimiser, so that they change no code.
//
// Scopes and lines become part of each instruction's `line`, which passes hand on, and are written
// out again at the end. Declarations and values stay instructions, but keep nothing alive.
#pragma once

#include <map>
#include <optional>

#include "ir/views.h"
#include "passes/opt/dead_code.h"

namespace spirula::opt {

class DebugInfo {
 public:
  explicit DebugInfo(Module& m);

  bool isPresent() const { return !dialects_.empty(); }

  // First and last for each function.
  void absorb(Function& function);
  void restore(Function& function);

  // The `line` of an instruction that is inlined at a call.
  Id inlinedAt(Id line, Id callLine);
  void dropDeadCode(Function& function, DeadCode& deadCode);

  // Whether it is a declaration or a value, which makes no code.
  bool describesVariable(const Inst& inst) const;
  // The variable that a DebugDeclare is about; none for any other instruction.
  Id declaredBy(const Inst& inst) const;
  // A new instruction that gives that variable a value, if the instruction set has one.
  Id valueFor(const Inst& declaration, Id value);
  // Makes a DebugValue say that the value is not known, and says whether the instruction is one.
  bool forgetValue(Inst& inst);

 private:
  enum class Dialect : uint8_t { First, OpenCl, NonSemantic };
  // The same in all the sets.
  enum class Kind : uint32_t {
    Scope = 23,
    NoScope = 24,
    InlinedAt = 25,
    Declare = 28,
    Value = 29,
    FunctionDefinition = 101,
    Line = 103,
    NoLine = 104,
  };
  struct Position {
    Id line, debugLine, scope;  // An OpLine, a DebugLine and a DebugScope.
  };

  std::optional<Kind> kindOf(const Inst& inst) const;
  Id make(const Inst& model, Kind kind, Operands arguments);
  Id tokenFor(const Position& position);
  void absorb(Function& function, Block& block);
  Id switchTo(Id wanted, Id& current, Kind ending);
  Id scopeInlinedAt(Id scope, const Position& call);

  Module& m_;
  IdHashMap<Dialect> dialects_;    // By import.
  IdHashMap<Position> positions_;  // By the token that stands in `line`.
  IdHashMap<Id> definitions_;      // By function.
  std::map<std::pair<Id, Id>, Id> inlinedLines_, inlinedScopes_;
};

}  // namespace spirula::opt
