#include "tricks/process/heap.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "platform/memory.h"
#include "platform/process.h"
#include "support/bits.h"
#include "tricks/switch.h"

namespace spirula::tricks {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
// Clearing a huge page takes as long as the faults of this much in small ones.
constexpr size_t kWorthHugePage = size_t{320} << 10;
// Only address space is taken, until it is used.
constexpr size_t kReservePerExpectedByte = 12, kLargestReserve = size_t{256} << 20;

bool goOnInHugePages(size_t bytes) {
  platform::keepOneHeap();
  static void* volatile block = std::malloc(bytes);
  if (block == nullptr) return false;
  const auto address = reinterpret_cast<uintptr_t>(block);
  const size_t gap = alignUp(address + 1, kHugePage) - address;
  platform::preferHugePages(static_cast<char*>(block) + gap, bytes - gap);
  // What lies before stays allocated, so that nothing is placed there.
  block = std::realloc(block, gap);
  return true;
}

}  // namespace

void prepareHeap(size_t expectedUse) {
  if (expectedUse < kWorthHugePage || !areOn() || !platform::isMainThread()) return;
  [[maybe_unused]] static const bool isPrepared = goOnInHugePages(
      std::min(expectedUse * kReservePerExpectedByte, kLargestReserve) + 3 * kHugePage);
}

}  // namespace spirula::tricks
