// The generic "spirv.Op..." ops, whose operands the grammar names, and decorations as attributes.
#pragma once

#include "text/parse/context.h"

namespace spirula::text {

// The block that a merge instruction names by a string.
using LabelResolver = FunctionRef<Id(std::string_view label, Loc loc)>;

// After `parseGenericSyntax`: puts the instruction's operands in `Context::words`. They come from
// the op's attributes and, where those have no id, from its values from `firstUse` on.
void encodeOperands(Context& c, const OpHead& head, size_t firstUse = 0);
void encodeOperands(Context& c, const OpHead& head, LabelResolver label);

// Adds the name or the decoration that an op such as "spirv.OpDecorate" stands for. Its target is
// its attribute `target`, or else its first value, or else `fallback`.
void addAnnotation(Context& c, const OpHead& head, Id fallback = {});
void addLateAnnotations(Context& c);

// Makes a decoration of each attribute that is not the op's own, nor another dialect's.
void applyDecorations(Context& c, AttrList attributes, Id target,
                      FunctionRef<bool(std::string_view key)> isOwn);
// The same for the dictionary `decorations` of a generic op.
void applyNestedDecorations(Context& c, const OpHead& head, Id target);

// An instruction that the dialect's own structure stands for, and that no generic op may add.
bool isStructuralOp(Op op);

// A symbol, a type, a string or a constant.
Id idFrom(Context& c, const Attr& attribute);

}  // namespace spirula::text
