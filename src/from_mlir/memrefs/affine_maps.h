// Affine expressions, and memrefs whose layout is one that has no strides. Memory then holds the
// results of the map in row-major order, as after `--normalize-memrefs`.
#pragma once

#include "from_mlir/lowering/lowering.h"

namespace spirula::from_mlir {

// `kind` is that of a binary expression.
Id applyAffine(Lowering& l, AffineExpr::Kind kind, Id left, Id right);
Id evaluate(Lowering& l, AffineExpr expr, Ids dimensions, Ids symbols);

// One more than the largest value of each result of the layout.
std::vector<Id> extentsOf(Lowering& l, const TypeInfo& type, const MemRef& memref);
// Their product, if the type says.
std::optional<uint64_t> staticMappedSpan(const TypeInfo& type);

// How many elements lie before the one at `indices`.
Id mappedIndex(Lowering& l, const MemRef& memref, Ids indices);

}  // namespace spirula::from_mlir
