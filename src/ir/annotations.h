// Names and decorations. Each instruction has a list of them, which is never changed in place:
// to give one instruction those of another, copy the `annotations` field.
#pragma once

#include <optional>

#include "ir/module.h"

namespace spirula {

// A list with one more annotation, such as (Op::Decorate, {Decoration::ArrayStride, 4}).
Id prependAnnotation(Module& m, Id list, Op op, Operands operands, Loc loc = {});
void annotate(Module& m, Id target, Op op, Operands operands, Loc loc = {});
// Oldest first.
std::vector<Id> annotationsOf(const Module& m, Id target);
const Inst* findAnnotation(const Module& m, Id target, Op op);

// These choose OpDecorate, OpDecorateId or OpDecorateString as the decoration demands.
void decorate(Module& m, Id target, Decoration decoration, Operands parameters = {});
void decorateMember(Module& m, Id target, uint32_t member, Decoration decoration,
                    Operands parameters = {});
void removeDecoration(Module& m, Id target, Decoration decoration);

// The annotation, whose operands are (decoration, parameters...).
const Inst* findDecoration(const Module& m, Id target, Decoration decoration);
inline bool hasDecoration(const Module& m, Id target, Decoration decoration) {
  return findDecoration(m, target, decoration) != nullptr;
}
// The first parameter.
std::optional<uint32_t> decorationValue(const Module& m, Id target, Decoration decoration);
// For each member of a struct, the annotation (member, decoration, parameters...) or null.
std::vector<const Inst*> memberDecorations(const Module& m, Id structType, Decoration decoration);

bool isDecorationOp(Op op);        // On the whole target.
bool isMemberDecorationOp(Op op);  // On one member.

void setName(Module& m, Id target, std::string_view name);
// Of several names, `nameOf` gives the newest and `firstName` the oldest.
std::string_view nameOf(const Module& m, Id target);  // Empty if it has none.
std::optional<std::string_view> firstName(const Module& m, Id target);
void setLinkage(Module& m, Id target, std::string_view name, LinkageType type);
std::optional<LinkageType> linkageOf(const Module& m, Id target);

}  // namespace spirula
