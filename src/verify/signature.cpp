#include "verify/signature.h"

#include <algorithm>

namespace spirula::verifier {
namespace {

using Relation = Want::Relation;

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

std::string titleOf(size_t index, std::span<const spec::OperandSpec> names) {
  if (index == Want::kResult) return "the result";
  const std::string_view name = index < names.size() ? names[index].name : "";
  if (name.empty() || name.starts_with("Operand")) return fmt::format("operand {}", index + 1);
  return fmt::format("operand '{}'", name);
}

}  // namespace

void explainType(const Context& c, const TypeFacts& type, const Want& want, std::string_view what) {
  reject("{} is {}, but must be {}", what, c.name(type), describe(want));
}

void explainMismatch(const Context& c, const Signature& signature, Id resultType, Operands operands,
                     std::span<const spec::OperandSpec> names) {
  const TypeFacts& result = c.facts(resultType);
  checkType(c, result, signature.result, "the result");
  const size_t count = std::min(operands.size(), signature.operands.size());
  for (size_t index = 0; index < count; ++index) {
    const Want& want = signature.operands[index];
    if (want.isAnything()) continue;
    const TypeFacts& type = c.typeOf(operands[index].id());
    if (!fits(type, want)) explainType(c, type, want, titleOf(index, names));
    const TypeFacts& other =
        want.other == Want::kResult ? result : c.typeOf(operands[want.other].id());
    if (relates(type, want.relation, other)) continue;
    reject("{} is {}, but must have {} {}, which is {}", titleOf(index, names), c.name(type),
           describe(want.relation), titleOf(want.other, names), c.name(other));
  }
}

}  // namespace spirula::verifier
