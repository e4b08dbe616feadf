#include "emit/strength.h"

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/declaration_views.h"

namespace spirula {
namespace {

constexpr std::string_view kWeakPrefix = "spirula.weak:", kLinkOncePrefix = "spirula.linkonce:";

}  // namespace

void markStrength(Module& m, Id definition, std::string_view name, Strength strength) {
  if (strength == Strength::Strong) return;
  const bool isWeak = strength == Strength::Weak;
  m.globals.push_back(stringOf(m, std::string(isWeak ? kWeakPrefix : kLinkOncePrefix) += name));
  if (!isWeak) return;
  // Neither the body nor the initializer says anything about the definition that will count.
  if (m.opOf(definition) == Op::Function) {
    m[definition].set(view::Function::kControl, FunctionControl::DontInline);
  } else {
    removeDecoration(m, definition, Decoration::Constant);
  }
}

bool isStrengthMark(const Inst& global) {
  if (global.op != Op::String) return false;
  const std::string_view text = view::Text{global}.text;
  return text.starts_with(kWeakPrefix) || text.starts_with(kLinkOncePrefix);
}

Strengths::Strengths(const Module& m) : m_(m) {
  if (!m.mayHave(Op::String)) return;
  for (const Id global : m.globals) {
    if (!isStrengthMark(m[global])) continue;
    const std::string_view text = view::Text{m[global]}.text;
    marked_[text.substr(text.find(':') + 1)] =
        text.starts_with(kWeakPrefix) ? Strength::Weak : Strength::LinkOnce;
  }
}

Strength Strengths::of(Id definition, std::string_view name) const {
  if (const auto found = marked_.find(name); found != marked_.end()) return found->second;
  return linkageOf(m_, definition) == LinkageType::LinkOnceODR ? Strength::LinkOnce
                                                               : Strength::Strong;
}

}  // namespace spirula
