// The ops of MLIR's spirv dialect: one row each, which the parser and the printer both interpret.
// A form lists an instruction's operands as slots, in SPIR-V's order, and gives their syntax.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ir/module.h"
#include "text/syntax.h"

namespace spirula::text {

enum class SlotKind : uint8_t {
  None,
  Value,
  OptionalValue,
  Values,
  Enum,        // `<Name>`
  QuotedMask,  // `"Name|Name"`, always optional.
  OptionalEnum,
  EnumConstant,   // `<Name>`, which SPIR-V holds in a constant.
  Alignment,      // There if the slot before it has `Aligned`.
  Indices,        // `[0 : i32, 1 : i32]`
  Symbol,         // `@name`
  Type,           //
  ResultStorage,  // Not spelled: the storage class of the result's type.
};

// How a type follows from that of another slot, where the syntax does not spell it.
struct TypeRule {
  enum Kind : uint8_t {
    None,
    Same,
    Pointee,
    SamePointee,  // A pointer to the same type, in any storage class.
    BoolsLike,
    Element,
    ImageOf,
    FirstMember,
    Extracted,  // By the indices of the next slot.
    Indexed,    // A pointer to what the values of the last slot select.
    Bool,
    Int32,
  };
  Kind kind = None;
  uint8_t from = 0;
};

// What upstream demands of one operand, beyond SPIR-V's own rules.
enum class Demand : uint8_t { None, Constant, Unsigned, Size /* a constant scalar */ };

struct Slot {
  SlotKind kind = SlotKind::None;
  TypeRule rule{};
  Demand demand = Demand::None;
  std::string_view key{};  // The attribute's name in MLIR's generic form.
  OperandKind enumKind{};

  constexpr bool holdsValues() const {
    return kind == SlotKind::Value || kind == SlotKind::OptionalValue || kind == SlotKind::Values;
  }
  constexpr bool isOptional() const {
    return kind == SlotKind::OptionalValue || kind == SlotKind::QuotedMask ||
           kind == SlotKind::OptionalEnum || kind == SlotKind::Alignment ||
           kind == SlotKind::ResultStorage;
  }
};

struct Form {
  Syntax syntax;
  std::array<Slot, kMaxSlots> slots{};
  TypeRule result{};
};

// What a type is made of. A row lists all that upstream allows in its operands and result.
enum Traits : uint16_t {
  kBools = 1 << 0,
  kInt32s = 1 << 1,
  kOtherInts = 1 << 2,
  kSigned = 1 << 3,
  kNarrowFloats = 1 << 4,  // 16 and 32 bits.
  kDoubles = 1 << 5,
  kBFloats = 1 << 6,
  kVectors = 1 << 7,
  kCooperative = 1 << 8,
  kPointers = 1 << 9,
  kAggregates = 1 << 10,  // Matrices and tensors too.
  kImages = 1 << 11,
  kStandIns = 1 << 12,
  kVoid = 1 << 13,
};

// The ops that are not one instruction each, and have code of their own.
enum class Structure : uint8_t {
  None,
  Module,
  ModuleEnd,
  Function,
  GlobalVariable,
  SpecConstant,
  SpecComposite,
  SpecReplicate,
  EntryPoint,
  ExecutionMode,
  Graph,
  GraphEntryPoint,
  GraphConstant,
  GraphOutputs,
  Constant,
  Replicate,
  AddressOf,
  ReferenceOf,
  SpecOperation,
  Yield,
  Branch,
  BranchConditional,
  Switch,
  Selection,
  Loop,
  Merge,
};

struct OpRow {
  std::string_view name;  // Without "spirv.".
  const Form* form = nullptr;
  uint16_t traits = 0;
  Op op = Op::Nop;
  ExtSet set{};  // With `number`, for an OpExtInst.
  uint16_t number = 0;
  Structure structure = Structure::None;
};

std::span<const OpRow> allRows();
const OpRow* findRow(std::string_view name);
// By a name that the op had in an earlier release, such as "_address_of" or "GLSL.Exp".
const OpRow* findRowByOldName(std::string_view name);
const OpRow* findRow(Op op);
const OpRow* findRow(ExtSet set, uint32_t number);

// Whether a memory access has no parameter but an alignment, which is all that a form can spell.
constexpr bool isPlainAccess(uint32_t mask) {
  constexpr MemoryAccess kPlain = MemoryAccess::Volatile | MemoryAccess::Aligned |
                                  MemoryAccess::Nontemporal | MemoryAccess::NonPrivatePointer;
  return (mask & ~static_cast<uint32_t>(kPlain)) == 0;
}

// The type that a rule gives, where that is a part of `from`, or else none.
// `indices` are literals for `Extracted`, and values for `Indexed`, which goes from pointee to
// pointee.
Id partByRule(const Module& m, TypeRule::Kind rule, Id from, Operands indices);

}  // namespace spirula::text
