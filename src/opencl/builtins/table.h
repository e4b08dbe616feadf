// The table of OpenCL C's builtin functions. Lowering looks a row up by name, and raising by
// instruction, so the two directions cannot disagree.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "opencl/mangling/type.h"

namespace spirula::opencl {

// How a call relates to instructions.
enum class Form : uint8_t {
  // The code is an `Op` whose operands are the arguments, after any scope and group operation.
  Direct,
  // The code is a `ClOp` whose operands are the arguments, before any length and rounding mode.
  Extended,
  WorkItem,  // The code is a `BuiltIn`.
  // For the rest, the code is the main `Op`, and each form has rules of its own.
  Convert,
  Encoding,
  SignTest,
  Dot,
  PackedDot,
  Broadcast,
  Barrier,
  Fence,
  LegacyAtomic,
  Atomic,
  AddressSpaceQuery,
  Sampler,
  ReadImage,
  WriteImage,
  ImageQuery,
  NdRange,
  Enqueue,

};

// An `Op`, a `ClOp`, a `BuiltIn` or nothing.
class Code {
 public:
  constexpr Code() = default;
  template <typename Enum>
    requires std::is_enum_v<Enum>
  constexpr Code(Enum value) : value_(static_cast<uint32_t>(value)) {}

  template <typename Enum>
  Enum as() const {
    return static_cast<Enum>(value_);
  }
  explicit operator bool() const { return value_ != kNone; }
  bool operator==(const Code&) const = default;

 private:
  static constexpr uint32_t kNone = ~0U;
  uint32_t value_ = kNone;
};

// One letter of a row's `parameters`. Capitals are pointers.
enum class Parameter : char {
  Value = 'x',         // Of the type that the function is overloaded on.
  Scalar = 'y',        // The same, for a function without vector overloads.
  Signed = 'i',        // Integers, or vectors of them, whose sign is fixed.
  Unsigned = 'u',      //
  Size = 'z',          // A size_t.
  Predicate = 'p',     // An int that is a bool in SPIR-V.
  Handle = 'h',        // An image, an event or the like.
  Any = 'a',           // The form checks it.
  Rest = '*',          // Any number of further arguments.
  ToValue = 'X',       // To the type that the function is overloaded on.
  ToConstValue = 'K',  //
  ToResult = 'R',      // To the result's type.
  ToInts = 'I',        // To as many ints as the result has lanes.
  ToLoaded = 'L',      // To const lanes of the result.
  ToStored = 'S',      // To lanes of the stored value.
  ToHalf = 'H',        // Const if the function has a result.
  ToText = 'T',        //
  ToVoid = 'V',        //
  ToEvents = 'W',      //
  ToClkEvents = 'F',   // Const.
  ToClkEvent = 'E',    //
};
inline bool isPointerParameter(Parameter parameter) {
  return static_cast<char>(parameter) >= 'A' && static_cast<char>(parameter) <= 'Z';
}

namespace trait {
// The instruction makes a bool; the function returns 0 or 1, or 0 or -1 in a vector's lanes.
inline constexpr uint8_t kRelational = 1;
inline constexpr uint8_t kUnmangled = 2;
// Raising uses another row, or no call at all, for this instruction.
inline constexpr uint8_t kLowerOnly = 4;
// The result depends on the arguments and the work-item alone.
inline constexpr uint8_t kConst = 8;
}  // namespace trait

struct Row {
  // The name. `{choice}` stands for one of several texts, and `{choice?}` may be empty too.
  std::string_view pattern;
  Form form;
  // A `Parameter` each. Those after a '|' may be left out.
  std::string_view parameters;
  std::array<Code, 3> codes;  // By the `Number` of the overloaded type.
  uint8_t traits = 0;
  uint32_t detail = 0;  // Its meaning is the form's.

  bool has(uint8_t wanted) const { return (traits & wanted) != 0; }
  Code codeFor(Number number) const {
    return codes[number == Number::None ? 0 : static_cast<size_t>(number)];
  }
  Parameter parameter(size_t index) const {
    for (const char letter : parameters) {
      if (letter != '|' && index-- == 0) return static_cast<Parameter>(letter);
    }
    return Parameter::Rest;
  }
  bool takes(size_t count) const;
  // The first parameter whose type chooses among the codes.
  std::optional<size_t> overloadedParameter() const;
};

// The details of Form::ImageQuery, after the indices of width, height and depth.
inline constexpr uint32_t kQueryDimensions = 3, kQueryLayers = 4;
// The bits of Form::PackedDot's and Form::Enqueue's details.
inline constexpr uint32_t kSwapsOperands = 1, kHasEvents = 1, kHasLocalSizes = 2;

// What the choices in a name say.
struct Choices {
  Scope scope = Scope::Subgroup;
  GroupOperation operation = GroupOperation::Reduce;
  uint32_t lanes = 1;
  std::optional<FPRoundingMode> rounding;
  bool saturates = false;
  Primitive element = Primitive::Void;
  bool isExplicit = false;
  bool operator==(const Choices&) const = default;
};

std::span<const Row> allRows();

// What the name chooses, if it fits the pattern.
std::optional<Choices> matchPattern(std::string_view pattern, std::string_view name);
// The name that makes just these choices, if the pattern has one.
std::optional<std::string> spellPattern(std::string_view pattern, const Choices& choices);

// The row whose `Extended` or other form has this code. It is not `kLowerOnly`.
const Row* findRow(ClOp op);
const Row* findRow(BuiltIn builtIn);
const Row* findRow(Op op);

// OpenCL C's enumerations, beside SPIR-V's. The index is the value in OpenCL C.
inline constexpr std::array kMemoryScopes{Scope::Invocation, Scope::Workgroup, Scope::Device,
                                          Scope::CrossDevice, Scope::Subgroup};
inline constexpr std::array kMemoryOrders{
    MemorySemantics::None,
    MemorySemantics::Acquire,  // The second is C's memory_order_consume.
    MemorySemantics::Acquire,        MemorySemantics::Release,
    MemorySemantics::AcquireRelease, MemorySemantics::SequentiallyConsistent};
// The index is the bit's number in a cl_mem_fence_flags.
inline constexpr std::array kFenceFlags{MemorySemantics::WorkgroupMemory,
                                        MemorySemantics::CrossWorkgroupMemory,
                                        MemorySemantics::ImageMemory};
// The fields of a sampler's value.
inline constexpr uint32_t kSamplerNormalized = 1, kSamplerAddressingMask = 0xe;
inline constexpr uint32_t kSamplerAddressingShift = 1, kSamplerNearest = 0x10,
                          kSamplerLinear = 0x20;
// GenericPtrMemSemantics gives the fence flags shifted left by this much.
inline constexpr int64_t kFenceFlagShift = 8;

}  // namespace spirula::opencl
