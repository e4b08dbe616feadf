// The types of OpenCL C, as far as a mangled name can tell them apart.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "spec/spec.h"

namespace spirula::opencl {

// The types without parts.
enum class Primitive : uint8_t {
  Void,
  Bool,
  Char,
  UChar,
  Short,
  UShort,
  Int,
  UInt,
  Long,
  ULong,
  Half,
  Float,
  Double,
  SignedChar,
  LongLong,
  ULongLong,
  Int128,
  UInt128,
  Float16,
  BFloat16,
  VarArgs,
  Sampler,
  Event,
  ClkEvent,
  Queue,
  NdRange,
  ReserveId,
  EnqueueFlags,
  ProfilingInfo,
  MemoryOrder,
  MemoryScope,
  AvcMcePayload,
  AvcImePayload,
  AvcRefPayload,
  AvcSicPayload,
  AvcMceResult,
  AvcImeResult,
  AvcRefResult,
  AvcSicResult,
  AvcImeSingleStreamout,
  AvcImeDualStreamout,
  AvcImeSingleStreamin,
  AvcImeDualStreamin,
};

enum class Number : uint8_t { Signed, Unsigned, Float, None };
enum class SpirVersion : uint8_t { V12, V20 };

struct PrimitiveInfo {
  Primitive primitive;
  std::string_view name;
  std::string_view code;  // A builtin type's code, such as "Dh", or else a name to mangle.
  Number number = Number::None;
  uint32_t bits = 0;
  Op handle = Op::Nop;  // The type instruction, for an opaque type.
  SpirVersion since = SpirVersion::V12;

  bool isMangledByName() const { return code.size() > std::string_view("DF16b").size(); }
};
std::span<const PrimitiveInfo> allPrimitives();
const PrimitiveInfo& infoOf(Primitive primitive);

// Numbered as in SPIR.
enum class AddressSpace : uint8_t {
  Private,
  Global,
  Constant,
  Local,
  Generic,
  GlobalDevice,
  GlobalHost,
};
std::string_view nameOf(AddressSpace space);  // Such as "global".

struct Qualifiers {
  AddressSpace space = AddressSpace::Private;
  bool isRestrict = false;
  bool isVolatile = false;
  bool isConst = false;
  bool operator==(const Qualifiers&) const = default;
};

struct Vector;
struct BitInt;
struct Image;
struct Pipe;
struct Pointer;
struct Atomic;
struct Block;
struct UserType;

// An immutable value, cheap to copy.
class Type {
 public:
  using Node =
      std::variant<Primitive, Vector, BitInt, Image, Pipe, Pointer, Atomic, Block, UserType>;

  Type(Primitive primitive = Primitive::Void);
  Type(Vector vector);
  Type(BitInt integer);
  Type(Image image);
  Type(Pipe pipe);
  Type(Pointer pointer);
  Type(Atomic atomic);
  Type(Block block);
  Type(UserType user);

  // Null if it is another kind of type.
  template <typename Kind>
  const Kind* as() const;
  // Calls `visitor` with the `Primitive`, `Vector` or other alternative.
  template <typename Visitor>
  decltype(auto) visit(Visitor&& visitor) const;

  bool operator==(const Type& other) const;

 private:
  std::shared_ptr<const Node> node_;
};

struct Vector {
  Primitive element;
  uint32_t length;
  bool operator==(const Vector&) const = default;
};

struct BitInt {
  uint32_t width;
  bool isSigned;
  bool operator==(const BitInt&) const = default;
};

struct Image {
  Dim dim = Dim::Dim2D;
  bool isArray = false;
  bool isMultisampled = false;
  bool isDepth = false;
  AccessQualifier access = AccessQualifier::ReadOnly;
  bool operator==(const Image&) const = default;

  uint32_t rank() const { return dim == Dim::Dim3D ? 3 : dim == Dim::Dim2D ? 2 : 1; }
};

struct Pipe {
  AccessQualifier access = AccessQualifier::ReadOnly;
  Type element = Primitive::Int;  // Not part of a mangled name.
  bool operator==(const Pipe&) const = default;
};

struct Pointer {
  Type pointee;
  Qualifiers qualifiers{};  // Of the pointee.
  bool isReference = false;
  bool operator==(const Pointer&) const = default;
};

struct Atomic {
  Type value;
  bool operator==(const Atomic&) const = default;
};

struct Block {
  Type result;
  std::vector<Type> parameters{};
  bool operator==(const Block&) const = default;
};

// A struct, union or enumeration. In C++, its name may have scopes and template arguments.
struct UserType {
  std::string name;
  bool operator==(const UserType&) const = default;
};

template <typename Kind>
const Kind* Type::as() const {
  return std::get_if<Kind>(node_.get());
}

template <typename Visitor>
decltype(auto) Type::visit(Visitor&& visitor) const {
  return std::visit(std::forward<Visitor>(visitor), *node_);
}

// Joins lambdas into a visitor.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

struct Signature {
  std::string name;
  std::vector<Type> parameters{};
  // Only the name of a template's instance has these two.
  std::vector<Type> templateArguments{};
  std::optional<Type> result{};
  bool operator==(const Signature&) const = default;
};

// As OpenCL C.
std::string toString(const Type& type);
std::string toString(const Signature& signature);
std::string toString(std::span<const Type> types);  // With commas between.

// The kind of number that a type is, holds or points to.
Number numberIn(const Type& type);

// The name without access or "_t", such as "image2d_array"; and the reverse, for the 12 kinds.
std::string stemOf(const Image& image);
std::optional<Image> findImage(std::string_view stem);
// The same with the access, such as "image2d_array_ro".
std::string taggedStemOf(const Image& image);
std::optional<Image> findTaggedImage(std::string_view stem);

// The type of a one-word name, such as "uint4", "image2d_t" or "atomic_int".
std::optional<Type> findBuiltinType(std::string_view name);

// The first type in the signature, or inside one of its types, that this version of SPIR lacks.
std::optional<Type> findUnavailable(const Signature& signature, SpirVersion version);

}  // namespace spirula::opencl
