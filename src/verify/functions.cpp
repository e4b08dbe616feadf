// Functions, calls, and the instructions that end blocks.

#include "analysis/cfg.h"
#include "verify/checks.h"
#include "verify/signature.h"

namespace spirula::verifier {
namespace {

constexpr uint32_t kMaxCases = 16383;

void needBlock(const Context& c, Id label, std::string_view what) {
  // Only the blocks of the function at hand have this role.
  if (c[label].role != Role::Label) reject("{} must be a block of this function", what);
  if (label == c.function->blocks[0].label) reject("{} cannot be the function's first block", what);
}

void checkSwitch(const Context& c, view::Switch cases) {
  c.needInt(cases.selector, "the selector");
  const TypeFacts& selector = c.typeOf(cases.selector);
  if (cases.caseCount > kMaxCases) reject("a switch has {} cases at most", kMaxCases);
  const uint64_t stored = lowBits(selector.width <= 32 ? 32 : 64);
  for (uint32_t index = 0; index < cases.caseCount; ++index) {
    const uint64_t value = cases.value(index);
    const uint64_t extended =
        selector.isSigned ? signExtend(value, selector.width) : value & lowBits(selector.width);
    if (value != (extended & stored))
      reject("the case {} does not fit {}", value, c.name(selector));
  }
}

// Under logical addressing, a callee must be able to tell what its pointers point into.
void checkPointerArgument(const Context& c, Id argument) {
  const StorageClass storage = storageOf(c.m, c.m.typeOf(argument));
  if (storage == StorageClass::UniformConstant) return;
  if (storage == StorageClass::StorageBuffer) {
    require(c.has(Capability::VariablePointersStorageBuffer),
            "passing a pointer to a storage buffer needs the capability "
            "VariablePointersStorageBuffer");
    return;
  }
  if (!isAnyOf(storage, StorageClass::Function, StorageClass::Private, StorageClass::Workgroup,
               StorageClass::AtomicCounter, StorageClass::TileImageEXT,
               StorageClass::TileAttachmentQCOM)) {
    reject("under logical addressing, a pointer to {} storage cannot be passed",
           spec::nameOf(storage));
  }
  const Op op = c.m.opOf(argument);
  require(isVariableOp(op) || op == Op::FunctionParameter ||
              (storage == StorageClass::Workgroup && c.has(Capability::VariablePointers)),
          "under logical addressing, a pointer argument must be a variable or a parameter");
}

}  // namespace

void checkBranch(Context& c, const Inst& inst) {
  forEachTarget(inst, [&](Operand target) { needBlock(c, target.id(), "the target"); });
  if (inst.op == Op::Switch) checkSwitch(c, {inst});
  if (inst.op != Op::BranchConditional) return;
  const view::BranchConditional branch{inst};
  checkType(c, c.typeOf(branch.condition), kBool.scalar(), "the condition");
  require(branch.weights.empty() || branch.weights.size() == 2, "it takes two weights, or none");
  require(branch.ifTrue != branch.ifFalse || c.m.version < spirvVersion(6),
          "from SPIR-V 1.6 on, the two targets must differ");
}

void checkMerge(Context& c, const Inst& inst) {
  const view::Merge header{inst};
  needBlock(c, header.merge, "the merge block");
  require(c[header.merge].block != c[c.current].block, "a block cannot be its own merge block");
  if (inst.op == Op::SelectionMerge) return;
  require(c[header.continueTarget].role == Role::Label,
          "the continue target must be a block of this function");
  require(header.merge != header.continueTarget,
          "the merge block and the continue target must differ");
  const LoopControl control{view::MergeControl{inst}.mask};
  require(!hasBits(control, LoopControl::DontUnroll) ||
              (control & (LoopControl::Unroll | LoopControl::PeelCount |
                          LoopControl::PartialCount)) == LoopControl::None,
          "DontUnroll rules out Unroll, PeelCount and PartialCount");
}

void checkReturn(Context& c, const Inst& inst) {
  const Id wanted = c.m.typeOf(c.function->id);
  if (inst.op == Op::ReturnValue) {
    require(c.m.opOf(wanted) != Op::TypeVoid, "the function returns nothing");
    c.needSameType(c.m.typeOf(view::ReturnValue{inst}.value), wanted, "the value");
  } else if (c.m.opOf(wanted) != Op::TypeVoid) {
    reject("the function must return {}", c.name(wanted));
  }
}

void checkCall(Context& c, const Inst& inst) {
  const view::Call call{inst};
  require(c[call.callee].role == Role::Function, "the callee must be a function");
  c.uses.addCall(call.callee, c.current);
  const view::FunctionType type{c.m[view::Function{c.m[call.callee]}.type]};
  c.needSameType(inst.type, type.result, "the result");
  if (call.arguments.size() != type.params.size()) {
    reject("the callee takes {} arguments, not {}", type.params.size(), call.arguments.size());
  }
  for (size_t index = 0; index < type.params.size(); ++index) {
    const TypeFacts& argument = c.typeOf(call.arguments[index].id());
    if (argument.id != type.params[index].id()) {
      c.needSameType(argument.id, type.params[index].id(), fmt::format("argument {}", index + 1));
    }
    if (argument.isPointer() && (argument.traits & kLogicalPointer) != 0) {
      checkPointerArgument(c, call.arguments[index].id());
    }
  }
}

void checkFunctionHeader(Context& c, const Function& function) {
  const Inst& inst = c.m[function.id];
  const Id typeId = view::Function{inst}.type;
  require(c.facts(typeId).op == Op::TypeFunction, "its type must be an OpTypeFunction");
  const view::FunctionType type{c.m[typeId]};
  c.needSameType(inst.type, type.result, "the result");
  if (function.params.size() != type.params.size()) {
    reject("it has {} parameters, but its type has {}", function.params.size(), type.params.size());
  }
  for (size_t index = 0; index < type.params.size(); ++index) {
    c.needSameType(c.m.typeOf(function.params[index]), type.params[index].id(), "a parameter");
  }
  const TypeFacts& result = c.facts(inst.type);
  if (result.isPointer() && (result.traits & kLogicalPointer) != 0) {
    checkLogicalPointer(c, inst, inst.type, true);
  }
  const bool isImport = linkageOf(c.m, function.id) == LinkageType::Import;
  require(isImport || !function.blocks.empty(), "a function without a body needs Import linkage");
  require(!isImport || function.blocks.empty(), "an imported function cannot have a body");
}

}  // namespace spirula::verifier
