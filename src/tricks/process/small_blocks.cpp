// A faster front for the C library's allocator, in static commands: the linker's --wrap sends every
// call here. A compile makes thousands of small blocks.
// Debian has no allocator as a static library that starts as quickly.
//
// Small blocks are cut from pages of one size each, and freed ones wait in a list for their size. A
// table tells the size by the page, and all that is not in it belongs to the C library.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <new>
#include <utility>

#include "platform/memory.h"
#include "tricks/switch.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* block, size_t size);
void* __real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void* block);
void* __wrap_malloc(size_t size);
void* __wrap_calloc(size_t count, size_t size);
void* __wrap_realloc(void* block, size_t size);
void* __wrap_aligned_alloc(size_t alignment, size_t size);
void __wrap_free(void* block);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

constexpr size_t kAlignment = 16, kLargest = 512;
constexpr size_t kPage = 2048, kBatch = 32 * kPage;
constexpr size_t kCoveredBytes = size_t{512} << 20;  // Of the main thread's heap, from its start.

struct FreeBlock {
  FreeBlock* next;
};

// A block that another thread frees joins that thread's list.
struct Lists {
  FreeBlock* free[kLargest / kAlignment + 1];  // By size class.
  char *nextPage, *endOfPages;
  bool isOutOfReach;  // This thread's heap lies outside the table, or has outgrown it.
};

constinit thread_local Lists lists{};
constinit uintptr_t heapStart = 0;  // Set by the first call, before there are other threads.
constinit uint8_t sizeClassByPage[kCoveredBytes / kPage]{};

size_t pageOf(const void* block) {
  return (reinterpret_cast<uintptr_t>(block) - heapStart) / kPage;
}

// Zero unless the block is one of ours.
size_t sizeClassOf(const void* block) {
  const size_t page = pageOf(block);
  return page < std::size(sizeClassByPage) ? sizeClassByPage[page] : 0;
}

bool takePages() {
  if (lists.isOutOfReach || !spirula::tricks::areOn()) return false;
  char* const batch = static_cast<char*>(__real_malloc(kBatch));
  if (batch == nullptr) return false;
  if (heapStart == 0) {
    const auto address = reinterpret_cast<uintptr_t>(batch);
    // With room for what lies before the first batch, in case it is freed.
    heapStart = address / kPage * kPage - 16 * kBatch;
    // Even the shortest compile uses all of it.
    spirula::platform::faultInPages(batch - address % spirula::platform::kPageSize, kBatch);
  }
  lists.isOutOfReach = pageOf(batch) >= std::size(sizeClassByPage) - kBatch / kPage;
  if (lists.isOutOfReach) {
    __real_free(batch);
    return false;
  }
  lists.nextPage = batch + (kPage - reinterpret_cast<uintptr_t>(batch) % kPage);
  lists.endOfPages = lists.nextPage + (kBatch - kPage);
  return true;
}

[[gnu::noinline]] void* allocateFromNewPage(size_t sizeClass) {
  const size_t size = sizeClass * kAlignment;
  if (lists.nextPage == lists.endOfPages && !takePages()) return __real_malloc(size);
  char* const page = std::exchange(lists.nextPage, lists.nextPage + kPage);
  sizeClassByPage[pageOf(page)] = static_cast<uint8_t>(sizeClass);
  for (char* block = page + (kPage / size - 1) * size; block != page; block -= size) {
    lists.free[sizeClass] = new (block) FreeBlock{lists.free[sizeClass]};
  }
  return page;
}

}  // namespace

void* __wrap_malloc(size_t size) {
  if (size == 0 || size > kLargest) return __real_malloc(size);
  const size_t sizeClass = (size + kAlignment - 1) / kAlignment;
  FreeBlock*& first = lists.free[sizeClass];
  return first != nullptr ? std::exchange(first, first->next) : allocateFromNewPage(sizeClass);
}

void* __wrap_calloc(size_t count, size_t size) {
  if (count > kLargest || size > kLargest || count * size > kLargest)
    return __real_calloc(count, size);
  void* const block = __wrap_malloc(count * size);
  return block != nullptr ? std::memset(block, 0, count * size) : nullptr;
}

// LLVM states the alignment of all that it allocates.
void* __wrap_aligned_alloc(size_t alignment, size_t size) {
  return alignment <= kAlignment ? __wrap_malloc(size) : __real_aligned_alloc(alignment, size);
}

void __wrap_free(void* block) {
  const size_t sizeClass = sizeClassOf(block);
  if (sizeClass == 0) return __real_free(block);
  lists.free[sizeClass] = new (block) FreeBlock{lists.free[sizeClass]};
}

void* __wrap_realloc(void* block, size_t size) {
  const size_t held = sizeClassOf(block) * kAlignment;
  if (held == 0) return __real_realloc(block, size);
  if (size <= held) return block;
  void* const larger = __wrap_malloc(size);
  if (larger == nullptr) return nullptr;
  std::memcpy(larger, block, held);
  __wrap_free(block);
  return larger;
}

// As the C++ library's, without their calls.
void* operator new(size_t size) {
  void* const block = __wrap_malloc(size != 0 ? size : 1);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void* operator new(size_t size, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return __wrap_aligned_alloc(static_cast<size_t>(alignment), size != 0 ? size : 1);
}
void operator delete(void* block) noexcept { __wrap_free(block); }
void operator delete(void* block, size_t) noexcept { __wrap_free(block); }
