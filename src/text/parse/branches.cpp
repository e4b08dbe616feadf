#include "text/parse/branches.h"

#include "ir/declaration_views.h"
#include "text/parse/constant_values.h"

namespace spirula::text {
namespace {

class BranchParser {
 public:
  BranchParser(Context& c, const OpHead& head, BlockBuilder& blocks)
      : c_(c), lex_(c.lex), head_(head), blocks_(blocks) {}

  Id parse() {
    c_.successors.clear();
    if (head_.isGeneric) parseGenericSyntax(c_, head_);
    switch (head_.structure()) {
    case Structure::Branch: return parseJump();
    case Structure::BranchConditional: return parseConditional();
    default: return parseSwitch();
    }
  }

 private:
  Id parseJump() {
    if (head_.isGeneric) {
      shareOperands(0, {static_cast<uint32_t>(c_.uses.size())});
    } else {
      parseSuccessor();
      c_.attributes.parseOptionalEntries();
    }
    c_.words.clear();
    appendEdge(0);
    return create(Op::Branch);
  }

  Id parseConditional() {
    if (head_.isGeneric) {
      const std::vector<uint32_t> sizes = segmentSizes();
      shareOperands(1, {sizes[1], sizes[2]});
    } else {
      c_.uses.push_back(c_.values.parseUse());
      if (lex_.peek() == '[') c_.attributes.parse("branch_weights");
      for (int count = 0; count < 2; ++count) {
        lex_.expect(',');
        parseSuccessor();
      }
    }
    c_.uses[0].type = boolType(c_.m);
    c_.words.assign(1, c_.values.resolve(c_.uses[0]));
    appendEdge(0);
    appendEdge(1);
    if (const Attr* weights = attributes().find("branch_weights")) {
      for (const Attr& weight : weights->items()) c_.words.emplace_back(weight.asWord());
      if (c_.words.size() != 5) fail(weights->loc, "a conditional branch has two weights or none");
    }
    return create(Op::BranchConditional);
  }

  Id parseSwitch() {
    const std::vector<uint64_t> literals = head_.isGeneric ? takeCases() : parseCases();
    Use& selector = c_.uses[0];
    // A narrow signed literal is sign-extended to its one word, and the IR keeps that word.
    const Id type = c_.m.typeOf(c_.values.resolve(selector));
    const Inst& integer = c_.m[type ? type : selector.type];
    const uint32_t width = integer.op == Op::TypeInt ? view::IntType{integer}.width : 64;
    const bool extends = width < 32 && view::IntType{integer}.signedness == 1;
    c_.words.assign(1, c_.values.resolve(selector));
    appendEdge(0);
    for (size_t index = 0; index < literals.size(); ++index) {
      const uint64_t bits =
          extends ? static_cast<uint32_t>(signExtend(literals[index], width)) : literals[index];
      c_.words.insert(c_.words.end(),
                      {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)});
      appendEdge(index + 1);
    }
    return create(Op::Switch);
  }

  Id selectorType() const {
    const Use& selector = c_.uses[0];
    if (c_.m.opOf(selector.type) != Op::TypeInt) {
      fail(selector.loc, "a switch needs an integer, not {}", describeType(c_.m, selector.type));
    }
    return selector.type;
  }

  std::vector<uint64_t> parseCases() {
    c_.uses.push_back(c_.values.parseUse());
    lex_.expect(':');
    c_.uses[0].type = c_.types.parse();
    const Id type = selectorType();
    lex_.expect(',');
    lex_.expect('[');
    if (!lex_.eatWord("default")) lex_.failExpected("'default'");
    lex_.expect(':');
    parseSuccessor();
    std::vector<uint64_t> literals;
    while (lex_.eat(',')) {
      Attr literal{.loc = lex_.loc(), .number = lex_.number()};
      literal.kind = literal.number.isFloat ? Attr::Float : Attr::Integer;
      literals.push_back(scalarBits(c_.m, literal, type));
      lex_.expect(':');
      parseSuccessor();
    }
    lex_.expect(']');
    c_.attributes.parseOptionalEntries();
    return literals;
  }

  std::vector<uint64_t> takeCases() {
    std::vector<uint32_t> sizes{segmentSizes()[1]};
    for (const Attr& size : attributes().require("case_operand_segments", head_.loc).items()) {
      sizes.push_back(size.asWord());
    }
    shareOperands(1, sizes);
    const Attr* dense = attributes().find("literals");
    std::vector<uint64_t> literals;
    if (dense != nullptr) literals = denseBits(c_.m, dense->expect(Attr::Dense), selectorType());
    if (literals.size() != sizes.size() - 1) fail(head_.loc, "each case needs one literal");
    return literals;
  }

  void parseSuccessor() {
    const Loc loc = lex_.loc();
    Successor successor{lex_.sigilName('^', "a block"), loc, c_.uses.size()};
    if (lex_.eat('(') && !lex_.eat(')')) {
      parseTypedUses(c_);
      lex_.expect(')');
    }
    successor.useCount = c_.uses.size() - successor.firstUse;
    c_.successors.push_back(successor);
  }

  std::vector<uint32_t> segmentSizes() const {
    const Attr* old = attributes().find("operand_segment_sizes");
    const Attr& segments =
        old != nullptr ? *old : attributes().require("operandSegmentSizes", head_.loc);
    std::vector<uint32_t> sizes;
    for (const Attr& size : segments.items()) sizes.push_back(size.asWord());
    if (sizes.size() != 3) fail(segments.loc, "'{}' has three segments of operands", head_.name);
    return sizes;
  }

  // The generic syntax has one list of operands: the op's own, then each successor's.
  void shareOperands(size_t own, ListRef<uint32_t> sizes) {
    if (sizes.size() != c_.successors.size()) {
      fail(head_.loc, "'{}' needs {} successors here", head_.name, sizes.size());
    }
    size_t next = own;
    for (size_t index = 0; index < sizes.size(); ++index) {
      c_.successors[index].firstUse = next;
      c_.successors[index].useCount = sizes[index];
      next += sizes[index];
    }
    if (next != c_.uses.size()) fail(head_.loc, "'{}' needs {} operands here", head_.name, next);
  }

  AttrList attributes() const { return c_.attributes.since(head_.mark); }
  void appendEdge(size_t successor) {
    c_.words.emplace_back(blocks_.addEdge(c_.successors[successor], c_.words.size()));
  }
  Id create(Op op) { return c_.m.create(op, {}, c_.words, head_.loc); }

  Context& c_;
  Lexer& lex_;
  const OpHead& head_;
  BlockBuilder& blocks_;
};

}  // namespace

Id parseBranch(Context& c, const OpHead& head, BlockBuilder& blocks) {
  return BranchParser(c, head, blocks).parse();
}

}  // namespace spirula::text
