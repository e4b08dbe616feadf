// The steps of `memory` for kernels, whose pointers are addresses, in the order in which they run.
#pragma once

#include "ir/id_map.h"
#include "ir/module.h"
#include "target/layout.h"
#include "target/target.h"

namespace spirula::legalize {

// The types that a kernel's memory can hold.
class StorableTypes {
 public:
  StorableTypes(Module& module, const Target& target)
      : m_(module), target_(target), layout_(module), answers_(module.bound()) {}

  bool contains(Id type);
  // The type itself, or integers that cover its bytes.
  Id standIn(Id type);
  // What a pointer points to if nothing says more.
  Id smallestInt();

 private:
  enum class Answer : uint8_t { Unknown, Yes, No };

  Module& m_;
  const Target& target_;
  Layout layout_;
  IdMap<Answer> answers_;
};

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
