// LLVM's container format, for writing: blocks of records, as a stream of bits.
//
// LLVM's own writer branches on each chunk of a number and on each full word, and took a tenth of a
// lift's time. This one has no abbreviations but those that a blob needs.
#pragma once

#include <llvm/Bitstream/BitCodeEnums.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace spirula::to_llvm::bc {

class BitWriter {
 public:
  explicit BitWriter(size_t expectedBytes = 0) { bytes_.reserve(expectedBytes + kStep); }

  // Needs: the bits fit in the width, which is at most 56.
  void fixed(uint64_t bits, unsigned width) {
    makeRoom(1);
    end_.fixed(bytes_.data(), bits, width);
  }
  // In chunks of six bits, lowest first, whose top bits say whether another follows.
  void variable(uint64_t value) {
    makeRoom(1);
    end_.variable(bytes_.data(), value);
  }
  // The same for `encode(item)` of each item, with the position in registers.
  void variables(const auto& items, auto encode) {
    makeRoom(items.size());
    End end = end_;
    char* const bytes = bytes_.data();
    for (const auto& item : items) end.variable(bytes, encode(item));
    end_ = end;
  }

  // Each of its operands must follow, through `variable`.
  void startRecord(unsigned code, size_t count) {
    if ((code | count) < 32) {
      return fixed(llvm::bitc::UNABBREV_RECORD | (code | count << 6) << entryWidth_,
                   entryWidth_ + 12);
    }
    fixed(llvm::bitc::UNABBREV_RECORD, entryWidth_);
    variable(code);
    variable(count);
  }
  // A whole record. A block may have only one of this kind.
  void blobRecord(unsigned code, std::span<const uint64_t> operands, std::string_view blob);

  template <typename Contents>
  void block(unsigned id, Contents contents) {
    const unsigned outerWidth = entryWidth_;
    const size_t start = enterBlock(id);
    contents();
    leaveBlock(start);
    entryWidth_ = outerWidth;
  }

  // In whole words.
  std::string finish() &&;

 private:
  static constexpr size_t kStep = 4096;

  struct End {
    size_t size = 0;       // Of the whole bytes so far.
    uint64_t pending = 0;  // The bits after those.
    uint64_t pendingCount = 0;

    [[gnu::always_inline]] void fixed(char* bytes, uint64_t bits, uint64_t width) {
      static_assert(std::endian::native == std::endian::little);
      const uint64_t all = pending | bits << pendingCount, count = pendingCount + width;
      std::memcpy(bytes + size, &all, sizeof all);
      size += count / 8;
      pending = all >> (count / 8 * 8);
      pendingCount = count % 8;
    }
    [[gnu::always_inline]] void variable(char* bytes, uint64_t value) {
      for (; value >> 15 != 0; value >>= 10) {
        fixed(bytes, (value & 0x1f) | (value & 0x3e0) << 1 | 0x820, 12);
      }
      const uint64_t hasSecond = value >> 5 != 0 ? 1 : 0, hasThird = value >> 10 != 0 ? 1 : 0;
      const uint64_t chunks = (value & 0x1f) | (value & 0x3e0) << 1 | (value & 0x7c00) << 2;
      fixed(bytes, chunks | hasSecond << 5 | hasThird << 11, 6 * (1 + hasSecond + hasThird));
    }
  };

  // A number has at most ten bytes, and a store writes eight.
  void makeRoom(size_t numbers) {
    const size_t needed = end_.size + 10 * numbers + 8;
    if (needed > bytes_.size()) [[unlikely]]
      bytes_.resize(needed + kStep);
  }
  void alignToWord();
  size_t enterBlock(unsigned id);
  void leaveBlock(size_t start);

  std::string bytes_;
  End end_;
  unsigned entryWidth_ = 2;
};

}  // namespace spirula::to_llvm::bc
