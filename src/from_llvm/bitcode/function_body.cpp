#include "from_llvm/bitcode/function_body.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

enum class Role : uint8_t { Value, Effect, Terminator, Skipped };

bool returnsValue(const Bitcode& bitcode, uint64_t functionType) {
  return bitcode.typeRecord(bitcode.functionType(functionType)[1]).code != bitc::TYPE_CODE_VOID;
}

Role roleOf(const Bitcode& bitcode, Record record) {
  switch (record.code) {
  case bitc::FUNC_CODE_INST_CALL:
    return returnsValue(bitcode, readCallHeader(record).functionType) ? Role::Value : Role::Effect;
  case bitc::FUNC_CODE_INST_STORE:
  case bitc::FUNC_CODE_INST_STOREATOMIC:
  case bitc::FUNC_CODE_INST_FENCE: return Role::Effect;
  case bitc::FUNC_CODE_INST_RET:
  case bitc::FUNC_CODE_INST_BR:
  case bitc::FUNC_CODE_INST_SWITCH:
  case bitc::FUNC_CODE_INST_UNREACHABLE:
  // These are refused when they are lowered, before any later number matters.
  case bitc::FUNC_CODE_INST_INVOKE:
  case bitc::FUNC_CODE_INST_RESUME:
  case bitc::FUNC_CODE_INST_CLEANUPRET:
  case bitc::FUNC_CODE_INST_CATCHRET:
  case bitc::FUNC_CODE_INST_CATCHSWITCH:
  case bitc::FUNC_CODE_INST_INDIRECTBR:
  case bitc::FUNC_CODE_INST_CALLBR: return Role::Terminator;
  case bitc::FUNC_CODE_DECLAREBLOCKS:
  case bitc::FUNC_CODE_OPERAND_BUNDLE:
  case bitc::FUNC_CODE_BLOCKADDR_USERS:
  case bitc::FUNC_CODE_DEBUG_RECORD_VALUE:
  case bitc::FUNC_CODE_DEBUG_RECORD_DECLARE:
  case bitc::FUNC_CODE_DEBUG_RECORD_ASSIGN:
  case bitc::FUNC_CODE_DEBUG_RECORD_VALUE_SIMPLE:
  case bitc::FUNC_CODE_DEBUG_RECORD_LABEL:
  case bitc::FUNC_CODE_DEBUG_RECORD_DECLARE_VALUE: return Role::Skipped;
  default: return Role::Value;
  }
}

}  // namespace

CallHeader readCallHeader(Record record) {
  const uint64_t markers = record[1];
  require((markers >> bitc::CALL_EXPLICIT_TYPE & 1) != 0, "a call has no type");
  if ((markers >> bitc::CALL_FMF & 1) != 0) return {record[0], record[2], record[3], 4};
  return {record[0], 0, record[2], 3};
}

void FunctionBody::reset() {
  operands_.clear();
  instructions.clear();
  blockStarts.assign(1, 0);
  constants.constants.clear();
  constants.operands.clear();
  locations.resize(1);
  attachments.resize(1);
  functionAttachments.clear();
  names.clear();
}

void FunctionBody::read(Bitcode& bitcode, const Symbol& function, bool withNames) {
  reset();
  bitcode.metadata.dropFunctionNodes();
  const size_t parameterCount = bitcode.functionType(function.type).size() - 2;
  firstConstant = valueCount = static_cast<uint32_t>(bitcode.valueCount() + parameterCount);

  BlockReader reader(bitcode.stream, function.body);
  for (auto entry = reader.next(operands_); entry != BlockReader::Entry::End;
       entry = reader.next(operands_)) {
    if (entry == BlockReader::Entry::Record) {
      readRecord(bitcode, reader.record());
    } else {
      readBlock(bitcode, reader.block(), withNames);
    }
  }
  require(blockCount() > 0 && blockStarts.back() == instructions.size(),
          "a block has no terminator");
}

void FunctionBody::readRecord(const Bitcode& bitcode, const PooledRecord& pooled) {
  const Record record = pooled.in(operands_);
  if (record.code == bitc::FUNC_CODE_DEBUG_LOC || record.code == bitc::FUNC_CODE_DEBUG_LOC_AGAIN) {
    require(!instructions.empty(), "a debug location belongs to no instruction");
    if (record.code == bitc::FUNC_CODE_DEBUG_LOC) {
      locations.push_back(
          {static_cast<uint32_t>(record[0]), static_cast<uint32_t>(record[1]), record[2]});
    }
    instructions.back().location = static_cast<uint32_t>(locations.size() - 1);
    return;
  }
  const Role role = roleOf(bitcode, record);
  if (role == Role::Skipped) return;
  instructions.push_back(
      {.record = pooled, .number = valueCount, .hasResult = role == Role::Value});
  if (role == Role::Value) ++valueCount;
  if (role == Role::Terminator) blockStarts.push_back(static_cast<uint32_t>(instructions.size()));
}

void FunctionBody::readBlock(Bitcode& bitcode, const BlockRange& range, bool withNames) {
  switch (range.id) {
  case bitc::CONSTANTS_BLOCK_ID:
    require(instructions.empty(), "constants stand among instructions");
    constants.read(bitcode.stream, range);
    valueCount = firstConstant + static_cast<uint32_t>(constants.constants.size());
    break;
  case bitc::METADATA_BLOCK_ID: bitcode.metadata.readNodes(bitcode.stream, range); break;
  case bitc::METADATA_ATTACHMENT_ID: readAttachments(bitcode, range); break;
  case bitc::VALUE_SYMTAB_BLOCK_ID:
    if (!withNames) break;
    forEachRecord(bitcode.stream, range, [&](Record record) {
      names.push_back({record.code == bitc::VST_CODE_BBENTRY, record[0], record.text(1)});
    });
    break;
  default: break;
  }
}

// A record is pairs of a kind and a node, after an instruction's index unless it is the function's.
void FunctionBody::readAttachments(const Bitcode& bitcode, const BlockRange& range) {
  forEachRecord(bitcode.stream, range, [&](Record record) {
    if (record.size() % 2 == 0) {
      bitcode.metadata.appendAttachments(record.operands, functionAttachments);
      return;
    }
    Attachments found;
    bitcode.metadata.appendAttachments(record.from(1), found);
    if (found.empty()) return;
    require(record[0] < instructions.size(), "metadata is attached to nothing");
    instructions[record[0]].attachments = static_cast<uint32_t>(attachments.size());
    attachments.push_back(std::move(found));
  });
}

}  // namespace spirula::from_llvm
