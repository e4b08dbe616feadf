// Removing names and decorations by kind.
#pragma once

#include <vector>

#include "ir/annotations.h"

namespace spirula::legalize {

// Drops the annotations of `target` for which `unwanted(const Inst&)` holds.
template <typename Unwanted>
void dropAnnotations(Module& m, Id target, Unwanted unwanted) {
  Id first = m[target].annotations;
  while (first && !unwanted(m[first])) first = m[first].annotations;
  if (!first) return;
  Id kept;
  for (const Id id : annotationsOf(m, target)) {
    const Inst& note = m[id];
    if (!unwanted(note)) kept = prependAnnotation(m, kept, note.op, note.operands(), note.loc);
  }
  m[target].annotations = kept;
}

}  // namespace spirula::legalize
