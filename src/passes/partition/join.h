// Makes one binary of the partitions of an input, after each has passed the verifier. Their
// functions go straight to words; all else meets in one module, the head, which has each thing
// once.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "binary/binary.h"
#include "ir/id_map.h"
#include "ir/interface_constant.h"

namespace spirula {

// Drivers that go through LLVM tell functions apart by name. This adds the partition's number to
// the names of those that other partitions may have too.
void setCopiesApart(Module& legal, size_t partition);

class PartitionJoiner {
 public:
  PartitionJoiner(size_t partitions, size_t kernels);

  // `kernels` has the place of each of its entry points among all. Needs: all have one version of
  // SPIR-V. Fails if the partition has chosen what contradicts an earlier one's choice, such as
  // another memory model.
  void add(const Module& legal, const GlobalOrder& globals, std::span<const size_t> kernels);
  std::vector<uint32_t> finish() &&;

 private:
  class SharingCopier;

  // What all kernels of a module must share. Launch values are numbered in this order.
  enum class Kind : uint8_t { BuiltIn, WorkgroupAxis, WorkDim, LaunchConstant };
  using Key = std::tuple<Kind, uint32_t, uint32_t>;

  void joinDeclarations(const Module& legal);
  void list(Id global);
  std::map<uint32_t, Key> joinRecord(InterfaceConstant record);
  void claimLinkName(const Module& legal, Id symbol);
  void numberLaunchValues();

  Module m_;  // The head.
  binary::JoinedWriter writer_;
  IdSet listed_;  // Its globals.
  std::vector<Id> entryPoints_, executionModes_;
  size_t variables_ = 0;
  bool isEmpty_ = true;
  InterfaceConstant record_;
  std::map<Key, Id> shared_;
  std::set<std::string, std::less<>> linkNames_, kernelNames_;
  uint32_t firstFreeSpecId_;
};

}  // namespace spirula
