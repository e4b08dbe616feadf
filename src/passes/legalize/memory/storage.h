// What a target can keep in memory, and what an instruction says about its access.
#pragma once

#include <cstdint>

#include "ir/module.h"
#include "target/target.h"

namespace spirula::legalize {

// The size that every target can load, store and update atomically.
inline constexpr uint32_t kWordBytes = 4;

bool canStoreInt(const Target& target, StorageClass storage, uint32_t bytes);
// Holds for any type that is neither a number nor a bool.
bool canStoreScalar(const Module& m, const Target& target, StorageClass storage, Id type);

// Whether other invocations can reach such memory.
inline bool isShared(StorageClass storage) {
  return storage != StorageClass::Function && storage != StorageClass::Private;
}

// The largest power of two that divides both; zero counts as a multiple of any.
inline uint32_t commonAlignment(uint64_t first, uint64_t second) {
  const uint64_t bits = first | second | uint64_t{1} << 30;
  return static_cast<uint32_t>(bits & (~bits + 1));
}

struct AccessFlags {
  uint32_t alignment = 0;                   // Zero for the type's own.
  MemoryAccess hints = MemoryAccess::None;  // Volatile and Nontemporal.
};

// Of a load, a store or a bulk operation. For a copy, what holds on both sides.
AccessFlags accessFlagsOf(const Inst& inst);

}  // namespace spirula::legalize
