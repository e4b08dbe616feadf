// Which functions and module-level variables a function can reach.
#pragma once

#include "ir/id_map.h"
#include "ir/types.h"

namespace spirula {

class StaticUses {
 public:
  struct Reach {
    std::vector<Id> functions;  // The root first.
    std::vector<Id> variables;  // Those that their initializers name too.
    Id recursiveCall;           // One that closes a cycle, if there is any.
  };

  explicit StaticUses(const Module& m) : m_(m) {}
  // Notes the uses in all of a module.
  static StaticUses of(const Module& m);

  // Whether a module-level value is a variable, or may be made of the address of one.
  static bool leadsToVariables(Op op) {
    return isVariableOp(op) || op == Op::SpecConstantOp || op == Op::SpecConstantComposite ||
           op == Op::SpecConstantCompositeReplicateEXT;
  }

  // For a caller that walks the functions anyway: one at a time, with all of its uses.
  void startFunction(Id function);
  void addCall(Id callee, Id call) { uses_.push_back({callee, call}); }
  // Needs: it leads to variables.
  void addValue(Id value) {
    if (std::exchange(lastUser_[value], current_) != current_) uses_.push_back({value, {}});
  }
  // Takes on the functions that another walk has seen.
  void append(const StaticUses& later);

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
    Id call;  // None if the target is a value.
  };

  size_t endOf(size_t function) const {
    return function + 1 < starts_.size() ? starts_[function + 1] : uses_.size();
  }

  const Module& m_;
  Id current_;
  std::vector<Id> functions_;
  std::vector<Use> uses_;
  std::vector<size_t> starts_;
  IdHashMap<uint32_t> indices_;
  IdHashMap<Id> lastUser_;
};

}  // namespace spirula
