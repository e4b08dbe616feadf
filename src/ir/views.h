// Names for the operands of instructions.
//
//   const view::Store store{m[id]};
//   use(store.pointer, store.value);
//   m[id].set(view::Store::kValue, other);
//
// A view copies the operands out, which costs nothing for those that go unused, and so does not see
// later changes. An optional id that is absent is none. A debug build checks the opcode.
#pragma once

#include "ir/module.h"

namespace spirula::view {

// An instruction with one of these opcodes; with none given, any.
template <Op... Ops>
class Of {
 public:
  Of(const Inst& inst) : inst_(&inst) { assert(sizeof...(Ops) == 0 || ((inst.op == Ops) || ...)); }

  const Inst* operator->() const { return inst_; }
  Id id(size_t index) const { return inst_->id(index); }
  Id optionalId(size_t index) const { return index < inst_->size ? id(index) : Id{}; }
  Operands rest(size_t from) const { return inst_->operands(from); }

 private:
  const Inst* inst_;
};

// Values

// Negations, conversions, casts, copies and tests.
struct Unary {
  static constexpr size_t kValue = 0;
  Of<> inst;
  Id value = inst.id(kValue);
};
// Arithmetic, logic, shifts and comparisons.
struct Binary {
  static constexpr size_t kLeft = 0, kRight = 1;
  Of<> inst;
  Id left = inst.id(kLeft), right = inst.id(kRight);
};
struct Select {
  static constexpr size_t kCondition = 0, kIfTrue = 1, kIfFalse = 2;
  Of<Op::Select> inst;
  Id condition = inst.id(kCondition), ifTrue = inst.id(kIfTrue), ifFalse = inst.id(kIfFalse);
};
struct ExtInst {
  static constexpr size_t kNumber = 1, kArguments = 2;
  Of<Op::ExtInst, Op::ExtInstWithForwardRefsKHR> inst;
  Id set = inst.id(0);
  uint32_t number = inst->word(kNumber);
  Operands arguments = inst.rest(kArguments);

  ClOp clOp() const { return static_cast<ClOp>(number); }
  GlslOp glslOp() const { return static_cast<GlslOp>(number); }
  Id argument(size_t index) const { return arguments[index].id(); }
};
struct ReadBuiltIn {
  Of<Op::ReadBuiltIn> inst;
  BuiltIn builtIn = inst->as<BuiltIn>(0);
  Id component = inst.optionalId(1);
};
struct SpecConstantOp {
  Of<Op::SpecConstantOp> inst;
  Op op = inst->as<Op>(0);
  Operands operands = inst.rest(1);
};

// Composites

struct CompositeExtract {
  static constexpr size_t kComposite = 0;
  Of<Op::CompositeExtract> inst;
  Id composite = inst.id(kComposite);
  Operands indices = inst.rest(1);
};
struct CompositeInsert {
  static constexpr size_t kPart = 0, kComposite = 1;
  Of<Op::CompositeInsert> inst;
  Id part = inst.id(kPart), composite = inst.id(kComposite);
  Operands indices = inst.rest(2);
};
struct VectorExtractDynamic {
  Of<Op::VectorExtractDynamic> inst;
  Id vector = inst.id(0), index = inst.id(1);
};
struct VectorInsertDynamic {
  Of<Op::VectorInsertDynamic> inst;
  Id vector = inst.id(0), part = inst.id(1), index = inst.id(2);
};
struct VectorShuffle {
  static constexpr size_t kFirst = 0, kSecond = 1, kLanes = 2;
  Of<Op::VectorShuffle> inst;
  Id first = inst.id(kFirst), second = inst.id(kSecond);
  Operands lanes = inst.rest(kLanes);
};

// Memory. `access` is the memory operands: a mask and its parameters, or nothing.

struct Variable {
  Of<Op::Variable, Op::UntypedVariableKHR> inst;
  StorageClass storage = inst->as<StorageClass>(0);
};
struct Load {
  static constexpr size_t kPointer = 0, kAccess = 1;
  Of<Op::Load> inst;
  Id pointer = inst.id(kPointer);
  Operands access = inst.rest(kAccess);
};
struct Store {
  static constexpr size_t kPointer = 0, kValue = 1, kAccess = 2;
  Of<Op::Store> inst;
  Id pointer = inst.id(kPointer), value = inst.id(kValue);
  Operands access = inst.rest(kAccess);
};
// Any instruction whose first operand is the pointer that it goes through.
struct Access {
  static constexpr size_t kPointer = 0;
  Of<> inst;
  Id pointer = inst.id(kPointer);
};
// A fill's `source` is its byte.
struct BulkMemory {
  static constexpr size_t kTarget = 0, kSource = 1, kSize = 2, kAccess = 3;
  Of<Op::CopyMemorySized, Op::MoveMemory, Op::FillMemory> inst;
  Id target = inst.id(kTarget), source = inst.id(kSource), size = inst.id(kSize);
  Operands access = inst.rest(kAccess);
};
struct PtrOffset {
  static constexpr size_t kBase = 0, kIndex = 1, kStride = 2, kInBounds = 3;
  Of<Op::PtrOffset, Op::SpecConstantOp> inst;
  size_t first = inst->op == Op::SpecConstantOp ? 1 : 0;
  Id base = inst.id(first + kBase), index = inst.id(first + kIndex);
  uint32_t stride = inst->word(first + kStride);
  bool inBounds = inst->word(first + kInBounds) != 0;
};
// With `Ptr` in its name, the first index steps over whole pointees.
struct AccessChain {
  static constexpr size_t kBase = 0, kIndices = 1;
  Of<Op::AccessChain, Op::InBoundsAccessChain, Op::PtrAccessChain, Op::InBoundsPtrAccessChain> inst;
  Id base = inst.id(kBase);
  Operands indices = inst.rest(kIndices);
};
// Any atomic. `value` is none for one that takes no value.
struct Atomic {
  static constexpr size_t kPointer = 0, kScope = 1, kSemantics = 2, kValue = 3;
  Of<> inst;
  Id pointer = inst.id(kPointer), scope = inst.id(kScope), semantics = inst.id(kSemantics);
  bool compares =
      inst->op == Op::AtomicCompareExchange || inst->op == Op::AtomicCompareExchangeWeak;
  Id value = inst.optionalId(compares ? 4 : kValue);
};
struct CompareExchange {
  static constexpr size_t kEqual = 2, kUnequal = 3, kValue = 4, kComparator = 5;
  Of<Op::AtomicCompareExchange, Op::AtomicCompareExchangeWeak> inst;
  Id pointer = inst.id(0), scope = inst.id(1), equal = inst.id(kEqual), unequal = inst.id(kUnequal);
  Id value = inst.id(kValue), comparator = inst.id(kComparator);
};
struct ControlBarrier {
  Of<Op::ControlBarrier> inst;
  Id execution = inst.id(0), scope = inst.id(1), semantics = inst.id(2);
};
struct MemoryBarrier {
  Of<Op::MemoryBarrier> inst;
  Id scope = inst.id(0), semantics = inst.id(1);
};

// Control flow and functions

struct Branch {
  static constexpr size_t kTarget = 0;
  Of<Op::Branch> inst;
  Id target = inst.id(kTarget);
};
struct BranchConditional {
  static constexpr size_t kCondition = 0, kIfTrue = 1, kIfFalse = 2;
  Of<Op::BranchConditional> inst;
  Id condition = inst.id(kCondition), ifTrue = inst.id(kIfTrue), ifFalse = inst.id(kIfFalse);
  Operands weights = inst.rest(3);
};
struct Switch {
  static constexpr size_t kSelector = 0, kDefault = 1, kCases = 2;
  Of<Op::Switch> inst;
  Id selector = inst.id(kSelector), otherwise = inst.id(kDefault);
  uint32_t caseCount = (inst->size - kCases) / 3;

  uint64_t value(size_t index) const {
    return inst->word(kCases + 3 * index) | uint64_t{inst->word(kCases + 3 * index + 1)} << 32;
  }
  Id target(size_t index) const { return inst.id(kCases + 3 * index + 2); }
};
struct Phi {
  Of<Op::Phi> inst;
  uint32_t count = inst->size / 2;

  static size_t valueAt(size_t index) { return 2 * index; }
  static size_t predecessorAt(size_t index) { return 2 * index + 1; }
  Id value(size_t index) const { return inst.id(valueAt(index)); }
  Id predecessor(size_t index) const { return inst.id(predecessorAt(index)); }
};
// `continueTarget` is none for a selection.
struct Merge {
  static constexpr size_t kMerge = 0, kContinueTarget = 1;
  Of<Op::SelectionMerge, Op::LoopMerge> inst;
  Id merge = inst.id(kMerge);
  Id continueTarget = inst->op == Op::LoopMerge ? inst.id(kContinueTarget) : Id{};
};
struct ReturnValue {
  Of<Op::ReturnValue> inst;
  Id value = inst.id(0);
};
struct Call {
  static constexpr size_t kCallee = 0, kArguments = 1;
  Of<Op::FunctionCall> inst;
  Id callee = inst.id(kCallee);
  Operands arguments = inst.rest(kArguments);
};
struct Function {
  static constexpr size_t kControl = 0, kType = 1;
  Of<Op::Function> inst;
  FunctionControl control = inst->as<FunctionControl>(kControl);
  Id type = inst.id(kType);
};
struct FunctionType {
  Of<Op::TypeFunction> inst;
  Id result = inst.id(0);
  Operands params = inst.rest(1);
};

// The module level

struct EntryPoint {
  static constexpr size_t kModel = 0, kFunction = 1, kName = 2;
  Of<Op::EntryPoint> inst;
  ExecutionModel model = inst->as<ExecutionModel>(kModel);
  Id function = inst.id(kFunction);

  std::string_view name() const { return inst->string(kName); }
  Operands interface() const { return inst.rest(kName + stringWords(name())); }
};
struct Mode {
  static constexpr size_t kFunction = 0;
  Of<Op::ExecutionMode, Op::ExecutionModeId> inst;
  Id function = inst.id(kFunction);
  ExecutionMode mode = inst->as<ExecutionMode>(1);
  Operands parameters = inst.rest(2);
};
struct Line {
  Of<Op::Line> inst;
  Id file = inst.id(0);
  uint32_t line = inst->word(1), column = inst->word(2);
};
struct Decorate {
  Of<Op::Decorate, Op::DecorateId, Op::DecorateString> inst;
  Decoration decoration = inst->as<Decoration>(0);
  Operands parameters = inst.rest(1);
};
struct MemberDecorate {
  Of<Op::MemberDecorate, Op::MemberDecorateString, Op::MemberDecorateIdEXT> inst;
  uint32_t member = inst->word(0);
  Decoration decoration = inst->as<Decoration>(1);
  Operands parameters = inst.rest(2);
};
struct ArrayType {
  Of<Op::TypeArray> inst;
  Id element = inst.id(0), length = inst.id(1);
};
struct ImageType {
  Of<Op::TypeImage> inst;
  Id sampledType = inst.id(0);
  Dim dim = inst->as<Dim>(1);
  uint32_t depth = inst->word(2);
  bool isArrayed = inst->word(3) != 0, isMultisampled = inst->word(4) != 0;
  uint32_t sampled = inst->word(5);  // 1 with a sampler, 2 without, 0 if only the run tells.
  ImageFormat format = inst->as<ImageFormat>(6);
  Operands access = inst.rest(7);
};

}  // namespace spirula::view
