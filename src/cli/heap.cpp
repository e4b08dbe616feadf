#include "cli/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "binary/binary.h"
#include "driver/input.h"
#include "support/bits.h"

namespace spirula::cli {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
// Below this, the faults cost less than the calls that would save them.
constexpr size_t kSmallInput = size_t{32} << 10;
// Only address space is taken, until it is used.
constexpr size_t kHeapPerInputByte = 48, kLargestReserve = size_t{256} << 20;

// What a run really uses. For text it varies too much to tell.
std::optional<size_t> expectedHeap(std::string_view input) {
  if (binary::hasMagic(input)) return 5 * input.size();
  if (isBitcode(input)) return 16 * input.size();
  return std::nullopt;
}

// The heap goes on with `smallPageBytes` of ordinary pages, and then with huge ones. Returns where.
char* growHeap(size_t bytes, size_t smallPageBytes) {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  static void* volatile block = std::malloc(bytes);
  if (block == nullptr) return nullptr;
  char* const start = static_cast<char*>(block);
  const auto address = reinterpret_cast<uintptr_t>(start);
  const size_t huge = alignUp(address + smallPageBytes + 1, kHugePage) - address;
  ::madvise(start + huge, bytes - huge, MADV_HUGEPAGE);
  // What lies before stays allocated, so that nothing is placed there.
  block = std::realloc(block, huge - smallPageBytes);
  return start + huge - smallPageBytes;
}

bool prepareOnce(std::string_view input) {
  const size_t reserve =
      std::min(input.size() * kHeapPerInputByte, kLargestReserve) + 3 * kHugePage;
  const std::optional<size_t> expected = expectedHeap(input);
  if (!expected || *expected > kHugePage) return growHeap(reserve, 0) != nullptr;
  // A virtual machine hands idle huge pages back to its host, and getting one again takes three
  // times as long as mapping this much in small pages, all in one call.
  char* const start = growHeap(reserve, kHugePage);
  return start != nullptr && ::madvise(start, *expected, MADV_POPULATE_WRITE) == 0;
}

}  // namespace

void prepareHeap(std::string_view input) {
  // Other threads have heaps of their own.
  if (input.size() < kSmallInput || ::gettid() != ::getpid()) return;
  [[maybe_unused]] static const bool isPrepared = prepareOnce(input);
}

}  // namespace spirula::cli
