// LLVM's atomic instructions. Orderings and operations are bitcode's.
#pragma once

#include <string_view>

#include "ir/builder.h"

namespace spirula::from_llvm {

struct Synchronization {
  uint64_t ordering;
  std::string_view scope;  // As in `syncscope("workgroup")`.
};

Id atomicLoad(Builder& b, Id type, Id pointer, Synchronization sync);
void atomicStore(Builder& b, Id pointer, Id value, Synchronization sync);
Id atomicModify(Builder& b, uint64_t operation, Id pointer, Id value, Synchronization sync);
// Gives a struct of the old value and whether it was replaced.
Id compareExchange(Builder& b, Id pointer, Id expected, Id desired, Synchronization sync,
                   uint64_t failureOrdering);
void fence(Builder& b, Synchronization sync);

}  // namespace spirula::from_llvm
