// Bytes as words in the host's byte order, wherever they are aligned.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace spirula::binary {

class WordView {
 public:
  explicit WordView(std::string_view bytes) : bytes_(bytes.data()), size_(bytes.size() / 4) {}

  size_t size() const { return size_; }
  uint32_t operator[](size_t index) const {
    uint32_t word = 0;
    std::memcpy(&word, bytes_ + 4 * index, 4);
    return word;
  }
  // Whether the words from `index` on are a string and no more.
  bool isOneString(size_t index) const {
    return std::string_view(bytes_ + 4 * index, 4 * (size_ - index)).find('\0') / 4 + 1 ==
           size_ - index;
  }
  WordView slice(size_t offset, size_t count) const {
    return WordView({bytes_ + 4 * offset, 4 * count});
  }

 private:
  const char* bytes_;
  size_t size_;
};

}  // namespace spirula::binary
