#include "text/parse/table_ops.h"

#include <utility>

#include "ir/declaration_views.h"
#include "ir/operand_walk.h"
#include "support/wording.h"
#include "text/dialect_enums.h"
#include "text/parse/constant_values.h"
#include "text/parse/grammar_ops.h"
#include "text/rows.h"

namespace spirula::text {
namespace {

constexpr size_t stepCount(const Form& form) {
  size_t last = 0;
  while (form.syntax[last].kind != Step::End) ++last;
  return last + 1;
}

// Reads one op by its form's syntax, or by the generic syntax, and then builds the instruction.
class FormParser {
 public:
  FormParser(Context& c, const OpHead& head)
      : c_(c), lex_(c.lex), m_(c.m), head_(head), form_(*head.row->form) {}

  Id parse() {
    if (head_.isGeneric) {
      parseGeneric();
    } else {
      for (size_t at = 0; at != kDone;) at = parseStep(form_, at);
    }
    settleIrregular();
    startWords();
    for (uint8_t index = 0; index < kMaxSlots && form_.slots[index].kind != SlotKind::None;
         ++index) {
      appendSlot(form_, index);
    }
    return build(form_);
  }
  // The same for the custom syntax of one form, which the compiler then unrolls.
  template <const Form& Known>
  Id parseAs() {
    [&]<size_t... At>(std::index_sequence<At...>) __attribute__((always_inline)) {
      size_t next = 0;
      (..., (next = next == At ? parseStep(Known, At) : next));
    }(std::make_index_sequence<stepCount(Known)>());
    startWords();
    [&]<size_t... Index>(std::index_sequence<Index...>) __attribute__((always_inline)) {
      (..., appendSlot(Known, Index));
    }(std::make_index_sequence<kMaxSlots>());
    return build(Known);
  }

 private:
  static constexpr size_t kDone = ~size_t{0};

  struct State {
    uint32_t first = 0;  // In `Context::uses`, or for indices in `indices_`.
    uint32_t count = 0;
    uint32_t word = 0;  // An attribute's value, or a pointer's storage class.
    bool isPresent = false;
    bool isAbsent = false;  // Its optional part was not there.
    bool hasStorage = false;
  };
  // A `~` part that the text lacks.
  struct Gap {
    size_t offset = 0;
    size_t step = 0;
  };

  // Those that take the form are inlined, so that they fold where it is known.
  [[gnu::always_inline]] size_t parseStep(const Form& form, size_t at);
  void expectTokens(std::string_view text);
  [[gnu::always_inline]] bool atPart(const Form& form, const Step& first);
  [[gnu::always_inline]] void parseValues(const Form& form, uint8_t slot);
  [[gnu::always_inline]] void parseTypes(const Form& form, uint8_t slot);
  void parseStorage(uint8_t slot);
  void parsePointee(uint8_t slot);
  void parseAttribute(uint8_t slot);
  uint32_t parseEnum(const Slot& slot);
  void parseIndices(State& state);

  void parseGeneric();
  void takeAttribute(const Slot& slot, State& state, const Attr& attribute);

  [[gnu::always_inline]] void startWords() {
    c_.words.clear();
    if (head_.row->op == Op::ExtInst) nameExtended();
  }
  void nameExtended() { c_.words = {importOf(m_, head_.row->set), uint32_t{head_.row->number}}; }
  void settleIrregular();
  [[gnu::always_inline]] Id build(const Form& form);
  void checkLogic();
  void addDecorations(Id inst);
  Id& typeOf(uint8_t slot) { return slot == kResultSlot ? result_ : useOf(slot).type; }
  Use& useOf(uint8_t slot) { return c_.uses[states_[slot].first]; }
  std::span<Use> usesOf(uint8_t slot) {
    return std::span(c_.uses).subspan(states_[slot].first, states_[slot].count);
  }
  Id deriveType(TypeRule rule, Operands indices);
  Id pointerTo(uint8_t slot, Id pointee);
  [[gnu::always_inline]] void appendSlot(const Form& form, uint8_t index);
  [[gnu::always_inline]] void appendUse(const Slot& slot, uint8_t index, Use& use);
  void checkMasks();
  void fillGap(const Gap& gap);

  Context& c_;
  Lexer& lex_;
  Module& m_;
  const OpHead& head_;
  const Form& form_;
  std::array<State, kMaxSlots> states_{};
  std::array<Gap, 2> gaps_{};
  size_t gapCount_ = 0;
  size_t lastSlotStart_ = 0;  // In `Context::words`.
  bool hasMaskParameters_ = false;
  Id result_;
  std::vector<uint32_t>& indices_ = c_.indices;
};

// Returns the number of the next step.
inline size_t FormParser::parseStep(const Form& form, size_t at) {
  const Step& step = form.syntax[at];
  if (step.tokenCount == 1) {
    lex_.expect(step.firstToken);
  } else if (step.tokenCount == 2 && step.firstToken == '-') {
    lex_.expectArrow();
  } else if (step.tokenCount != 0) {
    expectTokens(step.text());
  }
  switch (step.kind) {
  case Step::End: return kDone;
  case Step::EndOfPart: break;
  case Step::Values: parseValues(form, step.slot); break;
  case Step::Types: parseTypes(form, step.slot); break;
  case Step::Attribute: parseAttribute(step.slot); break;
  case Step::Storage: parseStorage(step.slot); break;
  case Step::Pointee: parsePointee(step.slot); break;
  case Step::Dictionary: c_.attributes.parseOptionalEntries(); break;
  case Step::OldComma:
    if (lex_.eat(',')) lex_.replace(lex_.previousEnd() - 1, lex_.previousEnd(), "");
    break;
  case Step::Optional: {
    State& state = states_[step.slot];
    state.isAbsent = !state.isPresent && (state.isAbsent || !atPart(form, form.syntax[at + 1]));
    if (state.isAbsent) return step.partEnd + 1;
    break;
  }
  case Step::Newer:
    if (atPart(form, form.syntax[at + 1])) break;
    // The part's spaces are on one side, and the text's own on the other.
    const bool leads = form.syntax[step.partEnd].text().ends_with(' ');
    gaps_[gapCount_++] = {leads ? lex_.offset() : lex_.previousEnd(), at};
    return step.partEnd + 1;
  }
  return at + 1;
}

void FormParser::expectTokens(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '-') {
      lex_.expectArrow();
      ++at;
    } else if (isWordStart(text[at])) {
      const std::string_view word = text.substr(at, text.find_first_of(" (", at) - at);
      if (!lex_.eatWord(word)) lex_.failExpected(fmt::format("'{}'", word));
      at += word.size() - 1;
    } else if (text[at] != ' ') {
      lex_.expect(text[at]);
    }
  }
}

// Whether the text goes on as a part that starts with this step does.
inline bool FormParser::atPart(const Form& form, const Step& first) {
  if (first.firstToken != ',')
    return lex_.peek() == (first.tokenCount != 0 ? first.firstToken : '%');
  const Lexer::Mark start = lex_.mark();
  if (!lex_.eat(',')) return false;
  const char next = lex_.peek();
  lex_.reset(start);
  if (first.tokenCount > 1) return next == first.text()[2];
  if (first.kind == Step::Values) return next == '%';
  return first.kind != Step::Attribute ||
         isDigit(next) == (form.slots[first.slot].kind == SlotKind::Alignment);
}

inline void FormParser::parseValues(const Form& form, uint8_t slot) {
  State& state = states_[slot];
  state.first = static_cast<uint32_t>(c_.uses.size());
  const bool isList = form.slots[slot].kind == SlotKind::Values;
  if (isList && lex_.peek() != '%') return;
  do {
    c_.uses.push_back(c_.values.parseUse());
    ++state.count;
  } while (isList && lex_.eat(','));
  state.isPresent = true;
}

inline void FormParser::parseTypes(const Form& form, uint8_t slot) {
  if (slot == kResultSlot) {
    result_ = c_.types.parseResult();
  } else if (form.slots[slot].kind == SlotKind::Value) {
    useOf(slot).type = c_.types.parse(c_.values.knownType(useOf(slot)));
  } else {
    const std::span<Use> uses = usesOf(slot);
    for (Use& use : uses) {
      if (&use != uses.data()) lex_.expect(',');
      use.type = c_.types.parse();
    }
  }
}

void FormParser::parseStorage(uint8_t slot) {
  // Upstream prints a block write without it, though it reads none without it.
  if (&form_ == &forms::kBlockWrite && lex_.peek() != '"') return;
  const Loc loc = lex_.loc();
  if (lex_.peek() != '"') lex_.failExpected("a storage class in quotes");
  states_[slot].word = enumValue(c_, OperandKind::StorageClass, lex_.string(), loc);
  states_[slot].hasStorage = true;
}

void FormParser::parsePointee(uint8_t slot) { typeOf(slot) = pointerTo(slot, c_.types.parse()); }

Id FormParser::pointerTo(uint8_t slot, Id pointee) {
  const State& state = states_[slot];
  const auto storage = static_cast<StorageClass>(state.word);
  const Id known = c_.values.knownType(useOf(slot));
  if (known && pointeeOf(m_, known) == pointee &&
      (!state.hasStorage || storageOf(m_, known) == storage)) {
    return known;
  }
  return pointerType(m_, pointee, state.hasStorage ? storage : StorageClass::CrossWorkgroup);
}

void FormParser::parseAttribute(uint8_t index) {
  const Slot& slot = form_.slots[index];
  State& state = states_[index];
  const Loc loc = lex_.loc();
  state.isPresent = true;
  switch (slot.kind) {
  case SlotKind::Indices: return parseIndices(state);
  case SlotKind::Alignment: state.word = lex_.natural("an alignment"); break;
  case SlotKind::Symbol: state.word = c_.symbols.refer(lex_.symbol(), loc).raw; break;
  case SlotKind::Type: state.word = c_.types.parse().raw; break;
  case SlotKind::QuotedMask: state.word = enumValue(c_, slot.enumKind, lex_.string(), loc); break;
  default: state.word = parseEnum(slot);
  }
}

// Today `<Name>`, and once `"Name"` or `Name`.
uint32_t FormParser::parseEnum(const Slot& slot) {
  const size_t begin = lex_.offset();
  if (lex_.peek() == '#') lex_.skipToken();
  const bool isCurrent = lex_.eat('<');
  if (!lex_.atWord() && lex_.peek() != '"') {
    lex_.failExpected(withArticle(spec::of(slot.enumKind).name) + " in angle brackets");
  }
  const Loc loc = lex_.loc();
  const uint32_t value = enumValue(
      c_, slot.enumKind, lex_.peek() == '"' ? lex_.string() : c_.attributes.parseWords(), loc);
  if (isCurrent) {
    lex_.expect('>');
  } else if (dialectHas(slot.enumKind, value)) {
    lex_.replace(begin, lex_.previousEnd(), '<' + dialectSpelling(slot.enumKind, value) + '>');
  }
  return value;
}

void FormParser::parseIndices(State& state) {
  const size_t mark = c_.attributes.mark();
  if (lex_.peek() != '[') lex_.failExpected('[');
  c_.attributes.parse();
  takeAttribute(forms::kIndices, state, c_.attributes.since(mark).front());
  c_.attributes.release(mark);
}

void FormParser::takeAttribute(const Slot& slot, State& state, const Attr& attribute) {
  state.isPresent = true;
  switch (slot.kind) {
  case SlotKind::Indices:
    indices_.clear();
    for (const Attr& index : attribute.expect(Attr::Array).children()) {
      indices_.push_back(index.asWord());
    }
    break;
  case SlotKind::Alignment: state.word = attribute.asWord(); break;
  case SlotKind::Type: state.word = attribute.expect(Attr::Type).type.raw; break;
  case SlotKind::Symbol:
    state.word = c_.symbols.refer(attribute.expect(Attr::Symbol).text, attribute.loc).raw;
    break;
  case SlotKind::ResultStorage: break;
  default: state.word = attribute.asEnum(slot.enumKind);
  }
}

void FormParser::parseGeneric() {
  parseGenericSyntax(c_, head_);
  if (!c_.resultTypes.empty()) result_ = onlyResultType(c_, head_);
  const AttrList attributes = c_.attributes.since(head_.mark);
  const auto total = static_cast<uint32_t>(c_.uses.size());
  uint32_t next = 0;
  for (uint8_t index = 0; index < kMaxSlots; ++index) {
    const Slot& slot = form_.slots[index];
    State& state = states_[index];
    if (slot.holdsValues()) {
      state.first = next;
      state.count = std::min(total - next, slot.kind == SlotKind::Values ? total : 1);
      state.isPresent = state.count != 0;
      if (slot.kind == SlotKind::Value && !state.isPresent) {
        fail(head_.loc, "'{}' needs more than {} operands", head_.name, total);
      }
      next += state.count;
    } else if (!slot.key.empty() && (!slot.isOptional() || attributes.find(slot.key) != nullptr)) {
      takeAttribute(slot, state, attributes.require(slot.key, head_.loc));
    }
  }
  if (next != total) fail(head_.loc, "'{}' takes {} operands, not {}", head_.name, next, total);
}

Id FormParser::deriveType(TypeRule rule, Operands indices) {
  if (rule.kind == TypeRule::Bool) return boolType(m_);
  if (rule.kind == TypeRule::Int32) return intType(m_, 32);
  const Id from = typeOf(rule.from);
  if (rule.kind == TypeRule::BoolsLike) return withScalar(m_, from, boolType(m_));
  const Id part = partByRule(m_, rule.kind,
                             rule.kind == TypeRule::Indexed ? pointeeOf(m_, from) : from, indices);
  if (part) {
    return rule.kind == TypeRule::Indexed ? pointerType(m_, part, storageOf(m_, from)) : part;
  }
  const std::string type = describeType(m_, from);
  switch (rule.kind) {
  case TypeRule::Element: fail(head_.loc, "'{}' needs a vector, not {}", head_.name, type);
  case TypeRule::ImageOf: fail(head_.loc, "'{}' needs a sampled image, not {}", head_.name, type);
  case TypeRule::FirstMember: fail(head_.loc, "'{}' gives a struct, not {}", head_.name, type);
  case TypeRule::Extracted:
  case TypeRule::Indexed: fail(head_.loc, "these indices select no part of {}", type);
  default: fail(head_.loc, "'{}' needs a pointer, not {}", head_.name, type);
  }
}

inline void FormParser::appendUse(const Slot& slot, uint8_t index, Use& use) {
  if (slot.rule.kind != TypeRule::None && !use.type) {
    use.type =
        slot.rule.kind == TypeRule::Same ? typeOf(slot.rule.from) : deriveType(slot.rule, {});
    if (slot.rule.kind == TypeRule::SamePointee) use.type = pointerTo(index, use.type);
  }
  c_.words.emplace_back(c_.values.resolve(use));
}

inline void FormParser::appendSlot(const Form& form, uint8_t index) {
  const Slot& slot = form.slots[index];
  if (slot.kind == SlotKind::None) return;
  const State& state = states_[index];
  std::vector<Operand>& words = c_.words;
  if (form.result.kind != TypeRule::None) lastSlotStart_ = words.size();
  if (slot.kind == SlotKind::Value) {
    appendUse(slot, index, useOf(index));
  } else if (slot.holdsValues()) {
    for (Use& use : usesOf(index)) appendUse(slot, index, use);
  } else if (slot.kind == SlotKind::ResultStorage) {
    if (!isPointer(m_, result_)) fail(head_.loc, "'{}' must give a pointer", head_.name);
    words.emplace_back(storageOf(m_, result_));
  } else if (slot.kind == SlotKind::Indices) {
    words.insert(words.end(), indices_.begin(), indices_.end());
  } else if (slot.kind == SlotKind::EnumConstant) {
    words.emplace_back(u32Constant(m_, state.word));
  } else if (slot.kind == SlotKind::Alignment) {
    const auto access = static_cast<MemoryAccess>(states_[index - 1].word);
    if (hasBits(access, MemoryAccess::Aligned) != state.isPresent) {
      fail(head_.loc, "the memory access \"Aligned\" and an alignment go together");
    }
    if (state.isPresent) words.emplace_back(state.word);
  } else if (state.isPresent) {
    words.emplace_back(state.word);
    hasMaskParameters_ |=
        slot.enumKind == OperandKind::ImageOperands ||
        (slot.enumKind == OperandKind::MemoryAccess && !isPlainAccess(state.word));
  } else if (slot.kind == SlotKind::QuotedMask && index + 2U < kMaxSlots &&
             states_[index + 2].isPresent) {
    words.emplace_back(MemoryAccess::None);  // A copy with an access for its source alone.
  }
}

void FormParser::checkMasks() {
  for (uint8_t index = 1; index < kMaxSlots; ++index) {
    if (form_.slots[index].kind == SlotKind::Values && states_[index].isPresent &&
        !states_[index - 1].isPresent) {
      fail(head_.loc, "further operands need image operands, such as [\"Lod\"], before them");
    }
  }
  if (!walkOperands(m_, head_.row->op, c_.words, [](const DecodedOperand&) {}).empty()) {
    fail(head_.loc, "the operands are not those that the mask calls for; \"spirv.Op{}\" takes any",
         spec::nameOf(head_.row->op));
  }
}

void FormParser::settleIrregular() {
  const OpRow& row = *head_.row;
  if (head_.isGeneric && row.op == Op::FunctionCall && !result_) result_ = voidType(m_);
  if (head_.isGeneric && spec::of(row.op).hasType != static_cast<bool>(result_)) {
    fail(head_.loc, "'{}' has {} result", head_.name, result_ ? "no" : "one");
  }
  // One access stands for both sides of a copy, and MLIR prints it twice.
  if (row.op == Op::CopyMemory && states_[2].isPresent && states_[2].word == states_[4].word &&
      states_[3].word == states_[5].word) {
    states_[4] = states_[5] = {};
  }
}

inline Id FormParser::build(const Form& form) {
  if (form.result.kind != TypeRule::None && !result_) {
    result_ = deriveType(form.result, std::span(c_.words).subspan(lastSlotStart_));
  }
  const OpRow& row = *head_.row;
  if (row.traits == forms::kLogic) checkLogic();
  if (hasMaskParameters_ || ((row.traits & kImages) != 0 && c_.words.size() > 2)) checkMasks();
  if (gapCount_ != 0 && lex_.isUpgrading()) {
    for (const Gap& gap : std::span(gaps_).first(gapCount_)) fillGap(gap);
  }

  if (row.op == Op::Undef) return undefValue(m_, result_);
  const Id inst = m_.create(row.op, result_, c_.words, head_.loc);
  if (c_.attributes.mark() != head_.mark && result_) {
    addDecorations(inst);
  }
  return inst;
}

void FormParser::checkLogic() {
  if (isBool(m_, typeOf(0))) return;
  fail(head_.loc, "'{}' takes i1 or a vector of i1, not {}", head_.name,
       describeType(m_, typeOf(0)));
}

void FormParser::addDecorations(Id inst) {
  applyDecorations(c_, c_.attributes.since(head_.mark), inst, [&](std::string_view key) {
    return std::any_of(form_.slots.begin(), form_.slots.end(),
                       [&](const Slot& slot) { return slot.key == key; });
  });
}

void FormParser::fillGap(const Gap& gap) {
  std::string text;
  for (size_t at = gap.step + 1; at <= form_.syntax[gap.step].partEnd; ++at) {
    const Step& step = form_.syntax[at];
    text += step.text();
    if (step.kind != Step::Types) continue;
    if (step.slot == kResultSlot) text += printType(m_, result_);
    for (const Use& use : step.slot == kResultSlot ? std::span<Use>() : usesOf(step.slot)) {
      text += (&use == &useOf(step.slot) ? "" : ", ") + printType(m_, use.type);
    }
  }
  lex_.insert(gap.offset, text);
}

Id parseReplicate(Context& c, const OpHead& head) {
  Id type;
  if (head.isGeneric) {
    parseGenericSyntax(c, head);
    type = onlyResultType(c, head);
  } else {
    c.lex.expect('[');
    c.attributes.parse("value");
    c.lex.expect(']');
    c.lex.expect(':');
    type = c.types.parse();
    c.attributes.parseOptionalEntries();
  }
  const Attr& value = c.attributes.since(head.mark).require("value", head.loc);
  // The value may be that of a part at any depth, which is then replicated at each level.
  std::vector<Id> levels{type};
  const Id own = value.kind == Attr::Bool ? boolType(c.m) : value.type;
  const auto partOf = [&](Id whole) {
    return c.m.opOf(whole) == Op::TypeTensorARM ? view::TensorType{c.m[whole]}.element
                                                : partType(c.m, whole);
  };
  for (Id part = partOf(type); part; part = own && part != own ? partOf(part) : Id{}) {
    levels.push_back(part);
  }
  if (levels.size() == 1) fail(head.loc, "'{}' must give a composite", head.name);
  Id constant = constantFrom(c.m, value, levels.back());
  for (levels.pop_back(); !levels.empty(); levels.pop_back()) {
    constant = c.m.intern(Op::ConstantCompositeReplicateEXT, levels.back(), {constant});
  }
  return constant;
}

Id parsePlainConstant(Context& c, const OpHead& head) {
  Id type;
  if (head.isGeneric) {
    parseGenericSyntax(c, head);
    type = onlyResultType(c, head);
  } else {
    c.attributes.parse("value");
    if (c.lex.eat(':')) type = c.types.parse();
  }
  return constantFrom(c.m, c.attributes.since(head.mark).require("value", head.loc), type);
}

}  // namespace

Id parseTableOp(Context& c, const OpHead& head) {
  // These are most of the ops of any module.
  using namespace forms;
  FormParser parser(c, head);
  const Form* form = head.isGeneric ? nullptr : head.row->form;
  if (form == &kBinary) return parser.parseAs<kBinary>();
  if (form == &kChain) return parser.parseAs<kChain>();
  if (form == &kLoad) return parser.parseAs<kLoad>();
  if (form == &kStore) return parser.parseAs<kStore>();
  if (form == &kCompare) return parser.parseAs<kCompare>();
  if (form == &kUnary) return parser.parseAs<kUnary>();
  if (form == &kCast) return parser.parseAs<kCast>();
  if (form == &kSelect) return parser.parseAs<kSelect>();
  return parser.parse();
}

Id parseConstantOp(Context& c, const OpHead& head) {
  const std::string_view line = c.lex.peekShortLine();
  const size_t begin = c.lex.offset();
  const uint32_t firstNewId = c.m.bound();
  const bool replicates = head.structure() == Structure::Replicate;
  const Id constant = replicates ? parseReplicate(c, head) : parsePlainConstant(c, head);
  if (constant.raw >= firstNewId) c.m[constant].loc = head.loc;
  // When upgrading, each occurrence needs its own edits.
  if (!replicates && !head.isGeneric && !c.lex.isUpgrading() &&
      c.lex.previousEnd() == begin + line.size()) {
    c.memos.constants[line] = constant;
  }
  return constant;
}

}  // namespace spirula::text
