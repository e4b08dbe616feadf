// Replacing a value without a walk over its uses: its id goes to the instruction that replaces it.
#pragma once

#include <vector>

#include "ir/builder.h"

namespace spirula::legalize {

// If `value` is what was just emitted, makes `old` that instruction in its place, so that no use
// has to change. Says whether it did.
inline bool takeOver(Builder& b, Id old, Id value) {
  std::vector<Id>& insts = b.block().insts;
  if (insts.empty() || insts.back() != value) return false;
  b.m.define(old, b.m.opOf(value), b.m.typeOf(value), b.m[value].operands());
  insts.back() = old;
  return true;
}

// What a rewriter's visitor returns to replace `old` by the result of `emit()`, which nothing else
// may remember. Later visits may find `old` with its new definition.
template <typename Emit>
Id replaceInPlace(Builder& b, Id old, Emit emit) {
  const uint32_t firstNew = b.m.bound();
  const Id value = emit();
  if (value.raw < firstNew || !takeOver(b, old, value)) return value;
  b.m[old].annotations = b.m[value].annotations;
  return {};
}

}  // namespace spirula::legalize
