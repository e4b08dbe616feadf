// Atomic operations of any type, from those that the target has on a cell.
#pragma once

#include "analysis/memory_effects.h"
#include "passes/legalize/memory/cells.h"

namespace spirula::legalize {

struct Atomic {
  Op op;
  Id type;  // Of the value in memory.
  Id pointer;
  Id scope;
  Id semantics;
  Id value{};
  Id semanticsIfUnequal{};
  Id comparator{};
};

inline bool isFloatArithmetic(Op op) {
  return op == Op::AtomicFAddEXT || op == Op::AtomicFMinEXT || op == Op::AtomicFMaxEXT;
}
Atomic decodeAtomic(Module& m, const Inst& inst);
// The bytes that it works on. Refuses a size that the target cannot update atomically.
uint32_t atomicSize(const Module& m, const Target& target, const Atomic& atomic, Loc loc);
// Whether it is arithmetic on floats that the target has an instruction for.
bool isNativeFloatAtomic(const Module& m, const Target& target, Op op, Id type);

// The span's cell is an integer of at least a word, or has the type of a native float atomic, or
// is private to the invocation. Returns the old value, or none if the operation has no result.
Id emitAtomic(Builder& b, const Target& target, Atomic atomic, const Span& span);

}  // namespace spirula::legalize
