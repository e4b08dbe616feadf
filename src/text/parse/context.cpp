#include "text/parse/context.h"

namespace spirula::text {
namespace {

// Old text, and upstream's tests, put spirv ops in MLIR's own functions.
const OpRow* findForeignRow(std::string_view name) {
  if (name == "func" || name == "func.func") return findRow("func");
  return nullptr;
}

void findGrammarOp(OpHead& head, std::string_view suffix) {
  head.spec = suffix.starts_with("Op") ? spec::findOp(suffix.substr(2)) : nullptr;
  if (head.spec != nullptr && head.spec->isInternal) head.spec = nullptr;
  const bool isAdded = head.name == kExactOp || head.name == kSymbolOp || head.name == kViewOp;
  if (head.spec != nullptr || isAdded) {
    if (head.isGeneric) return;
    fail(head.loc, "this op has only the generic syntax: \"{}\"(...) {{...}} : (...) -> ...",
         head.name);
  }
  if (spec::findOp(suffix) != nullptr) {
    fail(head.loc, "the dialect has no op '{}'; write the generic op \"spirv.Op{}\"", head.name,
         suffix);
  }
  fail(head.loc, "'{}' is not an op of the spirv dialect", head.name);
}

}  // namespace

OpHead parseAnyOpHead(Context& c) {
  Lexer& lex = c.lex;
  OpHead head{
      .loc = lex.loc(), .name = {}, .isGeneric = lex.peek() == '"', .mark = c.attributes.mark()};
  const size_t begin = lex.offset() + (head.isGeneric ? 1 : 0);
  head.name = head.isGeneric ? lex.string() : lex.word("an op");
  c.uses.clear();

  const std::string_view suffix = lex.dialectSuffix(head.name, begin);
  head.row = suffix.empty() ? findForeignRow(head.name) : findRow(suffix);
  if (head.row != nullptr) {
    if (!suffix.empty()) c.memos.rows[suffix] = head.row;
    return head;
  }
  head.row = findRowByOldName(suffix);
  if (head.row == nullptr) {
    findGrammarOp(head, suffix);
  } else if (head.row->structure != Structure::ModuleEnd) {
    const size_t end = begin + head.name.size();
    lex.replace(end - suffix.size(), end, head.row->name);
  }
  return head;
}

uint32_t enumValue(Context& c, OperandKind kind, std::string_view name, Loc loc) {
  const Memos::Enumerant* known = c.memos.enumerants.find(name);
  if (known != nullptr && known->kind == kind) return known->value;
  const uint32_t value = enumValue(kind, name, loc);
  c.memos.enumerants[name] = {kind, value};
  return value;
}

void parseGenericSyntax(Context& c, const OpHead& head, FunctionRef<void()> parseRegion) {
  Lexer& lex = c.lex;
  lex.expect('(');
  lex.listUntil(')', [&] { c.uses.push_back(c.values.parseUse()); });
  c.successors.clear();
  if (lex.eat('[')) {
    lex.listUntil(']', [&] {
      const Loc loc = lex.loc();
      c.successors.push_back({lex.sigilName('^', "a block"), loc});
    });
  }
  if (lex.eat('<')) {
    c.attributes.parseOptionalEntries();
    lex.expect('>');
  }
  if (lex.eat('(')) {
    if (!c.uses.empty()) fail(head.loc, "'{}' cannot have both operands and a region", head.name);
    parseRegion();
    lex.expect(')');
    c.uses.clear();
  }
  c.attributes.parseOptionalEntries();

  lex.expect(':');
  const Loc typesLoc = lex.loc();
  c.resultTypes.clear();
  lex.expect('(');
  c.types.parseListUntilParenthesis(c.resultTypes);
  if (c.resultTypes.size() != c.uses.size()) {
    fail(typesLoc, "the op has {} operands, but {} operand types", c.uses.size(),
         c.resultTypes.size());
  }
  for (size_t index = 0; index < c.uses.size(); ++index) c.uses[index].type = c.resultTypes[index];
  c.resultTypes.clear();
  lex.expectArrow();
  c.types.parseResults(c.resultTypes);
}

void parseGenericSyntax(Context& c, const OpHead& head) {
  parseGenericSyntax(c, head, [&] { fail(c.lex.loc(), "'{}' cannot have a region", head.name); });
}

Id onlyResultType(const Context& c, const OpHead& head) {
  if (c.resultTypes.size() != 1) fail(head.loc, "'{}' has exactly one result", head.name);
  return c.resultTypes[0];
}

void parseTypedUses(Context& c) {
  const size_t first = c.uses.size();
  do {
    c.uses.push_back(c.values.parseUse());
  } while (c.lex.eat(','));
  c.lex.expect(':');
  for (size_t index = first; index < c.uses.size(); ++index) {
    if (index != first) c.lex.expect(',');
    c.uses[index].type = c.types.parse(c.values.knownType(c.uses[index]));
  }
}

}  // namespace spirula::text
