// The record of what a host must know to launch a kernel. docs/kernel-interface.md has the rules.
//
// It lives in the module, at every stage. What SPIR-V can say, such as a binding or a workgroup
// size, is said only in that way; interface_constant.h has the rest.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/id.h"
#include "ir/interface_resources.h"
#include "spec/spec.h"
#include "support/function_ref.h"

namespace spirula {

class Module;

enum class ArgumentKind : uint8_t {
  StorageBuffer,
  UniformBuffer,
  PushConstant,
  GlobalPointer,
  ConstantPointer,
  LocalMemory,
  Value,
  Image,
  SampledImage,
  Sampler,
  Input,
  Output,
  Other,
};

// What an extra argument says about a declared one, whose type leaves it open.
struct Derivation {
  enum class Kind : uint8_t {
    Size,
    Stride,
    Offset,
    // These are 32 bits, with the values of OpenCL C's CLK_* macros.
    SamplerBits,
    ChannelOrder,
    ChannelType,
  };
  Kind kind = Kind::Size;
  uint32_t position = 0;
  uint32_t dimension = 0;
};
// Such as "arg1.size0". A front end makes a parameter an extra argument by giving it this name.
std::string derivedName(Derivation derivation);

// From an image's type.
struct ImageFacts {
  enum class Texel : uint8_t { Unknown, Float, Signed, Unsigned };
  Dim dim = Dim::Dim2D;
  bool isArrayed = false;
  bool isDepth = false;
  bool isStorage = false;  // For Vulkan, as against sampled.
  AccessQualifier access = AccessQualifier::ReadOnly;
  Texel texel = Texel::Unknown;
};

// What the type of an argument's holder does not show.
struct ArgumentTraits {
  // The holder has the 64-bit address of the array that the host gives.
  bool isAddress = false;
  bool pointsToReadOnly = false;
  uint32_t pointeeBits = 0;  // Of the one scalar that such an array is made of, if there is one.
  bool pointsToFloats = false;
  std::vector<uint32_t>
      addressOffsets;  // Of the addresses inside a struct that is passed by value.
  // Local memory that stands for `extern __shared__`, after the declared arguments.
  bool isImplicit = false;

  bool operator==(const ArgumentTraits&) const = default;
};

struct KernelArgument {
  std::string name;
  ArgumentKind kind = ArgumentKind::Other;
  Id holder;  // The parameter or the variable.
  Id data;    // The type of the value, or of what it points to; none if that is unknown.
  // Among the declared arguments. Several views of one buffer share it.
  std::optional<uint32_t> position;
  bool isPositionGuessed = false;  // From the order of the bindings alone.
  std::optional<Derivation> derivation;
  std::optional<uint32_t> set, binding, location;
  std::optional<uint64_t> offset;       // Of a push constant, or of a value that shares its buffer.
  std::optional<uint64_t> descriptors;  // In an array of them; zero if that is left open.
  std::optional<uint32_t> lengthSpecId;  // Of a shader's local memory.
  bool isReadOnly = false;               // As declared.
  std::optional<ImageFacts> image;
  ArgumentTraits traits;
};

struct WorkgroupAxis {
  uint32_t size = 1;
  std::optional<uint32_t> specId;  // If there is one, `size` is only the default.
};
using WorkgroupShape = std::array<WorkgroupAxis, 3>;

// How a kernel must be launched.
struct LaunchRules {
  std::optional<WorkgroupShape> workgroup;
  std::optional<uint32_t> subgroupSize;
  bool hasSubgroupSizeMode = false;  // Then the driver sees the size, and not just the host.
  // Sums of the float widths 16, 32 and 64 that have SignedZeroInfNanPreserve and DenormPreserve.
  uint32_t specialsPreserved = 0, denormalsPreserved = 0;

  bool hasFixedWorkgroup() const;
};

// Of any entry point.
struct KernelInterface : LaunchRules {
  std::string name;
  Id entryPoint;
  // Parameters are in their order. Variables are by position, and then the rest.
  std::vector<KernelArgument> arguments;
};

// A specialization constant for one axis of what a Vulkan dispatch cannot say. Each is 0 by
// default, which stands for one dispatch of whole workgroups, without an offset.
struct LaunchConstant {
  enum class Kind : uint8_t {
    GlobalOffset,
    FirstGlobalId,  // Of this dispatch, with the offset.
    FirstGroupId,   // Of this dispatch.
    GroupCount,     // These three are of the whole launch.
    GlobalSize,
    EnqueuedWorkgroupSize,
  };
  Kind kind = Kind::GlobalOffset;
  uint32_t axis = 0;
  uint32_t specId = 0;
  std::optional<uint32_t> pushOffset;  // Then it is a push constant instead, and has no default.
};

// What was chosen for a whole module, and a host must agree with.
struct HostChoices {
  std::optional<uint32_t> indexBits;  // Of MLIR's `index`.
  bool preservesDenormals = false;
  std::optional<uint32_t> workDimSpecId;  // The constant that a shader's `get_work_dim` gives.
  std::vector<LaunchConstant> launchConstants;  // Those that some kernel needs.
  // The module follows clspv's conventions. A sampler without `SamplerBits` beside it then takes
  // unnormalised coordinates if its settings say so.
  bool isForClspvHost = false;
  std::optional<uint32_t> subgroupSizeSpecId;  // To be set to the size of a full subgroup.
};

struct ModuleInterface {
  HostChoices choices;
  ProgramResources program;
  std::vector<KernelInterface> kernels;  // In the order of the entry points.
};

bool hasParameterAttribute(const Module& m, Id parameter, FunctionParameterAttribute attribute);

// For the IR between passes, where an entry point lists all of its arguments' variables.
ModuleInterface readInterface(const Module& m);
// For any valid module, from whatever producer. `globals` is all of its module-level instructions,
// and `variablesOf` gives those of an entry point.
ModuleInterface readInterface(const Module& m, Ids globals,
                              FunctionRef<std::vector<Id>(Id entryPoint)> variablesOf);

// Keeps the choices, the subgroup sizes, and which argument each place holds.
// Needs: the parameters and variables are as the record says.
void writeInterface(Module& m, const ModuleInterface& interface);

// For a module that cannot have the execution mode SubgroupSize, which no shader can.
void moveSubgroupSizesToRecord(Module& m);

// For a front end, once for each module.
void recordIndexBits(Module& m, uint32_t bits);

}  // namespace spirula
