// LLVM's container format: nested blocks of records, which abbreviations compress.
//
// LLVM's own cursor aborts on some damage, and lets a few bits stand for any number of operands.
// This one throws a `Failure`, and yields at most a constant number of operands for each bit.
#pragma once

#include <cstddef>
#include <cstdint>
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

// A record whose operands stand in a `RecordList`.
struct PooledRecord {
  uint32_t code = 0;
  uint32_t size = 0;
  size_t first = 0;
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

  size_t bits() const { return endBit - firstBit; }
};

// Decoded records, and the blocks that stood among them.
class RecordList {
 public:
  std::span<const PooledRecord> records() const { return records_; }
  std::span<const BlockRange> blocks() const { return blocks_; }
  Record operator[](const PooledRecord& record) const {
    return {record.code, {operands_.data() + record.first, record.size}};
  }

  // Keeps the storage.
  void clear() {
    records_.clear();
    blocks_.clear();
  }

 private:
  friend class BlockReader;

  std::vector<PooledRecord> records_;
  std::vector<BlockRange> blocks_;
  std::vector<uint64_t> operands_;  // What follows those of the last record is spare.
};

// Scalars, and then maybe an array or a blob.
struct Abbreviation {
  // A literal has no width, and only a variable-width number has a `moreBit`.
  struct Scalar {
    uint64_t literal = 0;
    uint32_t width = 0;
    uint32_t mask = 0;
    uint64_t moreBit = 0;
  };
  enum class Tail : uint8_t { None, Array, Char6Array, Blob };

  Scalar code;
  std::vector<Scalar> operands;
  Tail tail = Tail::None;
  Scalar element;
};

class Bitstream {
 public:
  Bitstream() = default;
  // Takes bitcode, with or without its wrapper.
  explicit Bitstream(std::string_view file);

  size_t bits() const { return 8 * bytes_.size(); }
  std::vector<BlockRange> topLevelBlocks() const;
  // Learns the abbreviations that other blocks start with.
  void readBlockInfo(const BlockRange& range);
  // A blob stands as the last two operands of its record: its place and its size.
  std::string_view blobOf(Record record) const;

 private:
  friend class BlockReader;

  std::string_view bytes_;
  std::map<uint64_t, std::vector<Abbreviation>> abbreviations_;
};

class BlockReader {
 public:
  BlockReader(const Bitstream& stream, const BlockRange& range);

  // Appends at most `limit` records to `list`. False once the block has ended.
  bool read(RecordList& list, size_t limit);
  void readAll(RecordList& list);
  // Steps over the next records for as long as they are unabbreviated, and have three operands of
  // which the second is the number of a bit in `unwanted`.
  void skipTriples(uint64_t unwanted);

 private:
  const Abbreviation& abbreviation(uint64_t entry) const;
  void readStructure(uint64_t entry, RecordList& list);

  std::string_view bytes_;
  BlockRange rest_;
  std::span<const Abbreviation> shared_;
  std::vector<Abbreviation> own_;
};

// Calls `visit(Record)` for each record of a block, whose operands last only for the call.
template <typename Visit>
void forEachRecord(const Bitstream& stream, const BlockRange& range, RecordList& scratch,
                   Visit visit) {
  constexpr size_t kBatchSize = 64;  // Debug information can be huge.
  BlockReader reader(stream, range);
  for (bool hasMore = true; hasMore;) {
    scratch.clear();
    hasMore = reader.read(scratch, kBatchSize);
    for (const PooledRecord& record : scratch.records()) visit(scratch[record]);
  }
}

template <typename Visit>
void forEachRecord(const Bitstream& stream, const BlockRange& range, Visit visit) {
  RecordList scratch;
  forEachRecord(stream, range, scratch, visit);
}

bool isBitcode(std::string_view file);

}  // namespace spirula::from_llvm
