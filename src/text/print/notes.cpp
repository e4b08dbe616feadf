#include "text/print/notes.h"

#include <algorithm>

#include "ir/annotations.h"
#include "ir/declaration_views.h"
#include "text/dialect_enums.h"
#include "text/names.h"
#include "text/print/literals.h"

namespace spirula::text {
namespace {

// Those that upstream's serializer takes from an op's attributes.
constexpr Decoration kPlainDecorations[] = {Decoration::Aliased,
                                            Decoration::AliasedPointer,
                                            Decoration::Binding,
                                            Decoration::BuiltIn,
                                            Decoration::Coherent,
                                            Decoration::Constant,
                                            Decoration::DescriptorSet,
                                            Decoration::Flat,
                                            Decoration::FPFastMathMode,
                                            Decoration::FPRoundingMode,
                                            Decoration::Index,
                                            Decoration::Invariant,
                                            Decoration::LinkageAttributes,
                                            Decoration::Location,
                                            Decoration::NoContraction,
                                            Decoration::NonReadable,
                                            Decoration::NonWritable,
                                            Decoration::NoPerspective,
                                            Decoration::NoSignedWrap,
                                            Decoration::NoUnsignedWrap,
                                            Decoration::Patch,
                                            Decoration::Restrict,
                                            Decoration::RelaxedPrecision,
                                            Decoration::RestrictPointer};

bool isPlain(const Inst& note) {
  const view::AnyDecorate given{note};
  const Decoration decoration = given.decoration;
  if (decoration == Decoration::BuiltIn) return dialectHas(OperandKind::BuiltIn, given.value());
  if (decoration == Decoration::FPFastMathMode)
    return dialectHas(OperandKind::FPFastMathMode, given.value());
  return std::find(std::begin(kPlainDecorations), std::end(kPlainDecorations), decoration) !=
         std::end(kPlainDecorations);
}

bool isDebugNote(const Inst& note) {
  if (note.op == Op::Name || note.op == Op::MemberName) return true;
  const Decoration decoration = view::AnyDecorate{note}.decoration;
  return decoration == Decoration::UserSemantic || decoration == Decoration::UserTypeGOOGLE;
}

std::string enumAttribute(OperandKind kind, uint32_t value) {
  if (!dialectHas(kind, value)) return quoted(spec::enumerantName(kind, value));
  const std::string name = dialectSpelling(kind, value);
  if (kind == OperandKind::FPFastMathMode) return "#spirv.fastmath_mode<" + name + '>';
  if (kind == OperandKind::FPRoundingMode) return "#spirv.fp_rounding_mode<" + name + '>';
  return quoted(name);
}

// What follows the key: nothing for a flag. None if the decoration cannot be an attribute.
std::optional<std::string> attributeValue(const Inst& note) {
  const view::AnyDecorate given{note};
  const auto parameters =
      spec::findEnumerant(OperandKind::Decoration, Operand(given.decoration).word)->parameters;
  if (note.op == Op::DecorateString && parameters.size() == 1 &&
      parameters[0].kind == OperandKind::LiteralString) {
    return " = " + quoted(readString(given.parameters));
  }
  if (note.op != Op::Decorate) return std::nullopt;
  if (parameters.empty()) return "";
  if (given.decoration == Decoration::LinkageAttributes) {
    const view::Linkage linkage{note};
    const std::string_view type = dialectName(linkage.type);
    if (type.empty()) return std::nullopt;
    return fmt::format(" = #spirv.linkage_attributes<linkage_name = {}, linkage_type = <{}>>",
                       quoted(linkage.name()), type);
  }
  if (parameters.size() != 1 || given.parameters.size() != 1) return std::nullopt;
  const OperandKind kind = parameters[0].kind;
  if (kind == OperandKind::LiteralInteger) return fmt::format(" = {} : i32", given.value());
  if (kind == OperandKind::LiteralFloat)
    return " = " + floatLiteral(given.value(), kSingle) + " : f32";
  const spec::KindClass kindClass = spec::of(kind).kindClass;
  if (kindClass != spec::KindClass::ValueEnum && kindClass != spec::KindClass::BitEnum)
    return std::nullopt;
  return " = " + enumAttribute(kind, given.value());
}

}  // namespace

Notes::Notes(const Module& m, Id target, bool plain) : plain_(plain) {
  constexpr size_t kUsualCount = 4;
  if (m[target].annotations) left_.reserve(kUsualCount);
  for (Id note = m[target].annotations; note; note = m[note].annotations) {
    if (!spec::of(m.opOf(note)).isInternal && !(plain && isDebugNote(m[note])))
      left_.push_back(&m[note]);
  }
  std::reverse(left_.begin(), left_.end());
}

void Notes::takeFirstName() {
  bool isTaken = false;
  takeIf([&](const Inst& note) { return note.op == Op::Name && !std::exchange(isTaken, true); });
}

std::optional<uint32_t> Notes::takeValue(Decoration decoration) {
  std::optional<uint32_t> value;
  takeIf([&](const Inst& note) {
    if (value || note.op != Op::Decorate) return false;
    const view::AnyDecorate given{note};
    if (given.decoration != decoration) return false;
    value = given.parameters.empty() ? 0 : given.value();
    return true;
  });
  return value;
}

bool Notes::has(Decoration decoration) const {
  return std::any_of(left_.begin(), left_.end(), [&](const Inst* note) {
    return note->op == Op::Decorate && view::Decorate{*note}.decoration == decoration;
  });
}

std::string Notes::takeAttributes(FunctionRef<bool(Decoration)> isAllowed) {
  std::string entries;
  std::vector<Decoration> taken;
  takeIf([&](const Inst& note) {
    if (!isDecorationOp(note.op)) return false;
    const Decoration decoration = view::Decorate{note}.decoration;
    if (!isAllowed(decoration) || (plain_ && !isPlain(note)) ||
        std::find(taken.begin(), taken.end(), decoration) != taken.end()) {
      return false;
    }
    const std::optional<std::string> value = attributeValue(note);
    if (!value) return false;
    taken.push_back(decoration);
    addEntry(entries, snakeCase(spec::nameOf(decoration)) + *value);
    return true;
  });
  return entries;
}

std::string Notes::takeAttributes() {
  return takeAttributes([](Decoration) { return true; });
}

void Notes::requireNoneLeft() const {
  for (const Inst* note : left_) {
    const Decoration decoration = view::AnyDecorate{*note}.decoration;
    // It only allows less precision, so the module means the same without it.
    if (decoration == Decoration::RelaxedPrecision) continue;
    failNotPlain(note->loc,
                 fmt::format("the decoration {} in this place", spec::nameOf(decoration)));
  }
}

void addEntry(std::string& entries, std::string_view entry) {
  if (!entries.empty() && !entry.empty()) entries += ", ";
  entries += entry;
}

void failNotPlain(Loc loc, std::string_view what) {
  fail(loc, "MLIR's own syntax cannot express {}; lift without --plain", what);
}

}  // namespace spirula::text
