#include "from_llvm/bitcode/bitstream.h"

#include <llvm/Bitstream/BitCodeEnums.h>

#include <algorithm>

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

[[gnu::always_inline]] inline uint64_t readScalar(BitCursor& cursor,
                                                  const AbbreviatedOperand& operand) {
  static constexpr std::string_view kChar6 =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
  const auto width = static_cast<unsigned>(operand.value);
  if (operand.kind == Kind::Variable) return cursor.variable(width);
  if (operand.kind == Kind::Fixed) return cursor.fixed(width);
  if (operand.kind == Kind::Char6) return static_cast<uint8_t>(kChar6[cursor.fixed(6)]);
  return operand.value;
}

[[gnu::always_inline]] inline uint32_t readCount(BitCursor& cursor) {
  const uint64_t count = cursor.variable(6);
  require(count <= cursor.remaining() && count <= INT32_MAX, "a record is longer than its block");
  return static_cast<uint32_t>(count);
}

// These append the operands to `pool`, and return the record's code.
uint32_t readUnabbreviated(BitCursor& cursor, std::vector<uint64_t>& pool) {
  const uint64_t code = cursor.variable(6);
  for (uint32_t count = readCount(cursor); count > 0; --count) pool.push_back(cursor.variable(6));
  return static_cast<uint32_t>(code);
}

uint32_t readAbbreviated(BitCursor& cursor, const Abbreviation& form, std::vector<uint64_t>& pool,
                         std::string_view& blob) {
  const uint64_t code = readScalar(cursor, form.front());
  for (const AbbreviatedOperand& operand : std::span(form).subspan(1)) {
    if (operand.kind == Kind::Array) {
      for (uint32_t count = readCount(cursor); count > 0; --count) {
        pool.push_back(readScalar(cursor, form.back()));
      }
      break;
    }
    if (operand.kind == Kind::Blob) {
      const uint32_t size = readCount(cursor);
      cursor.alignToWord();
      blob = cursor.takeBytes(size);
      cursor.alignToWord();
      break;
    }
    pool.push_back(readScalar(cursor, operand));
  }
  return static_cast<uint32_t>(code);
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

uint64_t BitCursor::readLastBytes(std::string_view bytes, size_t first) {
  require(first < bytes.size(), "it ends too early");
  uint64_t bits = 0;
  std::copy(bytes.begin() + first, bytes.end(), reinterpret_cast<char*>(&bits));
  return bits;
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

BlockReader::BlockReader(const Bitstream& stream, const BlockRange& range)
    : cursor_(stream.bytes_, range), codeWidth_(range.codeWidth) {
  const auto found = stream.abbreviations_.find(range.id);
  if (found != stream.abbreviations_.end()) shared_ = found->second;
}

BlockReader::Entry BlockReader::next(std::vector<uint64_t>& pool) {
  uint64_t entry = cursor_.fixed(codeWidth_);
  for (; entry == bitc::DEFINE_ABBREV; entry = cursor_.fixed(codeWidth_)) {
    own_.push_back(readAbbreviation(cursor_));
    require(cursor_.remaining() > 0, "a block has no end");
  }
  if (entry == bitc::END_BLOCK) return Entry::End;
  if (entry == bitc::ENTER_SUBBLOCK) {
    block_ = readBlockHeader(cursor_);
    return Entry::Block;
  }
  // A copy can stay in registers, where no store to the pool can change it.
  BitCursor cursor = cursor_;
  record_.first = pool.size();
  record_.code = entry == bitc::UNABBREV_RECORD
                     ? readUnabbreviated(cursor, pool)
                     : readAbbreviated(cursor, abbreviation(entry), pool, blob_);
  record_.size = static_cast<uint32_t>(pool.size() - record_.first);
  require(cursor.remaining() > 0, "a block has no end");
  cursor_ = cursor;
  return Entry::Record;
}

const Abbreviation& BlockReader::abbreviation(uint64_t entry) const {
  const uint64_t index = entry - bitc::FIRST_APPLICATION_ABBREV;
  if (index < shared_.size()) return shared_[index];
  require(index - shared_.size() < own_.size(), "a record has an unknown abbreviation");
  return own_[index - shared_.size()];
}

bool BlockReader::nextRecord(std::vector<uint64_t>& pool) {
  Entry entry = next(pool);
  while (entry == Entry::Block) entry = next(pool);
  return entry == Entry::Record;
}

}  // namespace spirula::from_llvm
