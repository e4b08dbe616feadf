#include "cli/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "support/bits.h"

namespace spirula::cli {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
// Below this, clearing a huge page costs more than the faults that it saves.
constexpr size_t kSmallInput = size_t{32} << 10;
// Only address space is taken, until it is used.
constexpr size_t kHeapPerInputByte = 48, kLargestReserve = size_t{256} << 20;

bool growHeap(size_t bytes) {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  static void* volatile block = std::malloc(bytes);
  if (block == nullptr) return false;
  const auto start = reinterpret_cast<uintptr_t>(block);
  // What lies before the first whole huge page stays allocated, so that nothing is placed there.
  const size_t skipped = alignUp(start + 1, kHugePage) - start;
  ::madvise(static_cast<char*>(block) + skipped, bytes - skipped, MADV_HUGEPAGE);
  block = std::realloc(block, skipped);
  return true;
}

}  // namespace

void prepareHeap(size_t inputBytes) {
  // Other threads have heaps of their own.
  if (inputBytes < kSmallInput || ::gettid() != ::getpid()) return;
  [[maybe_unused]] static const bool grown =
      growHeap(std::min(inputBytes * kHeapPerInputByte, kLargestReserve) + 2 * kHugePage);
}

}  // namespace spirula::cli
