// Which of a shader's functions cannot stay functions.
//
// Legalisation can give a function a pointer, as long as the function only reaches memory through
// it. It follows no pointer from one function to another through memory, an integer or a result,
// and only some images.
#pragma once

#include "analysis/call_graph.h"
#include "passes/legalize/images/passable.h"

namespace spirula::opt {

class PointerCalls {
 public:
  // Needs: no recursion, and the variables that can be promoted are.
  PointerCalls(const Module& m, CallGraph& graph);

  // Ask callees first. `isInlined` says so of a call in the function.
  bool mustInline(const CallGraph::Node& node, FunctionRef<bool(Id call)> isInlined);

  // Whether the pointer may lead into memory that holds pointers.
  bool isHolder(Id pointer) const { return holders_.contains(pointer); }

 private:
  void followHolders(const Function& function, CallGraph& graph);
  bool exposesPointers(const Function& function) const;
  bool exposes(const Inst& inst) const;

  const Module& m_;
  IdSet holders_;  // Pointers into memory that holds pointers.
  legalize::PassableImages images_{m_};
  IdSet exposing_;  // Functions, with what is inlined into them.
};

}  // namespace spirula::opt
