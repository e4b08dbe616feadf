#include "text/parse/attributes.h"
#include "support/wording.h"

namespace spirula::text {
namespace {

constexpr std::string_view kKindNames[] = {"'unit'",
                                           "true or false",
                                           "an integer",
                                           "a float",
                                           "a string",
                                           "a name",
                                           "a symbol",
                                           "a type",
                                           "a function type",
                                           "a stand-in that is not defined yet",
                                           "an array",
                                           "a dictionary",
                                           "dense<...>",
                                           "a #spirv attribute",
                                           "another dialect's attribute"};

std::string listOfIntegers(const Attr& dense) {
  std::string text;
  const Attr& literal = dense.children().front();
  // Old text used a splat only for the three sizes of a workgroup.
  for (int copy = 0; copy < (literal.kind == Attr::Array ? 1 : 3); ++copy) {
    for (const Attr& item : literal.items()) {
      text += fmt::format("{}{}", text.empty() ? "" : ", ", item.asWord());
    }
  }
  return '[' + text + ']';
}

// What `#spirv.name<...>` makes of the dictionary that it once was.
std::string parametersFrom(const Attr& dictionary, std::string_view name) {
  const AttrList entries = dictionary.children();
  if (name == "interface_var_abi") {
    const Attr* storage = entries.find("storage_class");
    const uint32_t set = entries.require("descriptor_set", dictionary.loc).asWord();
    const uint32_t binding = entries.require("binding", dictionary.loc).asWord();
    std::string text = fmt::format("({}, {})", set, binding);
    if (storage == nullptr) return text;
    constexpr OperandKind kKind = OperandKind::StorageClass;
    return text + ", " + spec::enumerantName(kKind, storage->asEnum(kKind));
  }
  std::string text;
  for (const Attr& entry : entries) {
    text += fmt::format(
        "{}{} = {}", text.empty() ? "" : ", ",
        entry.key == "local_size" ? "workgroup_size" : entry.key,
        entry.kind == Attr::Dense ? listOfIntegers(entry) : std::to_string(entry.asWord()));
  }
  return text;
}

}  // namespace

AttrList Attr::items() const {
  return kind == Array || kind == Dialect ? children() : AttrList(this, this + size);
}

const Attr& Attr::expect(Kind wanted) const {
  if (kind != wanted) fail(loc, "expected {}, found {}", kKindNames[wanted], kKindNames[kind]);
  return *this;
}

uint32_t Attr::asWord() const {
  expect(Integer);
  if (number.magnitude > (number.isNegative ? 0x80000000 : 0xffffffff)) {
    fail(loc, "this integer does not fit in 32 bits");
  }
  return static_cast<uint32_t>(number.isNegative ? 0 - number.magnitude : number.magnitude);
}

uint32_t Attr::asEnum(OperandKind enumKind) const {
  if (kind == Integer) return enumValue(enumKind, spec::enumerantName(enumKind, asWord()), loc);
  if (kind == Dialect && size == 2) return children().front().asEnum(enumKind);
  if (kind != String && kind != Word)
    fail(loc, "expected {}", withArticle(spec::of(enumKind).name));
  return enumValue(enumKind, text, loc);
}

std::string_view Attr::asString() const {
  if (kind != Word) expect(String);
  if (text.find('\0') != std::string_view::npos)
    fail(loc, "a SPIR-V string cannot hold a zero byte");
  return text;
}

size_t AttrList::count() const {
  size_t total = 0;
  for (AttrList rest = *this; !rest.empty(); rest.take()) ++total;
  return total;
}

const Attr* AttrList::find(std::string_view key) const {
  for (const Attr& attribute : *this) {
    if (attribute.key == key) return &attribute;
  }
  return nullptr;
}

const Attr& AttrList::require(std::string_view key, Loc owner) const {
  const Attr* found = find(key);
  if (found == nullptr) fail(owner, "the attribute '{}' is missing", key);
  return *found;
}

void AttributeParser::parse(std::string_view key) {
  const Loc loc = lex_.loc();
  switch (lex_.peek()) {
  case '"': return add({.kind = Attr::String, .loc = loc, .key = key, .text = lex_.string()});
  case '@': return parseSymbol(key);
  case '#': return parseHashed(key);
  case '(': return parseFunctionType(key);
  case '!': return types_.atOwnType() ? parseType(key) : skipForeign(key);
  case '{': return addParent(Attr::Dictionary, key, [&] { parseOptionalEntries(); });
  case '[':
    return addParent(Attr::Array, key, [&] {
      lex_.advance();
      lex_.listUntil(']', [&] { parse(); });
    });
  default: return lex_.atWord() ? parseKeyword(key) : parseNumber(key, true);
  }
}

void AttributeParser::parseEntries() {
  lex_.advance();
  lex_.listUntil('}', [&] { parseEntry(); });
}

void AttributeParser::parseEntry() {
  const Loc loc = lex_.loc();
  std::string_view key = lex_.peek() == '"' ? lex_.string() : lex_.word("an attribute's name");
  const std::string_view name = lex_.dialectSuffix(
      key, lex_.textSince(offsetOf(loc)) == key ? offsetOf(loc) : offsetOf(loc) + 1);
  if (key.starts_with("spv.")) key = lex_.keep(fmt::format("spirv.{}", name));
  if (!lex_.eat('=')) return add({.loc = loc, .key = key});
  const size_t index = mark();
  parse(key);
  if (name == "entry_point_abi" || name == "interface_var_abi") upgradeDictionary(index, name);
}

void AttributeParser::parseSymbol(std::string_view key) {
  add({.kind = Attr::Symbol, .loc = lex_.loc(), .key = key, .text = lex_.symbol()});
  while (lex_.startsWith("::")) {
    lex_.advance(2);
    lex_.symbol();
    pool_[size_ - 1].kind = Attr::Foreign;
  }
}

void AttributeParser::parseType(std::string_view key) {
  Attr attribute{.loc = lex_.loc(), .key = key};
  attribute.type = types_.parseOrStandIn(attribute.text);
  attribute.kind = attribute.type ? Attr::Type : Attr::StandIn;
  add(attribute);
}

void AttributeParser::parseName(std::string_view key) {
  const Loc loc = lex_.loc();
  add({.kind = Attr::Word,
       .loc = loc,
       .key = key,
       .text = lex_.peek() == '"' ? lex_.string() : parseWords()});
}

std::string_view AttributeParser::parseWords() {
  const size_t begin = lex_.offset();
  do {
    lex_.word("a name");
  } while (lex_.eat('|'));
  return lex_.textSince(begin);
}

void AttributeParser::parseNumber(std::string_view key, bool mayHaveType) {
  if (lex_.peek() != '-' && !isDigit(lex_.peek())) lex_.failExpected("an attribute");
  Attr attribute{.loc = lex_.loc(), .key = key, .number = lex_.number()};
  attribute.kind = attribute.number.isFloat ? Attr::Float : Attr::Integer;
  if (mayHaveType && lex_.eat(':')) {
    attribute.type = parseValueType();
    if (!attribute.type) attribute.kind = Attr::Foreign;
  }
  add(attribute);
}

void AttributeParser::parseKeyword(std::string_view key) {
  const Loc loc = lex_.loc();
  const std::string_view word = lex_.peekWord();
  if (word == "dense") return parseDense(key);
  if (types_.atOwnType()) return parseType(key);
  if (word == "true" || word == "false" || word == "unit") {
    lex_.advance(word.size());
    return add({.kind = word == "unit" ? Attr::Unit : Attr::Bool,
                .loc = loc,
                .key = key,
                .number = {.magnitude = word == "true" ? 1U : 0U}});
  }
  if (word != "array") return skipForeign(key);
  addParent(Attr::Array, key, [&] {
    lex_.advance(word.size());
    lex_.expect('<');
    lex_.word("a type");
    if (!lex_.eat(':')) return lex_.expect('>');
    lex_.listUntil('>', [&] { parseDenseLiteral(); });
  });
}

void AttributeParser::parseFunctionType(std::string_view key) {
  const auto addType = [&](std::string_view role) {
    add({.kind = Attr::Type, .loc = lex_.loc(), .type = types_.parse(), .key = role});
  };
  addParent(Attr::FunctionType, key, [&] {
    lex_.advance();
    lex_.listUntil(')', [&] { addType({}); });
    lex_.expectArrow();
    if (!lex_.eat('(')) return addType("result");
    lex_.listUntil(')', [&] { addType("result"); });
  });
}

void AttributeParser::parseDense(std::string_view key) {
  const size_t index = mark();
  addParent(Attr::Dense, key, [&] {
    lex_.eatWord("dense");
    lex_.expect('<');
    parseDenseLiteral();
    lex_.expect('>');
  });
  lex_.expect(':');
  pool_[index].type = parseValueType();
}

void AttributeParser::parseDenseLiteral() {
  if (lex_.peek() == '"' || lex_.atWord()) return parse();
  if (lex_.peek() != '[') return parseNumber({}, false);
  addParent(Attr::Array, {}, [&] {
    lex_.advance();
    lex_.listUntil(']', [&] { parseDenseLiteral(); });
  });
}

// None for a type that SPIR-V lacks: a tensor, or the `vector<1xi32>` of a switch with one case.
Id AttributeParser::parseValueType() {
  if (lex_.startsWith("i32") || lex_.startsWith("f32")) return types_.parse();
  const Lexer::Mark start = lex_.mark();
  bool isOwn = types_.atOwnType();
  if (lex_.eatWord("vector") && lex_.eat('<') && isDigit(lex_.peek())) {
    const uint32_t length = lex_.dimension("a vector's length");
    isOwn = (length >= 2 && length <= 4) || length == 8 || length == 16;
  }
  lex_.reset(start);
  if (isOwn) return types_.parse();
  lex_.skipToken();
  if (lex_.peek() == '<') lex_.skipBrackets();
  return {};
}

void AttributeParser::parseHashed(std::string_view key) {
  const Loc loc = lex_.loc();
  const std::string_view name = lex_.peekSigilName();
  if (const size_t* offset = aliases_.find(name)) {
    lex_.advance(name.size());
    return lex_.detour(*offset, [&] { parse(key); });
  }
  const std::string_view suffix = lex_.dialectSuffix(name.substr(1), lex_.offset() + 1);
  if (suffix.empty()) {
    if (name.find('.') == std::string_view::npos &&
        !lex_.rest().substr(name.size()).starts_with('<')) {
      fail(loc, "the attribute alias '{}' is not defined", name);
    }
    return skipForeign(key);
  }
  const size_t index = mark();
  addParent(Attr::Dialect, key, [&] {
    lex_.advance(name.size());
    lex_.expect('<');
    lex_.listUntil('>', [&] { parseParameter(); });
  });
  pool_[index].text = suffix;
}

// One of the comma-separated parts of a dialect attribute. Parentheses only group.
void AttributeParser::parseParameter() {
  const Lexer::Nesting nesting(lex_);
  std::string_view key;
  const Lexer::Mark start = lex_.mark();
  if (lex_.atWord()) {
    key = lex_.word("a name");
    if (!lex_.eat('=')) {
      key = {};
      lex_.reset(start);
    }
  }
  const size_t index = mark();
  if (lex_.eat('(')) {
    lex_.listUntil(')', [&] { parseParameter(); });
  } else if (lex_.eat('<')) {
    parseName(key);
    lex_.expect('>');
  } else if (lex_.peek() == '[') {
    addParent(Attr::Array, key, [&] {
      lex_.advance();
      lex_.listUntil(']', [&] { parseParameter(); });
    });
  } else if (lex_.atWord() && !types_.atOwnType() && lex_.peekWord() != "dense") {
    parseName(key);
    while (lex_.eat(':')) lex_.skipToken();  // A target's vendor, device type and device id.
  } else {
    parse(key);
    upgradeDictionary(index, "resource_limits");
  }
}

void AttributeParser::skipForeign(std::string_view key) {
  add({.kind = Attr::Foreign, .loc = lex_.loc(), .key = key});
  lex_.skipAttribute();
}

void AttributeParser::upgradeDictionary(size_t index, std::string_view name) {
  const Attr& attribute = pool_[index];
  if (attribute.kind != Attr::Dictionary || !lex_.isUpgrading()) return;
  const size_t begin = offsetOf(attribute.loc);
  // Behind an alias the dictionary stands elsewhere, and is left as it is.
  if (!lex_.textSince(begin).ends_with('}')) return;
  lex_.replace(begin, lex_.previousEnd(),
               fmt::format("#spirv.{}<{}>", name, parametersFrom(attribute, name)));
}

}  // namespace spirula::text
