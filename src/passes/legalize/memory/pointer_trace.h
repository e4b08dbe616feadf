// Finds, for each pointer of a shader, the objects that it may point into and what is known about
// its offset; and for each object, how it is accessed.
#pragma once

#include <numeric>
#include <vector>

#include "ir/id_map.h"
#include "passes/legalize/memory/object_set.h"
#include "passes/legalize/memory/pointer_types.h"
#include "target/layout.h"
#include "target/target.h"

namespace spirula::legalize {

// An offset in bytes is `residue` plus some multiple of `modulus`, which is zero if it is fixed.
struct Congruence {
  uint64_t modulus = 0;
  uint64_t residue = 0;

  // With what an instruction promises, if that says more. Objects are aligned for any access.
  Congruence alignedTo(uint32_t alignment) const;
  // Whether the offset's remainder by `unit` is known.
  bool isFixedWithin(uint64_t unit) const { return modulus % unit == 0; }
  bool operator==(const Congruence&) const = default;
};

struct Access {
  enum class Kind : uint8_t {
    Load,
    Store,
    Atomic,
    Typed,  // The instruction takes a pointer to exactly this type.
  };

  Id inst;
  Kind kind;
  Id type;  // None for a bulk operation, which moves bytes in any unit.
  uint64_t size;
  Congruence offset;
  uint32_t count = 1;  // It stands for this many of the same form, and `inst` is the first.
};

// A variable, a parameter that stands for one, or all the memory at device addresses.
struct Object {
  Id variable;  // None for device memory.
  StorageClass storage;
  bool isBuffer;            // The host sees it.
  bool isConstant = false;  // A write through a pointer that has a choice goes elsewhere.
  std::vector<Access> accesses{};
  Id firstWrite{};  // An instruction that writes to it, if any does.
};

// Where pointers start: at an object, or at a phi, a select, a parameter or an integer that may
// stand for any of several.
struct Origin {
  ObjectSet objects{};
  bool isObject = false;  // It is the start of one object, and so is complete from the first.
  bool mayBeNull = false;
  bool mayBeAddress = false;  // Device memory is among the objects. Null is an address there.
  bool mayBeFar = false;      // As in `Derivation`.
  uint64_t unit = 0;          // Divides the offset; zero if the offset is zero.

  // Whether only a tag can tell at run time where the pointer points.
  bool needsTag() const { return objects.size() + (mayBeNull && !mayBeAddress ? 1 : 0) > 1; }
};

// A pointer is its origin, plus some multiple of `stride`, plus `constant`.
struct Derivation {
  uint32_t origin = 0;  // Zero for a value that is not a traced pointer.
  uint64_t stride = 0;
  int64_t constant = 0;
  bool mayStepOut = false;  // Some step since the origin need not stay in the object,
  bool mayBeFar = false;    // and may have any size, as may small ones in a loop.
  bool isObserved = false;  // Its offset has a part in a comparison or an integer.
};

// A use of pointers that logical addressing cannot express, in a function without addresses.
struct AddressNeed {
  Id function;
  Loc loc;
  std::string_view reason;
};

struct PointerTrace {
  std::vector<Object> objects;
  std::vector<Origin> origins;
  IdMap<uint32_t> derivationIndices;
  std::vector<Derivation> derivations;
  std::vector<AddressNeed> addressNeeds;
  bool recoversPointers = false;  // Some pointer is made from an integer, or read from memory.

  const Derivation& derivationOf(Id pointer) const {
    return derivations[derivationIndices.get(pointer)];
  }
  const Origin& originOf(Id pointer) const { return origins[derivationOf(pointer).origin]; }
  // The unit in which the varying part of the offset is counted; zero if there is no such part.
  uint64_t scaleOf(Id pointer) const {
    return std::gcd(originOf(pointer).unit, derivationOf(pointer).stride);
  }
  // Needs: it is a variable, or a parameter that is an object.
  ObjectIndex objectOf(Id variable) const { return originOf(variable).objects[0]; }
  Congruence offsetOf(Id pointer) const;
  // An access needs only the low 32 bits of an offset. What observes it may need all.
  bool needsWholeOffset(Id pointer) const;
  // A buffer may have up to 4 GiB, which are more bytes than a signed word can count.
  bool mayBeInBuffer(Id pointer) const;
};

inline uint64_t magnitude(int64_t value) {
  return value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

// What a PtrOffset adds, if that is known and small enough to sum up without overflow.
std::optional<int64_t> fixedStep(const Module& m, Id index, uint32_t stride);

// Whether a pointer of the first storage class can point to a variable of the second.
bool canPointTo(StorageClass pointer, StorageClass variable);

// The alignment that a load, store or bulk operation promises.
uint32_t promisedAlignment(const Module& m, Layout& layout, const Inst& inst);

// Whether the parameter is a struct, or stands for a copy of one, with pointers in it.
bool passesPointersByValue(const Module& m, Id param);

// The functions that have a body, take pointers and are called.
IdHashMap<const Function*> findPointerCallees(const Module& m);

// How the pointer parameters of called functions are taken. By default, each is whatever the calls
// give it.
struct ParameterRules {
  // Each is an object of its own, in Generic storage. Their functions' accesses may be left out.
  bool areObjects = false;
  // Those that are given a whole local variable, for which they stand in their function.
  IdSet standIns{};
};

// Refuses the uses of pointers that not even device addresses could express.
PointerTrace tracePointers(Module& m, const Target& target, PointerTypeMap& types,
                           const ParameterRules& rules = {});

}  // namespace spirula::legalize
