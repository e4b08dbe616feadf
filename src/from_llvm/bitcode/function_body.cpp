#include "from_llvm/bitcode/function_body.h"

#include <llvm/Bitcode/LLVMBitCodes.h>

#include <array>

namespace spirula::from_llvm {

namespace {

namespace bitc = llvm::bitc;

enum class Role : uint8_t { Value, Effect, Call, Terminator, Location, Skipped };

constexpr Role roleOf(uint32_t code) {
  switch (code) {
  case bitc::FUNC_CODE_INST_CALL: return Role::Call;
  case bitc::FUNC_CODE_DEBUG_LOC:
  case bitc::FUNC_CODE_DEBUG_LOC_AGAIN: return Role::Location;
  case bitc::FUNC_CODE_INST_STORE:
  case bitc::FUNC_CODE_INST_STOREATOMIC:
  case bitc::FUNC_CODE_INST_FENCE: return Role::Effect;
  case bitc::FUNC_CODE_INST_RET:
  case bitc::FUNC_CODE_INST_BR:
  case bitc::FUNC_CODE_INST_SWITCH:
  case bitc::FUNC_CODE_INST_UNREACHABLE:
  case bitc::FUNC_CODE_INST_INVOKE:
  // These are refused when they are lowered, and only unwinding leads to most.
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

// A jump on each record's code would be hard to predict.
constexpr auto kRoles = [] {
  std::array<Role, 128> roles{};
  for (uint32_t code = 0; code < roles.size(); ++code) roles[code] = roleOf(code);
  return roles;
}();

}  // namespace

void FunctionBody::reset() {
  records_.clear();
  instructions.clear();
  blockStarts.assign(1, 0);
  constants.constants.clear();
  constants.records.clear();
  locations.resize(1);
  attachments.resize(1);
  functionAttachments.clear();
  names.clear();
}

void FunctionBody::read(Bitcode& bitcode, const Symbol& function, bool withNames) {
  reset();
  bitcode.metadata.dropFunctionNodes();
  const size_t parameterCount = bitcode.functionType(function.type).size() - 2;
  firstConstant = static_cast<uint32_t>(bitcode.valueCount() + parameterCount);

  BlockReader(bitcode.stream, function.body).readAll(records_);
  // Constants are numbered before the instructions, and attachments name instructions.
  for (const BlockRange& block : records_.blocks()) {
    if (block.id == bitc::CONSTANTS_BLOCK_ID) constants.read(bitcode.stream, block);
  }
  readInstructions(bitcode);
  for (const BlockRange& block : records_.blocks()) readBlock(bitcode, block, withNames);
  require(blockCount() > 0 && blockStarts.back() == instructions.size(),
          "a block has no terminator");
}

void FunctionBody::readInstructions(const Bitcode& bitcode) {
  uint32_t number = firstConstant + static_cast<uint32_t>(constants.constants.size());
  instructions.reserve(records_.records().size());
  for (const PooledRecord& record : records_.records()) {
    const Role role = record.code < kRoles.size() ? kRoles[record.code] : Role::Value;
    if (role >= Role::Location) {
      if (role == Role::Location) readLocation(records_[record]);
      continue;
    }
    bool hasResult = role == Role::Call
                         ? bitcode.returnsValue(readCallHeader(records_[record]).functionType)
                         : role == Role::Value;
    if (role == Role::Terminator) {
      hasResult = record.code == bitc::FUNC_CODE_INST_INVOKE
                      ? bitcode.returnsValue(readInvokeHeader(records_[record]).functionType)
                      : record.code == bitc::FUNC_CODE_INST_CATCHSWITCH;
    }
    instructions.emplace_back(&record, number, hasResult);
    number += hasResult ? 1 : 0;
    if (role == Role::Terminator) blockStarts.push_back(static_cast<uint32_t>(instructions.size()));
  }
  valueCount = number;
}

void FunctionBody::readLocation(Record record) {
  require(!instructions.empty(), "a debug location belongs to no instruction");
  if (record.code == bitc::FUNC_CODE_DEBUG_LOC) {
    locations.push_back({static_cast<uint32_t>(record[0]), static_cast<uint32_t>(record[1]),
                         record[2], record.orZero(3)});
  }
  instructions.back().location = static_cast<uint32_t>(locations.size() - 1);
}

void FunctionBody::readBlock(Bitcode& bitcode, const BlockRange& range, bool withNames) {
  switch (range.id) {
  case bitc::METADATA_BLOCK_ID: bitcode.metadata.readNodes(bitcode.stream, range); break;
  case bitc::METADATA_ATTACHMENT_ID: readAttachments(bitcode, range); break;
  case bitc::VALUE_SYMTAB_BLOCK_ID:
    if (!withNames) break;
    forEachRecord(bitcode.stream, range, scratch_, [&](Record record) {
      names.push_back({record.code == bitc::VST_CODE_BBENTRY, record[0], record.text(1)});
    });
    break;
  default: break;
  }
}

void FunctionBody::readAttachments(const Bitcode& bitcode, const BlockRange& range) {
  BlockReader reader(bitcode.stream, range);
  for (scratch_.clear(); reader.read(scratch_, 1); scratch_.clear()) {
    attach(bitcode.metadata, scratch_[scratch_.records().front()]);
    // Most instructions that have one have just that for alias analysis.
    reader.skipTriples(bitcode.metadata.ignoredKinds());
  }
}

// A record is pairs of a kind and a node, after an instruction's index unless it is the function's.
void FunctionBody::attach(const Metadata& metadata, Record record) {
  if (record.size() % 2 == 0)
    return metadata.appendAttachments(record.operands, functionAttachments);
  Attachments found;
  metadata.appendAttachments(record.from(1), found);
  if (found.empty()) return;
  require(record[0] < instructions.size(), "metadata is attached to nothing");
  instructions[record[0]].attachments = static_cast<uint32_t>(attachments.size());
  attachments.push_back(std::move(found));
}

}  // namespace spirula::from_llvm
