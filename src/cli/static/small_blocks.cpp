// A faster front for the C library's allocator, in static commands: the linker's --wrap sends every
// call here. A compile makes thousands of small blocks, and spends up to a tenth of its time on
// them without this. Debian has no allocator as a static library that starts as quickly.
//
// Small blocks are cut from pages of one size each, and freed ones wait in a list for their size. A
// table tells the size by the page, and all that is not in it belongs to the C library.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <new>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {
void* __real_malloc(size_t size);
void* __real_realloc(void* block, size_t size);
void __real_free(void* block);
void* __wrap_malloc(size_t size);
void* __wrap_realloc(void* block, size_t size);
void __wrap_free(void* block);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

constexpr size_t kGrain = 16, kLargest = 512;
constexpr size_t kPage = 2048, kBatch = 32 * kPage;
constexpr size_t kCoveredBytes = size_t{512} << 20;  // Of the main thread's heap, from its start.

struct FreeBlock {
  FreeBlock* next;
};

// A block that another thread frees joins that thread's list.
struct Lists {
  FreeBlock* free[kLargest / kGrain + 1];  // By size in grains.
  char *nextPage, *endOfPages;
  bool isOutOfReach;  // This thread's heap lies outside the table, or has outgrown it.
};

constinit thread_local Lists lists{};
constinit uintptr_t heapStart = 0;  // Set by the first call, before there are other threads.
constinit uint8_t grainsByPage[kCoveredBytes / kPage]{};

size_t pageOf(const void* block) {
  return (reinterpret_cast<uintptr_t>(block) - heapStart) / kPage;
}

// Zero unless the block is one of ours.
size_t grainsOf(const void* block) {
  const size_t page = pageOf(block);
  return page < std::size(grainsByPage) ? grainsByPage[page] : 0;
}

bool takePages() {
  char* const batch = lists.isOutOfReach ? nullptr : static_cast<char*>(__real_malloc(kBatch));
  if (batch == nullptr) return false;
  // With room for what lies before the first batch, in case it is freed.
  if (heapStart == 0) heapStart = reinterpret_cast<uintptr_t>(batch) / kPage * kPage - 16 * kBatch;
  lists.isOutOfReach = pageOf(batch) >= std::size(grainsByPage) - kBatch / kPage;
  if (lists.isOutOfReach) {
    __real_free(batch);
    return false;
  }
  lists.nextPage = batch + (kPage - reinterpret_cast<uintptr_t>(batch) % kPage);
  lists.endOfPages = lists.nextPage + (kBatch - kPage);
  return true;
}

[[gnu::noinline]] void* allocateFromNewPage(size_t grains) {
  const size_t size = grains * kGrain;
  if (lists.nextPage == lists.endOfPages && !takePages()) return __real_malloc(size);
  char* const page = std::exchange(lists.nextPage, lists.nextPage + kPage);
  grainsByPage[pageOf(page)] = static_cast<uint8_t>(grains);
  for (char* block = page + (kPage / size - 1) * size; block != page; block -= size) {
    lists.free[grains] = new (block) FreeBlock{lists.free[grains]};
  }
  return page;
}

}  // namespace

void* __wrap_malloc(size_t size) {
  if (size == 0 || size > kLargest) return __real_malloc(size);
  const size_t grains = (size + kGrain - 1) / kGrain;
  FreeBlock*& first = lists.free[grains];
  return first != nullptr ? std::exchange(first, first->next) : allocateFromNewPage(grains);
}

void __wrap_free(void* block) {
  const size_t grains = grainsOf(block);
  if (grains == 0) return __real_free(block);
  lists.free[grains] = new (block) FreeBlock{lists.free[grains]};
}

void* __wrap_realloc(void* block, size_t size) {
  const size_t held = grainsOf(block) * kGrain;
  if (held == 0) return __real_realloc(block, size);
  if (size <= held) return block;
  void* const larger = __wrap_malloc(size);
  if (larger == nullptr) return nullptr;
  std::memcpy(larger, block, held);
  __wrap_free(block);
  return larger;
}
