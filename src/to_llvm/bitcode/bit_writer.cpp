#include "to_llvm/bitcode/bit_writer.h"

#include <utility>

namespace spirula::to_llvm::bc {
namespace {

namespace bitc = llvm::bitc;

constexpr unsigned kEntryWidth = 3, kChunkWidth = 6;

}  // namespace

void BitWriter::alignToWord() { fixed(0, (32 - (8 * end_.size + end_.pendingCount) % 32) % 32); }

// The numbers of a block's header and of an abbreviation are here so small that each is one chunk.
size_t BitWriter::enterBlock(unsigned id) {
  fixed(bitc::ENTER_SUBBLOCK, entryWidth_);
  fixed(id, bitc::BlockIDWidth);
  fixed(kEntryWidth, bitc::CodeLenWidth);
  alignToWord();
  fixed(0, bitc::BlockSizeWidth);
  entryWidth_ = kEntryWidth;
  return end_.size;
}

void BitWriter::leaveBlock(size_t start) {
  fixed(bitc::END_BLOCK, entryWidth_);
  alignToWord();
  const auto words = static_cast<uint32_t>((end_.size - start) / 4);
  std::memcpy(bytes_.data() + start - sizeof words, &words, sizeof words);
}

void BitWriter::blobRecord(unsigned code, std::span<const uint64_t> operands,
                           std::string_view blob) {
  enum Encoding : uint8_t { Variable = 2, Blob = 5 };
  const auto encodedOperand = [&](Encoding encoding) { fixed(encoding << 1, 1 + 3); };
  fixed(bitc::DEFINE_ABBREV, entryWidth_);
  fixed(operands.size() + 2, 5);
  fixed(1, 1);  // The code is a literal.
  fixed(code, 8);
  for (size_t count = operands.size(); count != 0; --count) {
    encodedOperand(Variable);
    fixed(kChunkWidth, 5);
  }
  encodedOperand(Blob);

  fixed(bitc::FIRST_APPLICATION_ABBREV, entryWidth_);
  for (const uint64_t operand : operands) variable(operand);
  variable(blob.size());
  alignToWord();
  bytes_.resize(end_.size);
  bytes_ += blob;
  end_.size += blob.size();
  alignToWord();
}

std::string BitWriter::finish() && {
  alignToWord();
  bytes_.resize(end_.size);
  return std::move(bytes_);
}

}  // namespace spirula::to_llvm::bc
