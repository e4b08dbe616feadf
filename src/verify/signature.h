// The types that an instruction takes and gives, as data.
#pragma once

#include <array>

#include "verify/context.h"

namespace spirula::verifier {

// What one type must be. By default, anything, and a literal too.
struct Want {
  enum class Relation : uint8_t {
    None,
    SameType,
    SameLanes,
    SameLanesAndWidth,
    SameLanesOtherWidth,
    SameComponent,
  };
  static constexpr uint8_t kResult = 0xff;

  uint8_t kinds = 0;
  uint8_t shapes = 0;
  uint8_t width = 0;
  uint8_t lanes = 0;
  bool isUnsigned = false;
  Relation relation = Relation::None;
  uint8_t other = kResult;  // What the relation is to: the result, or an earlier operand.

  template <typename Field, typename Value>
  constexpr Want with(Field Want::* field, Value value) const {
    Want changed = *this;
    changed.*field = static_cast<Field>(value);
    return changed;
  }
  constexpr Want related(Relation how, uint8_t to) const {
    return with(&Want::relation, how).with(&Want::other, to);
  }

  constexpr bool isAnything() const { return kinds == 0 && relation == Relation::None; }
  constexpr Want scalar() const { return with(&Want::shapes, kScalar); }
  constexpr Want vector(uint8_t count = 0) const {
    return with(&Want::shapes, count == 0 ? kVector | kOpenShape : kVector)
        .with(&Want::lanes, count);
  }
  constexpr Want bits(uint8_t count) const { return with(&Want::width, count); }
  constexpr Want withoutSign() const { return with(&Want::isUnsigned, true); }
  constexpr Want like(uint8_t to = kResult) const { return related(Relation::SameType, to); }
  constexpr Want lanesOf(uint8_t to = kResult) const { return related(Relation::SameLanes, to); }
  constexpr Want sizeOf(uint8_t to = kResult) const {
    return related(Relation::SameLanesAndWidth, to);
  }
  constexpr Want resized() const { return related(Relation::SameLanesOtherWidth, kResult); }
  constexpr Want componentOf(uint8_t to = kResult) const {
    return related(Relation::SameComponent, to);
  }
};

// These allow a scalar or a vector.
constexpr Want wantOf(uint8_t kinds) { return {kinds, kScalar | kVector | kOpenShape}; }
inline constexpr Want kBool = wantOf(kBools), kInt = wantOf(kInts), kFloat = wantOf(kFloats),
                      kPointer = wantOf(kPointers), kNumber = wantOf(kInts | kFloats),
                      kPlain = wantOf(kBools | kInts | kFloats);
inline constexpr Want kAny{}, kSame = kAny.like();

struct Signature {
  Want result{};
  std::array<Want, 4> operands{};  // Those that an instruction lacks are passed over.
};

// The tests are inline, so that a constant signature becomes a few comparisons. The complaints are
// not.

[[gnu::always_inline]] inline bool fits(const TypeFacts& type, const Want& want) {
  if (want.kinds == 0) return true;
  return (type.kind & want.kinds) != 0 && (type.shape & want.shapes) != 0 &&
         (want.width == 0 || type.width == want.width) &&
         (want.lanes == 0 || type.lanes == want.lanes) && !(want.isUnsigned && type.isSigned);
}

[[gnu::always_inline]] inline bool relates(const TypeFacts& type, Want::Relation relation,
                                           const TypeFacts& other) {
  using Relation = Want::Relation;
  const auto haveSameLanes = [&] {
    return type.lanes == other.lanes || (type.shape == kOpenShape && other.shape != kScalar) ||
           (other.shape == kOpenShape && type.shape != kScalar);
  };
  switch (relation) {
  case Relation::None: return true;
  case Relation::SameType: return type.id == other.id;
  case Relation::SameLanes: return haveSameLanes();
  case Relation::SameLanesAndWidth: return type.width == other.width && haveSameLanes();
  case Relation::SameLanesOtherWidth:
    // Floats of one width may still differ in their encoding.
    return haveSameLanes() &&
           (type.kind == kFloats ? type.scalar != other.scalar : type.width != other.width);
  case Relation::SameComponent: return type.scalar == other.scalar;
  }
  return false;
}

[[noreturn]] void explainType(const Context& c, const TypeFacts& type, const Want& want,
                              std::string_view what);
void explainMismatch(const Context& c, const Signature& signature, Id resultType, Operands operands,
                     std::span<const spec::OperandSpec> names);

// For a want without a relation. `what` names the type's owner.
inline void checkType(const Context& c, const TypeFacts& type, const Want& want,
                      std::string_view what) {
  if (!fits(type, want)) explainType(c, type, want, what);
}

// `operands` are those that the signature covers, and `names` are the grammar's for them.
[[gnu::always_inline]] inline void checkSignature(const Context& c, const Signature& signature,
                                                  Id resultType, Operands operands,
                                                  std::span<const spec::OperandSpec> names) {
  const TypeFacts& result = c.facts(resultType);
  const auto matches = [&](size_t index) __attribute__((always_inline)) {
    const Want& want = signature.operands[index];
    if (want.isAnything() || index >= operands.size()) return true;
    const TypeFacts& type = c.typeOf(operands[index].id());
    return fits(type, want) &&
           relates(type, want.relation,
                   want.other == Want::kResult ? result : c.typeOf(operands[want.other].id()));
  };
  if (fits(result, signature.result) && matches(0) && matches(1) && matches(2) && matches(3))
    return;
  explainMismatch(c, signature, resultType, operands, names);
}

}  // namespace spirula::verifier
