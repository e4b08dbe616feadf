// Divides a large pre-legal module into partitions: modules of a few kernels each, which go through
// the pipeline by themselves, on any thread. Only the module decides how it is divided.
#pragma once

#include <vector>

#include "ir/interface_constant.h"
#include "passes/context.h"
#include "passes/link/copier.h"

namespace spirula {

// All in the order of the whole module.
struct Partition {
  std::vector<const Function*> functions;
  std::vector<Id> globals, executionModes;
  std::vector<uint32_t> kernels;  // Indices of entry points.
  InterfaceConstant record;
};

// At least two, each with several kernels; or none, if the module is small or must stay whole.
std::vector<Partition> planPartitions(const Module& m, const PassContext& context);

// Make one for a thread.
class PartitionExtractor : private Copier {
 public:
  explicit PartitionExtractor(const Module& whole) : Copier(whole) {}

  Module extract(const Partition& partition);

 private:
  Id copySymbol(Id symbol, Loc use) override;

  bool isAdopting_ = false;
};

}  // namespace spirula
