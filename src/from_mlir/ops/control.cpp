// The scf, cf, func and ub dialects.
#include <algorithm>

#include "from_mlir/lowering/join.h"
#include "from_mlir/memrefs/descriptors.h"
#include "from_mlir/ops/rules.h"

namespace spirula::from_mlir {
namespace {

Id forLoop(Lowering& l, Operation op) {
  LoopBounds bounds{l.operand(op, 0), l.operand(op, 1), l.operand(op, 2)};
  if (op.attr("unsignedCmp")) bounds.sign = Sign::Unsigned;
  bounds.mayWrap =
      l.operandType(op).kind != TypeKind::Index && constantBits(l.m, bounds.step) != 1U;
  return lowerCountedLoop(l, op, bounds, 3);
}

Id whileLoop(Lowering& l, Operation op) {
  Join header(l, argumentTypes(l, op.region(0)));
  header.jump(l.values(op));
  Values passed = l.lowerBody(op.region(0), header.startLoop());
  const Id inside = l.newLabel(), after = l.newLabel();
  l.branchIf(passed[0].id, inside, after);
  passed.erase(passed.begin());
  l.startBlock(inside);
  header.jump(l.lowerBody(op.region(1), passed));
  header.finish();
  l.startBlock(after);
  return l.bindResults(op, passed);
}

Id conditional(Lowering& l, Operation op) { return lowerConditional(l, op, l.operand(op)); }

// The first region is the default.
Id indexSwitch(Lowering& l, Operation op) {
  Join after(l, resultTypes(l, op));
  std::vector<Id> labels{l.newLabel()};
  std::vector<Operand> operands{l.operand(op), labels[0]};
  for (const int64_t value : op.attr("cases").integers()) {
    labels.push_back(l.newLabel());
    if (signExtend(static_cast<uint64_t>(value), bitWidth(l.m, l.typeOf(l.operand(op)))) != value) {
      fail(l.loc, "the case {} does not fit in an index of 32 bits", value);
    }
    appendCase(l.m, operands, value, labels.back());
  }
  l.emit(Op::Switch, {}, operands);
  for (size_t i = 0; i < labels.size(); ++i) {
    l.startBlock(labels[i]);
    after.jump(l.lowerBody(op.region(i)));
  }
  return l.bindResults(op, after.start());
}

Id executeRegion(Lowering& l, Operation op) { return l.bindResults(op, inlineRegion(l, op, {})); }

Id callSymbol(Lowering& l, Operation op, std::string_view name, size_t firstArgument) {
  const Operation callee = l.module.symbol(name, l.loc);
  const Types types = resultTypes(l, op);
  bool passesLargeVector = std::ranges::any_of(types, &TypeInfo::isLargeVector);
  for (size_t i = firstArgument; i < op.operandCount(); ++i) {
    passesLargeVector |= l.operandType(op, i).isLargeVector();
  }
  // Only the body tells where a returned memref is, which may be in memory that it allocates.
  if (callee.name() == "func.func" && callee.region() &&
      (passesLargeVector || std::ranges::any_of(types, &TypeInfo::isBuffer))) {
    return l.bindResults(op, inlineCall(l, op, callee, l.values(op, firstArgument)));
  }
  std::vector<Id> arguments;
  std::vector<StorageClass> storage;
  for (size_t i = firstArgument; i < op.operandCount(); ++i) {
    const Lowered value = l.lookUp(op.operand(i));
    if (value.memref) storage.push_back(storageOf(l.m, l.typeOf(value.memref->pointer)));
    appendFields(l, l.operandType(op, i), value, arguments);
  }
  const Id result = l.call(l.module.callee(callee, storage, l.loc).id, arguments);

  uint32_t count = 0;
  for (const TypeInfo* type : types) count += static_cast<uint32_t>(fieldCount(*type));
  std::vector<Id> fields;
  fields.reserve(count);
  for (uint32_t i = 0; i < count; ++i) fields.push_back(count == 1 ? result : l.extract(result, i));
  std::span<const Id> rest = fields;
  for (size_t i = 0; i < types.size(); ++i) l.bind(op.result(i), takeFields(l, *types[i], rest));
  return {};
}

Id call(Lowering& l, Operation op) { return callSymbol(l, op, op.attr("callee").string(), 0); }

// A function value is its name, which cannot be passed on.
Id functionConstant(Lowering& l, Operation op) { return stringOf(l.m, op.attr("value").string()); }

Id callIndirect(Lowering& l, Operation op) {
  return callSymbol(l, op, readString(l.m[l.operand(op)].operands()), 1);
}

Id poisonValue(Lowering& l, Operation op) {
  return l.bind(op.result(), poison(l, l.resultType(op)));
}

constexpr OpRule kRules[] = {
    {"scf.for", forLoop},
    {"scf.if", conditional},
    {"scf.while", whileLoop},
    {"scf.index_switch", indexSwitch},
    {"scf.execute_region", executeRegion},

    {"scf.yield", lowerWithParent},
    {"scf.condition", lowerWithParent},
    {"scf.reduce", lowerWithParent},
    {"scf.reduce.return", lowerWithParent},
    {"scf.forall.in_parallel", lowerWithParent},
    {"cf.br", lowerWithParent},
    {"cf.cond_br", lowerWithParent},
    {"cf.switch", lowerWithParent},
    {"func.func", lowerWithParent,
     "No recursion. One without a body is an import, which Vulkan lacks"},
    {"func.return", lowerWithParent},
    {"func.call", call},
    {"func.constant", functionConstant, "Only as the callee of `func.call_indirect`"},
    {"func.call_indirect", callIndirect, "Only of a `func.constant`"},
    {"ub.poison", poisonValue},
    {"ub.unreachable", lowerWithParent},
};

}  // namespace

Rules controlRules() { return kRules; }

}  // namespace spirula::from_mlir
