// Reductions, scans and broadcasts for targets that lack the instruction.
#pragma once

#include <optional>

#include "emit/expand.h"
#include "passes/legalize/common/inst_lowering.h"

namespace spirula::legalize {

// A reduction or a scan.
struct Collective {
  expand::Combine kind;
  Op nonUniformOp;
  GroupOperation operation = GroupOperation::Reduce;
  bool isUniform = true;  // Whether every invocation of the group takes part.
  Id clusterSize{};

  // What an exclusive scan gives the first invocation.
  Id firstValue(Module& m, Id type) const;
  std::string helperName(std::string_view scope) const;
};

// Visits each active invocation of the subgroup with a shuffle. `value` is a scalar.
Expr combineByShuffles(InstLowering& pass, const Collective& collective, Expr value);

// Works through workgroup memory and barriers. Values are scalars of 32 bits or more.
class WorkgroupEmulation {
 public:
  explicit WorkgroupEmulation(InstLowering& pass) : pass_(pass) {}

  Expr combine(const Collective& collective, Expr value);
  // `source` is a local id with one to three components.
  Expr broadcast(Expr value, Expr source);
  // For an OpGroupAsyncCopy, which is complete at the next barrier.
  void copy(const Inst& inst);

 private:
  struct Size {
    std::optional<uint32_t> common;  // If every kernel has the same number of invocations.
    std::optional<uint32_t> largest;
  };

  const Size& size();
  uint32_t slotCount();
  Expr invocationCount(Formula& f);
  Id slot(Expr index, Id type);
  Expr reduceBySubgroups(const Collective& collective, Expr value);
  Expr scan(const Collective& collective, Expr value);
  void scanSlots(const Collective& collective, Expr own, Expr count, Expr value);

  InstLowering& pass_;
  std::optional<Size> size_;
  IdHashMap<Id> scratch_;  // For each type.
};

}  // namespace spirula::legalize
