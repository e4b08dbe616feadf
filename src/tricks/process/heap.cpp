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

using platform::kHugePageSize;

// Below this, the faults cost no more than the calls that would save them.
constexpr size_t kWorthPreparing = size_t{160} << 10;
// Clearing a huge page takes as long as the faults of 400 KiB in small ones. Where a virtual
// machine has given the page back to its host, it takes nine times as long, so a run must fill one.
constexpr size_t kWorthHugePage = kHugePageSize;
// Only address space is taken, until it is used.
constexpr size_t kReservePerExpectedByte = 12, kLargestReserve = size_t{256} << 20;

// One call for many pages costs three fifths of their faults.
void faultInAhead(size_t bytes) {
  void* const volatile block = std::malloc(bytes + platform::kPageSize);
  if (block == nullptr) return;
  const auto address = reinterpret_cast<uintptr_t>(block);
  platform::faultInPages(
      static_cast<char*>(block) + (alignUp(address, platform::kPageSize) - address), bytes);
  std::free(block);
}

void goOnInHugePages(size_t bytes) {
  static void* volatile block = std::malloc(bytes);
  if (block == nullptr) return;
  const auto address = reinterpret_cast<uintptr_t>(block);
  const size_t gap = alignUp(address + 1, kHugePageSize) - address;
  platform::preferHugePages(static_cast<char*>(block) + gap, bytes - gap);
  // What lies before stays allocated, so that nothing is placed there.
  block = std::realloc(block, gap);
}

}  // namespace

void prepareHeap(size_t expectedUse) {
  if (expectedUse < kWorthPreparing || !areOn() || !platform::isMainThread()) return;
  static size_t prepared = 0;
  if (prepared >= std::min(expectedUse, kWorthHugePage)) return;
  prepared = expectedUse;
  platform::keepOneHeap();
  // Not all of it, as a page that stays unused is a loss.
  if (expectedUse < kWorthHugePage) return faultInAhead(expectedUse / 4 * 3);
  goOnInHugePages(std::min(expectedUse * kReservePerExpectedByte, kLargestReserve) +
                  3 * kHugePageSize);
}

}  // namespace spirula::tricks
