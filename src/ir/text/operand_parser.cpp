#include "ir/text/operand_parser.h"

#include <algorithm>
#include <utility>

#include "ir/constants.h"
#include "ir/operand_walk.h"
#include "ir/types.h"
#include "support/limits.h"
#include "support/numbers.h"

namespace spirula::ir_text {
namespace {

// As in "i32" with the prefix "i".
std::optional<uint32_t> widthAfter(std::string_view word, std::string_view prefix) {
  return word.starts_with(prefix) ? parseNumber<uint16_t>(word.substr(prefix.size()))
                                  : std::nullopt;
}

bool isScalarTypeName(std::string_view word) {
  return word == "void" || word == "bool" || word == "bf16" || widthAfter(word, "i") ||
         widthAfter(word, "si") || widthAfter(word, "f");
}

std::optional<ExtSet> mathSetNamed(std::string_view word) {
  for (const ExtSet set : {ExtSet::OpenClStd, ExtSet::GlslStd450}) {
    if (word == spec::of(set).importName) return set;
  }
  return std::nullopt;
}

std::optional<uint64_t> integerIn(std::string_view word) {
  if (word.starts_with("0x")) return parseNumber<uint64_t>(word.substr(2), 16);
  if (word.starts_with('-')) return parseNumber<int64_t>(word);
  return parseNumber<uint64_t>(word);
}

}  // namespace

const spec::OpSpec* findOpcode(std::string_view name) {
  if (const spec::OpSpec* row = spec::findOp(name)) return row;
  for (uint32_t opcode = 0x10000 - spec::kInternalOpcodes; opcode < 0x10000; ++opcode) {
    if (const spec::OpSpec& row = spec::of(static_cast<Op>(opcode)); row.name == name) return &row;
  }
  return nullptr;
}

Id Scope::use(Module& m, std::string_view name, Loc loc) {
  Entry& entry = entries_[name];
  if (!entry.id) entry = {m.reserve(), loc};
  return entry.id;
}

Id Scope::startDefinition(std::string_view name, Loc loc) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return {};
  if (!found->second.firstUse) fail(loc, "{} is defined twice", name);
  return found->second.id;
}

void Scope::close() {
  std::string_view missing;
  Loc first;
  for (const auto& [name, entry] : entries_) {
    if (!entry.firstUse || (first && first.raw < entry.firstUse.raw)) continue;
    missing = name;
    first = entry.firstUse;
  }
  if (first) fail(first, "{} is not defined", missing);
  entries_ = {};
}

class OperandParser::Nesting {
 public:
  explicit Nesting(OperandParser& parser) : depth_(parser.depth_) {
    if (++depth_ <= limits::kTypeDepth) return;
    fail(parser.lexer_.loc(), "this is nested more than the limit of {} deep", limits::kTypeDepth);
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  uint32_t& depth_;
};

Id OperandParser::named() {
  const Loc loc = lexer_.loc();
  const std::string_view name = lexer_.name();
  return scopeOf(name).use(m_, name, loc);
}

uint64_t OperandParser::number() {
  const std::optional<uint64_t> value = integerIn(lexer_.peekWord());
  if (!value) lexer_.failExpected("a number");
  lexer_.word("");
  return *value;
}

uint32_t OperandParser::count() {
  const Loc loc = lexer_.loc();
  const uint64_t value = number();
  if (value > UINT32_MAX) fail(loc, "this number does not fit in a word");
  return static_cast<uint32_t>(value);
}

Op OperandParser::opcode() {
  const spec::OpSpec* row = findOpcode(lexer_.peekWord());
  if (!row) lexer_.failExpected("the name of an instruction");
  lexer_.word("");
  return row->op;
}

uint32_t OperandParser::enumerant(OperandKind kind) {
  const Loc loc = lexer_.loc();
  std::string_view names = lexer_.word(spec::of(kind).name);
  uint32_t value = 0;
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find('|'));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
    const spec::Enumerant* row = spec::findEnumerant(kind, name);
    if (!row) fail(loc, "'{}' is no {}", name, spec::of(kind).name);
    value |= row->value;
  }
  return value;
}

std::vector<Id> OperandParser::list(char close, Id (OperandParser::*element)()) {
  std::vector<Id> items;
  while (!lexer_.eat(close)) {
    if (!items.empty()) lexer_.expect(',');
    items.push_back((this->*element)());
  }
  return items;
}

Id OperandParser::scalarType(std::string_view word) {
  if (word == "void") return voidType(m_);
  if (word == "bool") return boolType(m_);
  if (word == "bf16") return bfloat16Type(m_);
  if (const auto width = widthAfter(word, "f")) return floatType(m_, *width);
  const bool isSigned = word.starts_with("si");
  return intType(m_, *widthAfter(word, isSigned ? "si" : "i"), isSigned);
}

Id OperandParser::type() {
  const Nesting nesting(*this);
  if (lexer_.peek() == '@') return named();
  if (isScalarTypeName(lexer_.peekWord())) return scalarType(lexer_.word(""));
  if (lexer_.eat('{')) return structType(m_, list('}', &OperandParser::type));
  if (lexer_.eatWord("ptr")) {
    lexer_.expect('<');
    const auto storage = static_cast<StorageClass>(enumerant(OperandKind::StorageClass));
    const Id pointee = lexer_.eat(',') ? type() : Id{};
    lexer_.expect('>');
    return pointee ? pointerType(m_, pointee, storage) : untypedPointerType(m_, storage);
  }
  const bool isArray = lexer_.eat('[');
  if (!isArray && !lexer_.eat('<')) lexer_.failExpected("a type");
  const uint32_t length = count();
  lexer_.expectWord("x");
  const Id element = type();
  lexer_.expect(isArray ? ']' : '>');
  return isArray ? arrayType(m_, element, length) : vectorType(m_, element, length);
}

// The type itself, unless a constant follows it.
Id OperandParser::constant(Id type) {
  if (lexer_.eatWord("undef")) return undefValue(m_, type);
  if (lexer_.eatWord("null")) return m_.intern(Op::ConstantNull, type, {});
  if (lexer_.eat('(')) {
    const std::vector<Id> parts = list(')', &OperandParser::value);
    return m_.intern(Op::ConstantComposite, type, std::vector<Operand>(parts.begin(), parts.end()));
  }
  const std::string_view word = lexer_.peekWord();
  const std::optional<double> real = parseNumber<double>(word);
  if (!real && !integerIn(word)) return type;
  if (!isInt(m_, type) && !isFloat(m_, type)) fail(lexer_.loc(), "this type has no numbers");
  if (isFloat(m_, type) && real) {
    lexer_.word("");
    return floatConstant(m_, type, *real);
  }
  return word.starts_with('-') ? intConstant(m_, type, static_cast<int64_t>(number()))
                               : bitsConstant(m_, type, number());
}

bool OperandParser::atValue() const {
  const std::string_view word = lexer_.peekWord();
  return std::string_view("%@^<[{").find(lexer_.peek()) != std::string_view::npos ||
         isScalarTypeName(word) || word == "ptr" || word == "true" || word == "false" ||
         word == "string" || mathSetNamed(word);
}

Id OperandParser::value() {
  const Nesting nesting(*this);
  if (lexer_.peek() == '%' || lexer_.peek() == '^') return named();
  if (lexer_.eatWord("true")) return boolConstant(m_, true);
  if (lexer_.eatWord("false")) return boolConstant(m_, false);
  if (lexer_.eatWord("string")) return stringOf(m_, lexer_.string());
  if (const std::optional<ExtSet> set = mathSetNamed(lexer_.peekWord())) {
    lexer_.word("");
    return importOf(m_, *set);
  }
  if (!atValue()) lexer_.failExpected("a value");
  return constant(type());
}

// What a bare word means depends on its place, which a walk up to that place tells.
Operand OperandParser::word(Op op, std::vector<Operand>& before) {
  std::optional<OperandKind> kind;
  before.emplace_back();
  walkOperands(m_, op, before, [&](const DecodedOperand& operand) {
    if (operand.index + 1 == before.size()) kind = operand.kind;
  });
  before.pop_back();
  if (kind == OperandKind::LiteralSpecConstantOpInteger) return opcode();
  if (kind == OperandKind::LiteralExtInstInteger) {
    const Inst& import = m_[before.back().word < m_.bound() ? before.back().id() : Id{}];
    const spec::ExtSetSpec* set =
        import.op == Op::ExtInstImport ? spec::findExtSet(import.string(0)) : nullptr;
    const spec::ExtInstSpec* row = set ? spec::findExtInst(*set, lexer_.peekWord()) : nullptr;
    if (!row) lexer_.failExpected("an instruction of this set");
    lexer_.word("");
    return row->number;
  }
  if (!kind || spec::of(*kind).enumerants.empty()) lexer_.failExpected("a value or a number");
  return enumerant(*kind);
}

std::vector<Operand> OperandParser::operands(Op op, std::vector<Operand> head) {
  const Loc loc = lexer_.loc();
  std::vector<Operand> words = std::move(head);
  std::vector<bool> isId;
  const char first = lexer_.peek();
  for (bool more = first != '\n' && first != '!' && first != ')' && lexer_.peekWord() != "at"; more;
       more = lexer_.eat(',')) {
    isId.resize(words.size());
    if (atValue()) {
      words.emplace_back(value());
      isId.push_back(true);
    } else if (lexer_.peek() == '"') {
      appendString(words, lexer_.string());
    } else if (!integerIn(lexer_.peekWord())) {
      words.push_back(word(op, words));
    } else if (op == Op::Switch) {
      const uint64_t bits = number();
      words.insert(words.end(), {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)});
    } else {
      words.emplace_back(count());
    }
  }
  check(op, words, std::move(isId), loc);
  return words;
}

void OperandParser::check(Op op, Operands words, std::vector<bool> isId, Loc loc) const {
  isId.resize(words.size());
  std::string_view mismatch;
  const std::string_view problem = walkOperands(m_, op, words, [&](const DecodedOperand& operand) {
    if (operand.isId() == isId[operand.index]) return;
    mismatch = operand.isId() ? "a literal stands for an id" : "an id stands for a literal";
  });
  if (mismatch.empty()) mismatch = problem;
  if (!mismatch.empty()) fail(loc, "in this Op{}, {}", spec::nameOf(op), mismatch);
}

}  // namespace spirula::ir_text
