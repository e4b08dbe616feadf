#include "tricks/process/heap.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "platform/memory.h"
#include "platform/process.h"
#include "support/bits.h"
#include "tricks/switch.h"

namespace spirula::tricks {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
// Below this, the faults cost less than the calls that would save them.
constexpr size_t kSmallInput = size_t{32} << 10;
// Only address space is taken, until it is used.
constexpr size_t kHeapPerInputByte = 48, kLargestReserve = size_t{256} << 20;

// The heap goes on with `smallPageBytes` of ordinary pages, and then with huge ones. Returns where.
char* growHeap(size_t bytes, size_t smallPageBytes) {
  platform::keepOneHeap();
  static void* volatile block = std::malloc(bytes);
  if (block == nullptr) return nullptr;
  char* const start = static_cast<char*>(block);
  const auto address = reinterpret_cast<uintptr_t>(start);
  const size_t huge = alignUp(address + smallPageBytes + 1, kHugePage) - address;
  platform::preferHugePages(start + huge, bytes - huge);
  // What lies before stays allocated, so that nothing is placed there.
  block = std::realloc(block, huge - smallPageBytes);
  return start + huge - smallPageBytes;
}

bool prepareOnce(size_t inputSize, std::optional<size_t> expected) {
  const size_t reserve = std::min(inputSize * kHeapPerInputByte, kLargestReserve) + 3 * kHugePage;

  if (!expected || *expected > kHugePage) return growHeap(reserve, 0) != nullptr;
  // A virtual machine hands idle huge pages back to its host, and getting one again takes three
  // times as long as mapping this much in small pages, all in one call.
  char* const start = growHeap(reserve, kHugePage);
  if (start != nullptr) platform::mapPagesNow(start, *expected);
  return start != nullptr;
}

}  // namespace

void prepareHeap(size_t inputSize, std::optional<size_t> expectedUse) {
  // Other threads have heaps of their own.
  if (inputSize < kSmallInput || !areOn() || !platform::isMainThread()) return;
  [[maybe_unused]] static const bool isPrepared = prepareOnce(inputSize, expectedUse);
}

}  // namespace spirula::tricks
