#include "from_mlir/lowering/lowering.h"

#include <algorithm>
#include <utility>

#include "from_mlir/ops/large_vectors.h"
#include "from_mlir/types/small_floats.h"

namespace spirula::from_mlir {
namespace {

[[noreturn]] void refuseAsValue(Loc loc, Operation op, Value value) {
  fail(loc, "'{}' cannot work on '{}' in a kernel; lower it with mlir-opt --one-shot-bufferize",
       op.name(), value.type().text());
}

}  // namespace

Id Lowering::valueType(Operation op, size_t index) {
  const Id type = resultType(op, index).value;
  if (!type) refuseAsValue(loc, op, op.result(index));
  return type;
}

Id Lowering::operand(Operation op, size_t index) {
  const Id id = lookUp(op.operand(index)).id;
  if (!id) refuseAsValue(loc, op, op.operand(index));
  return id;
}

const MemRef& Lowering::memref(Operation op, size_t index) {
  const MemRef* buffer = lookUp(op.operand(index)).memref;
  if (!buffer)
    fail(loc, "'{}' needs a memref, not '{}'", op.name(), op.operand(index).type().text());
  return *buffer;
}

const MemRef& Lowering::rankedMemRef(Operation op, size_t index) {
  const MemRef& buffer = memref(op, index);
  if (!buffer.isRanked) {
    fail(loc, "'{}' needs the shape, but an unranked memref that is passed is only a pointer",
         op.name());
  }
  return buffer;
}

std::vector<Id> Lowering::operands(Operation op, size_t from, size_t count) {
  std::vector<Id> ids(std::min(count, op.operandCount() - from));
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = operand(op, from + i);
  return ids;
}

Values Lowering::values(Operation op, size_t from, size_t count) {
  Values list(std::min(count, op.operandCount() - from));
  for (size_t i = 0; i < list.size(); ++i) list[i] = lookUp(op.operand(from + i));
  return list;
}

std::vector<Id> Lowering::mixedList(Operation op, std::string_view name, size_t& next) {
  std::vector<Id> ids;
  for (const int64_t number : op.attr(name).integers()) {
    if (number == kDynamic && next >= op.operandCount()) {
      fail(loc, "'{}' has too few operands for its '{}'", op.name(), name);
    }
    ids.push_back(number == kDynamic ? operand(op, next++) : index(number));
  }
  return ids;
}

Id Lowering::bind(Value value, Lowered lowered) {
  values_[value] = lowered;
  return {};
}

Id Lowering::bindResults(Operation op, const Values& results) {
  assert(results.size() == op.resultCount());
  for (size_t i = 0; i < results.size(); ++i) bind(op.result(i), results[i]);
  return {};
}

void Lowering::bindArguments(SourceBlock block, const Values& arguments) {
  assert(arguments.size() == block.argumentCount());
  for (size_t i = 0; i < arguments.size(); ++i) bind(block.argument(i), arguments[i]);
}

Id Lowering::index(int64_t value) {
  if ((value < INT32_MIN || value > int64_t{UINT32_MAX}) &&
      bitWidth(m, module.types.indexType()) == 32) {
    fail(loc, "{} does not fit in an index of 32 bits; use i64", value);
  }
  return intConstant(m, module.types.indexType(), value);
}

Id Lowering::add(Id left, Id right) {
  const auto a = constantBits(m, left), b = constantBits(m, right);
  if (a && b) return bitsConstant(m, typeOf(left), *a + *b);
  if (a == 0U) return right;
  return b == 0U ? left : emit(Op::IAdd, typeOf(left), {left, right});
}

Id Lowering::subtract(Id left, Id right) {
  const auto known = constantBits(m, right);
  return known ? add(left, bitsConstant(m, typeOf(left), -*known)) : binary(Op::ISub, left, right);
}

Id Lowering::multiply(Id left, Id right) {
  const auto a = constantBits(m, left), b = constantBits(m, right);
  if (a && b) return bitsConstant(m, typeOf(left), *a * *b);
  if (a == 1U || b == 0U) return right;
  return b == 1U || a == 0U ? left : emit(Op::IMul, typeOf(left), {left, right});
}

void Lowering::moveTo(Operation op) {
  const std::optional<Origin> origin = op.origin();
  if (!origin) return;
  loc = module.input.locations.add(*origin);
  if (module.input.options.debugLines) {
    const Origin place = module.input.locations.spelledOut(*origin);
    line = lineOf(m, stringOf(m, place.file), place.line, place.column);
  }
}

void Lowering::lower(Operation op) {
  moveTo(op);
  const OpRule& rule = module.ruleFor(op, loc);
  const TypeInfo* scalar = op.resultCount() != 0 ? resultType(op).scalar : nullptr;
  const bool mayHaveFlags =
      scalar && (scalar->kind == TypeKind::Float || scalar->width == 1) && op.operandCount() != 0;
  const Id outerFastMath = std::exchange(
      fastMath, mayHaveFlags ? module.fastMathFor(op.attr("fastmath").integer()) : Id{});
  const uint32_t firstId = m.bound();
  if (module.types.hasLargeVectors() && hasLargeVector(*this, op)) {
    lowerWithLargeVectors(*this, op, rule);
  } else if (module.types.hasSmallFloats() && computesWithSmallFloats(*this, op)) {
    lowerInF32(*this, op, rule);
  } else if (const Id result = rule.lower(*this, op)) {
    bind(op.result(), result);
    if (module.input.options.keepNames) nameResult(op, result, firstId);
  }
  fastMath = outerFastMath;
}

void Lowering::nameResult(Operation op, Id result, uint32_t firstId) {
  const Op kind = m.opOf(result);
  if (result.raw < firstId || isConstantOp(kind) || kind == Op::Undef || kind == Op::String) return;
  const std::string_view name = module.input.locations.resultName(op);
  if (!name.empty() && nameOf(m, result).empty()) setName(m, result, name);
}

Operation Lowering::lowerOps(SourceBlock block) {
  const Operation terminator = block.last();
  for (Operation op = block.first(); op != terminator; op = op.next()) lower(op);
  moveTo(terminator);
  return terminator;
}

Values Lowering::lowerBody(SourceBlock block, const Values& arguments) {
  const Loc outerLoc = loc;
  const Id outerLine = line;
  bindArguments(block, arguments);
  Values results = values(lowerOps(block));
  loc = outerLoc;
  line = outerLine;
  return results;
}

}  // namespace spirula::from_mlir
