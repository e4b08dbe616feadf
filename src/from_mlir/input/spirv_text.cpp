#include "from_mlir/input/spirv_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "from_mlir/input/characters.h"
#include "text/fragments.h"
#include "text/text.h"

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

// The first symbol in the text, without its `@`, as a string literal.
std::string firstSymbol(std::string_view text) {
  const size_t at = text.find('@');
  if (at == std::string_view::npos) fail({}, "expected a symbol");
  if (text.substr(at + 1, 1) == "\"")
    return std::string(text.substr(at + 1, stringEnd(text, at + 1) - at - 1));
  return fmt::format("\"{}\"", text.substr(at + 1, wordEnd(text, at + 1) - at - 1));
}

std::string translateReference(std::string_view name, std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) fail({}, "expected ':' and a type");
  return fmt::format("\"{}\"() {{symbol = {}}} : () -> {}", name, firstSymbol(text),
                     text.substr(colon + 1));
}

}  // namespace

bool definesSpirvSymbol(std::string_view opName) {
  return opName == "spirv.GlobalVariable" || opName == "spirv.SpecConstant" ||
         opName == "spirv.SpecConstantComposite";
}

std::string SpirvText::translateOp(std::string_view text, size_t& offset) {
  const std::string_view original = text.substr(offset, endOfOp(text, offset) - offset);
  const size_t nameStart = original[0] == '"' ? 1 : 0;
  const std::string_view name =
      original.substr(nameStart, wordEnd(original, nameStart) - nameStart);
  std::string generic;
  try {
    const std::string expanded = outline_.expandAliases(original);
    if (name == "spirv.mlir.addressof" || name == "spirv.mlir.referenceof") {
      generic = translateReference(name, expanded);
    } else {
      generic = definesSpirvSymbol(name) ? translateDefinition(name, expanded)
                                         : translateInstruction(name, expanded);
    }
  } catch (Failure& failure) {
    const size_t within = std::min<size_t>(std::max(failure.loc.raw, 1U), original.size());
    failure.loc = Loc{static_cast<uint32_t>(offset + within)};
    throw;
  }
  offset += original.size();
  std::ranges::replace(generic, '\n', ' ');
  return generic.append(static_cast<size_t>(std::ranges::count(original, '\n')), '\n');
}

std::string SpirvText::translateInstruction(std::string_view name, const std::string& text) {
  Builder builder(parsed_);
  builder.enter(addFunction(parsed_, voidType(parsed_), {}));
  builder.startBlock(builder.newLabel());
  ParsedOp op;
  std::vector<std::string> names, types;
  const text::ParsedOp read = text::parseOp(builder, text, [&](std::string_view value, Id type) {
    names.emplace_back(value);
    types.push_back(text::printType(parsed_, type));
    return op.operands.emplace_back(parsed_.create(Op::FunctionParameter, type, {}));
  });
  op.result = read.result;
  op.insts = builder.function().variables;
  op.insts.insert(op.insts.end(), builder.block().insts.begin(), builder.block().insts.end());
  const std::string result = op.result ? text::printType(parsed_, parsed_.typeOf(op.result)) : "";
  ops_.push_back(std::move(op));
  return fmt::format("\"{}\"({}) {{{} = {}}} : ({}) -> ({}){}", name, fmt::join(names, ", "),
                     kNumber, ops_.size() - 1, fmt::join(types, ", "), result,
                     text.substr(read.end));
}

std::string SpirvText::translateDefinition(std::string_view name, const std::string& text) {
  definitions_.push_back(text);
  return fmt::format("\"{}\"() {{sym_name = {}, {} = {}}} : () -> ()", name, firstSymbol(text),
                     kNumber, definitions_.size() - 1);
}

Module SpirvText::parseDefinitions(const std::vector<size_t>& numbers, Loc loc) const {
  std::string text = "spirv.module Logical GLSL450 {\n";
  for (const size_t number : numbers) {
    if (number >= definitions_.size()) fail(loc, "a spirv symbol can be defined only in text");
    text += definitions_[number] + "\n";
  }
  text += "}\n";
  const Source source{"", text};
  Diagnostics diagnostics(source);
  std::vector<NamedModule> modules;
  if (!diagnostics.guard([&] { modules = text::parse(source, diagnostics); })) {
    fail(loc, "in the spirv symbols of this module: {}", diagnostics.all()[0].message);
  }
  return std::move(modules[0].module);
}

Id SpirvText::parseType(std::string_view text, Loc loc) {
  try {
    return text::parseType(parsed_, outline_.expandAliases(text));
  } catch (Failure& failure) {
    failure.loc = loc;
    throw;
  }
}

Id importInto(Module& m, const Module& from, Id id) {
  const Inst& inst = from[id];
  if (inst.op == Op::TypeInt) {
    const uint32_t width = bitWidth(from, id);
    return width == 1 ? boolType(m) : intType(m, width);
  }
  if (isPointer(from, id)) {
    StorageClass storage = storageOf(from, id);
    if (storage == StorageClass::StorageBuffer) storage = StorageClass::CrossWorkgroup;
    // A built-in variable is read into a private one.
    if (storage == StorageClass::Input) storage = StorageClass::Function;
    return untypedPointerType(m, storage);
  }
  const Id type = inst.type ? importInto(m, from, inst.type) : Id{};
  if (inst.op == Op::Constant) {
    std::vector<uint32_t> words;
    for (const Operand word : inst.operands()) words.push_back(word.word);
    return wideConstant(m, type, words);
  }
  std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
  from.forEachIdPosition(inst,
                         [&](uint32_t at) { operands[at] = importInto(m, from, inst.id(at)); });
  return m.intern(inst.op, type, operands);
}

}  // namespace spirula::from_mlir
