// A shader's accesses at device addresses. Such memory has no shape: each access casts its address
// to a pointer of the type that it wants.
#pragma once

#include "passes/legalize/memory/atomics.h"

namespace spirula::legalize {

struct DevicePlace {
  Id address;  // An i64.
  uint32_t alignment;
  bool isCoherent;  // Other invocations' writes must be seen there, or this one's elsewhere.
};

// The one cell that holds a scalar or a vector of this type, if the target can access it so.
std::optional<Cell> wholeDeviceCell(Builder& b, const Target& target, const DevicePlace& place,
                                    Id type);
// The spans of the given ranges, which count from the place.
Spans deviceSpans(Builder& b, const Target& target, const DevicePlace& place,
                  std::span<const Piece> ranges);
Span deviceAtomicSpan(Builder& b, const Target& target, const DevicePlace& place,
                      const Atomic& atomic);

}  // namespace spirula::legalize
