#include "ir/builder.h"

#include <algorithm>

#include "ir/fast_math.h"
#include "ir/views.h"

namespace spirula {
namespace {

// Two lists as one, on the stack if they are short. It lasts to the end of the expression.
class Joined {
 public:
  Joined(Operands head, auto tail) : size_(head.size() + tail.size()) {
    if (size_ > std::size(few_)) many_.resize(size_);
    Operand* next = many_.empty() ? few_ : many_.data();
    for (const Operand operand : head) *next++ = operand;
    for (const Operand operand : tail) *next++ = operand;
  }
  operator Operands() const { return std::span(many_.empty() ? few_ : many_.data(), size_); }

 private:
  size_t size_;
  Operand few_[8];
  std::vector<Operand> many_;
};

Id emitAccess(Builder& b, Op op, Id type, Operands head, uint32_t alignment, MemoryAccess access) {
  Operand words[4];
  size_t size = std::ranges::copy(head, words).out - words;
  if (alignment != 0) access |= MemoryAccess::Aligned;
  if (access != MemoryAccess::None) words[size++] = access;
  if (alignment != 0) words[size++] = alignment;
  return b.emit(op, type, std::span(words, size));
}

}  // namespace

Function& addFunction(Module& m, Id resultType, Ids paramTypes, Loc loc) {
  const Id type = functionType(m, resultType, paramTypes);
  Function& function = m.functions.emplace_back();
  function.id = m.create(Op::Function, resultType, {FunctionControl::None, type}, loc);
  function.params.reserve(paramTypes.size());
  for (const Id param : paramTypes) {
    function.params.push_back(m.create(Op::FunctionParameter, param, {}, loc));
  }
  return function;
}

void updateFunctionType(Module& m, const Function& function) {
  std::vector<Id> types = function.params;
  for (Id& type : types) type = m.typeOf(type);
  m[function.id].set(view::Function::kType, functionType(m, m.typeOf(function.id), types));
}

Id addKernelEntryPoint(Module& m, Id function, std::string_view name) {
  std::vector<Operand> operands{ExecutionModel::Kernel, function};
  appendString(operands, name);
  return m.entryPoints.emplace_back(m.create(Op::EntryPoint, {}, operands, m[function].loc));
}

void addExecutionMode(Module& m, Id function, ExecutionMode mode, Operands parameters) {
  const auto takes =
      spec::findEnumerant(OperandKind::ExecutionMode, static_cast<uint32_t>(mode))->parameters;
  const bool takesIds = !takes.empty() && takes[0].kind == OperandKind::IdRef;
  m.executionModes.push_back(m.create(takesIds ? Op::ExecutionModeId : Op::ExecutionMode, {},
                                      Joined({function, mode}, parameters), m[function].loc));
}

Id addGlobalVariable(Module& m, Id dataType, StorageClass storage, Id initializer, Loc loc) {
  const Operand operands[] = {storage, dataType, initializer};
  return m.globals.emplace_back(m.create(Op::UntypedVariableKHR, untypedPointerType(m, storage),
                                         std::span(operands, initializer ? 3 : 2), loc));
}

void Builder::enter(Function& function) {
  function_ = &function;
  block_ = function.blocks.empty() ? 0 : function.blocks.size() - 1;
}

void Builder::startBlock(Id label) {
  block_ = function_->blocks.size();
  function_->blocks.push_back({label});
}

Id Builder::emit(Op op, Id type, Operands operands) {
  const Id id = m.create(op, type, operands, loc);
  m[id].line = line;
  if (fastMath && takesFastMath(m, m[id])) m[id].annotations = fastMath;
  std::vector<Id>& insts = block().insts;
  if (insts.capacity() == 0) insts.reserve(8);
  insts.push_back(id);
  return id;
}

Id Builder::unary(Op op, Id value) {
  const Id type = m.typeOf(value);
  if (isBool(m, type)) {
    if (op == Op::SNegate || op == Op::BitCount || op == Op::BitReverse) return value;
    if (op == Op::Not) op = Op::LogicalNot;
  }
  return emit(op, type, {value});
}

Id Builder::binary(Op op, Id left, Id right) {
  const Id type = m.typeOf(left);
  if (!isBool(m, type)) return emit(op, type, {left, right});
  switch (op) {
  case Op::IAdd:
  case Op::ISub:
  case Op::BitwiseXor: return emit(Op::LogicalNotEqual, type, {left, right});
  case Op::IMul:
  case Op::BitwiseAnd: return emit(Op::LogicalAnd, type, {left, right});
  case Op::BitwiseOr: return emit(Op::LogicalOr, type, {left, right});
  // In one bit, the only defined divisor is one, and the only defined shift is zero.
  case Op::UDiv:
  case Op::SDiv:
  case Op::ShiftLeftLogical:
  case Op::ShiftRightLogical:
  case Op::ShiftRightArithmetic: return left;
  case Op::UMod:
  case Op::SRem:
  case Op::SMod: return bitsConstant(m, type, 0);
  default: return emit(op, type, {left, right});
  }
}

Id Builder::compare(Op op, Id left, Id right) {
  const Id type = withScalar(m, m.typeOf(left), boolType(m));
  if (m.typeOf(left) != type) return emit(op, type, {left, right});
  // Taken as signed, true is -1, and so the order is reversed.
  switch (op) {
  case Op::IEqual: return binary(Op::LogicalEqual, left, right);
  case Op::INotEqual: return binary(Op::LogicalNotEqual, left, right);
  case Op::ULessThan:
  case Op::SGreaterThan: return binary(Op::LogicalAnd, unary(Op::LogicalNot, left), right);
  case Op::UGreaterThan:
  case Op::SLessThan: return binary(Op::LogicalAnd, left, unary(Op::LogicalNot, right));
  case Op::ULessThanEqual:
  case Op::SGreaterThanEqual: return binary(Op::LogicalOr, unary(Op::LogicalNot, left), right);
  case Op::UGreaterThanEqual:
  case Op::SLessThanEqual: return binary(Op::LogicalOr, left, unary(Op::LogicalNot, right));
  default: return emit(op, type, {left, right});
  }
}

Id Builder::select(Id condition, Id ifTrue, Id ifFalse) {
  return emit(Op::Select, m.typeOf(ifTrue), {condition, ifTrue, ifFalse});
}

Id Builder::intCast(Id value, Id type, Sign sign) {
  const Id from = m.typeOf(value);
  if (from == type) return value;
  const uint32_t fromWidth = bitWidth(m, from), toWidth = bitWidth(m, type);
  if (const std::optional<uint64_t> bits = splatBits(m, value); bits && fromWidth <= 64) {
    return sign == Sign::Signed ? intConstant(m, type, signExtend(*bits, fromWidth))
                                : bitsConstant(m, type, *bits);
  }
  if (isBool(m, from)) {
    const Id one = intConstant(m, type, sign == Sign::Signed ? -1 : 1);
    return select(value, one, intConstant(m, type, 0));
  }
  if (isBool(m, type)) return compare(Op::INotEqual, binary(Op::BitwiseAnd, value, 1), 0);
  if (fromWidth == toWidth) return bitcast(value, type);
  return emit(sign == Sign::Signed && toWidth > fromWidth ? Op::SConvert : Op::UConvert, type,
              {value});
}

Id Builder::floatCast(Id value, Id type) {
  if (m.typeOf(value) == type) return value;
  if (bitWidth(m, m.typeOf(value)) == bitWidth(m, type)) {
    value = floatCast(value, withScalar(m, type, floatType(m, 32)));
  }
  return emit(Op::FConvert, type, {value});
}

Id Builder::bitcast(Id value, Id type) {
  return m.typeOf(value) == type ? value : emit(Op::Bitcast, type, {value});
}

Id Builder::intToFloat(Id value, Id type, Sign sign) {
  if (isBool(m, m.typeOf(value))) {
    const Id one = floatConstant(m, type, sign == Sign::Signed ? -1 : 1);
    return select(value, one, floatConstant(m, type, 0));
  }
  return emit(sign == Sign::Signed ? Op::ConvertSToF : Op::ConvertUToF, type, {value});
}

Id Builder::floatToInt(Id value, Id type, Sign sign) {
  if (isBool(m, type)) {
    return intCast(floatToInt(value, withScalar(m, type, intType(m, 32)), sign), type);
  }
  return emit(sign == Sign::Signed ? Op::ConvertFToS : Op::ConvertFToU, type, {value});
}

Id Builder::extract(Id composite, uint32_t index) {
  if (const Id part = constantPart(m, composite, index)) return part;
  const Inst& inst = m[composite];
  if (inst.op == Op::CompositeConstruct && partCount(m, inst.type) == inst.size &&
      index < inst.size && m.typeOf(inst.id(index)) == partType(m, inst.type, index)) {
    return inst.id(index);
  }
  return emit(Op::CompositeExtract, partType(m, inst.type, index), {composite, index});
}

Id Builder::construct(Id type, Ids parts) {
  if (partCount(m, type) == parts.size() &&
      std::ranges::all_of(parts, [&](Id part) { return isFixedConstant(m, part); })) {
    return compositeConstant(m, type, parts);
  }
  return emit(Op::CompositeConstruct, type, Joined({}, parts));
}

Id Builder::splat(Id scalar, Id type) {
  return isVector(m, type) ? construct(type, std::vector<Id>(laneCount(m, type), scalar)) : scalar;
}

Id Builder::insert(Id composite, Id part, uint32_t index) {
  return emit(Op::CompositeInsert, m.typeOf(composite), {part, composite, index});
}

Id Builder::extInst(ClOp op, Id type, Operands operands) {
  return emit(Op::ExtInst, type, Joined({importOf(m, ExtSet::OpenClStd), op}, operands));
}

Id Builder::extInst(GlslOp op, Id type, Operands operands) {
  return emit(Op::ExtInst, type, Joined({importOf(m, ExtSet::GlslStd450), op}, operands));
}

Id Builder::call(Id function, Ids arguments) {
  return emit(Op::FunctionCall, m.typeOf(function), Joined({function}, arguments));
}

Id Builder::localVariable(Id dataType) {
  const Id type = untypedPointerType(m, StorageClass::Function);
  return function_->variables.emplace_back(
      m.create(Op::UntypedVariableKHR, type, {StorageClass::Function, dataType}, loc));
}

Id Builder::offsetPointer(Id pointer, Id index, uint32_t stride, bool inBounds) {
  if (stride == 0 || constantBits(m, index) == 0U) return pointer;
  if (isBool(m, m.typeOf(index))) {
    index = intCast(index, withScalar(m, m.typeOf(index), sizeType(m)), Sign::Signed);
  }
  return emit(Op::PtrOffset, m.typeOf(pointer), {pointer, index, stride, inBounds ? 1U : 0U});
}

Id Builder::offsetPointer(Id pointer, int64_t bytes, bool inBounds) {
  if (bytes == 0) return pointer;
  const Id type = bytes == static_cast<int32_t>(bytes) ? intType(m, 32) : sizeType(m);
  return offsetPointer(pointer, intConstant(m, type, bytes), 1, inBounds);
}

Id Builder::load(Id type, Id pointer, uint32_t alignment, MemoryAccess access) {
  return emitAccess(*this, Op::Load, type, {pointer}, alignment, access);
}

Id Builder::store(Id pointer, Id value, uint32_t alignment, MemoryAccess access) {
  return emitAccess(*this, Op::Store, {}, {pointer, value}, alignment, access);
}

Id Builder::typedPointer(Id pointer, Id pointee) {
  return bitcast(pointer, pointerType(m, pointee, storageOf(m, m.typeOf(pointer))));
}

Id Builder::readBuiltIn(BuiltIn builtIn, Id type, Id component) {
  return component ? emit(Op::ReadBuiltIn, type, {builtIn, component})
                   : emit(Op::ReadBuiltIn, type, {builtIn});
}

void Builder::ifThen(Id condition, FunctionRef<void()> body) {
  const Id inside = newLabel(), after = newLabel();
  branchIf(condition, inside, after);
  startBlock(inside);
  body();
  branch(after);
  startBlock(after);
}

Id Builder::ifThenElse(Id condition, FunctionRef<Id()> thenValue, FunctionRef<Id()> elseValue) {
  const Id thenLabel = newLabel(), elseLabel = newLabel(), after = newLabel();
  branchIf(condition, thenLabel, elseLabel);
  const auto arm = [&](Id label, FunctionRef<Id()> compute) {
    startBlock(label);
    const Id value = compute();
    branch(after);
    return std::pair(value, currentLabel());
  };
  const auto [first, firstEnd] = arm(thenLabel, thenValue);
  const auto [second, secondEnd] = arm(elseLabel, elseValue);
  startBlock(after);
  return first ? emit(Op::Phi, m.typeOf(first), {first, firstEnd, second, secondEnd}) : Id{};
}

std::vector<Id> Builder::doWhile(Ids initial, FunctionRef<Id(std::vector<Id>&)> body) {
  const Id before = currentLabel(), header = newLabel(), after = newLabel();
  branch(header);
  startBlock(header);
  std::vector<Id> phis;
  phis.reserve(initial.size());
  for (const Id value : initial) {
    phis.push_back(emit(Op::Phi, m.typeOf(value), {value, before, value, before}));
  }
  std::vector<Id> carried = phis;
  const Id again = body(carried);
  for (size_t index = 0; index < phis.size(); ++index) {
    m[phis[index]].set(view::Phi::valueAt(1), carried[index]);
    m[phis[index]].set(view::Phi::predecessorAt(1), currentLabel());
  }
  branchIf(again, header, after);
  startBlock(after);
  return carried;
}

void Builder::repeat(Id count, FunctionRef<void(Id)> body) {
  const auto loop = [&] {
    doWhile({intConstant(m, m.typeOf(count), 0)}, [&](std::vector<Id>& carried) {
      body(carried[0]);
      carried[0] = binary(Op::IAdd, carried[0], 1);
      return compare(Op::ULessThan, carried[0], count);
    });
  };
  const std::optional<uint64_t> known = constantBits(m, count);
  if (!known) return ifThen(compare(Op::INotEqual, count, 0), loop);
  if (*known != 0) loop();
}

}  // namespace spirula
