// Appends instructions to a function. What it emits may be pre-legal, and has no merges.
#pragma once

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/module.h"
#include "ir/types.h"
#include "support/function_ref.h"

namespace spirula {

// A new function with its parameters, and no blocks.
Function& addFunction(Module& m, Id resultType, Ids paramTypes, Loc loc = {});
// Recomputes the function's type after a change to its parameters or result type.
void updateFunctionType(Module& m, const Function& function);
// A pre-legal kernel: the execution model is Kernel, whatever the target.
Id addKernelEntryPoint(Module& m, Id function, std::string_view name);
void addExecutionMode(Module& m, Id function, ExecutionMode mode, Operands parameters = {});
// A pre-legal module-level variable, whose value is an untyped pointer.
Id addGlobalVariable(Module& m, Id dataType, StorageClass storage, Id initializer = {},
                     Loc loc = {});

enum class Sign : uint8_t { Unsigned, Signed };

class Builder {
 public:
  explicit Builder(Module& module) : m(module) {}

  Module& m;
  Loc loc;  // Each new instruction gets this location and this line.
  Id line;
  Id fastMath;  // Annotations from `fastMathAnnotations`, for each new float operation.

  // Goes on at the end of the function's last block, if it has one.
  void enter(Function& function);
  Function& function() const { return *function_; }
  Id newLabel() { return m.create(Op::Label, {}, {}, loc); }
  // Appends a block to the function, and goes on in it.
  void startBlock(Id label);
  // Goes on at the end of an earlier block.
  void resumeBlock(size_t index) { block_ = index; }
  size_t blockIndex() const { return block_; }
  Block& block() const { return function_->blocks[block_]; }
  Id currentLabel() const { return block().label; }

  // Exactly this instruction. `type` is none if it has no result.
  Id emit(Op op, Id type, Operands operands);
  Id append(Id inst) {
    block().insts.push_back(inst);
    return inst;
  }

  // The result has the type of the first operand. Integer operations take bools too, as one-bit
  // integers, and come out as logical ones.
  Id unary(Op op, Id value);
  Id binary(Op op, Id left, Id right);
  // With a constant of the same type on the right.
  Id binary(Op op, Id left, int64_t right) {
    return binary(op, left, intConstant(m, m.typeOf(left), right));
  }
  // The result is a bool, or a vector of them. Integer comparisons take bools too.
  Id compare(Op op, Id left, Id right);
  Id compare(Op op, Id left, int64_t right) {
    return compare(op, left, intConstant(m, m.typeOf(left), right));
  }
  // A scalar condition may choose between values of any type.
  Id select(Id condition, Id ifTrue, Id ifFalse);

  // Each of these returns the value itself if it already has the type.
  // Truncates or extends, from and to bools too.
  Id intCast(Id value, Id type, Sign sign = Sign::Unsigned);
  Id floatCast(Id value, Id type);
  Id bitcast(Id value, Id type);
  // These take and make bools too.
  Id intToFloat(Id value, Id type, Sign sign);
  Id floatToInt(Id value, Id type, Sign sign);

  // These see through constants, and `extract` through OpCompositeConstruct.
  Id extract(Id composite, uint32_t index);
  Id construct(Id type, Ids parts);
  Id splat(Id scalar, Id type);  // The scalar itself unless `type` is a vector.
  Id insert(Id composite, Id part, uint32_t index);

  Id extInst(ClOp op, Id type, Operands operands);
  Id extInst(GlslOp op, Id type, Operands operands);
  Id call(Id function, Ids arguments);

  // Pre-legal memory. A pointer is untyped, and an alignment of zero means the type's own.
  Id localVariable(Id dataType);
  // `pointer` plus `index`, taken as signed, times `stride` bytes.
  Id offsetPointer(Id pointer, Id index, uint32_t stride, bool inBounds = true);
  Id offsetPointer(Id pointer, int64_t bytes, bool inBounds = true);
  Id load(Id type, Id pointer, uint32_t alignment = 0, MemoryAccess access = MemoryAccess::None);
  Id store(Id pointer, Id value, uint32_t alignment = 0, MemoryAccess access = MemoryAccess::None);
  // The same address as a typed pointer, for an instruction that demands a pointee type.
  Id typedPointer(Id pointer, Id pointee);
  // One component of a built-in variable, or all of it, as any integer type.
  Id readBuiltIn(BuiltIn builtIn, Id type, Id component = {});

  void branch(Id target) { emit(Op::Branch, {}, {target}); }
  void branchIf(Id condition, Id ifTrue, Id ifFalse) {
    emit(Op::BranchConditional, {}, {condition, ifTrue, ifFalse});
  }

  // Control flow from callbacks, which may make blocks of their own.
  void ifThen(Id condition, FunctionRef<void()> body);
  Id ifThenElse(Id condition, FunctionRef<Id()> thenValue, FunctionRef<Id()> elseValue);
  // Runs `body` at least once. It gets the carried values, replaces them with the next ones, and
  // returns whether to go round again. The result is the last values.
  std::vector<Id> doWhile(Ids initial, FunctionRef<Id(std::vector<Id>& carried)> body);
  // Runs `body` for each index from zero up to the unsigned `count`.
  void repeat(Id count, FunctionRef<void(Id index)> body);

 private:
  Function* function_ = nullptr;
  size_t block_ = 0;
};

}  // namespace spirula
