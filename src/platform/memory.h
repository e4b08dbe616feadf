// Advice to the allocator and the kernel, and a search that the C library does faster than C++'s.
#pragma once

#include <cstddef>
#include <string_view>

namespace spirula::platform {

inline constexpr size_t kPageSize = size_t{4} << 10, kHugePageSize = size_t{2} << 20;

// From now on even large blocks, and those of other threads, come from one heap that never shrinks.
void keepOneHeap();
// For whole pages. A kernel that cannot do so does nothing.
void preferHugePages(void* start, size_t size);
void faultInPages(void* start, size_t size);

// As `text.find(word, from)`, but without a stop at each first letter.
size_t findBytes(std::string_view text, std::string_view word, size_t from);

}  // namespace spirula::platform
