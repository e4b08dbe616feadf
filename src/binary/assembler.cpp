#include "binary/assembler.h"

#include <algorithm>
#include <optional>

#include "binary/binary.h"
#include "ir/operand_walk.h"

namespace spirula::binary {
namespace {

uint32_t enumerantValue(OperandKind kind, std::string_view names) {
  uint32_t value = 0;
  while (true) {
    const size_t bar =
        spec::of(kind).kindClass == spec::KindClass::BitEnum ? names.find('|') : names.npos;
    const spec::Enumerant* found = spec::findEnumerant(kind, names.substr(0, bar));
    if (!found) fail({}, "there is no {} '{}'", spec::of(kind).name, names.substr(0, bar));
    value |= found->value;
    if (bar == names.npos) return value;
    names.remove_prefix(bar + 1);
  }
}

bool isShareable(Op op) {
  return isTypeOp(op) || (isConstantOp(op) && !isSpecConstantOp(op)) || op == Op::String ||
         op == Op::ExtInstImport;
}

}  // namespace

void Assembler::appendText(const spec::OpSpec& row, std::string_view text,
                           std::vector<Operand>& operands) const {
  // The walk tells what kind of operand a further word would be.
  const size_t skipped = isAnnotationOp(row.op) && !operands.empty() ? 1 : 0;
  const size_t index = operands.size() - skipped;
  operands.emplace_back();
  std::optional<OperandKind> kind;
  walkOperands(noModule_, row.op, std::span(operands).subspan(skipped),
               [&](const DecodedOperand& operand) {
                 if (operand.index == index) kind = operand.kind;
               });
  operands.pop_back();

  if (kind == OperandKind::LiteralString) return appendString(operands, text);
  if (kind == OperandKind::LiteralExtInstInteger) {
    const spec::ExtSetSpec* set = imports_.get(operands.back().id());
    const spec::ExtInstSpec* found = set ? spec::findExtInst(*set, text) : nullptr;
    if (!found) fail({}, "the set has no instruction '{}'", text);
    operands.emplace_back(found->number);
  } else if (kind == OperandKind::LiteralSpecConstantOpInteger && spec::findOp(text)) {
    operands.emplace_back(spec::findOp(text)->op);
  } else if (kind && !spec::of(*kind).enumerants.empty()) {
    operands.emplace_back(enumerantValue(*kind, text));
  } else {
    fail({}, "'{}' stands where an id or a number belongs", text);
  }
}

Section Assembler::place(const spec::OpSpec& row, Operands operands) {
  const bool wasInFunction = inFunction_;
  if (row.op == Op::Function || row.op == Op::GraphARM) inFunction_ = true;
  if (row.op == Op::FunctionEnd || row.op == Op::GraphEndARM) inFunction_ = false;
  const bool isGlobalVariable = (row.op == Op::Variable || row.op == Op::UntypedVariableKHR) &&
                                !operands.empty() && operands[0] != StorageClass::Function;
  const bool isDeclaration = row.category == Category::Type || row.category == Category::Constant ||
                             row.op == Op::TypeForwardPointer || isGlobalVariable;
  const Section section = sectionOf(row.op);
  const bool isCode = wasInFunction || inFunction_ || row.op == Op::GraphEntryPointARM;
  return section == Section::Globals && isCode && !isDeclaration ? Section::Functions : section;
}

uint32_t Assembler::add(std::string_view name, uint32_t type, uint32_t result,
                        std::span<const Argument> arguments) {
  const spec::OpSpec* row = spec::findOp(name.substr(name.starts_with("Op") ? 2 : 0));
  if (!row) fail({}, "there is no such instruction");
  if (row->hasType != (type != 0))
    fail({}, "it {} result type", row->hasType ? "needs a" : "has no");
  if (!row->hasResult && result != 0) fail({}, "it has no result");

  std::vector<Operand> operands;
  for (const Argument& argument : arguments) {
    if (argument.text) {
      appendText(*row, argument.text, operands);
    } else {
      operands.emplace_back(argument.word);
    }
  }
  const size_t count = 1 + row->hasType + row->hasResult + operands.size();
  if (count > kMaxWordCount) fail({}, "it has more than {} words", kMaxWordCount);

  std::vector<uint32_t> words{static_cast<uint32_t>(count << 16 | static_cast<size_t>(row->op))};
  if (row->hasType) words.push_back(type);
  for (const Operand operand : operands) words.push_back(operand.word);
  if (result == 0 && isShareable(row->op)) {
    const auto [known, isNew] = shared_.emplace(words, bound_);
    if (!isNew) return known->second;
  }
  if (row->hasResult) {
    if (result == 0) result = reserve();
    words.insert(words.begin() + (row->hasType ? 2 : 1), result);
  }
  if (row->op == Op::ExtInstImport) imports_[Id{result}] = spec::findExtSet(readString(operands));
  hasKernel_ |=
      row->op == Op::EntryPoint && !operands.empty() && operands[0] == ExecutionModel::Kernel;

  std::vector<uint32_t>& section = sections_[static_cast<size_t>(place(*row, operands))];
  section.insert(section.end(), words.begin(), words.end());
  return result;
}

std::vector<uint32_t> Assembler::finish() const {
  std::vector<uint32_t> words{kMagic, spirvVersion(0), 0, bound_, 0};
  for (size_t index = 0; index < kSectionCount; ++index) {
    words.insert(words.end(), sections_[index].begin(), sections_[index].end());
    if (static_cast<Section>(index) != Section::MemoryModel || !sections_[index].empty()) continue;
    words.insert(
        words.end(),
        {3U << 16 | static_cast<uint32_t>(Op::MemoryModel),
         static_cast<uint32_t>(hasKernel_ ? AddressingModel::Physical64 : AddressingModel::Logical),
         static_cast<uint32_t>(hasKernel_ ? MemoryModel::OpenCL : MemoryModel::GLSL450)});
  }
  return words;
}

}  // namespace spirula::binary
