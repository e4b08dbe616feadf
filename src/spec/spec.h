// What the Khronos grammar and the hand-kept facts in spec/ say about each instruction and
// enumerant. tools/generate_spec.py makes the tables; enums.h has `Op`, `Capability`,
// `StorageClass` and the rest, under the grammar's names without the "Op" prefix.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "spec/enums.h"

namespace spirula {

// As in a module's header: 0x00010300 is 1.3.
using Version = uint32_t;
constexpr Version spirvVersion(unsigned minor) { return 0x10000U | minor << 8; }
inline constexpr Version kLatestVersion = spirvVersion(6);
inline constexpr Version kNoVersion = 0xffffffff;
std::string versionName(Version version);

namespace spec {

enum class Quantifier : uint8_t { One, Optional, Many };
enum class KindClass : uint8_t { Id, Literal, Composite, ValueEnum, BitEnum };

struct OperandSpec {
  OperandKind kind;
  Quantifier quantifier;
  std::string_view name;  // As in the grammar, such as "Operand 1"; may be empty.
};

// An item is there from `version` on, or with any one of the extensions. If it lists
// capabilities, it needs any one of them; for a capability, they are the ones that it implies.
struct Availability {
  Version version;  // kNoVersion if only an extension brings it.
  Version lastVersion;
  std::span<const Capability> capabilities;
  std::span<const Extension> extensions;
};

struct OpSpec {
  std::string_view name;  // Without "Op".
  Op op;
  Category category;
  Effect effect;
  Typing typing;
  bool hasType;
  bool hasResult;
  bool isInternal;  // One of our own, from spec/internal.grammar.json; never written out.
  bool isRegular;   // `idBits` holds whatever the operands are.
  uint16_t idBits;  // As in `Inst`, for as many operands as there may be.
  std::span<const OperandSpec> operands;  // Without the result type and the result id.
  Availability availability;
};

struct Enumerant {
  std::string_view name;
  uint32_t value;
  std::span<const OperandSpec> parameters;
  Availability availability;
};

struct Alias {
  std::string_view name;
  uint32_t value;
};

struct KindSpec {
  std::string_view name;
  KindClass kindClass;
  std::span<const Enumerant> enumerants;  // By value.
  std::span<const Alias> names;           // By name, with the grammar's aliases.
  std::span<const OperandKind> bases;     // The two halves of a pair.
};

struct ExtInstSpec {
  std::string_view name;
  uint32_t number;
  std::span<const OperandSpec> operands;
  Availability availability;
};

struct ExtSetSpec {
  std::string_view importName;  // Such as "GLSL.std.450".
  ExtSet set;
  std::span<const ExtInstSpec> instructions;  // By number.
  std::span<const Alias> names;
};

// For `of`, which every pass calls for every instruction. The internal opcodes are the highest, and
// wrap round to the first places of the index.
inline constexpr uint16_t kInternalOpcodes = 0x100;
inline constexpr size_t kMaxRows = 1024;
extern const OpSpec kOps[];
extern const KindSpec kKinds[];
extern const ExtSetSpec kExtSets[];
extern const uint16_t* const kRowIndex;

std::span<const OpSpec> allOps();
// A dense number for each opcode, below `kMaxRows`.
inline uint16_t rowIndexOf(Op op) {
  return kRowIndex[static_cast<uint16_t>(static_cast<uint16_t>(op) + kInternalOpcodes)];
}
inline const OpSpec& of(Op op) { return kOps[rowIndexOf(op)]; }
const OpSpec* findOp(uint32_t opcode);        // Never an internal one.
const OpSpec* findOp(std::string_view name);  // Without "Op"; aliases count.

inline const KindSpec& of(OperandKind kind) { return kKinds[static_cast<size_t>(kind)]; }
const Enumerant* findEnumerant(OperandKind kind, uint32_t value);
const Enumerant* findEnumerant(OperandKind kind, std::string_view name);
// A value's name; for a mask, the names of its bits joined by '|'; a number if it has none.
std::string enumerantName(OperandKind kind, uint32_t value);

template <typename Enum>
std::string nameOf(Enum value) {
  return enumerantName(kindOf(value), static_cast<uint32_t>(value));
}
inline std::string_view nameOf(Op op) { return of(op).name; }
std::string_view nameOf(Extension extension);
std::optional<Extension> findExtension(std::string_view name);

template <typename Enum>
std::optional<Enum> parseEnum(std::string_view name) {
  const Enumerant* found = findEnumerant(kindOf(Enum{}), name);
  return found ? std::optional(static_cast<Enum>(found->value)) : std::nullopt;
}

std::span<const ExtSetSpec> allExtSets();
inline const ExtSetSpec& of(ExtSet set) { return kExtSets[static_cast<size_t>(set)]; }
const ExtSetSpec* findExtSet(std::string_view importName);
const ExtInstSpec* findExtInst(const ExtSetSpec& set, uint32_t number);
const ExtInstSpec* findExtInst(const ExtSetSpec& set, std::string_view name);

}  // namespace spec

inline bool isTypeOp(Op op) { return spec::of(op).category == Category::Type; }
// Specialization constants count too; OpUndef does not.
inline bool isConstantOp(Op op) { return spec::of(op).category == Category::Constant; }
inline bool isTerminator(Op op) { return spec::of(op).effect == Effect::Terminator; }
bool isSpecConstantOp(Op op);
// One that hangs on its target in the IR: a name, a decoration or a hint.
constexpr bool isAnnotationOp(Op op) {
  switch (op) {
  case Op::Name:
  case Op::MemberName:
  case Op::Decorate:
  case Op::DecorateId:
  case Op::DecorateString:
  case Op::MemberDecorate:
  case Op::MemberDecorateString:
  case Op::MemberDecorateIdEXT:
  case Op::PointeeHint: return true;
  default: return false;
  }
}

}  // namespace spirula
