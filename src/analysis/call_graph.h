// Which functions a module needs, and who calls whom.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"
#include "ir/views.h"

namespace spirula {

class CallGraph {
 public:
  enum class Roots : uint8_t {
    EntryPoints,  // If there are none, as `Visible`.
    Visible,      // Entry points and exported functions.
    All,
  };

  struct Node {
    Function* function = nullptr;
    std::vector<Id> calls;   // The OpFunctionCalls in it.
    uint32_t callCount = 0;  // From reachable functions.
    uint32_t size = 0;       // In instructions.
    bool isRoot = false;     // It is needed even if all calls to it go.
    bool isReached = false;
    bool closesCycle = false;  // Each cycle of calls has at least one such function.
  };

  CallGraph(Module& m, Roots roots);

  // Null for anything but a function of the module.
  Node* find(Id function) { return nodes_.find(function); }
  Node& calleeOf(Id call) { return *find(view::Call{m_[call]}.callee); }
  // The reachable functions, each after its callees.
  const std::vector<Node*>& postorder() const { return postorder_; }
  // A call that closes a cycle, or none.
  Id recursiveCall() const { return recursiveCall_; }

 private:
  void scan(Node& node);
  void markRoots(Roots roots);
  void markReferences(const Inst& inst);
  void search(Node& root, IdSet& onPath);

  Module& m_;
  IdHashMap<Node> nodes_;
  std::vector<Node*> postorder_;
  Id recursiveCall_;
};

}  // namespace spirula
