// Memory for kernels, whose pointers are addresses.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"
#include "passes/context.h"
#include "target/layout.h"
#include "target/target.h"

namespace spirula::legalize {

// Guarantees: all pointers are typed, memory holds only types that the target can store, and the
// target has each atomic. The rest of this file is the steps, in the order in which they run.
void physicalPointers(Module& m, const PassContext& context);

// The types that a kernel's memory can hold.
class StorableTypes {
 public:
  StorableTypes(Module& module, const Target& target)
      : m_(module), target_(target), layout_(module) {}

  bool contains(Id type) {
    const Answer known = answers_.get(type);
    return known == Answer::Unknown ? decide(type) : known == Answer::Yes;
  }
  // The type itself, or integers that cover its bytes.
  Id standIn(Id type);
  // What a pointer points to if nothing says more.
  Id smallestInt();

 private:
  enum class Answer : uint8_t { Unknown, Yes, No };

  bool decide(Id type);

  Module& m_;
  const Target& target_;
  Layout layout_;
  IdMap<Answer> answers_;
};

// OpenCL 1.2 has no global variables but constants. A write through a pointer that was kept in
// memory, or as an integer, is not seen.
void refuseWrittenGlobals(const Module& m, const Target& target);

// In initializers, each array that is too long for one instruction becomes several shorter ones.
void splitLongArrays(Module& m);

// Guarantees: variables, loads and stores have storable types, and the target has each atomic.
// Pointers are still untyped.
void splitAccesses(Module& m, const Target& target, StorableTypes& storable);

// For untyped pointers, the pointee that they are declared with or that their uses want; for a
// function, that of its result. None where nothing says.
IdMap<Id> inferPointees(Module& m, StorableTypes& storable);

// Guarantees: all pointers are typed, and each PtrOffset has become an access chain.
void typePointers(Module& m, const Target& target, StorableTypes& storable,
                  const IdMap<Id>& pointees);

}  // namespace spirula::legalize
