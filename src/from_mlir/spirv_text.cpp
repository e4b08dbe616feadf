#include "from_mlir/spirv_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "from_mlir/input/characters.h"
#include "text/fragments.h"

namespace spirula::from_mlir {
namespace {

// An op ends before the first line that can only start another op, or at the end of its region.
size_t endOfOp(std::string_view text, size_t at) {
  size_t depth = 0;
  bool isComplete = false;
  for (; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') at = stringEnd(text, at) - 1;
    if (text.substr(at, 2) == "//") {
      at = lineEnd(text, at) - 1;
      continue;
    }
    if (c == '\n' && depth == 0 && isComplete) {
      const size_t next = text.find_first_not_of(" \t\r\n", at);
      if (next == std::string_view::npos) break;
      const std::string_view word = text.substr(next, wordEnd(text, next) - next);
      if (std::string_view("%^\"}").find(text[next]) != std::string_view::npos ||
          word.find('.') != std::string_view::npos || word == "return" || word == "call") {
        break;
      }
    }
    if (c == '(' || c == '[' || c == '{') ++depth;
    if ((c == ')' || c == ']' || c == '}') && depth-- == 0) break;
    if (c > ' ') isComplete = c != ',' && c != ':';
  }
  return at;
}

}  // namespace

std::string SpirvText::translateOp(std::string_view text, size_t& offset) {
  const std::string_view original = text.substr(offset, endOfOp(text, offset) - offset);
  const size_t nameStart = original[0] == '"' ? 1 : 0;
  const std::string_view name =
      original.substr(nameStart, wordEnd(original, nameStart) - nameStart);
  Builder builder(parsed_);
  builder.enter(addFunction(parsed_, voidType(parsed_), {}));
  builder.startBlock(builder.newLabel());

  ParsedOp op;
  std::vector<std::string> names, types;
  const auto operand = [&](std::string_view value, Id type) {
    names.emplace_back(value);
    types.push_back(text::printType(parsed_, type));
    return op.operands.emplace_back(parsed_.create(Op::FunctionParameter, type, {}));
  };
  std::string rest;
  try {
    const std::string expanded = outline_.expandAliases(original);
    const text::ParsedOp read = text::parseOp(builder, expanded, operand);
    op.result = read.result;
    rest = expanded.substr(read.end);
  } catch (Failure& failure) {
    const size_t within = std::min<size_t>(std::max(failure.loc.raw, 1U), original.size());
    failure.loc = Loc{static_cast<uint32_t>(offset + within)};
    throw;
  }
  op.insts = builder.function().variables;
  op.insts.insert(op.insts.end(), builder.block().insts.begin(), builder.block().insts.end());
  const std::string result = op.result ? text::printType(parsed_, parsed_.typeOf(op.result)) : "";
  ops_.push_back(std::move(op));

  offset += original.size();
  const auto lines = std::ranges::count(original, '\n') - std::ranges::count(rest, '\n');
  return fmt::format("\"{}\"({}) {{{} = {}}} : ({}) -> ({}){}{}", name, fmt::join(names, ", "),
                     kNumber, ops_.size() - 1, fmt::join(types, ", "), result,
                     std::string(static_cast<size_t>(std::max<ptrdiff_t>(lines, 0)), '\n'), rest);
}

Id SpirvText::parseType(std::string_view text, Loc loc) {
  try {
    return text::parseType(parsed_, outline_.expandAliases(text));
  } catch (Failure& failure) {
    failure.loc = loc;
    throw;
  }
}

Id SpirvText::import(Module& m, Id id) const {
  const Inst& inst = parsed_[id];
  if (inst.op == Op::TypeInt) return inst.word(0) == 1 ? boolType(m) : intType(m, inst.word(0));
  if (isPointer(parsed_, id)) {
    const StorageClass storage = storageOf(parsed_, id);
    return untypedPointerType(
        m, storage == StorageClass::StorageBuffer ? StorageClass::CrossWorkgroup : storage);
  }
  const Id type = inst.type ? import(m, inst.type) : Id{};
  if (inst.op == Op::Constant) {
    std::vector<uint32_t> words;
    for (const Operand word : inst.operands()) words.push_back(word.word);
    return wideConstant(m, type, words);
  }
  std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
  parsed_.forEachIdPosition(inst, [&](uint32_t at) { operands[at] = import(m, inst.id(at)); });
  return m.intern(inst.op, type, operands);
}

}  // namespace spirula::from_mlir
