// Memory for many small things that need no destructor, and all last equally long.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace spirula {

template <typename T>
class Arena {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  // So many items may be read from the start of any allocation, even an empty one.
  static constexpr size_t kReadable = 4;

  explicit Arena(size_t perChunk) : perChunk_(perChunk) {}

  // Whether `allocate` needs no new chunk.
  bool hasRoom(size_t count) const { return count < freeCount_; }
  // Not initialised.
  [[gnu::always_inline]] T* allocate(size_t count) {
    if (!hasRoom(count)) [[unlikely]]
      return allocateAfresh(count);
    freeCount_ -= count;
    return std::exchange(free_, free_ + count);
  }

 private:
  [[gnu::noinline]] T* allocateAfresh(size_t count) {
    const bool isLarge = count > perChunk_ / 4;
    const size_t bytes = ((isLarge ? count : perChunk_) + kReadable) * sizeof(T);
    T* const chunk = reinterpret_cast<T*>(
        chunks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(bytes)).get());
    if (!isLarge) {
      free_ = chunk + count;
      freeCount_ = perChunk_ - count;
    }
    return chunk;
  }

  T* free_ = nullptr;
  size_t freeCount_ = 0;
  size_t perChunk_;
  std::vector<std::unique_ptr<std::byte[]>> chunks_;
};

}  // namespace spirula
