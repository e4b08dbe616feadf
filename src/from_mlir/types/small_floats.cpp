#include "from_mlir/types/small_floats.h"

#include <algorithm>

#include "from_mlir/lowering/lowering.h"

namespace spirula::from_mlir {
namespace {

using enum soft_float::Specials;

constexpr SmallFloat kFormats[] = {
    {"f8E5M2", {{5, 2}, Ieee, 15}},
    {"f8E4M3", {{4, 3}, Ieee, 7}},
    {"f8E3M4", {{3, 4}, Ieee, 3}},
    {"f8E4M3FN", {{4, 3}, NanIsAllOnes, 7}},
    {"f8E5M2FNUZ", {{5, 2}, NanIsMinusZero, 16}},
    {"f8E4M3FNUZ", {{4, 3}, NanIsMinusZero, 8}},
    {"f8E4M3B11FNUZ", {{4, 3}, NanIsMinusZero, 11}},
    {"f6E2M3FN", {{2, 3}, None, 1}},
    {"f6E3M2FN", {{3, 2}, None, 3}},
    {"f4E2M1FN", {{2, 1}, None, 1}},
    {"f8E8M0FNU", {{8, 0}, PowerOfTwo, 127}},
};

// These work in memory, or their results depend on the format.
constexpr std::string_view kNeverWidened[] = {"memref.", "llvm.", "gpu.subgroup_mma", "spirv.",
                                              "math.isnormal"};

bool startsWithAny(std::string_view name, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

bool computes(std::string_view name) {
  static constexpr std::string_view kComputing[] = {"arith.",
                                                    "math.",
                                                    "llvm.",
                                                    "gpu.subgroup_mma",
                                                    "complex.",
                                                    "vector.fma",
                                                    "vector.reduction",
                                                    "vector.scan",
                                                    "vector.contract",
                                                    "vector.multi_reduction",
                                                    "vector.outerproduct",
                                                    "vector.print",
                                                    "gpu.printf",
                                                    "gpu.all_reduce",
                                                    "gpu.subgroup_reduce",
                                                    "memref.atomic_rmw",
                                                    "affine.parallel",
                                                    "spirv."};
  static constexpr std::string_view kMoving[] = {
      "arith.constant", "arith.select",       "arith.bitcast",       "arith.extf",
      "arith.truncf",   "arith.scaling_extf", "arith.scaling_truncf"};
  return startsWithAny(name, kComputing) && !startsWithAny(name, kMoving);
}

}  // namespace

const SmallFloat* findSmallFloat(std::string_view name) {
  const SmallFloat* found = std::ranges::find(kFormats, name, &SmallFloat::name);
  return found == std::end(kFormats) ? nullptr : found;
}

Id widenToF32(Lowering& l, const TypeInfo& type, Id value) {
  const SmallFloat* format = type.scalar->smallFloat;
  Formula f(l);
  return format ? soft_float::decode(f(value), format->encoding).id() : value;
}

Id roundFromF32(Lowering& l, const TypeInfo& type, Id value) {
  const SmallFloat* format = type.scalar->smallFloat;
  if (!format) return value;
  Formula f(l);
  return soft_float::encode(f(value), format->encoding).toInt(format->encoding.width()).id();
}

bool computesWithSmallFloats(Lowering& l, Operation op) {
  const size_t operands = op.operandCount();
  for (size_t i = 0; i < operands + op.resultCount(); ++i) {
    const TypeInfo& type = i < operands ? l.operandType(op, i) : l.resultType(op, i - operands);
    if (!type.scalar->smallFloat || !computes(op.name())) continue;
    const bool hasBody = op.regionCount() != 0 && op.region();
    if (!hasBody && !startsWithAny(op.name(), kNeverWidened)) return true;
    fail(l.loc, "'{}' cannot compute with {}; convert with 'arith.extf' and 'arith.truncf'",
         op.name(), type.scalar->name);
  }
  return false;
}

void lowerInF32(Lowering& l, Operation op, const OpRule& rule) {
  const Values narrow = l.values(op);
  for (size_t i = 0; i < narrow.size(); ++i) {
    const TypeInfo& type = l.operandType(op, i);
    if (type.scalar->smallFloat) l.bind(op.operand(i), widenToF32(l, type, narrow[i].id));
  }
  l.widensSmallFloats = true;
  if (const Id result = rule.lower(l, op)) l.bind(op.result(), result);
  l.widensSmallFloats = false;
  for (size_t i = 0; i < narrow.size(); ++i) l.bind(op.operand(i), narrow[i]);
  for (size_t i = 0; i < op.resultCount(); ++i) {
    const TypeInfo& type = l.resultType(op, i);
    if (!type.scalar->smallFloat) continue;
    l.bind(op.result(i), roundFromF32(l, type, l.lookUp(op.result(i)).id));
  }
}

}  // namespace spirula::from_mlir
