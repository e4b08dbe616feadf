// What the IR says about the start of a program's life, beyond its variables' initializers.
#pragma once

#include "ir/annotations.h"
#include "ir/views.h"

namespace spirula {

// The UserSemantic of a variable to which the host may give other bytes than its initializer has.
inline constexpr std::string_view kExternallyInitialized = "externally_initialized";

inline bool saysExternallyInitialized(const view::Decorate& note) {
  return note.decoration == Decoration::UserSemantic &&
         readString(note.parameters) == kExternallyInitialized;
}

void markExternallyInitialized(Module& m, Id variable);
bool isExternallyInitialized(const Module& m, Id variable);

// A program-scope variable that has become a shader's buffer, as against one that is an argument.
inline void markHostVariable(Module& m, Id variable) {
  decorate(m, variable, Decoration::AliasedPointer);
}
inline bool isHostVariable(const Module& m, Id variable) {
  return hasDecoration(m, variable, Decoration::AliasedPointer);
}

// Lists the kernels with the mode Initializer in the interface record. Most targets lack the mode.
void recordConstructors(Module& m);

}  // namespace spirula
