#include "text/parse/type_parser.h"

#include <algorithm>
#include <bit>

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/types.h"
#include "support/wording.h"
#include "text/dialect_enums.h"

namespace spirula::text {
namespace {

// The text of the type at the start of `text`, if it is a name and balanced angle brackets. This
// is only a guess, to look up: a spelling is remembered only if the parser then agrees with it.
std::string_view guessSpelling(std::string_view text) {
  const char *begin = text.data(), *end = begin + text.size();
  if (!text.starts_with("!spirv.") && !text.starts_with("vector<")) {
    const char* nameEnd = findWordEnd</*WithDash=*/true>(begin + 1, end);
    return *nameEnd == '<' ? std::string_view() : std::string_view(begin, nameEnd);
  }
  constexpr size_t kLongest = 1024;
  int depth = 0;
  for (size_t at = 0; at < std::min(text.size(), kLongest); at += Chunk::kSize) {
    for (uint32_t bits = Chunk(begin + at, end).anyOf<'<', '>'>(); bits != 0; bits &= bits - 1) {
      const size_t index = at + static_cast<size_t>(std::countr_zero(bits));
      depth += text[index] == '<' ? 1 : -1;
      if (depth == 0) return {begin, index + 1};
    }
  }
  return {};
}

bool isScalarName(std::string_view name) {
  if (name == "bf16") return true;
  if (name.starts_with("si") || name.starts_with("ui")) name.remove_prefix(1);
  return name.size() > 1 && (name[0] == 'i' || name[0] == 'f') &&
         std::all_of(name.begin() + 1, name.end(), isDigit);
}

bool isScalar(const Module& m, Id type) {
  return m.opOf(type) == Op::TypeInt || m.opOf(type) == Op::TypeFloat ||
         m.opOf(type) == Op::TypeBool;
}

bool isStandInName(std::string_view name) {
  return name.starts_with(kStandInPrefix) && name.find('$') == std::string_view::npos;
}

}  // namespace

uint32_t enumValue(OperandKind kind, std::string_view name, Loc loc) {
  const std::optional<uint32_t> value = findEnumValue(kind, name);
  if (!value) fail(loc, "'{}' is not a known {}", name, spec::of(kind).name);
  return *value;
}

Id tensorType(Module& m, Id element, ListRef<uint32_t> shape) {
  std::vector<Operand> operands{element};
  if (!shape.empty()) operands.emplace_back(u32Constant(m, static_cast<uint32_t>(shape.size())));
  if (!shape.empty() && shape[0] != 0) {
    std::vector<Id> sizes;
    for (const uint32_t size : shape) sizes.push_back(u32Constant(m, size));
    operands.emplace_back(compositeConstant(m, arrayType(m, intType(m, 32), sizes.size()), sizes));
  }
  return m.intern(Op::TypeTensorARM, {}, operands);
}

Id TypeParser::parseOther(Id likely) {
  const std::string_view* spelling = likely ? lastSpellings_.find(likely) : nullptr;
  if (spelling != nullptr && lex_.startsWith(*spelling)) {
    lex_.advance(spelling->size());
    return likely;
  }
  const Loc loc = lex_.loc();
  const Id type = parseCached();
  if (!type) {
    fail(loc, "the stand-in '{}' is used before a \"spirv.OpType...\" op defines it",
         missingStandIn_);
  }
  return type;
}

Id TypeParser::parseOrStandIn(std::string_view& standIn) {
  const Id type = parseCached();
  if (!type) standIn = missingStandIn_;
  return type;
}

void TypeParser::parseListUntilParenthesis(std::vector<Id>& types) {
  lex_.listUntil(')', [&] { types.push_back(parse()); });
}

void TypeParser::parseResults(std::vector<Id>& types) {
  if (lex_.eat('(')) return parseListUntilParenthesis(types);
  types.push_back(parse());
}

Id TypeParser::parseResultInParentheses() {
  const Id type = lex_.peek() == ')' ? voidType(m_) : parse();
  if (lex_.peek() == ',') fail(lex_.loc(), "SPIR-V allows one result; return a struct instead");
  lex_.expect(')');
  return type;
}

bool TypeParser::atOwnType() const {
  if (lex_.peek() != '!') {
    const std::string_view name = lex_.peekWord();
    return name == "vector" || name == "none" || isScalarName(name);
  }
  const std::string_view name = lex_.peekSigilName();
  return name.starts_with("!spirv.") || name.starts_with("!spv.") ||
         name.find('.') == std::string_view::npos;
}

Id TypeParser::parseCached() {
  if (lex_.atEnd()) lex_.failExpected("a type");
  const std::string_view spelling = guessSpelling(lex_.rest());
  // When upgrading, each occurrence needs its own edits.
  const bool isCacheable = !lex_.isUpgrading() || !spelling.ends_with('>');
  if (const Id* known = isCacheable ? spellings_.find(spelling) : nullptr) {
    lex_.advance(spelling.size());
    return *known;
  }
  const size_t begin = lex_.offset();
  const Id type = parseUncached();
  if (!type || !isCacheable || lex_.textSince(begin) != spelling) return type;
  spellings_[spelling] = type;
  if (spelling.ends_with('>')) lastSpellings_[type] = spelling;
  return type;
}

Id TypeParser::parseUncached() {
  const Lexer::Nesting nesting(lex_);
  if (lex_.peek() != '!') return parseBuiltin();
  const Loc loc = lex_.loc();
  const std::string_view name = lex_.sigilName('!', "a type");
  if (name.find('.') == std::string_view::npos) return parseAlias(name, loc);

  static constexpr std::pair<std::string_view, Id (TypeParser::*)()> kParsers[] = {
      {"ptr", &TypeParser::parsePointer},
      {"array", &TypeParser::parseArray},
      {"struct", &TypeParser::parseStruct},
      {"image", &TypeParser::parseImage},
      {"sampled_image", &TypeParser::parseSampledImage},
      {"matrix", &TypeParser::parseMatrix},
      {"coopmatrix", &TypeParser::parseCooperativeMatrix},
      {"arm.tensor", &TypeParser::parseTensor},
  };
  const std::string_view kind = lex_.dialectSuffix(name.substr(1), offsetOf(loc) + 1);
  const auto* parser = std::find_if(std::begin(kParsers), std::end(kParsers),
                                    [&](const auto& entry) { return entry.first == kind; });
  if (parser == std::end(kParsers) && kind != "rtarray") {
    fail(loc, "'{}' is not a type of the spirv dialect", name);
  }
  lex_.expect('<');
  const uint32_t firstNewId = m_.bound();
  Id type;
  if (parser != std::end(kParsers)) {
    type = (this->*parser->second)();
  } else {
    const Id element = parsePart();
    type = runtimeArrayType(m_, element, parseStride());
  }
  lex_.expect('>');
  if (type.raw >= firstNewId) m_[type].loc = loc;
  return type;
}

Id TypeParser::parseBuiltin() {
  const Loc loc = lex_.loc();
  const std::string_view name = lex_.word("a type");
  if (name == "vector") return parseVector();
  if (name == "none") return voidType(m_);
  if (!isScalarName(name)) fail(loc, "'{}' is not a SPIR-V type", name);
  const Id type = parseScalar(name, loc);
  if (name == "i32") int32_ = type;
  if (name == "f32") float32_ = type;
  return type;
}

Id TypeParser::parseScalar(std::string_view name, Loc loc) {
  if (name == "i1") return boolType(m_);
  if (name == "bf16") return bfloat16Type(m_);
  const std::string_view digits = name.substr(name[1] == 'i' ? 2 : 1);
  const uint32_t width = digits == "8" ? 8 : digits == "16" ? 16 : digits == "32" ? 32 : 64;
  if (name[0] == 'f') {
    if (width == 8 || (width == 64 && digits != "64")) {
      fail(loc, "a float must be f16, bf16, f32 or f64, not '{}'", name);
    }
    return floatType(m_, width);
  }
  if (width == 64 && digits != "64") {
    fail(loc, "an integer must be i1, or have 8, 16, 32 or 64 bits, unlike '{}'", name);
  }
  if (name[0] == 'u' && lex_.isUpgrading()) {
    return m_.intern(Op::TypeInt, {}, {width, kSpelledUnsigned});
  }
  return intType(m_, width, name[0] == 's');
}

Id TypeParser::parseAlias(std::string_view name, Loc loc) {
  const size_t* offset = aliases_.find(name);
  if (offset == nullptr) fail(loc, "the type alias '{}' is not defined", name);
  Id type;
  lex_.detour(*offset, [&] { type = parseCached(); });
  return type;
}

Id TypeParser::parsePart() {
  const Loc loc = lex_.loc();
  const Id type = parse();
  if (m_.opOf(type) == Op::TypeVoid) fail(loc, "'none' cannot be part of another type");
  return type;
}

Id TypeParser::parseVector() {
  lex_.expect('<');
  const Loc loc = lex_.loc();
  const uint32_t length = lex_.dimension("a vector's length");
  if (isDigit(lex_.peek())) fail(lex_.loc(), "a SPIR-V vector has only one dimension");
  if (length == 1 || (length > 4 && length != 8 && length != 16)) {
    fail(loc, "a SPIR-V vector has 2, 3, 4, 8 or 16 components, not {}", length);
  }
  const Loc elementLoc = lex_.loc();
  const Id element = parse();
  if (!isScalar(m_, element)) fail(elementLoc, "a vector's components must be scalars");
  lex_.expect('>');
  return vectorType(m_, element, length);
}

Id TypeParser::parseArray() {
  const Loc loc = lex_.loc();
  const uint32_t length = lex_.dimension("an array's length");
  if (isDigit(lex_.peek())) fail(lex_.loc(), "an array has one dimension; nest arrays for more");
  const Id element = parsePart();
  const uint32_t stride = parseStride();
  if (!lengthType_) return arrayType(m_, element, length, stride);
  if (length > lowBits(bitWidth(m_, lengthType_))) {
    fail(loc, "this length does not fit in {}", describeType(m_, lengthType_));
  }
  const Id count = bitsConstant(m_, lengthType_, length);
  const Id annotations =
      stride != 0 ? prependAnnotation(m_, {}, Op::Decorate, {Decoration::ArrayStride, stride})
                  : Id{};
  return m_.intern(Op::TypeArray, {}, {element, count}, annotations);
}

uint32_t TypeParser::parseStride() {
  const size_t begin = lex_.previousEnd();
  const bool isOld = lex_.eat('[');
  if (!isOld) {
    if (!lex_.eat(',')) return 0;
    if (!lex_.eatWord("stride")) lex_.failExpected("'stride'");
    lex_.expect('=');
  }
  const Loc loc = lex_.loc();
  const uint32_t stride = lex_.natural("a stride");
  if (stride == 0) fail(loc, "a stride must be greater than zero");
  if (isOld) {
    lex_.expect(']');
    lex_.replace(begin, lex_.previousEnd(), fmt::format(", stride={}", stride));
  }
  return stride;
}

uint32_t TypeParser::parseEnum(OperandKind kind) {
  const Loc loc = lex_.loc();
  if (!lex_.atWord()) lex_.failExpected(withArticle(spec::of(kind).name));
  const uint32_t value = enumValue(kind, lex_.word("a name"), loc);
  if (lex_.isUpgrading() && dialectHas(kind, value)) {
    lex_.replace(offsetOf(loc), lex_.previousEnd(), dialectName(kind, value));
  }
  return value;
}

Id TypeParser::parsePointer() {
  ++pointerDepth_;
  const Id pointee = parsePart();
  --pointerDepth_;
  lex_.expect(',');
  return pointerType(m_, pointee, static_cast<StorageClass>(parseEnum(OperandKind::StorageClass)));
}

uint32_t TypeParser::parseDim() {
  if (!isDigit(lex_.peek())) return parseEnum(OperandKind::Dim);
  const Loc loc = lex_.loc();
  const size_t begin = lex_.offset();
  lex_.skipToken();
  lex_.insert(begin, "Dim");
  return enumValue(OperandKind::Dim, fmt::format("Dim{}", lex_.textSince(begin)), loc);
}

Id TypeParser::parseImage() {
  std::vector<Operand> operands{parsePart()};
  lex_.expect(',');
  operands.emplace_back(parseDim());
  for (const std::span<const std::string_view> words : kImageWords) {
    lex_.expect(',');
    const auto found = std::find(words.begin(), words.end(), lex_.peekWord());
    if (found == words.end()) {
      const std::string middle = words.size() == 3 ? fmt::format(", {}", words[1]) : "";
      lex_.failExpected(fmt::format("{}{} or {}", words.front(), middle, words.back()));
    }
    lex_.advance(found->size());
    operands.emplace_back(static_cast<uint32_t>(found - words.begin()));
  }
  lex_.expect(',');
  operands.emplace_back(parseEnum(OperandKind::ImageFormat));
  return m_.intern(Op::TypeImage, {}, operands);
}

Id TypeParser::parseSampledImage() {
  const Loc loc = lex_.loc();
  const Id image = parse();
  if (m_.opOf(image) != Op::TypeImage) fail(loc, "a sampled image must be made of an image type");
  return m_.intern(Op::TypeSampledImage, {}, {image});
}

Id TypeParser::parseMatrix() {
  const Loc loc = lex_.loc();
  const uint32_t columns = lex_.dimension("a matrix's column count");
  const Id column = parse();
  if (columns < 2 || columns > 4 || !isVector(m_, column) || !isFloat(m_, column) ||
      laneCount(m_, column) > 4) {
    fail(loc, "a matrix has 2, 3 or 4 columns, each a vector of 2, 3 or 4 floats");
  }
  return m_.intern(Op::TypeMatrix, {}, {column, columns});
}

Id TypeParser::parseCooperativeMatrix() {
  const Id rows = u32Constant(m_, lex_.dimension("a row count"));
  const Id columns = u32Constant(m_, lex_.dimension("a column count"));
  const Loc loc = lex_.loc();
  const Id element = parse();
  if (!isScalar(m_, element)) fail(loc, "a cooperative matrix must be made of scalars");
  lex_.expect(',');
  const Id scope = u32Constant(m_, parseEnum(OperandKind::Scope));
  lex_.expect(',');
  const Id use = u32Constant(m_, parseEnum(OperandKind::CooperativeMatrixUse));
  return m_.intern(Op::TypeCooperativeMatrixKHR, {}, {element, scope, rows, columns, use});
}

Id TypeParser::parseTensor() {
  const Loc loc = lex_.loc();
  std::vector<uint32_t> shape;
  if (lex_.eat('*')) {
    lex_.expect('x');
  } else {
    do {
      const bool isOpen = lex_.eat('?');
      if (isOpen) lex_.expect('x');
      shape.push_back(isOpen ? 0 : lex_.dimension("a tensor's dimension"));
      if (isOpen != (shape[0] == 0))
        fail(loc, "a tensor's dimensions must be all known or all '?'");
    } while (lex_.peek() == '?' || isDigit(lex_.peek()));
  }
  const Loc elementLoc = lex_.loc();
  const Id element = parse();
  if (!isScalar(m_, element)) fail(elementLoc, "a tensor must be made of scalars");
  return tensorType(m_, element, shape);
}

Id TypeParser::parseStruct() {
  if (atStructName()) return parseIdentifiedStruct();
  StructBody body;
  if (lex_.peek() == '(') {
    body = parseStructBody();
  } else {
    lex_.insert(lex_.previousEnd(), "(");
    parseMembers(body, '>');
    lex_.insert(lex_.previousEnd(), ")");
  }
  return m_.intern(Op::TypeStruct, {}, body.members, body.annotations);
}

// In 2019 the members had no parentheses, so `<f32, ...` starts them unless `(` comes next.
bool TypeParser::atStructName() const {
  const std::string_view name = lex_.peekWord();
  if (name.empty()) return false;
  const Lexer::Mark start = lex_.mark();
  lex_.advance(name.size());
  const bool isKnown = lex_.peek() == '>' && !isScalarName(name);
  const bool isOwn = lex_.peek() == '>' && structs_.contains(name);
  const bool hasBody = lex_.eat(',') && lex_.peek() == '(';
  lex_.reset(start);
  return isKnown || isOwn || hasBody;
}

Id TypeParser::parseIdentifiedStruct() {
  const Loc loc = lex_.loc();
  const std::string_view name = lex_.word("a name");
  if (!lex_.eat(',')) return referToStruct(name, loc);

  const uint32_t index = structs_.indexOf(name);
  if (isStandInName(name)) {
    parseStructBody();
    missingStandIn_ = name;
    return structs_.at(index).type;
  }
  if (structs_.at(index).isOpen) {
    fail(loc, "struct '{0}' is defined inside itself; refer to it as !spirv.struct<{0}>", name);
  }
  const bool isNew = !structs_.at(index).type;
  const Id type = isNew ? m_.reserve() : structs_.at(index).type;
  structs_.at(index) = {type, true, pointerDepth_};
  const StructBody body = parseStructBody();
  structs_.at(index).isOpen = false;
  if (!isNew) {
    const Operands members = m_[type].operands();
    if (!std::equal(members.begin(), members.end(), body.members.begin(), body.members.end())) {
      fail(loc, "struct '{}' has other members than before", name);
    }
    return type;
  }
  m_[type].loc = loc;
  m_[type].annotations = body.annotations;
  m_.define(type, Op::TypeStruct, {}, body.members);
  if (const auto debugName = nameFromSymbol(name)) setName(m_, type, *debugName);
  return type;
}

Id TypeParser::referToStruct(std::string_view name, Loc loc) {
  const Identified* found = structs_.find(name);
  if (found == nullptr || !found->type) {
    fail(loc, "'{}' is neither a type nor the name of a struct around it", name);
  }
  if (found->isOpen && found->pointerDepth == pointerDepth_) {
    fail(loc, "struct '{}' can contain itself only through a pointer", name);
  }
  return found->type;
}

TypeParser::StructBody TypeParser::parseStructBody() {
  StructBody body;
  lex_.expect('(');
  parseMembers(body, ')');
  lex_.advance();
  std::vector<Operand> operands;
  while (lex_.eat(',')) {
    const Loc loc = lex_.loc();
    operands.clear();
    parseDecoration(operands);
    body.annotations = prependAnnotation(m_, body.annotations, Op::Decorate, operands, loc);
  }
  return body;
}

// Stops at the closing bracket.
void TypeParser::parseMembers(StructBody& body, char close) {
  if (lex_.peek() == close) return;
  bool hasOffsets = false;
  do {
    const Loc loc = lex_.loc();
    body.members.emplace_back(parsePart());
    const bool hasOffset = lex_.eat('[') && parseMemberDecorations(body);
    if (body.members.size() == 1) hasOffsets = hasOffset;
    if (hasOffset != hasOffsets) fail(loc, "layout specification must be given for all members");
  } while (lex_.eat(','));
  if (lex_.peek() != close) lex_.failExpectedCommaOr(close);
}

// For the last member so far. Says whether there was an offset.
bool TypeParser::parseMemberDecorations(StructBody& body) {
  const auto member = static_cast<uint32_t>(body.members.size() - 1);
  const bool hasOffset = isDigit(lex_.peek()) || lex_.peek() == '-';
  bool atOffset = hasOffset;
  std::vector<Operand> operands;
  lex_.listUntil(']', [&] {
    const Loc loc = lex_.loc();
    operands.assign(1, member);
    if (std::exchange(atOffset, false)) {
      operands.insert(operands.end(), {Decoration::Offset, lex_.natural("an offset")});
    } else {
      parseDecoration(operands);
    }
    body.annotations = prependAnnotation(m_, body.annotations, Op::MemberDecorate, operands, loc);
  });
  return hasOffset;
}

void TypeParser::parseDecoration(std::vector<Operand>& operands) {
  const Loc loc = lex_.loc();
  const uint32_t value = parseEnum(OperandKind::Decoration);
  const spec::Enumerant& decoration = *spec::findEnumerant(OperandKind::Decoration, value);
  operands.emplace_back(value);
  if (decoration.parameters.empty()) return;
  const OperandKind kind = decoration.parameters[0].kind;
  if (decoration.parameters.size() > 1 || kind == OperandKind::LiteralString ||
      spec::of(kind).kindClass == spec::KindClass::Id) {
    fail(loc, "{} cannot stand inside a type; use a \"spirv.OpDecorate\" op", decoration.name);
  }
  lex_.expect('=');
  operands.emplace_back(lex_.atWord() ? parseEnum(kind) : lex_.natural("a decoration's value"));
}

}  // namespace spirula::text
