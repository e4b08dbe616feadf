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
  static constexpr int8_t kResult = -1;

  uint8_t kinds = 0;
  uint8_t shapes = 0;
  uint8_t width = 0;
  uint8_t lanes = 0;
  bool isUnsigned = false;
  Relation relation = Relation::None;
  int8_t other = kResult;  // What the relation is to: the result, or an earlier operand.

  template <typename Field, typename Value>
  constexpr Want with(Field Want::* field, Value value) const {
    Want changed = *this;
    changed.*field = static_cast<Field>(value);
    return changed;
  }
  constexpr Want related(Relation how, int8_t to) const {
    return with(&Want::relation, how).with(&Want::other, to);
  }

  constexpr Want scalar() const { return with(&Want::shapes, kScalar); }
  constexpr Want vector(uint8_t count = 0) const {
    return with(&Want::shapes, count == 0 ? kVector | kOpenShape : kVector)
        .with(&Want::lanes, count);
  }
  constexpr Want bits(uint8_t count) const { return with(&Want::width, count); }
  constexpr Want withoutSign() const { return with(&Want::isUnsigned, true); }
  constexpr Want like(int8_t to = kResult) const { return related(Relation::SameType, to); }
  constexpr Want lanesOf(int8_t to = kResult) const { return related(Relation::SameLanes, to); }
  constexpr Want sizeOf(int8_t to = kResult) const {
    return related(Relation::SameLanesAndWidth, to);
  }
  constexpr Want resized() const { return related(Relation::SameLanesOtherWidth, kResult); }
  constexpr Want componentOf(int8_t to = kResult) const {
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
  std::array<Want, 5> operands{};  // Those that an instruction lacks are passed over.
};

// `operands` are those that the signature covers, and `names` are the grammar's for them.
void checkSignature(const Context& c, const Signature& signature, Id resultType, Operands operands,
                    std::span<const spec::OperandSpec> names);
// For a want without a relation. `what` names the type's owner.
void checkType(const Context& c, const TypeFacts& type, const Want& want, std::string_view what);

}  // namespace spirula::verifier
