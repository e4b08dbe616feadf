// The origins of pointers are the nodes of a graph, along whose edges objects and units flow.
#pragma once

#include "ir/views.h"
#include "passes/legalize/memory/pointer_trace.h"

namespace spirula::legalize {

class OriginGraph {
 protected:
  static constexpr uint32_t kUndefinedOrigin = 1, kNullOrigin = 2;
  // Holds the module-level objects that every function may find a pointer to.
  static constexpr uint32_t kModuleEscapes = 3;
  // Holds the variables to which one kernel may leave a pointer in a buffer, for another to find.
  static constexpr uint32_t kLaunchEscapes = 4;
  static constexpr uint32_t kDeviceOrigin = 5;

  struct Node {
    struct Edge {
      uint32_t to;
      uint64_t unit;  // Divides what is added along it.
      bool mayBeFar = false;
      Id call{};  // If it passes an argument.
    };
    std::vector<Edge> edges{};
    StorageClass admits = StorageClass::Generic;
  };

  OriginGraph(Module& module, const ParameterRules& rules);

  uint32_t addOrigin();
  bool admits(uint32_t origin, ObjectIndex object) const;
  void propagate();

  Module& m_;
  const ParameterRules& rules_;
  IdHashMap<const Function*> callees_;  // The called functions that take pointers.
  PointerTrace trace_;
  std::vector<Node> nodes_;  // By origin.

 private:
  bool admitsAll(uint32_t origin) const;
  // The object as the callee knows it.
  ObjectIndex passedAs(ObjectIndex object, const view::Call& call) const;
  // Says whether the edge's end has learned anything.
  bool follow(uint32_t source, Node::Edge edge);
};

}  // namespace spirula::legalize
