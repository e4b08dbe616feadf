#include "text/parse/body_parser.h"

#include <optional>

#include "ir/views.h"
#include "text/parse/branches.h"
#include "text/parse/grammar_ops.h"
#include "text/parse/table_ops.h"

namespace spirula::text {
namespace {

// The most results that `%name:count` may ask for, with those of the ops around it.
constexpr size_t kMaxResults = 0xffff;

void nameAfter(Module& m, Id value, std::string_view identifier) {
  if (const auto name = nameFromLocal(identifier.substr(1))) setName(m, value, *name);
}

// An op with at most one result and no region, as nearly all are.
bool isSimple(const OpHead& head) {
  return head.row != nullptr &&
         (head.row->structure == Structure::None || head.row->structure == Structure::Constant);
}

// Instructions that the syntax of functions and blocks stands for, or that belong to the module.
bool hasNoPlaceInBody(const spec::OpSpec& spec) {
  switch (spec.op) {
  case Op::Branch:
  case Op::BranchConditional:
  case Op::Switch:
  case Op::Phi: return true;
  default: return isStructuralOp(spec.op) || spec.category == Category::Type;
  }
}

}  // namespace

Parameter parseParameter(Context& c, bool mayBeBare) {
  Parameter parameter{{}, c.lex.loc(), {}};
  if (!mayBeBare || c.lex.peek() == '%') {
    parameter.name = c.lex.sigilName('%', "an argument");
    c.lex.expect(':');
  }
  parameter.type = c.types.parse();
  return parameter;
}

void addParameter(Module& m, Function& function, const Parameter& parameter) {
  function.params.push_back(m.create(Op::FunctionParameter, parameter.type, {}, parameter.loc));
  if (!parameter.name.empty()) nameAfter(m, function.params.back(), parameter.name);
}

void BodyParser::parse(Function& function, std::span<const Parameter> parameters) {
  lex_.expect('{');
  if (lex_.eat('}')) return;
  const size_t values = c_.values.enterRegion();
  const BlockBuilder::Region labels = blocks_.enterRegion();
  blocks_.begin(function);
  loopHeader_ = 0;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const Parameter& parameter = parameters[index];
    if (parameter.name.empty()) fail(parameter.loc, "a function with a body names its arguments");
    c_.values.define(parameter.name, function.params[index], parameter.type, parameter.loc);
  }
  parseEntryLabel(parameters.empty() ? &function : nullptr);

  Region region{RegionKind::Function};
  parseBlocks(region);
  if (!blocks_.isTerminated()) lex_.failExpected("a terminator, such as spirv.Return");
  lex_.advance();
  blocks_.leaveRegion(labels);
  blocks_.finish();
  c_.values.leaveRegion(values);
}

void BodyParser::parseEntryLabel(Function* function) {
  if (lex_.peek() != '^') return;
  const Loc loc = lex_.loc();
  blocks_.nameEntry(lex_.sigilName('^', "a block"), loc);
  if (function != nullptr && lex_.eat('(')) {
    lex_.listUntil(')', [&] {
      const Parameter parameter = parseParameter(c_, false);
      lex_.skipLocation();
      addParameter(m_, *function, parameter);
      c_.values.define(parameter.name, function->params.back(), parameter.type, parameter.loc);
    });
  }
  lex_.expect(':');
}

// Stops at the closing brace.
void BodyParser::parseBlocks(Region& region) {
  while (lex_.peek() != '}') {
    if (region.hasMerged) lex_.failExpected("'}' after spirv.mlir.merge");
    if (lex_.peek() == '^') {
      parseLabel(region);
    } else if (blocks_.isTerminated()) {
      lex_.failExpected("a block's label or '}' after a terminator");
    } else {
      parseOp(region);
    }
  }
}

void BodyParser::parseLabel(Region& region) {
  if (!blocks_.isTerminated()) lex_.failExpected("a terminator before the next block");
  if (region.blockCount == 1) {
    region.entryEnd = blocks_.blockIndex();
    region.entryTerminator = blocks_.lastInst();
  }
  const Loc loc = lex_.loc();
  const uint32_t label = blocks_.findLabel(lex_.sigilName('^', "a block"), loc);
  blocks_.startBlock(label, loc);
  region.labelBeforeLast = std::exchange(region.lastLabel, blocks_.labelId(label));
  if (++region.blockCount == 2 && region.kind == RegionKind::Loop)
    loopHeader_ = blocks_.blockIndex();

  if (lex_.eat('(')) {
    lex_.listUntil(')', [&] {
      const Parameter argument = parseParameter(c_, false);
      lex_.skipLocation();
      const Id phi = blocks_.addArgument(argument.type, argument.loc);
      c_.values.define(argument.name, phi, argument.type, argument.loc);
      nameAfter(m_, phi, argument.name);
    });
  }
  lex_.expect(':');
}

// Regions make this recurse, so the work that needs a large frame stands apart.
void BodyParser::parseOp(Region& region) {
  const size_t firstName = names_.size();
  if (const std::optional<OpHead> head = parseOpOrItsHead()) parseOtherOp(*head, region, firstName);
}

std::optional<OpHead> BodyParser::parseOpOrItsHead() {
  std::optional<Name> name;
  if (lex_.peek() == '%') {
    name = parseResultName();
    if (!lex_.eat('=')) {
      names_.push_back(*name);
      parseMoreResultNames();
      return parseAnyOpHead(c_);
    }
    if (const Id constant = parseRepeatedConstant(c_)) {
      lex_.skipLocation();
      c_.values.define(name->index, constant, m_.typeOf(constant), name->loc);
      return std::nullopt;
    }
  } else if (lex_.peek() != 's' && parseForeignReturn()) {
    return std::nullopt;
  }
  const OpHead head = parseOpHead(c_);
  if (!isSimple(head)) {
    if (name) names_.push_back(*name);
    return head;
  }
  const Result result = parseSimpleOp(head);
  lex_.skipLocation();
  c_.attributes.release(head.mark);
  if (name && !result.type) failResultCount(head, name->loc, 0, 1);
  if (name) bindResult(head, *name, result);
  return std::nullopt;
}

// The result has no type if there is none.
[[gnu::always_inline]] inline BodyParser::Result BodyParser::parseSimpleOp(const OpHead& head) {
  if (head.row->structure == Structure::Constant) {
    const Id constant = parseConstantOp(c_, head);
    return {constant, m_.typeOf(constant)};
  }
  const Id inst = parseTableOp(c_, head);
  const Id type = m_.typeOf(inst);
  if (head.row->op == Op::Variable) {
    blocks_.appendVariable(inst);
  } else if (head.row->op != Op::Undef) {
    blocks_.append(inst);
  }
  return {inst, type && m_.opOf(type) != Op::TypeVoid ? type : Id{}};
}

// The names of the results, if the text has any, are on the stack from `firstName` on.
void BodyParser::parseOtherOp(const OpHead& head, Region& region, size_t firstName) {
  const size_t firstResult = results_.size();
  dispatch(head, region);
  lex_.skipLocation();
  c_.attributes.release(head.mark);
  // What a merge yields stays on the stack, as the results of the op around it.
  if (!region.hasMerged || names_.size() != firstName) bindResults(head, firstName, firstResult);
}

bool BodyParser::parseForeignReturn() {
  const Loc loc = lex_.loc();
  if (!lex_.eatWord("return") && !lex_.eatWord("func.return")) return false;
  c_.uses.clear();
  c_.words.clear();
  if (lex_.peek() == '%') parseTypedUses(c_);
  if (c_.uses.size() > 1) fail(loc, "SPIR-V allows one result; return a struct instead");
  for (Use& use : c_.uses) c_.words.emplace_back(c_.values.resolve(use));
  blocks_.append(m_.create(c_.uses.empty() ? Op::Return : Op::ReturnValue, {}, c_.words, loc));
  lex_.skipLocation();
  return true;
}

[[gnu::always_inline]] inline BodyParser::Name BodyParser::parseResultName() {
  const Loc loc = lex_.loc();
  return {c_.values.parseName("a result's name"), loc};
}

// From just after the first name.
void BodyParser::parseMoreResultNames() {
  for (;; names_.push_back(parseResultName())) {
    if (lex_.eat(':')) parseResultCount();
    if (!lex_.eat(',')) return lex_.expect('=');
  }
}

// `%name:3` also names `%name#1` and `%name#2`.
void BodyParser::parseResultCount() {
  const Loc loc = names_.back().loc;
  const std::string_view name = c_.values.nameAt(names_.back().index);
  const uint32_t count = lex_.natural("a count of results");
  if (count == 0 || names_.size() + count > kMaxResults)
    fail(loc, "no op here has {} results", count);
  for (uint32_t index = 1; index < count; ++index) {
    names_.push_back({c_.values.indexOf(lex_.keep(fmt::format("{}#{}", name, index))), loc});
  }
}

void BodyParser::failResultCount(const OpHead& head, Loc loc, size_t made, size_t named) {
  fail(loc, "'{}' has {} results here, not {}", head.name, made, named);
}

[[gnu::always_inline]] inline void BodyParser::bindResult(const OpHead& head, Name name,
                                                          Result result) {
  c_.values.define(name.index, result.id, result.type, name.loc);
  // Constants and symbols are shared, so a name for them holds only in the text.
  const std::string_view text = c_.values.nameAt(name.index);
  if (isDigit(text[1])) return;
  const Structure structure = head.structure();
  const Inst& inst = m_[result.id];
  const bool isOwn = structure == Structure::Selection || structure == Structure::Loop
                         ? inst.op == Op::Phi && findAnnotation(m_, result.id, Op::Name) == nullptr
                         : inst.loc == head.loc && !isConstantOp(inst.op);
  if (isOwn && text.find('#') == std::string_view::npos) nameAfter(m_, result.id, text);
}

void BodyParser::bindResults(const OpHead& head, size_t firstName, size_t firstResult) {
  const size_t count = names_.size() - firstName;
  const size_t made = head.structure() == Structure::Merge ? 0 : results_.size() - firstResult;
  if (count != 0 && count != made) failResultCount(head, names_[firstName].loc, made, count);
  for (size_t index = 0; index < count; ++index) {
    bindResult(head, names_[firstName + index], results_[firstResult + index]);
  }
  names_.resize(firstName);
  results_.resize(firstResult);
}

void BodyParser::dispatch(const OpHead& head, Region& region) {
  if (head.row == nullptr) return parseAddedOp(head);
  switch (head.row->structure) {
  case Structure::None:
  case Structure::Constant:
    if (const Result result = parseSimpleOp(head); result.type) results_.push_back(result);
    return;
  case Structure::Replicate: return addResult(parseConstantOp(c_, head));
  case Structure::AddressOf: return parseSymbolUse(head, "variable");
  case Structure::ReferenceOf: return parseSymbolUse(head, "spec_const");
  case Structure::SpecOperation: return parseSpecOperation(head);
  case Structure::Branch:
  case Structure::BranchConditional:
  case Structure::Switch: return blocks_.append(parseBranch(c_, head, blocks_));
  case Structure::Selection:
  case Structure::Loop: return parseConstruct(head);
  case Structure::Merge: return parseMerge(head, region);
  case Structure::GraphConstant: return parseGraphConstant(head);
  case Structure::GraphOutputs: return parseGraphOutputs(head);
  default: fail(head.loc, "'{}' cannot stand in a function's body", head.name);
  }
}

void BodyParser::place(Id inst) {
  if (isVariableOp(m_.opOf(inst))) return blocks_.appendVariable(inst);
  blocks_.append(inst);
}

void BodyParser::parseSymbolUse(const OpHead& head, std::string_view key) {
  Id type;
  if (head.isGeneric) {
    parseGenericSyntax(c_, head);
    type = onlyResultType(c_, head);
  } else {
    c_.attributes.parseSymbol(key);
    c_.attributes.parseOptionalEntries();
    lex_.expect(':');
    type = c_.types.parse(c_.symbols.knownType(c_.attributes.since(head.mark).front().text));
  }
  const Attr& symbol = c_.attributes.since(head.mark).require(key, head.loc).expect(Attr::Symbol);
  results_.push_back({c_.symbols.referAs(symbol.text, type, symbol.loc), type});
}

void BodyParser::parseSpecOperation(const OpHead& head) {
  Id operation;
  if (head.isGeneric) {
    parseGenericSyntax(c_, head, [&] {
      lex_.expect('{');
      lex_.sigilName('%', "the wrapped op's result");
      lex_.expect('=');
      operation = parseWrappedOp();
      // The yield can only be of that result.
      if (parseOpHead(c_).structure() != Structure::Yield) lex_.failExpected("spirv.mlir.yield");
      while (lex_.peek() != '}') lex_.skipToken();
      lex_.advance();
    });
  } else if (lex_.eatWord("wraps")) {
    operation = parseWrappedOp();
  }
  if (!operation) fail(head.loc, "'{}' wraps one op", head.name);

  const Inst& inst = m_[operation];
  m_.forEachId(inst, [&](Id operand) {
    const Op op = m_.opOf(operand);
    if (!isConstantOp(op) && op != Op::Undef && op != Op::Variable) {
      fail(inst.loc, "a wrapped op takes only constants, which are defined before it");
    }
  });
  c_.words.assign(1, inst.op);
  c_.words.insert(c_.words.end(), inst.data, inst.data + inst.size);
  addResult(m_.create(Op::SpecConstantOp, inst.type, c_.words, head.loc));
}

Id BodyParser::parseWrappedOp() {
  const OpHead head = parseOpHead(c_);
  if (head.row == nullptr || head.row->form == nullptr || !spec::of(head.row->op).hasType ||
      head.row->op == Op::ExtInst) {
    fail(head.loc, "'{}' cannot be wrapped", head.name);
  }
  const Id inst = parseTableOp(c_, head);
  lex_.skipLocation();
  return inst;
}

void BodyParser::parseValueList(const OpHead& head) {
  if (head.isGeneric) return parseGenericSyntax(c_, head);
  c_.attributes.parseOptionalEntries();
  if (lex_.peek() == '%') parseTypedUses(c_);
}

void BodyParser::parseGraphConstant(const OpHead& head) {
  if (head.isGeneric) {
    parseGenericSyntax(c_, head);
  } else {
    c_.attributes.parseOptionalEntries();
    lex_.expect(':');
    c_.resultTypes.assign(1, c_.types.parse());
  }
  const Attr& number = c_.attributes.since(head.mark).require("graph_constant_id", head.loc);
  addResult(m_.intern(Op::GraphConstantARM, onlyResultType(c_, head), {number.asWord()}));
}

void BodyParser::parseGraphOutputs(const OpHead& head) {
  parseValueList(head);
  uint32_t index = 0;
  for (Use& use : c_.uses) {
    blocks_.append(m_.create(Op::GraphSetOutputARM, {},
                             {c_.values.resolve(use), u32Constant(m_, index++)}, head.loc));
  }
  blocks_.terminateWith(m_.create(Op::GraphEndARM, {}, {}, head.loc));
}

// The region's first block goes on in the open block, and what follows the op in its last.
void BodyParser::parseConstruct(const OpHead& head) {
  const bool isLoop = head.structure() == Structure::Loop;
  Region region{isLoop ? RegionKind::Loop : RegionKind::Selection};
  const size_t firstResult = results_.size();
  std::vector<Id> types;
  if (head.isGeneric) {
    parseGenericSyntax(c_, head, [&] { parseConstructRegion(region); });
    types = c_.resultTypes;
  } else {
    if (lex_.eatWord("control")) {
      lex_.expect('(');
      c_.attributes.parseName(isLoop ? "loop_control" : "selection_control");
      lex_.expect(')');
    }
    for (bool more = lex_.eatArrow(); more; more = lex_.eat(',')) types.push_back(c_.types.parse());
    parseConstructRegion(region);
  }
  if (!std::equal(types.begin(), types.end(),
                  results_.begin() + static_cast<ptrdiff_t>(firstResult), results_.end(),
                  [](Id type, const Result& result) { return type == result.type; })) {
    fail(head.loc, "the result types of '{}' are not those that its spirv.mlir.merge yields",
         head.name);
  }
  if (region.blockCount > 1) placeMerge(head, region);
}

void BodyParser::parseConstructRegion(Region& region) {
  const Lexer::Nesting nesting(lex_);
  const Loc loc = lex_.loc();
  lex_.expect('{');
  if (lex_.eat('}')) return;
  // A block has one merge instruction, so a selection cannot start in a loop's header.
  const bool isHeader =
      blocks_.block().merge || (loopHeader_ != 0 && loopHeader_ == blocks_.blockIndex());
  if (region.kind == RegionKind::Selection && isHeader) blocks_.split(loc);

  const size_t values = c_.values.enterRegion();
  const BlockBuilder::Region labels = blocks_.enterRegion();
  parseEntryLabel(nullptr);
  parseBlocks(region);
  if (!region.hasMerged) lex_.failExpected("a last block with spirv.mlir.merge");
  lex_.advance();
  blocks_.leaveRegion(labels);
  c_.values.leaveRegion(values);
}

void BodyParser::placeMerge(const OpHead& head, const Region& region) {
  const bool isLoop = region.kind == RegionKind::Loop;
  const OperandKind kind = isLoop ? OperandKind::LoopControl : OperandKind::SelectionControl;
  const Attr* attribute =
      c_.attributes.since(head.mark).find(isLoop ? "loop_control" : "selection_control");
  const uint32_t control = attribute != nullptr ? attribute->asEnum(kind) : 0;
  for (uint32_t bits = control; bits != 0; bits &= bits - 1) {
    const spec::Enumerant* bit = spec::findEnumerant(kind, bits & (0U - bits));
    if (bit != nullptr && !bit->parameters.empty()) {
      fail(attribute->loc, "{} has a parameter, so it needs a \"spirv.OpLoopMerge\" op", bit->name);
    }
  }
  const Inst& entry = m_[region.entryTerminator];
  if (!isLoop) {
    if (entry.op != Op::BranchConditional && entry.op != Op::Switch) return;
    blocks_.block(region.entryEnd).merge =
        m_.create(Op::SelectionMerge, {}, {region.lastLabel, control}, head.loc);
    return;
  }
  Block& header = blocks_.block(region.entryEnd + 1);
  if (region.blockCount < 3 || entry.op != Op::Branch ||
      view::Branch{entry}.target != header.label) {
    fail(head.loc, "a loop's first block must branch to its second, the header");
  }
  header.merge =
      m_.create(Op::LoopMerge, {}, {region.lastLabel, region.labelBeforeLast, control}, head.loc);
}

void BodyParser::parseMerge(const OpHead& head, Region& region) {
  if (region.kind == RegionKind::Function) {
    fail(head.loc, "'{}' must end a spirv.mlir.selection or a spirv.mlir.loop", head.name);
  }
  parseValueList(head);
  for (Use& use : c_.uses) results_.push_back({c_.values.resolve(use), use.type});
  region.hasMerged = true;
}

void BodyParser::parseAddedOp(const OpHead& head) {
  if (head.name == kSymbolOp) return parseSymbolUse(head, "symbol");
  if (head.name == kExactOp || (head.spec != nullptr && hasNoPlaceInBody(*head.spec))) {
    fail(head.loc, "'{}' cannot stand in a function's body", head.name);
  }
  parseGenericSyntax(c_, head);
  if (head.name == kViewOp) {
    if (c_.uses.size() != 1) fail(head.loc, "'{}' takes one operand", head.name);
    return results_.push_back({c_.values.resolve(c_.uses[0]), onlyResultType(c_, head)});
  }
  const Op op = head.spec->op;
  if (isAnnotationOp(op)) return addAnnotation(c_, head, blocks_.block().label);
  switch (op) {
  case Op::Line:
  case Op::NoLine: return parseLine(head);
  case Op::Label:
    return blocks_.tagBlock(c_.attributes.since(head.mark).require("label", head.loc).asString(),
                            head.loc);
  case Op::SelectionMerge:
  case Op::LoopMerge:
    encodeOperands(c_, head,
                   [&](std::string_view tag, Loc loc) { return blocks_.findTag(tag, loc); });
    blocks_.block().merge = m_.create(op, {}, c_.words, head.loc);
    return;
  default: return parseInstruction(head);
  }
}

// With a value, the line is that value's alone: a block's argument cannot follow an op.
void BodyParser::parseLine(const OpHead& head) {
  const bool isForValue = !c_.uses.empty();
  encodeOperands(c_, head, isForValue ? 1 : 0);
  const Id line = head.spec->op == Op::Line ? m_.intern(Op::Line, {}, c_.words) : Id{};
  if (line && m_.opOf(view::Line{m_[line]}.file) != Op::String) {
    fail(head.loc, "the file must be a string, or the symbol of an earlier OpString");
  }
  if (!isForValue) {
    blocks_.line = line;
    return;
  }
  Inst& phi = m_[c_.values.resolve(c_.uses[0])];
  if (phi.op != Op::Phi) fail(c_.uses[0].loc, "only a block's argument takes its line this way");
  phi.line = line;
}

void BodyParser::parseInstruction(const OpHead& head) {
  const spec::OpSpec& spec = *head.spec;
  const Id type = c_.resultTypes.empty() ? voidType(m_) : onlyResultType(c_, head);
  if (!spec.hasResult && !c_.resultTypes.empty()) fail(head.loc, "'{}' has no result", head.name);
  if (spec.op == Op::ConstantNull)
    return addResult(m_.intern(spec.op, onlyResultType(c_, head), {}));
  if (spec.category == Category::Constant) {
    fail(head.loc, "'{}' belongs in the module, with a sym_name for \"{}\"", head.name, kSymbolOp);
  }
  encodeOperands(c_, head);
  const Id inst = m_.create(spec.op, spec.hasType ? type : Id{}, c_.words, head.loc);
  applyNestedDecorations(c_, head, inst);
  place(inst);
  if (!c_.resultTypes.empty()) results_.push_back({inst, type});
}

}  // namespace spirula::text
