// The part of clspv's interface that all kernels of a module share: the values of a launch, literal
// samplers, and the buffers of program-scope data and of `printf`.
#pragma once

#include "passes/context.h"
#include "passes/legalize/interface/clspv/layout.h"
#include "passes/legalize/interface/clspv/reflection.h"
#include "passes/legalize/interface/clspv/value_block.h"
#include "passes/legalize/interface/steps.h"

namespace spirula::legalize::clspv {

class Program {
 public:
  // Gives a place in the push constants to what needs one, and has helpers read that from private
  // variables.
  Program(Module& m, const PassContext& context, const ProgramResources& resources,
          const LaunchValues& launch, const std::vector<Kernel>& kernels, Reflection& reflection);

  uint32_t firstArgumentSet() const { return hasSamplers_ ? 1 : 0; }
  uint32_t pushedBytes() const { return pushedBytes_; }
  bool hasPrintf() const { return hasPrintf_; }

  // Each kernel has a block of its own, since a host's range must cover all of it.
  void addTo(ValueBlock& pushConstants) const;
  void readIn(Function& kernel, ValueBlock& pushConstants);

  // These come after what the kernels' arguments have taken.
  void bindResources(uint32_t firstFreeSet);
  void numberConstants(uint32_t firstFreeSpecId, SpecIds used);

 private:
  struct Pushed {
    Id value;  // A specialization constant, or a variable whose address is pushed.
    uint32_t offset;
    Id type;
    Id copy{};  // The private variable for helpers, if any needs it.
  };

  void pushLaunchValues();
  void pushAddresses();
  void replaceUses(Function& function, FunctionRef<Id(Builder&, Pushed&)> read);
  std::string hexOf(const Resource& resource) const;

  Module& m_;
  const ClspvLayout& layout_;
  const ProgramResources& resources_;
  const LaunchValues& launch_;
  Reflection& reflection_;
  std::map<uint32_t, Id> variables_;  // Of the resources that need a descriptor, by binding.
  std::vector<Pushed> pushed_;
  uint32_t pushedBytes_ = 0;
  bool hasSamplers_ = false, hasPrintf_ = false;
};

}  // namespace spirula::legalize::clspv
