// What a host must know to use a module, as plain data. docs/info.md explains the fields.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
std::string_view nameOf(ArgumentKind kind);

// What an extra argument says about a declared one, whose type leaves it open.
struct Derivation {
  enum class Kind : uint8_t { Size, Stride, Offset };
  Kind kind = Kind::Size;
  uint32_t position = 0;
  uint32_t dimension = 0;
};
std::string_view nameOf(Derivation::Kind kind);

struct Argument {
  std::string name;
  ArgumentKind kind = ArgumentKind::Other;
  TypeIndex type = kNoType;  // Of the data: for a pointer, its pointee.
  // Among the declared arguments. Several views of one buffer share it.
  std::optional<uint32_t> position;
  std::optional<Derivation> derivation;
  std::optional<uint32_t> set, binding, location;
  std::optional<uint64_t> offset;        // Of a push constant.
  std::optional<uint64_t> descriptors;   // In an array of them; zero if that is left open.
  std::optional<uint32_t> lengthSpecId;  // Of a shader's local memory.
  bool isReadOnly = false;
};

struct WorkgroupAxis {
  uint32_t size = 1;
  std::optional<uint32_t> specId;  // If there is one, `size` is only the default.
};

struct EntryPoint {
  std::string name;
  std::string model;  // Such as "GLCompute" or "Kernel".
  std::optional<std::array<WorkgroupAxis, 3>> workgroup;
  uint64_t workgroupBytes = 0;  // Of the variables whose size is fixed.
  // A kernel's are its parameters. A shader's are by position, and then the rest.
  std::vector<Argument> arguments;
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
  std::vector<DeviceNeed> deviceNeeds;
  std::vector<EntryPoint> entryPoints;
  std::vector<SpecConstant> specConstants;
  Types types;
};

// A scalar's value as a decimal number, or as "true" or "false".
std::string formatScalar(const Type& type, uint64_t bits);
// Escapes the control characters of a name from the input.
std::string printable(std::string_view name);

// A table of a struct's members and a picture of its bytes.
std::string drawStruct(const Types& types, TypeIndex index);
std::string toText(const Description& description);
std::string toJson(const Description& description);

}  // namespace spirula::reflect
