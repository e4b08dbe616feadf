// Which accesses of a legal shader may touch the same memory.
//
// Its variables are apart unless both are `Aliased`, and each access chain starts at one. So a set
// of bits, of which each variable has one, sums up cheaply what a loop or a callee may write.
#pragma once

#include "analysis/loop_forest.h"
#include "ir/id_map.h"
#include "ir/module.h"

namespace spirula {

// Memory in disjoint sets is apart. Several variables may share a bit.
using Regions = uint64_t;
inline constexpr Regions kAllRegions = ~Regions{0};

// Whether only its invocation reaches the memory.
inline bool isOwnStorage(StorageClass storage) {
  return storage == StorageClass::Function || storage == StorageClass::Private;
}

// A quick test for most of the instructions that neither read nor write.
inline bool leavesMemoryAlone(Op op) {
  return (op >= Op::ConvertFToU && op <= Op::BitCount) || op == Op::AccessChain || op == Op::Phi ||
         (op >= Op::VectorExtractDynamic && op <= Op::CompositeInsert) || op == Op::Branch ||
         op == Op::BranchConditional;
}

// Make one for a pass.
class Aliasing {
 public:
  explicit Aliasing(const Module& m) : m_(m) {}

  // Empty for memory that nothing writes.
  Regions regionsOf(Id pointer);
  // What may hold another value after the instruction. Past a barrier or an atomic, that is all
  // that other invocations can write.
  Regions changedBy(const Inst& inst);
  // The same for each loop, by its header.
  std::vector<Regions> changedInLoops(const Function& function, const Graph& graph,
                                      const LoopForest& loops);

  // Whether two pointers lead to different elements of one object, such as a[i] and a[i + 1].
  bool areApart(Id first, Id second) const;

 private:
  Regions regionsOfVariable(Id variable);
  Regions changedByCallee(Id callee);
  bool indicesDiffer(Id first, Id second) const;

  const Module& m_;
  IdHashMap<Regions> byVariable_, byCallee_;
  IdHashMap<const Function*> functions_;
  uint32_t variableCount_ = 0, callDepth_ = 0;
};

}  // namespace spirula
