// The part of the interface record for which SPIR-V has no instruction.
//
// It is an OpSpecConstantComposite of 32-bit integers that nothing uses: unlike a name, that
// outlives the stripping of debug instructions, and unlike a non-semantic instruction, it asks
// nothing of a device. docs/kernel-interface.md has the format, which is public.
#pragma once

#include <compare>
#include <map>
#include <string>

#include "ir/kernel_interface.h"

namespace spirula {

// Where an argument is, in terms that outlast ids and names.
struct ArgumentPlace {
  enum class Kind : uint32_t { Parameter, Descriptor, PushConstant, SizedLocal, FixedLocal };
  Kind kind = Kind::Parameter;
  // A parameter's index, a set and a binding, an offset, a SpecId, or the argument's position.
  uint32_t first = 0, second = 0;

  auto operator<=>(const ArgumentPlace&) const = default;
};
// Of an argument that is in a variable; none for one that no host binds.
std::optional<ArgumentPlace> placeOfVariable(const KernelArgument& argument);

struct RecordedKernel {
  // It has a position or a derivation.
  struct Role {
    std::optional<uint32_t> position;
    std::optional<Derivation> derivation;
    ArgumentTraits traits;
  };
  std::optional<uint32_t> subgroupSize;
  // But for those without traits whose parameter index, or whose binding in set 0, is their
  // position.
  std::map<ArgumentPlace, Role> arguments;
};

struct InterfaceConstant {
  HostChoices choices;
  ProgramResources program;
  // In set 0, unless a kernel says otherwise. Only the order of the bindings counts without this.
  bool areBindingsPositions = false;
  std::map<std::string, RecordedKernel, std::less<>> kernels;
};

bool isInterfaceConstant(const Module& m, Id id);
// Empty if the module has none. Fields that are unknown or damaged are passed over.
InterfaceConstant readInterfaceConstant(const Module& m, Ids globals);
// In place of any that the module has. An empty one is not written.
void writeInterfaceConstant(Module& m, const InterfaceConstant& content);

}  // namespace spirula
