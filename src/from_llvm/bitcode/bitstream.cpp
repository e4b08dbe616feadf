#include "from_llvm/bitcode/bitstream.h"

#include <llvm/Bitstream/BitCodeEnums.h>

#include <algorithm>

#include "from_llvm/bitcode/bit_cursor.h"

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;
using Scalar = Abbreviation::Scalar;
using Tail = Abbreviation::Tail;

constexpr std::string_view kMagic = "BC\xc0\xde";
constexpr std::string_view kWrapperMagic = "\xde\xc0\x17\x0b";
constexpr unsigned kMaxWidth = 32;
// Literals take no bits, so this bounds what a record can expand to. LLVM's longest has about 20.
constexpr uint64_t kMaxAbbreviationLength = 64;

BlockRange readBlockHeader(BitCursor& cursor) {
  BlockRange range;
  range.id = static_cast<uint32_t>(cursor.variable(bitc::BlockIDWidth));
  const uint64_t codeWidth = cursor.variable(bitc::CodeLenWidth);
  require(codeWidth >= 2 && codeWidth <= kMaxWidth, "a block has a bad header");
  range.codeWidth = static_cast<uint32_t>(codeWidth);
  cursor.alignToWord();
  const uint64_t words = cursor.fixed(bitc::BlockSizeWidth);
  range.firstBit = cursor.position();
  cursor.skip(32 * words);
  range.endBit = cursor.position();
  return range;
}

enum class Encoding : uint8_t { Literal, Fixed, Variable, Array, Char6, Blob };

struct AbbreviatedOperand {
  Encoding encoding;
  Scalar scalar{};
};

AbbreviatedOperand readAbbreviatedOperand(BitCursor& cursor) {
  using enum Encoding;
  if (cursor.fixed(1) != 0) return {Literal, {.literal = cursor.variable(8)}};
  const auto encoding = static_cast<Encoding>(cursor.fixed(3));
  require(encoding >= Fixed && encoding <= Blob, "an abbreviation has an unknown encoding");
  if (encoding == Array || encoding == Blob) return {encoding};

  const uint64_t bits = encoding == Char6 ? 6 : cursor.variable(5);
  if (bits == 0) return {Literal};
  require(bits <= kMaxWidth && (encoding == Fixed || bits > 1), "an operand has a bad width");
  const auto width = static_cast<uint32_t>(bits);
  const uint32_t moreBit = encoding == Variable ? 1U << (width - 1) : 0;
  return {encoding, {.width = width, .mask = BitCursor::maskOf(width), .moreBit = moreBit}};
}

Abbreviation readAbbreviation(BitCursor& cursor) {
  using enum Encoding;
  uint64_t length = cursor.variable(5);
  require(length > 0 && length <= kMaxAbbreviationLength, "an abbreviation has a bad length");
  const AbbreviatedOperand code = readAbbreviatedOperand(cursor);
  require(code.encoding <= Variable, "an abbreviation has no code");

  Abbreviation form{code.scalar};
  form.operands.reserve(length - 1);
  while (--length > 0) {
    const AbbreviatedOperand operand = readAbbreviatedOperand(cursor);
    if (operand.encoding == Array) {
      const AbbreviatedOperand element = readAbbreviatedOperand(cursor);
      require(length == 2 && element.scalar.width != 0, "an abbreviation has a misplaced array");
      form.tail = element.encoding == Char6 ? Tail::Char6Array : Tail::Array;
      form.element = element.scalar;
      break;
    }
    require(operand.encoding != Char6, "an abbreviation has a character outside an array");
    if (operand.encoding == Blob) {
      require(length == 1, "an abbreviation has a misplaced blob");
      form.tail = Tail::Blob;
    } else {
      form.operands.push_back(operand.scalar);
    }
  }
  return form;
}

[[gnu::always_inline]] inline uint64_t readScalar(BitCursor& cursor, const Scalar& form) {
  const uint64_t bits = cursor.fixed(form.width, form.mask);
  if ((bits & form.moreBit) == 0) [[likely]] {
    return bits | form.literal;
  }
  return cursor.finishVariable(bits, form.width, form.moreBit);
}

[[gnu::always_inline]] inline uint32_t readCount(BitCursor& cursor) {
  const uint64_t count = cursor.variable(6);
  // A short record cannot do much harm before its end is checked.
  require(count <= kMaxAbbreviationLength || (count <= cursor.remaining() && count <= INT32_MAX),
          "a record is longer than its block");
  return static_cast<uint32_t>(count);
}

// Appends to the operands of a list, without a check for each.
class OperandWriter {
 public:
  OperandWriter(std::vector<uint64_t>& pool, size_t used)
      : pool_(pool), next_(pool.data() + used) {}

  size_t used() const { return static_cast<size_t>(next_ - pool_.data()); }

  // The next `count` operands, for the caller to fill.
  [[gnu::always_inline]] std::span<uint64_t> take(size_t count) {
    if (count > static_cast<size_t>(pool_.data() + pool_.size() - next_)) [[unlikely]] {
      next_ = grow(pool_, used(), count);
    }
    next_ += count;
    return {next_ - count, count};
  }

 private:
  [[gnu::noinline]] static uint64_t* grow(std::vector<uint64_t>& pool, size_t used, size_t count) {
    pool.resize(used + count + std::clamp<size_t>(used, 64, 1024));
    return pool.data() + used;
  }

  std::vector<uint64_t>& pool_;
  uint64_t* next_;
};

[[gnu::always_inline]] inline void readTail(BitCursor& cursor, const Abbreviation& form,
                                            OperandWriter& writer) {
  static constexpr std::string_view kChar6 =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
  const uint32_t count = readCount(cursor);
  if (form.tail == Tail::Blob) {
    cursor.alignToWord();
    const std::span<uint64_t> place = writer.take(2);
    place[0] = cursor.position() / 8;
    place[1] = count;
    cursor.skip(uint64_t{8} * count);
    cursor.alignToWord();
  } else if (form.tail == Tail::Char6Array) {
    for (uint64_t& operand : writer.take(count)) {
      operand = static_cast<uint8_t>(kChar6[cursor.fixed(6)]);
    }
  } else {
    for (uint64_t& operand : writer.take(count)) operand = readScalar(cursor, form.element);
  }
}

// These two write the operands, and return the record's code.
[[gnu::always_inline]] inline uint64_t readUnabbreviated(BitCursor& cursor, OperandWriter& writer) {
  const uint64_t code = cursor.variable(6);
  for (uint64_t& operand : writer.take(readCount(cursor))) operand = cursor.variable(6);
  return code;
}

[[gnu::always_inline]] inline uint64_t readAbbreviated(BitCursor& cursor, const Abbreviation& form,
                                                       OperandWriter& writer) {
  const uint64_t code = form.code.width == 0 ? form.code.literal : readScalar(cursor, form.code);
  const Scalar* scalar = form.operands.data();
  for (uint64_t& operand : writer.take(form.operands.size()))
    operand = readScalar(cursor, *scalar++);
  if (form.tail != Tail::None) readTail(cursor, form, writer);
  return code;
}

std::string_view unwrap(std::string_view file) {
  if (!file.starts_with(kWrapperMagic)) return file;
  BitCursor cursor(file, 0, 8 * file.size());
  cursor.skip(uint64_t{8} * llvm::BWH_OffsetField);
  const uint64_t offset = cursor.fixed(32);
  const uint64_t size = cursor.fixed(32);
  require(offset + size <= file.size(), "it is shorter than its wrapper says");
  return file.substr(offset, size);
}

}  // namespace

std::string Record::text(size_t start) const {
  const std::span<const uint64_t> characters = from(start);
  return {characters.begin(), characters.end()};
}

bool isBitcode(std::string_view file) {
  return file.starts_with(kMagic) || file.starts_with(kWrapperMagic);
}

Bitstream::Bitstream(std::string_view file) : bytes_(unwrap(file)) {
  require(bytes_.starts_with(kMagic), "its wrapper holds something else");
}

std::vector<BlockRange> Bitstream::topLevelBlocks() const {
  std::vector<BlockRange> blocks;
  BitCursor cursor(bytes_, 8 * kMagic.size(), 8 * bytes_.size());
  // Archivers may pad the file.
  while (cursor.remaining() >= 64 && cursor.fixed(2) == bitc::ENTER_SUBBLOCK) {
    blocks.push_back(readBlockHeader(cursor));
  }
  return blocks;
}

void Bitstream::readBlockInfo(const BlockRange& range) {
  BitCursor cursor(bytes_, range.firstBit, range.endBit);
  std::vector<Abbreviation>* current = nullptr;
  while (const uint64_t entry = cursor.fixed(range.codeWidth)) {
    require(cursor.remaining() > 0, "a block has no end");
    if (entry == bitc::DEFINE_ABBREV && current != nullptr) {
      current->push_back(readAbbreviation(cursor));
      continue;
    }
    require(entry == bitc::UNABBREV_RECORD, "the table of abbreviations has a stray entry");
    const uint64_t code = cursor.variable(6);
    for (uint32_t count = readCount(cursor); count > 0; --count) {
      const uint64_t operand = cursor.variable(6);
      if (code == bitc::BLOCKINFO_CODE_SETBID) current = &abbreviations_[operand];
    }
  }
}

std::string_view Bitstream::blobOf(Record record) const {
  const uint64_t first = record[record.size() - 2], size = record[record.size() - 1];
  require(first <= bytes_.size() && size <= bytes_.size() - first, "a record has lost its blob");
  return bytes_.substr(first, size);
}

BlockReader::BlockReader(const Bitstream& stream, const BlockRange& range)
    : bytes_(stream.bytes_), rest_(range) {
  const auto found = stream.abbreviations_.find(range.id);
  if (found != stream.abbreviations_.end()) shared_ = found->second;
}

inline const Abbreviation& BlockReader::abbreviation(uint64_t entry) const {
  const uint64_t index = entry - bitc::FIRST_APPLICATION_ABBREV;
  if (index < shared_.size()) return shared_[index];
  require(index - shared_.size() < own_.size(), "a record has an unknown abbreviation");
  return own_[index - shared_.size()];
}

// Steps over a nested block, or learns an abbreviation.
[[gnu::noinline]] void BlockReader::readStructure(uint64_t entry, RecordList& list) {
  BitCursor cursor(bytes_, rest_.firstBit, rest_.endBit);
  if (entry == bitc::ENTER_SUBBLOCK) {
    list.blocks_.push_back(readBlockHeader(cursor));
  } else {
    own_.push_back(readAbbreviation(cursor));
  }
  rest_.firstBit = cursor.position();
}

void BlockReader::readAll(RecordList& list) {
  // Few blocks are denser. Room that stays untouched costs nothing, and growing copies all so far.
  constexpr size_t kBitsPerRecord = 20, kBitsPerOperand = 5;
  const size_t bits = rest_.bits();
  list.records_.reserve(bits / kBitsPerRecord);
  list.operands_.reserve(bits / kBitsPerOperand);
  read(list, SIZE_MAX);
}

void BlockReader::skipTriples(uint64_t unwanted) {
  BitCursor cursor(bytes_, rest_.firstBit, rest_.endBit);
  for (; rest_.firstBit < rest_.endBit; rest_.firstBit = cursor.position()) {
    cursor.refill();
    if (cursor.fixed(rest_.codeWidth) != bitc::UNABBREV_RECORD) return;
    cursor.variable(6);
    if (cursor.variable(6) != 3) return;
    cursor.variable(6);
    const uint64_t second = cursor.variable(6);
    if (second >= 64 || (unwanted >> second & 1) == 0) return;
    cursor.variable(6);
  }
}

bool BlockReader::read(RecordList& list, size_t limit) {
  std::vector<PooledRecord>& records = list.records_;
  size_t first = records.empty() ? 0 : records.back().first + records.back().size;
  OperandWriter writer(list.operands_, first);
  BitCursor cursor(bytes_, rest_.firstBit, rest_.endBit);
  const uint32_t entryMask = BitCursor::maskOf(rest_.codeWidth);

  while (limit != 0) {
    require(cursor.position() < rest_.endBit, "a block has no end");
    cursor.refill();
    const uint64_t entry = cursor.fixed(rest_.codeWidth, entryMask);
    if (entry < bitc::UNABBREV_RECORD) [[unlikely]] {
      if (entry == bitc::END_BLOCK) return false;
      rest_.firstBit = cursor.position();
      readStructure(entry, list);
      cursor.moveTo(rest_.firstBit);
      continue;
    }
    const uint64_t code = entry == bitc::UNABBREV_RECORD
                              ? readUnabbreviated(cursor, writer)
                              : readAbbreviated(cursor, abbreviation(entry), writer);
    const size_t end = writer.used();
    records.emplace_back(static_cast<uint32_t>(code), static_cast<uint32_t>(end - first), first);
    first = end;
    --limit;
  }
  rest_.firstBit = cursor.position();
  return true;
}

}  // namespace spirula::from_llvm
