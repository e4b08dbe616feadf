// Tunes the C library's allocator for one short run. The library leaves its host's alone.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

namespace spirula::tricks {

// Once, if the input is large, this spares page faults: it asks for huge pages, or for many small
// ones at a time. `expectedUse` is how much the run will allocate, if that is known.
void prepareHeap(size_t inputSize, std::optional<size_t> expectedUse);

// Spares the time to take `value` apart, when the process is about to end.
template <typename T>
void leaveToExit(T value) {
  // In sight of leak checkers.
  [[maybe_unused]] static T* volatile kept = nullptr;
  kept = new T(std::move(value));
}

}  // namespace spirula::tricks
