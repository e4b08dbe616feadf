// Code that runs before all that a function has.
#pragma once

#include <utility>

#include "ir/builder.h"

namespace spirula::legalize {

// Calls `emit()` with the builder at the start of the function. It may make no blocks.
template <typename Emit>
void emitPrologue(Builder& b, Function& function, Emit emit) {
  const std::vector<Id> body = std::exchange(function.blocks[0].insts, {});
  b.enter(function);
  b.resumeBlock(0);
  b.loc = b.m[function.id].loc;
  b.line = {};
  emit();
  std::vector<Id>& insts = function.blocks[0].insts;
  insts.insert(insts.end(), body.begin(), body.end());
}

// Has the function compute each module-level value for which `isSource` holds, once and at its
// start, and with it each constant that is made from one.
void computeInPrologue(Builder& b, Function& function, FunctionRef<bool(Id)> isSource,
                       FunctionRef<Id(Id source)> compute);

// For what a kernel's prologue leaves to its helpers.
inline Id addPrivateVariable(Module& m, Id type) {
  constexpr StorageClass kPrivate = StorageClass::Private;
  return m.globals.emplace_back(m.create(Op::Variable, pointerType(m, type, kPrivate), {kPrivate}));
}

}  // namespace spirula::legalize
