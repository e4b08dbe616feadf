#include "from_llvm/bitcode/bitstream.h"

#include <llvm/Bitstream/BitCodeEnums.h>

#include <bit>
#include <cstring>

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;
using Kind = AbbreviatedOperand::Kind;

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

AbbreviatedOperand readAbbreviatedOperand(BitCursor& cursor) {
  if (cursor.fixed(1) != 0) return {Kind::Literal, cursor.variable(8)};
  const auto kind = static_cast<Kind>(cursor.fixed(3));
  require(kind >= Kind::Fixed && kind <= Kind::Blob, "an abbreviation has an unknown encoding");
  if (kind != Kind::Fixed && kind != Kind::Variable) return {kind};
  const uint64_t width = cursor.variable(5);
  if (width == 0) return {Kind::Literal, 0};
  require(width <= kMaxWidth && (kind == Kind::Fixed || width > 1), "an operand has a bad width");
  return {kind, width};
}

Abbreviation readAbbreviation(BitCursor& cursor) {
  const uint64_t length = cursor.variable(5);
  require(length > 0 && length <= kMaxAbbreviationLength, "an abbreviation has a bad length");
  Abbreviation operands(length);
  for (AbbreviatedOperand& operand : operands) operand = readAbbreviatedOperand(cursor);

  const Kind last = operands.back().kind;
  for (size_t index = 0; index < length; ++index) {
    if (operands[index].kind == Kind::Blob) {
      require(index > 0 && index + 1 == length, "an abbreviation has a misplaced blob");
    } else if (operands[index].kind == Kind::Array) {
      require(index > 0 && index + 2 == length && last != Kind::Literal && last != Kind::Blob,
              "an abbreviation has a misplaced array");
    }
  }
  return operands;
}

uint64_t readScalar(BitCursor& cursor, const AbbreviatedOperand& operand) {
  static constexpr std::string_view kChar6 =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
  const auto width = static_cast<unsigned>(operand.value);
  switch (operand.kind) {
  case Kind::Fixed: return cursor.fixed(width);
  case Kind::Variable: return cursor.variable(width);
  case Kind::Char6: return static_cast<uint8_t>(kChar6[cursor.fixed(6)]);
  default: return operand.value;
  }
}

uint32_t readCount(BitCursor& cursor) {
  const uint64_t count = cursor.variable(6);
  require(count <= cursor.remaining() && count <= INT32_MAX, "a record is longer than its block");
  return static_cast<uint32_t>(count);
}

std::string_view unwrap(std::string_view file) {
  if (!file.starts_with(kWrapperMagic)) return file;
  BitCursor cursor(file, {.endBit = 8 * file.size()});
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

// At least the next 57 bits.
inline uint64_t BitCursor::peek() const {
  static_assert(std::endian::native == std::endian::little);
  const size_t byte = position_ / 8;
  uint64_t bits = 0;
  if (byte + 8 <= bytes_.size()) [[likely]] {
    std::memcpy(&bits, bytes_.data() + byte, 8);
  } else {
    std::memcpy(&bits, bytes_.data() + byte, bytes_.size() - byte);
  }
  return bits >> position_ % 8;
}

void BitCursor::skip(uint64_t bits) {
  require(bits <= remaining(), "it ends too early");
  position_ += bits;
}

uint64_t BitCursor::fixed(unsigned width) {
  const uint64_t bits = peek();
  skip(width);
  return bits & ((uint64_t{1} << width) - 1);
}

uint64_t BitCursor::variable(unsigned width) {
  const uint64_t more = uint64_t{1} << (width - 1);
  uint64_t chunk = fixed(width);
  uint64_t value = chunk & (more - 1);
  for (unsigned shift = width - 1; chunk >= more; shift += width - 1) {
    require(shift < 64, "a number has more than 64 bits");
    chunk = fixed(width);
    value |= (chunk & (more - 1)) << shift;
  }
  return value;
}

std::string_view BitCursor::takeBytes(uint64_t count) {
  const size_t first = position_ / 8;
  require(count <= remaining() / 8, "it ends too early");
  position_ += 8 * count;
  return bytes_.substr(first, count);
}

bool isBitcode(std::string_view file) {
  return file.starts_with(kMagic) || file.starts_with(kWrapperMagic);
}

Bitstream::Bitstream(std::string_view file) : bytes_(unwrap(file)) {
  require(bytes_.starts_with(kMagic), "its wrapper holds something else");
}

std::vector<BlockRange> Bitstream::topLevelBlocks() const {
  std::vector<BlockRange> blocks;
  BitCursor cursor(bytes_, {.firstBit = 8 * kMagic.size(), .endBit = 8 * bytes_.size()});
  // Archivers may pad the file.
  while (cursor.remaining() >= 64 && cursor.fixed(2) == bitc::ENTER_SUBBLOCK) {
    blocks.push_back(readBlockHeader(cursor));
  }
  return blocks;
}

void Bitstream::readBlockInfo(const BlockRange& range) {
  BitCursor cursor(bytes_, range);
  std::vector<Abbreviation>* current = nullptr;
  while (const uint64_t entry = cursor.fixed(range.codeWidth)) {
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

BlockReader::BlockReader(const Bitstream& stream, const BlockRange& range)
    : cursor_(stream.bytes_, range), codeWidth_(range.codeWidth) {
  const auto found = stream.abbreviations_.find(range.id);
  if (found != stream.abbreviations_.end()) shared_ = found->second;
}

BlockReader::Entry BlockReader::next(std::vector<uint64_t>& pool) {
  for (;;) {
    const uint64_t entry = cursor_.fixed(codeWidth_);
    switch (entry) {
    case bitc::END_BLOCK: return Entry::End;
    case bitc::ENTER_SUBBLOCK: block_ = readBlockHeader(cursor_); return Entry::Block;
    case bitc::DEFINE_ABBREV: own_.push_back(readAbbreviation(cursor_)); break;
    case bitc::UNABBREV_RECORD: readUnabbreviated(pool); return Entry::Record;
    default: readAbbreviated(entry - bitc::FIRST_APPLICATION_ABBREV, pool); return Entry::Record;
    }
  }
}

bool BlockReader::nextRecord(std::vector<uint64_t>& pool) {
  Entry entry = next(pool);
  while (entry == Entry::Block) entry = next(pool);
  return entry == Entry::Record;
}

void BlockReader::readUnabbreviated(std::vector<uint64_t>& pool) {
  record_.code = static_cast<uint32_t>(cursor_.variable(6));
  record_.size = readCount(cursor_);
  record_.first = pool.size();
  for (uint32_t index = 0; index < record_.size; ++index) pool.push_back(cursor_.variable(6));
}

void BlockReader::readAbbreviated(uint64_t index, std::vector<uint64_t>& pool) {
  require(index < shared_.size() + own_.size(), "a record has an unknown abbreviation");
  const Abbreviation& form = index < shared_.size() ? shared_[index] : own_[index - shared_.size()];
  record_.code = static_cast<uint32_t>(readScalar(cursor_, form.front()));
  record_.first = pool.size();
  for (const AbbreviatedOperand& operand : std::span(form).subspan(1)) {
    if (operand.kind == Kind::Array) {
      for (uint32_t count = readCount(cursor_); count > 0; --count) {
        pool.push_back(readScalar(cursor_, form.back()));
      }
      break;
    }
    if (operand.kind == Kind::Blob) {
      const uint32_t size = readCount(cursor_);
      cursor_.alignToWord();
      blob_ = cursor_.takeBytes(size);
      cursor_.alignToWord();
      break;
    }
    pool.push_back(readScalar(cursor_, operand));
  }
  record_.size = static_cast<uint32_t>(pool.size() - record_.first);
}

}  // namespace spirula::from_llvm
