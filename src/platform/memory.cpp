#include "platform/memory.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstring>

namespace spirula::platform {

void keepOneHeap() {
  ::mallopt(M_ARENA_MAX, 1);
  ::mallopt(M_MMAP_MAX, 0);
  ::mallopt(M_TRIM_THRESHOLD, -1);
}

void preferHugePages(void* start, size_t size) { ::madvise(start, size, MADV_HUGEPAGE); }

void faultInPages(void* start, size_t size) { ::madvise(start, size, MADV_POPULATE_WRITE); }

size_t findBytes(std::string_view text, std::string_view word, size_t from) {
  const void* found = ::memmem(text.data() + from, text.size() - from, word.data(), word.size());
  return found != nullptr ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

}  // namespace spirula::platform
