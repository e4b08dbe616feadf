#include "text/print/generic_op.h"

#include "ir/constants.h"
#include "text/names.h"
#include "text/print/literals.h"

namespace spirula::text {
namespace {

// Stands in an array for the op's next value.
constexpr std::string_view kNextValue = "unit";

const spec::ExtInstSpec* extendedInstruction(const Module& m, const Inst& inst) {
  const spec::ExtSetSpec* set = extSetOf(m, inst);
  return set != nullptr ? spec::findExtInst(*set, view::ExtInst{inst}.number) : nullptr;
}

}  // namespace

GenericOp::GenericOp(Declarations& declarations, const Inst& inst)
    : declarations_(declarations), m_(declarations.m), inst_(inst) {
  if (!declarations.plain) return;
  const spec::ExtInstSpec* extended =
      isExtInstOp(inst.op) ? extendedInstruction(m_, inst) : nullptr;
  const bool hasRow = extended != nullptr
                          ? findRow(extSetOf(m_, inst)->set, extended->number) != nullptr
                          : findRow(inst.op) != nullptr;
  failNotPlain(inst.loc,
               fmt::format("{}{}",
                           extended != nullptr ? std::string(extended->name)
                                               : fmt::format("Op{}", spec::nameOf(inst.op)),
                           hasRow ? " with these operands or types" : ""));
}

void GenericOp::add(std::string_view key, std::string_view value) {
  addEntry(entries_, key);
  entries_.append(" = ").append(value);
}

void GenericOp::addOperands() {
  addOperands([&](Id id) { return std::string(declarations_.attribute(id)); });
}

void GenericOp::addOperands(Speller spell) {
  const std::string_view problem =
      walkOperands(m_, inst_.op, inst_.operands(),
                   [&](const DecodedOperand& operand) { decoded_.push_back(operand); });
  if (!problem.empty()) fail(inst_.loc, "Op{} is malformed: {}", spec::nameOf(inst_.op), problem);
  addNamed(operandsInIr(inst_.op), spell);
  addGroup(kMoreOperandsKey, decoded_.size(), true, spell);
}

void GenericOp::addNamed(std::span<const spec::OperandSpec> operands, Speller spell) {
  for (size_t index = 0; index < operands.size() && next_ < decoded_.size(); ++index) {
    const spec::OperandSpec& operand = operands[index];
    const bool isList = operand.quantifier == spec::Quantifier::Many;
    size_t end = isList ? decoded_.size() : next_ + 1;
    while (end < decoded_.size() && decoded_[end].isParameter) ++end;
    addGroup(operandKey(operands, index), end, isList, spell);

    if (operand.kind == OperandKind::LiteralSpecConstantOpInteger) {
      return addNamed(spec::of(view::SpecConstantOp{inst_}.op).operands, spell);
    }
    if (operand.kind == OperandKind::LiteralExtInstInteger) {
      const spec::ExtInstSpec* extended = extendedInstruction(m_, inst_);
      return addNamed(
          extended != nullptr ? extended->operands : std::span<const spec::OperandSpec>(), spell);
    }
  }
}

// One operand of the grammar, with all its repeats and parameters.
void GenericOp::addGroup(std::string_view key, size_t end, bool isList, Speller spell) {
  std::string items;
  size_t count = 0;
  size_t waitingValues = 0;  // Those at the end need no mention.
  for (; next_ < end; ++next_) {
    const DecodedOperand& operand = decoded_[next_];
    const std::string item = operand.isId() ? spell(inst_.id(operand.index)) : literal(operand);
    if (item.empty()) {
      values_.push_back(inst_.id(operand.index));
      ++waitingValues;
      continue;
    }
    for (count += waitingValues + 1; waitingValues != 0; --waitingValues)
      addEntry(items, kNextValue);
    addEntry(items, item);
  }
  if (count != 0) add(key, isList || count > 1 ? '[' + items + ']' : items);
}

std::string GenericOp::literal(const DecodedOperand& operand) {
  const uint32_t word = inst_.word(operand.index);
  switch (operand.kind) {
  case OperandKind::LiteralString: return quoted(inst_.string(operand.index));
  case OperandKind::LiteralFloat: return floatLiteral(word, kSingle) + " : f32";
  case OperandKind::LiteralSpecConstantOpInteger:
    return quoted(spec::nameOf(static_cast<Op>(word)));
  case OperandKind::LiteralExtInstInteger: {
    const spec::ExtInstSpec* extended = extendedInstruction(m_, inst_);
    return extended != nullptr ? quoted(extended->name) : std::to_string(word);
  }
  case OperandKind::LiteralContextDependentNumber: {
    const bool isNative = declarations_.of(inst_.type).traits != kStandIns;
    if (const std::optional<uint64_t> bits = isNative ? literalBits(m_, inst_) : std::nullopt) {
      return fmt::format("{} : {}", scalarLiteral(m_, inst_.type, *bits),
                         declarations_.text(inst_.type));
    }
    std::string words;
    for (const Operand each : inst_.operands(operand.index))
      addEntry(words, std::to_string(each.word));
    return '[' + words + ']';
  }
  default: break;
  }
  if (spec::of(operand.kind).kindClass == spec::KindClass::Literal) return std::to_string(word);
  const std::string name = spec::enumerantName(operand.kind, word);
  return name == std::to_string(word) ? name : quoted(name);
}

void GenericOp::addDecorations(Notes& notes) {
  const std::string entries = notes.takeAttributes();
  if (!entries.empty()) add("decorations", '{' + entries + '}');
}

std::string GenericOp::name() const {
  return fmt::format("\"spirv.Op{}\"", spec::nameOf(inst_.op));
}

std::string GenericOp::dictionary() const { return entries_.empty() ? "" : " {" + entries_ + '}'; }

std::string GenericOp::moduleLine() const {
  return "  " + name() + "()" + dictionary() + " : () -> ()\n";
}

}  // namespace spirula::text
