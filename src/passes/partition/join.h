// Makes one legal module of the partitions of a module, after each has been through the pipeline.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "passes/partition/partition.h"

namespace spirula {

class PartitionJoiner {
 public:
  // `whole` is the module that was divided.
  explicit PartitionJoiner(const Module& whole);

  // In the order of the plan. Fails if the partition has chosen what contradicts an earlier one's
  // choice, such as another memory model.
  void add(const Partition& partition, Module legal);
  Module finish() &&;

 private:
  class SharingCopier;

  // What all kernels of a module must share. Launch values are numbered in this order.
  enum class Kind : uint8_t { BuiltIn, WorkgroupAxis, WorkDim, LaunchConstant };
  using Key = std::tuple<Kind, uint32_t, uint32_t>;

  void joinModels(const Module& legal);
  std::map<uint32_t, Key> joinRecord(InterfaceConstant record);
  void claimLinkName(const Module& legal, Id symbol);
  void numberLaunchValues();

  Module m_;
  bool isEmpty_ = true;
  InterfaceConstant record_;
  std::map<Key, Id> shared_;
  std::set<std::string, std::less<>> linkNames_;
  uint32_t firstFreeSpecId_;
};

}  // namespace spirula
