#include "verify/signature.h"

#include <algorithm>

namespace spirula::verifier {
namespace {

using Relation = Want::Relation;

bool fits(const TypeFacts& type, const Want& want) {
  if (want.kinds == 0) return true;
  return (type.kind & want.kinds) != 0 && (type.shape & want.shapes) != 0 &&
         (want.width == 0 || type.width == want.width) &&
         (want.lanes == 0 || type.lanes == want.lanes) && !(want.isUnsigned && type.isSigned);
}

bool relates(const TypeFacts& type, Relation relation, const TypeFacts& other) {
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

std::string describe(const Want& want) {
  std::string kinds;
  constexpr std::string_view kNames[] = {"bool", "integer", "float", "pointer"};
  for (unsigned bit = 0; bit < 4; ++bit) {
    if ((want.kinds >> bit & 1) == 0) continue;
    kinds += kinds.empty() ? "" : " or ";
    kinds += kNames[bit];
  }
  if (want.width != 0) kinds = fmt::format("{}-bit {}", want.width, kinds);
  if (want.isUnsigned) kinds = "unsigned " + kinds;
  if (want.shapes == kScalar) return fmt::format("a scalar {}", kinds);
  if ((want.shapes & kScalar) != 0) return fmt::format("a scalar or vector of {} type", kinds);
  if (want.lanes == 0) return fmt::format("a vector of {} type", kinds);
  return fmt::format("a vector of {} lanes of {} type", want.lanes, kinds);
}

std::string_view describe(Relation relation) {
  constexpr std::string_view kPhrases[] = {"",
                                           "the same type as",
                                           "as many lanes as",
                                           "the lanes and the width of",
                                           "the lanes but not the width of",
                                           "the component type of"};
  return kPhrases[static_cast<size_t>(relation)];
}

std::string titleOf(int index, std::span<const spec::OperandSpec> names) {
  if (index == Want::kResult) return "the result";
  const std::string_view name = size_t(index) < names.size() ? names[index].name : "";
  if (name.empty() || name.starts_with("Operand")) return fmt::format("operand {}", index + 1);
  return fmt::format("operand '{}'", name);
}

}  // namespace

void checkType(const Context& c, const TypeFacts& type, const Want& want, std::string_view what) {
  if (!fits(type, want)) reject("{} is {}, but must be {}", what, c.name(type), describe(want));
}

void checkSignature(const Context& c, const Signature& signature, Id resultType, Operands operands,
                    std::span<const spec::OperandSpec> names) {
  const TypeFacts& result = c.facts(resultType);
  checkType(c, result, signature.result, "the result");
  const int count = static_cast<int>(std::min(operands.size(), signature.operands.size()));
  for (int index = 0; index < count; ++index) {
    const Want& want = signature.operands[index];
    if (want.kinds == 0 && want.relation == Relation::None) continue;
    const TypeFacts& type = c.typeOf(operands[index].id());
    if (!fits(type, want)) checkType(c, type, want, titleOf(index, names));
    const TypeFacts& other =
        want.other == Want::kResult ? result : c.typeOf(operands[want.other].id());
    if (relates(type, want.relation, other)) continue;
    reject("{} is {}, but must have {} {}, which is {}", titleOf(index, names), c.name(type),
           describe(want.relation), titleOf(want.other, names), c.name(other));
  }
}

}  // namespace spirula::verifier
