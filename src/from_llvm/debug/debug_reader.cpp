#include "from_llvm/debug/debug_reader.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Bitcode/LLVMBitCodes.h>

#include "emit/debug/lines.h"
#include "emit/debug/placement.h"
#include "ir/rewriter.h"

namespace spirula::from_llvm {

namespace bitc = llvm::bitc;
using debug::Kind;
using debug::Ref;

void DebugReader::enterFunction(Id function, const FunctionBody& body) {
  nodes_.enterFunction();
  const Ref own =
      nodes_.ofKind(findAttachment(body.functionAttachments, MetadataKind::Debug), Kind::Function);
  if (own != 0) m_[function].line = debug::lineAt(m_, info_, own, {own});
}

Id DebugReader::lineOf(const DebugLocation& location) {
  const Ref scope = nodes_.scope(location.scope);
  const Ref file = nodes_.ofKind(bitcode_.metadata.fileOf(location.scope), Kind::File);
  if (scope == 0 || file == 0) return {};
  const Id plain =
      spirula::lineOf(m_, stringOf(m_, info_[file].name), location.line, location.column);
  return debug::withSite(m_, plain,
                         info_.addSite({scope, nodes_.ofKind(location.inlinedAt, Kind::Call)}));
}

// The location, the variable and the expression count from zero.
std::optional<DebugReader::Mention> DebugReader::readRecord(Record record,
                                                            uint32_t nextNumber) const {
  const bool isSimple = record.code == bitc::FUNC_CODE_DEBUG_RECORD_VALUE_SIMPLE;
  const bool isAddress = record.code == bitc::FUNC_CODE_DEBUG_RECORD_DECLARE;
  if (!isSimple && !isAddress && record.code != bitc::FUNC_CODE_DEBUG_RECORD_VALUE &&
      record.code != bitc::FUNC_CODE_DEBUG_RECORD_ASSIGN) {
    return std::nullopt;
  }
  const Metadata& metadata = bitcode_.metadata;
  return Mention{record.orZero(1) + 1, record.orZero(2) + 1,
                 metadata.record(record.orZero(0) + 1).orZero(4),
                 isSimple ? std::optional<uint64_t>(nextNumber - record.orZero(3))
                          : metadata.value(record.orZero(3) + 1),
                 isAddress};
}

// Metadata arguments count back from the instruction's number, as values do.
std::optional<DebugReader::Mention> DebugReader::readCall(const FunctionBody& body,
                                                          const Instruction& call) const {
  const Record record = body.recordOf(call);
  if (record.code != bitc::FUNC_CODE_INST_CALL) return std::nullopt;
  const size_t first = readCallHeader(record).size;
  const auto operand = [&](size_t index) {
    return uint64_t{static_cast<uint32_t>(call.number - record.orZero(first + index))};
  };
  if (operand(0) >= bitcode_.symbols.size()) return std::nullopt;
  const std::string_view name = bitcode_.symbols[operand(0)].name;
  const bool isAddress = name == "llvm.dbg.declare";
  if (!isAddress && name != "llvm.dbg.value") return std::nullopt;
  return Mention{operand(2) + 1, operand(3) + 1, body.locations[call.location].inlinedAt,
                 bitcode_.metadata.value(operand(1) + 1), isAddress};
}

std::vector<DebugReader::Mention> DebugReader::findMentions(const FunctionBody& body) const {
  std::vector<Mention> mentions;
  auto next = body.instructions.begin();
  uint32_t nextNumber = 0;
  for (const PooledRecord& record : body.records().records()) {
    std::optional<Mention> found;
    if (next != body.instructions.end() && next->record == &record) {
      nextNumber = next->number + (next->hasResult ? 1 : 0);
      found = readCall(body, *next++);
    } else {
      found = readRecord(body.records()[record], nextNumber);
    }
    if (found) mentions.push_back(*found);
  }
  return mentions;
}

// It is empty, or only names the address space, as clang's for OpenCL C do.
bool DebugReader::isPlain(MetadataRef expression) const {
  const Record record = bitcode_.metadata.record(expression);
  return record.size() == 1 || (record.size() == 5 && record[1] == llvm::dwarf::DW_OP_constu &&
                                record[4] == llvm::dwarf::DW_OP_xderef);
}

// For each local variable that is stored to once, and otherwise only loaded: what is stored.
IdHashMap<Id> DebugReader::findOnlyValues(const Function& function) const {
  IdHashMap<Id> values;
  forEachInst(m_, function, [&](Id, const Inst& inst) {
    if (inst.op == Op::Load || inst.op == Op::LifetimeStart || inst.op == Op::LifetimeStop) return;
    m_.forEachIdPosition(inst, [&](size_t index) {
      const Id operand = inst.id(index);
      if (!isVariableOp(m_.opOf(operand))) return;
      const bool isFirstStore =
          inst.op == Op::Store && index == view::Store::kPointer && !values.contains(operand);
      values[operand] = isFirstStore ? view::Store{inst}.value : Id{};
    });
  });
  return values;
}

// A variable that the optimiser takes out of memory keeps a value only if it never has another.
void DebugReader::leaveFunction(const Function& function, const FunctionBody& body, Values values) {
  std::map<std::pair<Ref, Ref>, std::pair<Id, bool>> holders;  // By variable and call.
  for (const Mention& mention : findMentions(body)) {
    const Ref variable = nodes_.ofKind(mention.variable, Kind::Local);
    if (variable == 0) continue;
    Id holder = mention.value && isPlain(mention.expression) ? values(*mention.value) : Id{};
    while (mention.isAddress && m_.opOf(holder) == Op::PtrCastToGeneric)
      holder = view::Unary{m_[holder]}.value;
    const auto [entry, isFirst] = holders.try_emplace(
        {variable, nodes_.ofKind(mention.inlinedAt, Kind::Call)}, holder, mention.isAddress);
    if (!isFirst && entry->second.first != holder) entry->second.first = {};
  }
  nodes_.readRetained();
  if (holders.empty()) return;
  const IdHashMap<Id> onlyValues = findOnlyValues(function);
  for (const auto& [key, place] : holders) {
    auto [holder, isAddress] = place;
    if (isAddress) {
      if (!isVariableOp(m_.opOf(holder)) ||
          view::Variable{m_[holder]}.storage != StorageClass::Function) {
        continue;
      }
      debug::bindVariable(m_, info_, holder, key.first, key.second);
      holder = onlyValues.get(holder);
    }
    const Op op = m_.opOf(holder);
    if (holder && !isVariableOp(op) && op != Op::Function)
      debug::bindVariable(m_, info_, holder, key.first, key.second);
  }
}

void DebugReader::describeGlobals(Values symbols) {
  constexpr size_t kGlobalsOfUnit = 12;
  const Metadata& metadata = bitcode_.metadata;
  for (const MetadataRef unit : metadata.named("llvm.dbg.cu")) {
    for (const MetadataRef global : metadata.tuple(metadata.record(unit).orZero(kGlobalsOfUnit)))
      nodes_.ofKind(global, Kind::Global);
  }
  for (size_t number = 0; number < bitcode_.symbols.size(); ++number) {
    const Id holder = symbols(number);
    if (!isVariableOp(m_.opOf(holder))) continue;
    const Attachments& attachments = bitcode_.symbols[number].attachments;
    if (const Ref variable =
            nodes_.ofKind(findAttachment(attachments, MetadataKind::Debug), Kind::Global)) {
      debug::bindVariable(m_, info_, holder, variable);
    }
  }
  nodes_.readRetained();
}

}  // namespace spirula::from_llvm
