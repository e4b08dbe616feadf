// Tunes the C library's allocator for one short run. The library leaves its host's alone.
#pragma once

#include <string_view>
#include <utility>

namespace spirula::cli {

// Page faults are a tenth of a large compile. Once, if the input is large, this asks for huge
// pages, or for many small ones at a time.
void prepareHeap(std::string_view input);

// Spares the time to take `value` apart, when the process is about to end.
template <typename T>
void leaveToExit(T value) {
  // In sight of leak checkers.
  [[maybe_unused]] static T* volatile kept = nullptr;
  kept = new T(std::move(value));
}

}  // namespace spirula::cli
