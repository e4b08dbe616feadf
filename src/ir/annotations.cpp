#include "ir/annotations.h"

#include <algorithm>

#include "ir/views.h"

namespace spirula {
namespace {

// The one of the three instructions that can carry the decoration's parameters.
Op carrierOf(Decoration decoration, Op plain, Op withId, Op withString) {
  const spec::Enumerant* row =
      spec::findEnumerant(OperandKind::Decoration, static_cast<uint32_t>(decoration));
  if (!row || row->parameters.empty()) return plain;
  if (spec::of(row->parameters[0].kind).kindClass == spec::KindClass::Id) return withId;
  const bool allStrings = std::ranges::all_of(row->parameters, [](const auto& parameter) {
    return parameter.kind == OperandKind::LiteralString;
  });
  return allStrings ? withString : plain;
}

void annotateWith(Module& m, Id target, Op op, Operands head, Operands parameters) {
  if (Operand few[4]; head.size() + parameters.size() <= std::size(few)) {
    copyFew(head, few);
    copyFew(parameters, few + head.size());
    return annotate(m, target, op, std::span(few, head.size() + parameters.size()));
  }
  std::vector<Operand> operands;
  operands.reserve(head.size() + parameters.size());
  operands.insert(operands.end(), head.begin(), head.end());
  operands.insert(operands.end(), parameters.begin(), parameters.end());
  annotate(m, target, op, operands);
}

// Lists are shared, so what is newer than an unwanted annotation is made anew. The rest stays.
void removeAnnotations(Module& m, Id target, auto isUnwanted) {
  Id oldest;
  for (Id note = m[target].annotations; note; note = m[note].annotations) {
    if (isUnwanted(m[note])) oldest = note;
  }
  if (!oldest) return;
  std::vector<Id> newer;
  for (Id note = m[target].annotations; note != oldest; note = m[note].annotations) {
    if (!isUnwanted(m[note])) newer.push_back(note);
  }
  m[target].annotations = m[oldest].annotations;
  for (; !newer.empty(); newer.pop_back()) {
    const Inst& inst = m[newer.back()];
    annotate(m, target, inst.op, inst.operands(), inst.loc);
  }
}

}  // namespace

bool isDecorationOp(Op op) {
  return op == Op::Decorate || op == Op::DecorateId || op == Op::DecorateString;
}

bool isMemberDecorationOp(Op op) {
  return op == Op::MemberDecorate || op == Op::MemberDecorateIdEXT ||
         op == Op::MemberDecorateString;
}

Id prependAnnotation(Module& m, Id list, Op op, Operands operands, Loc loc) {
  const Id note = m.create(op, {}, operands, loc);
  m[note].annotations = list;
  return note;
}

void annotate(Module& m, Id target, Op op, Operands operands, Loc loc) {
  Inst& inst = m[target];
  inst.annotations = prependAnnotation(m, inst.annotations, op, operands, loc ? loc : inst.loc);
}

std::vector<Id> annotationsOf(const Module& m, Id target) {
  std::vector<Id> notes;
  for (Id note = m[target].annotations; note; note = m[note].annotations) notes.push_back(note);
  std::ranges::reverse(notes);
  return notes;
}

const Inst* findAnnotation(const Module& m, Id target, Op op) {
  for (Id note = m[target].annotations; note; note = m[note].annotations) {
    if (m.opOf(note) == op) return &m[note];
  }
  return nullptr;
}

void decorate(Module& m, Id target, Decoration decoration, Operands parameters) {
  if (parameters.empty()) return annotate(m, target, Op::Decorate, {decoration});
  const Op op = carrierOf(decoration, Op::Decorate, Op::DecorateId, Op::DecorateString);
  annotateWith(m, target, op, {decoration}, parameters);
}

void decorateMember(Module& m, Id target, uint32_t member, Decoration decoration,
                    Operands parameters) {
  const Op op =
      carrierOf(decoration, Op::MemberDecorate, Op::MemberDecorateIdEXT, Op::MemberDecorateString);
  annotateWith(m, target, op, {member, decoration}, parameters);
}

void removeDecoration(Module& m, Id target, Decoration decoration) {
  removeAnnotations(m, target, [&](const Inst& note) {
    return isDecorationOp(note.op) && view::Decorate{note}.decoration == decoration;
  });
}

const Inst* findDecoration(const Module& m, Id target, Decoration decoration) {
  for (Id note = m[target].annotations; note; note = m[note].annotations) {
    const Inst& inst = m[note];
    if (isDecorationOp(inst.op) && view::Decorate{inst}.decoration == decoration) return &inst;
  }
  return nullptr;
}

std::optional<uint32_t> decorationValue(const Module& m, Id target, Decoration decoration) {
  const Inst* found = findDecoration(m, target, decoration);
  return found && found->size > 1 ? std::optional(found->word(1)) : std::nullopt;
}

std::vector<const Inst*> memberDecorations(const Module& m, Id structType, Decoration decoration) {
  std::vector<const Inst*> found(m[structType].size);
  for (Id note = m[structType].annotations; note; note = m[note].annotations) {
    const Inst& inst = m[note];
    if (isMemberDecorationOp(inst.op) && view::MemberDecorate{inst}.decoration == decoration &&
        view::MemberDecorate{inst}.member < found.size()) {
      found[view::MemberDecorate{inst}.member] = &inst;
    }
  }
  return found;
}

void setName(Module& m, Id target, std::string_view name) {
  removeAnnotations(m, target, [](const Inst& note) { return note.op == Op::Name; });
  std::vector<Operand> operands;
  appendString(operands, name);
  annotate(m, target, Op::Name, operands);
}

std::string_view nameOf(const Module& m, Id target) {
  const Inst* name = findAnnotation(m, target, Op::Name);
  return name ? name->string(0) : std::string_view();
}

std::optional<std::string_view> firstName(const Module& m, Id target) {
  const Inst* oldest = nullptr;
  for (Id note = m[target].annotations; note; note = m[note].annotations) {
    if (m.opOf(note) == Op::Name) oldest = &m[note];
  }
  return oldest != nullptr ? std::optional(oldest->string(0)) : std::nullopt;
}

void setLinkage(Module& m, Id target, std::string_view name, LinkageType type) {
  removeDecoration(m, target, Decoration::LinkageAttributes);
  std::vector<Operand> operands{Decoration::LinkageAttributes};
  appendString(operands, name);
  operands.emplace_back(type);
  annotate(m, target, Op::Decorate, operands);
}

std::optional<LinkageType> linkageOf(const Module& m, Id target) {
  const Inst* found = findDecoration(m, target, Decoration::LinkageAttributes);
  return found ? std::optional(found->as<LinkageType>(found->size - 1)) : std::nullopt;
}

}  // namespace spirula
