// Device-side enqueue, as clang spells it.
#include "opencl/lower/lowering.h"
#include "target/layout.h"

namespace spirula::opencl {
namespace {

// One size, or an array of them from memory.
Id sizesAt(Lowering& call, size_t index, Id type) {
  const Id argument = call.arguments[index];
  return isArray(call.m, type) ? call.b.load(type, argument) : argument;
}

// The variable that a pointer is a cast of, if it is that plain.
Id variableBehind(const Lowering& call, Id pointer) {
  pointer = call.beforeGenericCast(pointer);
  return isVariableOp(call.m.opOf(pointer)) ? pointer : Id{};
}

// A block's function, its captured values, and their size and alignment.
void appendBlock(Lowering& call, size_t index, std::vector<Operand>& operands) {
  Module& m = call.m;
  const Id function = call.arguments[index];
  const Id literal = call.arguments[index + 1];
  call.require(m.opOf(function) == Op::Function, "the block must be known when it is compiled");
  operands.insert(operands.end(), {function, call.operand(index + 1, Parameter::ToVoid)});
  if (const Id variable = variableBehind(call, literal)) {
    Layout layout(m);
    const Id type = dataTypeOf(m, variable);
    const uint32_t alignment =
        decorationValue(m, variable, Decoration::Alignment).value_or(layout.alignmentOf(type));
    operands.insert(operands.end(),
                    {u32Constant(m, layout.sizeOf(type)), u32Constant(m, alignment)});
    return;
  }
  // Each block starts with its own size and alignment.
  const Id word = intType(m, 32);
  operands.insert(operands.end(),
                  {call.b.load(word, literal),
                   call.b.load(word, call.b.offsetPointer(literal, int64_t{sizeof(uint32_t)}))});
}

Id rangeAt(Lowering& call, size_t index) {
  if (!isPointer(call.m, call.typeOf(index))) return call.arguments[index];
  return call.b.load(ndRangeType(call.m), call.arguments[index]);
}

void appendLocalSizes(Lowering& call, size_t index, std::vector<Operand>& operands) {
  constexpr uint32_t kMaxLocalArguments = 255;  // SPIR-V's limit on a function's parameters.
  const uint32_t count = call.constant(index);
  call.require(count <= kMaxLocalArguments, "the block has too many arguments");
  const Id size = sizeType(call.m);
  for (uint32_t each = 0; each < count; ++each) {
    const int64_t offset = int64_t{each} * bitWidth(call.m, size) / 8;
    const Id value = call.b.load(size, call.b.offsetPointer(call.arguments[index + 1], offset));
    operands.emplace_back(call.b.intCast(value, intType(call.m, 32)));
  }
}

// (queue, flags, range[, count, wait list, event], function, block[, count, local sizes])
Id lowerEnqueueKernel(Lowering& call) {
  Module& m = call.m;
  const uint32_t detail = call.builtin.row->detail;
  std::vector<Operand> operands{call.asHandle(call.arguments[0], handleTypeOf(m, Primitive::Queue)),
                                call.arguments[1], rangeAt(call, 2)};
  size_t next = 3;
  if ((detail & kHasEvents) != 0) {
    operands.insert(operands.end(), {call.arguments[3], call.operand(4, Parameter::ToClkEvents),
                                     call.operand(5, Parameter::ToClkEvent)});
    next = 6;
  } else {
    const Id none = nullConstant(
        m, pointerType(m, handleTypeOf(m, Primitive::ClkEvent), StorageClass::Generic));
    operands.insert(operands.end(), {u32Constant(m, 0), none, none});
  }
  appendBlock(call, next, operands);
  if ((detail & kHasLocalSizes) != 0) appendLocalSizes(call, next + 2, operands);
  return call.emit(Op::EnqueueKernel, operands);
}

}  // namespace

// ndrange_ND([offset,] global size[, local size])
Id lowerNdRange(Lowering& call) {
  const uint32_t rank = call.builtin.row->detail;
  const Id type = rank == 1 ? call.typeOf(0) : arrayType(call.m, sizeType(call.m), rank);
  const size_t count = call.arguments.size();
  const size_t global = count == 3 ? 1 : 0;
  const Id zero = nullConstant(call.m, type);
  return call.emit(Op::BuildNDRange,
                   {sizesAt(call, global, type), count > 1 ? sizesAt(call, global + 1, type) : zero,
                    count == 3 ? sizesAt(call, 0, type) : zero});
}

Id lowerEnqueue(Lowering& call) {
  const auto op = call.code.as<Op>();
  if (op == Op::EnqueueKernel) return lowerEnqueueKernel(call);
  std::vector<Operand> operands;
  if (call.arguments.size() == 3) operands.emplace_back(rangeAt(call, 0));
  appendBlock(call, operands.size(), operands);
  return call.emit(op, operands);
}

}  // namespace spirula::opencl
