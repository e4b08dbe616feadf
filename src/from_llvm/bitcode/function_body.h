// One function's records, with its results numbered and its blocks delimited, so that they can be
// lowered in any order.
#pragma once

#include <string>
#include <vector>

#include "from_llvm/bitcode/bitcode.h"

namespace spirula::from_llvm {

struct DebugLocation {
  uint32_t line = 0;
  uint32_t column = 0;
  MetadataRef scope = 0;
  MetadataRef inlinedAt = 0;
};

struct Instruction {
  const PooledRecord* record;
  // The number that its result has, or would have. Operands count back from it.
  uint32_t number;
  bool hasResult;
  // Places in the tables of `FunctionBody`, whose first entries are empty.
  uint32_t location = 0;
  uint32_t attachments = 0;
};

// Make one for a module: it keeps its storage from function to function.
class FunctionBody {
 public:
  struct Name {
    bool isBlock;
    uint64_t number;
    std::string text;
  };

  void read(Bitcode& bitcode, const Symbol& function, bool withNames);

  Record recordOf(const Instruction& instruction) const { return records_[*instruction.record]; }
  const RecordList& records() const { return records_; }
  uint32_t blockCount() const { return static_cast<uint32_t>(blockStarts.size() - 1); }

  std::vector<Instruction> instructions;
  std::vector<uint32_t> blockStarts;  // And the end of the last one.
  ConstantTable constants;
  uint32_t firstConstant = 0;  // Its value number.
  uint32_t valueCount = 0;
  std::vector<DebugLocation> locations;
  std::vector<Attachments> attachments;
  Attachments functionAttachments;
  std::vector<Name> names;

 private:
  void reset();
  void readInstructions(const Bitcode& bitcode);
  void readLocation(Record record);
  void readBlock(Bitcode& bitcode, const BlockRange& range, bool withNames);
  void readAttachments(const Bitcode& bitcode, const BlockRange& range);
  void attach(const Metadata& metadata, Record record);

  RecordList records_, scratch_;
};

// The operands of a call start with these, and go on with the callee and the arguments.
struct CallHeader {
  uint64_t attributes;
  uint64_t fastMath;
  uint64_t functionType;
  size_t size;
};
inline CallHeader readCallHeader(Record record) {
  constexpr uint64_t kHasType = 1 << 15, kHasFastMath = 1 << 17;
  const uint64_t markers = record[1];
  require((markers & kHasType) != 0, "a call has no type");
  if ((markers & kHasFastMath) != 0) return {record[0], record[2], record[3], 4};
  return {record[0], 0, record[2], 3};
}

// An `invoke` has two blocks before its type: where it returns to, and where it unwinds to.
inline constexpr size_t kInvokeTarget = 2;
inline CallHeader readInvokeHeader(Record record) { return {record[0], 0, record[4], 5}; }

}  // namespace spirula::from_llvm
