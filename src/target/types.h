// Which types a target has.
#pragma once

#include "ir/types.h"
#include "target/target.h"

namespace spirula {

inline bool hasVectorLength(const Target& target, uint32_t length) {
  if (length == 8 || length == 16) return !target.isShader && target.allows(Capability::Vector16);
  return length >= 2 && length <= 4;
}

// One that it can compute with, as against only store.
inline bool hasIntWidth(const Target& target, uint32_t width) {
  switch (width) {
  case 8: return target.allows(Capability::Int8);
  case 16: return target.allows(Capability::Int16);
  case 64: return target.allows(Capability::Int64);
  default: return width == 32;
  }
}

// A narrow type that the target can only load, convert and store. Its values stay beside the
// instructions that do so.
inline bool isStorageOnly(const Module& m, const Target& target, Id type) {
  const uint32_t width = bitWidth(m, type);
  if (width != 8 && width != 16) return false;
  return isInt(m, type) ? !hasIntWidth(target, width) : !target.allows(Capability::Float16);
}

}  // namespace spirula
