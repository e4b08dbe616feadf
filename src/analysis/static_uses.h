// Which functions and module-level variables a function can reach.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula {

class StaticUses {
 public:
  struct Reach {
    std::vector<Id> functions;  // The root first.
    std::vector<Id> variables;
    Id recursiveCall;  // One that closes a cycle, if there is any.
  };

  StaticUses() = default;
  // Notes the uses in all of a module.
  explicit StaticUses(const Module& m);

  // For a caller that walks the functions anyway: one at a time, with all of its uses.
  void startFunction(Id function);
  void addCall(Id callee, Id call) { uses_.push_back({callee, call}); }
  void addVariable(Id variable) {
    if (std::exchange(lastUser_[variable], current_) != current_) uses_.push_back({variable, {}});
  }

  // Calls `visit(Id callee, Id call)` for each call.
  template <typename Visit>
  void forEachCall(Visit visit) const {
    for (const Use& use : uses_) {
      if (use.call) visit(use.target, use.call);
    }
  }

  // Takes time in proportion to what it finds.
  Reach reachFrom(Id function) const;

 private:
  struct Use {
    Id target;
    Id call;  // None if the target is a variable.
  };

  size_t endOf(size_t function) const {
    return function + 1 < starts_.size() ? starts_[function + 1] : uses_.size();
  }

  Id current_;
  std::vector<Use> uses_;
  std::vector<size_t> starts_;
  IdHashMap<uint32_t> indices_;
  IdHashMap<Id> lastUser_;
};

}  // namespace spirula
