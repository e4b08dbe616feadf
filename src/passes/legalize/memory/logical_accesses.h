// Loads and stores of any type at one place of a shader's memory.
#pragma once

#include "passes/legalize/memory/device_memory.h"
#include "passes/legalize/memory/logical_addresses.h"

namespace spirula::legalize {

// A place without a variable is at a device address.
class PlaceAccessor {
 public:
  PlaceAccessor(Builder& builder, const Target& target)
      : b_(builder), m_(builder.m), target_(target), layout_(builder.m) {}

  // Whether device memory carries writes between invocations.
  bool isDeviceCoherent = false;
  bool hasAccessedDevice() const { return hasAccessedDevice_; }

  Id load(const Place& place, Id type, MemoryAccess hints);
  void store(const Place& place, Id value, MemoryAccess hints);
  Id atomic(const Place& place, const Atomic& atomic);
  // The spans of the given ranges, which count from the place.
  Spans spansOf(const Place& place, std::span<const Piece> ranges, MemoryAccess hints);

 private:
  DevicePlace onDevice(const Place& place, MemoryAccess hints);
  std::optional<Cell> wholeCell(const Place& place, Id type, MemoryAccess hints);

  Builder& b_;
  Module& m_;
  const Target& target_;
  Layout layout_;
  bool hasAccessedDevice_ = false;
};

}  // namespace spirula::legalize
