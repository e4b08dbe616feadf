// Decides which of a shader's kernels get device addresses for their buffers.
#pragma once

#include "ir/annotations.h"
#include "ir/interface_variables.h"
#include "ir/module.h"
#include "passes/context.h"

namespace spirula::legalize {

// Guarantees: `usesAddresses` holds for each kernel that keeps pointers in memory that the host
// sees, or makes one of a plain integer, or for all if the options say so. Where the target or the
// options rule that out, such a kernel is refused.
void addresses(Module& m, const PassContext& context);

// Whether a pointer that the function reads from memory or makes of an integer may be a device
// address. Of a kernel, it also says that its pointer arguments are such.
inline bool usesAddresses(const Module& m, Id function) {
  return hasDecoration(m, function, Decoration::AliasedPointer);
}

// As a 64-bit number, a pointer into a shader's variable has a tag above a signed offset. The tags
// have top bits that differ, as those of no device address do.
inline constexpr uint32_t kOffsetBits = 48, kFirstTag = 0x4000, kTagCount = 0x8000;

// The variables that the host provides have the first tags, by binding, in whichever set they are.
inline std::optional<uint32_t> hostBindingOf(const Module& m, Id variable) {
  if (!isHostVariable(m, variable)) return std::nullopt;
  return decorationValue(m, variable, Decoration::Binding);
}

inline uint64_t hostVariableAddress(uint32_t binding) {
  return uint64_t{kFirstTag + binding} << kOffsetBits;
}

}  // namespace spirula::legalize
