#include "passes/legalize/printf/strings.h"

#include <algorithm>

#include "ir/constants.h"
#include "ir/types.h"
#include "ir/views.h"

namespace spirula::legalize {
namespace {

bool isChoice(Op op) { return op == Op::Select || op == Op::Phi; }

// Where the values are that a select or a phi chooses from.
std::vector<size_t> alternativesOf(const Inst& inst) {
  if (inst.op == Op::Select) return {view::Select::kIfTrue, view::Select::kIfFalse};
  std::vector<size_t> positions(view::Phi{inst}.count);
  for (size_t index = 0; index < positions.size(); ++index) {
    positions[index] = view::Phi::valueAt(index);
  }
  return positions;
}

Id withoutCasts(const Module& m, Id pointer) {
  while (m.opOf(pointer) == Op::PtrCastToGeneric || m.opOf(pointer) == Op::GenericCastToPtr) {
    pointer = view::Unary{m[pointer]}.value;
  }
  return pointer;
}

}  // namespace

std::optional<std::string> constantString(Module& m, Id pointer) {
  uint64_t offset = 0;
  while (!isVariableOp(m.opOf(pointer))) {
    const Inst& inst = m[pointer];
    const bool isConstant = inst.op == Op::SpecConstantOp;
    const Op op = isConstant ? view::SpecConstantOp{inst}.op : inst.op;
    const Operands operands = isConstant ? view::SpecConstantOp{inst}.operands : inst.operands();
    if (op == Op::PtrOffset) {
      const std::optional<int64_t> index =
          constantSigned(m, operands[view::PtrOffset::kIndex].id());
      if (!index) return std::nullopt;
      offset += static_cast<uint64_t>(*index) * operands[view::PtrOffset::kStride].word;
    } else if (op != Op::Bitcast && op != Op::PtrCastToGeneric && op != Op::GenericCastToPtr) {
      return std::nullopt;
    }
    pointer = operands[view::Access::kPointer].id();
  }
  const Id bytes = initializerOf(m, pointer);
  if (!bytes || !isArray(m, m.typeOf(bytes)) || partType(m, m.typeOf(bytes)) != intType(m, 8)) {
    return std::nullopt;
  }
  std::string text;
  for (; offset < partCount(m, m.typeOf(bytes)); ++offset) {
    const uint64_t byte =
        constantBits(m, constantPart(m, bytes, static_cast<uint32_t>(offset))).value_or(0);
    if (byte == 0) break;
    text += static_cast<char>(byte);
  }
  return text;
}

std::optional<StringChoices::Choice> StringChoices::follow(
    Id pointer, FunctionRef<uint32_t(const std::string&)> numberOf) {
  std::vector<Id> sources{withoutCasts(m_, pointer)};
  IdHashMap<Id> numbers;
  numbers[sources[0]] = {};
  Choice choice;
  for (size_t next = 0; next < sources.size(); ++next) {
    const Inst& inst = m_[sources[next]];
    if (!isChoice(inst.op)) {
      const std::optional<std::string> text = constantString(m_, sources[next]);
      if (!text) return std::nullopt;
      choice.texts.push_back(*text);
      continue;
    }
    for (const size_t at : alternativesOf(inst)) {
      const Id source = withoutCasts(m_, inst.id(at));
      if (numbers.contains(source)) continue;
      numbers[source] = {};
      sources.push_back(source);
    }
  }

  std::vector<Id> made;
  auto text = choice.texts.begin();
  for (const Id source : sources) {
    if (isChoice(m_.opOf(source)) && !companions_.contains(source)) {
      const Inst& inst = m_[source];
      made.push_back(m_.create(inst.op, intType(m_, 32), inst.operands(), inst.loc));
      companions_[source] = made.back();
    }
    numbers[source] =
        isChoice(m_.opOf(source)) ? companionOf(source) : u32Constant(m_, numberOf(*text++));
  }
  for (const Id companion : made) {
    Inst& inst = m_[companion];
    for (const size_t at : alternativesOf(inst))
      inst.set(at, numbers.get(withoutCasts(m_, inst.id(at))));
  }
  choice.number = numbers.get(sources[0]);
  std::ranges::sort(choice.texts);
  choice.texts.erase(std::unique(choice.texts.begin(), choice.texts.end()), choice.texts.end());
  return choice;
}

}  // namespace spirula::legalize
