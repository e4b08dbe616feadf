// What a host must know to use a module, as plain data. docs/info.md explains the fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/kernel_interface.h"

namespace spirula::reflect {

// A place in `Description::types`.
using TypeIndex = uint32_t;
inline constexpr TypeIndex kNoType = ~0U;

enum class TypeKind : uint8_t { Bool, Int, Float, Vector, Matrix, Array, Struct, Pointer, Opaque };

struct Member {
  std::string name;
  TypeIndex type = kNoType;
  uint64_t offset = 0;
  uint64_t extent = 0;  // That of the type, unless the member gives its matrices a stride.
  uint32_t matrixStride = 0;
  bool isRowMajor = false;
};

struct Type {
  TypeKind kind = TypeKind::Opaque;
  std::string spelling;  // Such as "vector<4xf32>", or a struct's name.
  uint64_t size = 0;
  uint64_t extent = 0;  // The size without the padding at the end.
  uint32_t alignment = 1;
  uint32_t width = 0;  // Of a number, in bits.
  bool isSigned = false;
  bool isBFloat = false;
  TypeIndex element = kNoType;  // Of a vector, matrix or array; a pointer's pointee.
  uint64_t count = 0;           // Zero if an array's length is left open.
  uint64_t stride = 0;
  std::vector<Member> members;
  // The one scalar type that all of this type is made of, if there is one.
  TypeIndex scalar = kNoType;
};
using Types = std::vector<Type>;

std::string_view nameOf(ArgumentKind kind);
std::string_view nameOf(Derivation::Kind kind);
std::string_view nameOf(Resource::Kind kind);
std::string_view nameOf(LaunchConstant::Kind kind);
std::string_view nameOf(AccessQualifier access);

// The parts of `Resource::samplerBits`.
struct SamplerSettings {
  bool isNormalized;
  std::string_view addressing;  // Such as "clamp to edge".
  std::string_view filter;
};
SamplerSettings samplerSettingsOf(uint32_t bits);

enum class TexelUse : uint8_t { Unknown, Floats, Integers };

// A storage or uniform buffer with an `offset` is a value, and shares its binding with other
// values.
struct Argument : KernelArgument {
  TypeIndex type = kNoType;     // Of the data: for a pointer or an address, its pointee.
  uint64_t workgroupBytes = 0;  // Of a shader's local memory, by default.
  // Of a value, or of an element of local memory, where the module states it apart from the type.
  std::optional<uint64_t> size;
  TexelUse texelUse = TexelUse::Unknown;
};
// Such as "unsigned". Needs: the argument is an image.
std::string_view texelNameOf(const Argument& argument);

struct EntryPoint : LaunchRules {
  std::string name;
  std::string model;  // Such as "GLCompute" or "Kernel".
  // Of its variables, with the default for each specialization constant.
  uint64_t workgroupBytes = 0;
  bool needsFullSubgroups = false;
  // A kernel's are its parameters. A shader's are by position, and then the rest.
  std::vector<Argument> arguments;
  uint64_t pushConstantBytes = 0;  // Of its whole block.
  bool readsGrid = false;          // Whether it asks Vulkan where in a dispatch it is.
};

// The host adds the address of one resource to the 64 bits at an offset in another. Both are places
// in `ProgramResources::resources`.
struct ResourcePointer {
  uint32_t holder = 0;
  uint64_t offset = 0;
  uint32_t target = 0;
};

struct SpecConstant {
  uint32_t id = 0;
  std::string name;
  TypeIndex type = kNoType;
  uint64_t defaultBits = 0;
};

// Something that a device must offer, under the API's own name for it.
struct DeviceNeed {
  enum class Kind : uint8_t { Feature, Extension, Property, SubgroupOperation };
  Kind kind = Kind::Feature;
  std::string name;
  std::string neededBy;
  uint32_t coreSince = 0;  // 12 for an extension that is part of Vulkan 1.2.
};
std::string_view nameOf(DeviceNeed::Kind kind);

struct Description {
  std::string version;  // Such as "1.3".
  std::string addressingModel;
  std::string memoryModel;
  bool isKernel = false;  // For OpenCL, and not for Vulkan.
  std::vector<std::string> capabilities;
  std::vector<std::string> extensions;
  HostChoices choices;
  bool usesAddresses = false;
  ProgramResources program;
  std::vector<ResourcePointer> relocations;
  std::vector<DeviceNeed> deviceNeeds;
  std::vector<EntryPoint> entryPoints;
  std::vector<SpecConstant> specConstants;
  Types types;
};

// A scalar's value as a decimal number, or as "true" or "false".
std::string formatScalar(const Type& type, uint64_t bits);
// The widths in such a sum as `LaunchRules::specialsPreserved`.
std::vector<uint32_t> widthsIn(uint32_t sum);
std::string toHex(std::string_view bytes);
// Escapes the control characters of a name from the input.
std::string printable(std::string_view name);

// A table of a struct's members and a picture of its bytes.
std::string drawStruct(const Types& types, TypeIndex index);
std::string toText(const Description& description);
std::string toJson(const Description& description);

}  // namespace spirula::reflect
