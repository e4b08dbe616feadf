#include "text/parse/grammar_ops.h"

#include "ir/declaration_views.h"
#include "ir/operand_walk.h"
#include "text/parse/constant_values.h"

namespace spirula::text {
namespace {

using spec::KindClass;
using spec::OperandSpec;
using spec::Quantifier;

constexpr OperandSpec kMoreOperands{OperandKind::IdRef, Quantifier::Many, kMoreOperandsKey};
// Attributes of a generic op that are not operands.
constexpr std::string_view kOtherKeys[] = {"sym_name",    "result_type", "result",
                                           "decorations", "target",      "parameter"};

class OperandEncoder {
 public:
  OperandEncoder(Context& c, Loc loc, std::span<Use> uses, const LabelResolver* label = nullptr)
      : c_(c), m_(c.m), loc_(loc), uses_(uses), label_(label) {
    c.words.clear();
  }

  void encodeInstruction(const OpHead& head) {
    attributes_ = c_.attributes.since(head.mark);
    encodeNamed(operandsInIr(head.spec->op));
    if (!uses_.empty()) fail(uses_[0].loc, "'{}' takes no operand here", head.name);
    for (const Attr& attribute : attributes_) {
      if (attribute.key.find('.') == std::string_view::npos &&
          std::find(taken_.begin(), taken_.end(), &attribute) == taken_.end() &&
          std::find(std::begin(kOtherKeys), std::end(kOtherKeys), attribute.key) ==
              std::end(kOtherKeys)) {
        fail(attribute.loc, "'{}' has no operand named '{}'", head.name, attribute.key);
      }
    }
  }

  void encodeDecoration(const spec::Enumerant& decoration, AttrList items) {
    key_ = decoration.name;
    items_ = items;
    c_.words.emplace_back(decoration.value);
    for (const OperandSpec& parameter : decoration.parameters) encodeRepeated(parameter);
    expectNoItems();
  }

 private:
  // An extended instruction and an OpSpecConstantOp go on with the operands of what they name.
  void encodeNamed(std::span<const OperandSpec> operands) {
    for (size_t index = 0; index < operands.size(); ++index) {
      const OperandSpec& operand = operands[index];
      key_ = attributes_.empty() ? std::string() : operandKey(operands, index);
      const Attr* attribute = attributes_.find(key_);
      items_ = attribute != nullptr ? attribute->items() : AttrList();
      taken_.push_back(attribute);
      if (attribute == nullptr && !takesValues(operand.kind)) {
        if (operand.quantifier != Quantifier::One) continue;
        fail(loc_, "the attribute '{}' is missing", operandKey(operands, index));
      }
      // Older revisions of a non-semantic set have fewer operands.
      if (isExtended_ && attribute == nullptr && uses_.empty()) return;
      if (operand.kind == OperandKind::LiteralExtInstInteger) return encodeExtended();
      if (operand.kind == OperandKind::LiteralSpecConstantOpInteger) return encodeOperation();
      encodeRepeated(operand);
      expectNoItems();
    }
  }

  void encodeExtended() {
    const Attr& name = takeItem();
    const Inst& import = m_[c_.words[0].id()];
    if (import.op != Op::ExtInstImport) fail(loc_, "'set' must name an instruction set");
    const spec::ExtSetSpec* set = spec::findExtSet(view::Import{import}.name);
    const spec::ExtInstSpec* known = nullptr;
    if (set != nullptr) {
      known = name.kind == Attr::Integer ? spec::findExtInst(*set, name.asWord())
                                         : spec::findExtInst(*set, name.asString());
    }
    if (known == nullptr && name.kind != Attr::Integer) {
      fail(name.loc, "'{}' is not an instruction of {}", name.text, view::Import{import}.name);
    }
    c_.words.emplace_back(known != nullptr ? known->number : name.asWord());
    isExtended_ = true;
    if (known != nullptr) encodeNamed(known->operands);
    if (const Attr* more = attributes_.find(kMoreOperandsKey)) {
      taken_.push_back(more);
      items_ = more->items();
    }
    encodeRepeated(kMoreOperands);
  }

  void encodeOperation() {
    const Attr& name = takeItem();
    const spec::OpSpec* operation = spec::findOp(name.asString());
    if (operation == nullptr || operation->isInternal || !operation->hasType ||
        operation->op == Op::SpecConstantOp) {
      fail(name.loc, "'{}' is not an operation for a specialization constant", name.text);
    }
    c_.words.emplace_back(operation->op);
    encodeNamed(operation->operands);
  }

  static bool takesValues(OperandKind kind) {
    const spec::KindSpec& about = spec::of(kind);
    return about.kindClass == KindClass::Id ||
           (about.kindClass == KindClass::Composite && takesValues(about.bases[0]));
  }

  void encodeRepeated(const OperandSpec& operand) {
    const auto hasMore = [&] {
      return !items_.empty() || (!uses_.empty() && takesValues(operand.kind));
    };
    if (operand.quantifier != Quantifier::One && !hasMore()) return;
    do {
      encodeOne(operand.kind);
    } while (operand.quantifier == Quantifier::Many && hasMore());
  }

  void encodeOne(OperandKind kind) {
    const spec::KindSpec& about = spec::of(kind);
    switch (about.kindClass) {
    case KindClass::Id: return encodeId();
    case KindClass::Literal: return encodeLiteral(kind);
    case KindClass::Composite:
      for (const OperandKind base : about.bases) encodeOne(base);
      return;
    case KindClass::ValueEnum:
    case KindClass::BitEnum: break;
    }
    const uint32_t value = takeItem().asEnum(kind);
    c_.words.emplace_back(value);
    if (about.kindClass == KindClass::ValueEnum) return encodeParameters(kind, value);
    for (uint32_t bits = value; bits != 0; bits &= bits - 1) {
      encodeParameters(kind, bits & (0U - bits));
    }
  }

  void encodeParameters(OperandKind kind, uint32_t value) {
    if (const spec::Enumerant* enumerant = spec::findEnumerant(kind, value)) {
      for (const OperandSpec& parameter : enumerant->parameters) encodeRepeated(parameter);
    }
  }

  void encodeId() {
    const Attr* item = items_.empty() ? nullptr : &items_.take();
    Id id;
    if (item == nullptr || item->kind == Attr::Unit) {
      if (uses_.empty()) fail(loc_, "this op needs another operand");
      id = c_.values.resolve(uses_[0]);
      uses_ = uses_.subspan(1);
    } else if (item->kind == Attr::String && label_ != nullptr) {
      id = (*label_)(item->text, item->loc);
    } else if (item->kind == Attr::String && key_ == "set") {
      std::vector<Operand> name;
      appendString(name, item->asString());
      id = m_.intern(Op::ExtInstImport, {}, name);
    } else {
      id = idFrom(c_, *item);
    }
    c_.words.emplace_back(id);
  }

  void encodeLiteral(OperandKind kind) {
    const Attr& item = takeItem();
    if (kind == OperandKind::LiteralString) return appendString(c_.words, item.asString());
    if (kind == OperandKind::LiteralFloat) {
      c_.words.emplace_back(static_cast<uint32_t>(scalarBits(m_, item, floatType(m_, 32))));
    } else if (kind != OperandKind::LiteralContextDependentNumber) {
      c_.words.emplace_back(item.asWord());
    } else if (item.type || item.kind == Attr::Float) {
      const Inst& constant = m_[constantFrom(m_, item)];
      if (constant.op != Op::Constant) fail(item.loc, "expected a number");
      c_.words.insert(c_.words.end(), constant.data, constant.data + constant.size);
    } else {
      c_.words.emplace_back(item.asWord());
      while (!items_.empty()) c_.words.emplace_back(items_.take().asWord());
    }
  }

  const Attr& takeItem() {
    if (items_.empty()) fail(loc_, "'{}' needs another value", key_);
    return items_.take();
  }

  void expectNoItems() const {
    if (!items_.empty()) fail(items_.front().loc, "'{}' takes no value here", key_);
  }

  Context& c_;
  Module& m_;
  Loc loc_;
  std::span<Use> uses_;  // Those not taken yet.
  const LabelResolver* label_;
  AttrList attributes_;
  std::vector<const Attr*> taken_;
  std::string key_;  // Of the operand at hand, whose attribute has `items_` left.
  AttrList items_;
  bool isExtended_ = false;
};

void encode(Context& c, const OpHead& head, size_t firstUse, const LabelResolver* label) {
  OperandEncoder(c, head.loc, std::span(c.uses).subspan(firstUse), label).encodeInstruction(head);
  const std::string_view problem =
      walkOperands(c.m, head.spec->op, c.words, [](const DecodedOperand&) {});
  if (!problem.empty()) fail(head.loc, "'{}' is malformed: {}", head.name, problem);
}

void annotateWithWords(Context& c, LateAnnotation annotation, bool isLate) {
  if (!isLate) return annotate(c.m, annotation.target, annotation.op, c.words, annotation.loc);
  annotation.operands = c.words;
  c.lateAnnotations.push_back(std::move(annotation));
}

void applyDecoration(Context& c, const spec::Enumerant& decoration, const Attr& value, Id target) {
  if (value.kind == Attr::Integer && decoration.parameters.size() == 1 &&
      decoration.parameters[0].kind == OperandKind::LiteralInteger) {
    c.words = {decoration.value, value.asWord()};
  } else {
    OperandEncoder(c, value.loc, {})
        .encodeDecoration(decoration, value.kind == Attr::Unit ? AttrList() : value.items());
  }
  decorate(c.m, target, static_cast<Decoration>(decoration.value), std::span(c.words).subspan(1));
  c.m[c.m[target].annotations].loc = value.loc;
}

}  // namespace

bool isStructuralOp(Op op) {
  return op == Op::Function || op == Op::FunctionParameter || op == Op::FunctionEnd ||
         op == Op::DecorationGroup || op == Op::GroupDecorate || op == Op::GroupMemberDecorate;
}

Id idFrom(Context& c, const Attr& attribute) {
  switch (attribute.kind) {
  case Attr::Symbol: return c.symbols.refer(attribute.text, attribute.loc);
  case Attr::Type: return attribute.type;
  case Attr::String: return stringOf(c.m, attribute.asString());
  case Attr::StandIn: fail(attribute.loc, "the stand-in '{}' is not defined yet", attribute.text);
  default: return constantFrom(c.m, attribute);
  }
}

void encodeOperands(Context& c, const OpHead& head, size_t firstUse) {
  encode(c, head, firstUse, nullptr);
}

void encodeOperands(Context& c, const OpHead& head, LabelResolver label) {
  encode(c, head, 0, &label);
}

void addAnnotation(Context& c, const OpHead& head, Id fallback) {
  const AttrList attributes = c.attributes.since(head.mark);
  const Attr* target = attributes.find("target");
  const bool isOnValue = target == nullptr && !c.uses.empty();
  LateAnnotation annotation{fallback, {}, head.spec->op, {}, head.loc};
  if (target != nullptr) annotation.target = idFrom(c, *target);
  if (isOnValue) annotation.target = c.values.resolve(c.uses[0]);
  if (!annotation.target) fail(head.loc, "the attribute 'target' is missing");
  if (const Attr* parameter = attributes.find("parameter"))
    annotation.parameter = parameter->asWord();

  const Op op = c.m.opOf(annotation.target);
  if (isOnValue && op == Op::Nop)
    fail(head.loc, "'{}' must follow its value's definition", head.name);
  const bool isLate =
      target != nullptr || annotation.parameter || isConstantOp(op) || op == Op::Undef;
  if (const Attr* names = annotation.op == Op::MemberName ? attributes.find("names") : nullptr) {
    uint32_t member = 0;
    for (const Attr& name : names->items()) {
      c.words.assign(1, member++);
      appendString(c.words, name.asString());
      annotateWithWords(c, annotation, isLate);
    }
    return;
  }
  encodeOperands(c, head, isOnValue ? 1 : 0);
  annotateWithWords(c, annotation, isLate);
}

void addLateAnnotations(Context& c) {
  if (c.lateAnnotations.empty()) return;
  const IdHashMap<Function*> functions = indexFunctions(c.m);
  for (const LateAnnotation& annotation : c.lateAnnotations) {
    Id target = annotation.target;
    if (annotation.parameter) {
      const Function* function = functions.get(target);
      if (function == nullptr || *annotation.parameter >= function->params.size()) {
        fail(annotation.loc, "the target has no parameter {}", *annotation.parameter);
      }
      target = function->params[*annotation.parameter];
    }
    annotate(c.m, target, annotation.op, annotation.operands, annotation.loc);
  }
}

void applyDecorations(Context& c, AttrList attributes, Id target,
                      FunctionRef<bool(std::string_view key)> isOwn) {
  for (const Attr& attribute : attributes) {
    if (attribute.key.find('.') != std::string_view::npos || isOwn(attribute.key)) continue;
    const spec::Enumerant*& decoration = c.memos.decorations[attribute.key];
    if (decoration == nullptr) decoration = findDecorationByKey(attribute.key);
    if (decoration == nullptr) {
      if (c.diagnostics == nullptr) continue;
      c.diagnostics->warning(attribute.loc, "'{}' is not a decoration, and is ignored",
                             attribute.key);
    } else if (attribute.kind == Attr::Array && attribute.size > 1 &&
               attribute.children().front().kind == Attr::Dialect) {
      for (const Attr& each : attribute.children()) applyDecoration(c, *decoration, each, target);
    } else {
      applyDecoration(c, *decoration, attribute, target);
    }
  }
}

void applyNestedDecorations(Context& c, const OpHead& head, Id target) {
  if (const Attr* decorations = c.attributes.since(head.mark).find("decorations")) {
    applyDecorations(c, decorations->expect(Attr::Dictionary).children(), target,
                     [](std::string_view) { return false; });
  }
}

}  // namespace spirula::text
