// Definitions that another module's may replace.
//
// SPIR-V has no weak linkage, and LinkOnceODR only through an extension. So such a definition is
// exported like any other, and an OpString such as "spirula.weak:NAME" says what it is.
#pragma once

#include <string_view>
#include <unordered_map>

#include "ir/module.h"

namespace spirula {

enum class Strength : uint8_t {
  Strong,
  LinkOnce,  // Any other definition means the same.
  Weak,
};

// For the exported symbol or the kernel of this name. A weak function also becomes `DontInline`,
// and a weak variable is no longer `Constant`.
void markStrength(Module& m, Id definition, std::string_view name, Strength strength);
bool isStrengthMark(const Inst& global);

class Strengths {
 public:
  explicit Strengths(const Module& m);

  Strength of(Id definition, std::string_view name) const;

 private:
  const Module& m_;
  std::unordered_map<std::string_view, Strength> marked_;
};

}  // namespace spirula
