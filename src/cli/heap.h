// Tunes the C library's allocator for one short run. The library leaves its host's alone.
#pragma once

#include <cstddef>

namespace spirula::cli {

// Page faults are a tenth of a large compile. This asks for huge pages, once, if the input is
// large.
void prepareHeap(size_t inputBytes);

}  // namespace spirula::cli
