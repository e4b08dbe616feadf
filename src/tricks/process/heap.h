// Tunes the C library's allocator for one short run. The library leaves its host's alone.
#pragma once

#include <cstddef>
#include <utility>

namespace spirula::tricks {

// If the run will allocate enough for it, this spares page faults: it asks for many pages at
// a time, or for huge ones.
void prepareHeap(size_t expectedUse);

// Spares the time to take `value` apart, when the process is about to end.
template <typename T>
void leaveToExit(T value) {
  // In sight of leak checkers.
  [[maybe_unused]] static T* volatile kept = nullptr;
  kept = new T(std::move(value));
}

}  // namespace spirula::tricks
