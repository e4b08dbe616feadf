#include "from_mlir/ops/rules.h"

#include <algorithm>
#include <array>

#include "from_mlir/lowering/constants.h"
#include "from_mlir/memrefs/descriptors.h"
#include "from_mlir/ops/large_vectors.h"

namespace spirula::from_mlir {
namespace {

constexpr Rules (*kTables[])() = {
    arithRules,      controlRules,  memrefRules,       gpuRules,          mathRules,
    memrefViewRules, affineRules,   complexRules,      gpuGroupRules,     gpuMatrixRules,
    indexRules,      printRules,    vectorMemoryRules, vectorReduceRules, vectorShapeRules,
    spirvRules,      parallelRules, llvmRules,
};

}  // namespace

std::vector<OpRule> allRules() {
  std::vector<OpRule> rules;
  for (const auto table : kTables) {
    const Rules part = table();
    rules.insert(rules.end(), part.begin(), part.end());
  }
  std::ranges::sort(rules, {}, &OpRule::name);
  return rules;
}

const OpRule* findRule(std::string_view name) {
  if (name.starts_with("spirv.")) name = "spirv.*";
  for (const auto table : kTables) {
    for (const OpRule& rule : table()) {
      if (rule.name == name) return &rule;
    }
  }
  return nullptr;
}

Id lowerToNothing(Lowering&, Operation) { return {}; }

Id lowerToOperands(Lowering& l, Operation op) {
  return l.bindResults(op, l.values(op, 0, op.resultCount()));
}

Id lowerWithParent(Lowering& l, Operation op) {
  fail(l.loc, "'{}' is out of place in '{}'", op.name(), op.parent().name());
}

Id lowerConstant(Lowering& l, Operation op) {
  const TypeInfo& type = l.resultType(op);
  const Attr value = op.attr("value");
  if (!type.isBuffer()) return valueConstant(l, type, value);
  Id variable = l.module.variables[value];
  if (!variable) variable = bufferVariable(l, type, StorageClass::UniformConstant, value);
  l.module.variables[value] = variable;
  return l.bindMemRef(op, describe(l, type, variable));
}

Id callBuiltin(Lowering& l, Operation op, ClOp function) {
  std::array<Operand, 3> arguments;
  const size_t count = op.operandCount();
  for (size_t i = 0; i < count; ++i) arguments[i] = l.operand(op, i);
  return l.extInst(function, l.valueType(op), std::span(arguments).first(count));
}

Id compareIntegers(Lowering& l, Operation op, int64_t predicate) {
  static constexpr Op kComparisons[] = {
      Op::IEqual,       Op::INotEqual,         Op::SLessThan, Op::SLessThanEqual,
      Op::SGreaterThan, Op::SGreaterThanEqual, Op::ULessThan, Op::ULessThanEqual,
      Op::UGreaterThan, Op::UGreaterThanEqual,
  };
  return l.compare(kComparisons[predicate], l.operand(op, 0), l.operand(op, 1));
}

expand::Combine combiningKind(Attr attr) {
  using enum expand::Combine;
  static constexpr expand::Combine kKinds[] = {
      Add,    Mul, UnsignedMin, SignedMin, MinNum,  UnsignedMax, SignedMax,
      MaxNum, And, Or,          Xor,       Minimum, Maximum};
  return kKinds[attr.integer()];
}

std::optional<expand::Combine> atomicKind(Attr attr) {
  using enum expand::Combine;
  static constexpr std::optional<expand::Combine> kKinds[] = {
      Add,     Add,    And,       std::nullopt, Maximum, MaxNum, SignedMax, UnsignedMax,
      Minimum, MinNum, SignedMin, UnsignedMin,  Mul,     Mul,    Or,        Xor};
  return kKinds[attr.integer()];
}

Id enclosingMask(Lowering& l, Operation op) {
  const Operation masking = op.parent();
  if (masking.name() != "vector.mask") return {};
  return flatten(l, l.operandType(masking), l.lookUp(masking.operand(0)));
}

}  // namespace spirula::from_mlir
