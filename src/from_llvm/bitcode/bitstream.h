// LLVM's container format: nested blocks of records, which abbreviations compress.
//
// LLVM's own cursor aborts on some damage, and lets a few bits stand for any number of operands.
// This one throws a `Failure`, and yields at most a constant number of operands for each bit.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "from_llvm/errors.h"

namespace spirula::from_llvm {

// A view of a record, whose operands are checked on access.
struct Record {
  uint32_t code = 0;
  std::span<const uint64_t> operands{};

  size_t size() const { return operands.size(); }
  uint64_t operator[](size_t index) const {
    require(index < size(), "a record is too short");
    return operands[index];
  }
  // For the operands that older writers leave out.
  uint64_t orZero(size_t index) const { return index < size() ? operands[index] : 0; }
  std::span<const uint64_t> from(size_t index) const {
    require(index <= size(), "a record is too short");
    return operands.subspan(index);
  }
  // One character for each operand.
  std::string text(size_t start = 0) const;
};

// A record whose operands stand in a shared pool.
struct PooledRecord {
  uint32_t code = 0;
  uint32_t size = 0;
  size_t first = 0;

  Record in(const std::vector<uint64_t>& pool) const { return {code, {pool.data() + first, size}}; }
};

// Signed numbers have their sign in the lowest bit.
constexpr uint64_t decodeSigned(uint64_t value) {
  if (value == 1) return uint64_t{1} << 63;
  return (value & 1) != 0 ? 0 - (value >> 1) : value >> 1;
}

// Where a block's contents lie. It can be read at any time, or never.
struct BlockRange {
  uint32_t id = 0;
  uint32_t codeWidth = 2;
  size_t firstBit = 0;
  size_t endBit = 0;
};

// For speed, reading a number checks only for the end of the file. `remaining` and all that uses it
// check for the end of the block.
class BitCursor {
 public:
  BitCursor(std::string_view bytes, const BlockRange& range)
      : bytes_(bytes), position_(range.firstBit), end_(range.endBit) {}

  size_t position() const { return position_; }
  size_t remaining() const {
    require(position_ <= end_, "a block ends too early");
    return end_ - position_;
  }

  void skip(uint64_t bits) {
    require(bits <= remaining(), "it ends too early");
    position_ += bits;
  }
  void alignToWord() { skip((32 - position_ % 32) % 32); }

  // Widths are at most 32.
  uint64_t fixed(unsigned width) {
    const uint64_t bits = peek();
    position_ += width;
    return bits & ((uint64_t{1} << width) - 1);
  }

  // Chunks, lowest first, whose top bits say whether another follows.
  [[gnu::always_inline]] uint64_t variable(unsigned width) {
    const uint64_t more = uint64_t{1} << (width - 1);
    uint64_t chunk = fixed(width);
    if (chunk < more) [[likely]] {
      return chunk;
    }
    uint64_t value = chunk - more;
    for (unsigned shift = width - 1; chunk >= more; shift += width - 1) {
      require(shift < 64, "a number has more than 64 bits");
      chunk = fixed(width);
      value |= (chunk & (more - 1)) << shift;
    }
    return value;
  }

  std::string_view takeBytes(uint64_t count) {
    require(count <= remaining() / 8, "it ends too early");
    position_ += 8 * count;
    return bytes_.substr(position_ / 8 - count, count);
  }

 private:
  // At least the next 57 bits, with zeros after the end of the file.
  uint64_t peek() const {
    static_assert(std::endian::native == std::endian::little);
    const size_t byte = position_ / 8;
    if (byte + 8 > bytes_.size()) [[unlikely]] {
      return readLastBytes(bytes_, byte) >> position_ % 8;
    }
    uint64_t bits = 0;
    std::memcpy(&bits, bytes_.data() + byte, 8);
    return bits >> position_ % 8;
  }
  [[gnu::cold]] static uint64_t readLastBytes(std::string_view bytes, size_t first);

  std::string_view bytes_;
  size_t position_;
  size_t end_;
};

struct AbbreviatedOperand {
  enum class Kind : uint8_t { Literal, Fixed, Variable, Array, Char6, Blob };
  Kind kind = Kind::Literal;
  uint64_t value = 0;  // A literal's value, or a width.
};
using Abbreviation = std::vector<AbbreviatedOperand>;

class Bitstream {
 public:
  Bitstream() = default;
  // Takes bitcode, with or without its wrapper.
  explicit Bitstream(std::string_view file);

  std::vector<BlockRange> topLevelBlocks() const;
  // Learns the abbreviations that other blocks start with.
  void readBlockInfo(const BlockRange& range);

 private:
  friend class BlockReader;

  std::string_view bytes_;
  std::map<uint64_t, std::vector<Abbreviation>> abbreviations_;
};

class BlockReader {
 public:
  enum class Entry : uint8_t { Record, Block, End };

  BlockReader(const Bitstream& stream, const BlockRange& range);

  // Reads a record and appends its operands to `pool`, or steps over a nested block.
  Entry next(std::vector<uint64_t>& pool);
  // Steps over nested blocks. False at the end.
  bool nextRecord(std::vector<uint64_t>& pool);

  // What was last read.
  const PooledRecord& record() const { return record_; }
  std::string_view blob() const { return blob_; }
  const BlockRange& block() const { return block_; }

 private:
  const Abbreviation& abbreviation(uint64_t entry) const;

  BitCursor cursor_;
  unsigned codeWidth_;
  std::span<const Abbreviation> shared_;
  std::vector<Abbreviation> own_;
  PooledRecord record_;
  std::string_view blob_;
  BlockRange block_;
};

// Calls `visit(Record)` for each record of a block, whose operands last only for the call.
template <typename Visit>
void forEachRecord(const Bitstream& stream, const BlockRange& range, Visit visit) {
  std::vector<uint64_t> pool;
  for (BlockReader reader(stream, range); reader.nextRecord(pool); pool.clear()) {
    visit(reader.record().in(pool));
  }
}

bool isBitcode(std::string_view file);

}  // namespace spirula::from_llvm
