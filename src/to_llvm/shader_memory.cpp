// Buffers, built-in variables, atomics and barriers.
#include <llvm/ADT/SmallVector.h>

#include "analysis/memory_effects.h"
#include "ir/kernel_interface.h"
#include "to_llvm/shader.h"

namespace spirula::to_llvm {
namespace {

// Buffers.

// A block of one array is that array, which is the only kind that HLSL has.
const Type* contentsOf(const Operation& o, const Type* block) {
  const bool isList = block->partCount() == 1 && block->part(0)->isArray();
  return isList ? o.types().array(block->part(0)->part(0), 0) : block;
}

Value handleOf(const Operation& o, Id variable, const Type* contents) {
  const Module& m = o.t.m;
  const bool isStorage = isStorageBuffer(m, variable);
  const bool isWritable = isStorage && !hasDecoration(m, variable, Decoration::NonWritable);
  const StorageClass storage = isStorage ? StorageClass::StorageBuffer : StorageClass::Uniform;
  const Type* handle = o.types().target("spirv.VulkanBuffer", {contents},
                                        {static_cast<uint32_t>(storage), isWritable ? 1U : 0U});
  llvm::SmallVector<Value, 5> arguments;
  for (const Decoration place : {Decoration::DescriptorSet, Decoration::Binding})
    arguments.push_back(o.b.word(decorationValue(m, variable, place).value_or(0)));
  // Of an array of one resource, the first; and what stands for the variable is its name.
  for (const uint32_t number : {1, 0}) arguments.push_back(o.b.word(number));
  arguments.push_back(o[variable]);
  return o.b.intrinsic("llvm.spv.resource.handlefrombinding", handle, handle, arguments);
}

Value pointIntoBuffer(const Operation& o) {
  const Module& m = o.t.m;
  const view::AccessChain chain{o.inst};
  const Id data = dataTypeOf(m, chain.base);
  if (m.opOf(data) != Op::TypeStruct) refuseInShader(o.inst, "an array of buffers");
  const Type* contents = contentsOf(o, o.t.type(data));
  Operands indices = chain.indices.subspan(contents->isArray() && !chain.indices.empty() ? 1 : 0);
  if (indices.empty()) refuseInShader(o.inst, "a pointer to all of a buffer");

  const Value handle = handleOf(o, chain.base, contents);
  const bool isStorage = isStorageBuffer(m, chain.base);
  const Type* pointer = o.types().pointer(
      o.t.spaceOf(isStorage ? StorageClass::StorageBuffer : StorageClass::Uniform));
  const Id first = indices.front().id();
  const Value part = o.b.intrinsic("llvm.spv.resource.getpointer", {pointer, handle.type}, pointer,
                                   {handle, o.b.resize(o[first], o.types().word())});
  if (indices.size() == 1) return part;
  const Type* type = contents->part(contents->isArray() ? 0 : o.t.integer(first));
  return pointInto(o, type, part, o.b.word(0), indices.subspan(1), /*isInBounds=*/true);
}

// Built-in variables.

Value readComponent(const Operation& o, Id variable, Value axis) {
  const Type* word = o.types().word();
  const auto along = [&](std::string_view name) { return o.b.intrinsic(name, word, word, axis); };
  const auto whole = [&](std::string_view name) { return o.b.intrinsic(name, {}, word, {}); };
  const BuiltIn builtIn{*decorationValue(o.t.m, variable, Decoration::BuiltIn)};
  switch (builtIn) {
  case BuiltIn::GlobalInvocationId: return along("llvm.spv.thread.id");
  case BuiltIn::LocalInvocationId: return along("llvm.spv.thread.id.in.group");
  case BuiltIn::WorkgroupId: return along("llvm.spv.group.id");
  case BuiltIn::NumWorkgroups: return along("llvm.spv.num.workgroups");
  case BuiltIn::LocalInvocationIndex: return whole("llvm.spv.flattened.thread.id.in.group");
  case BuiltIn::SubgroupSize: return whole("llvm.spv.wave.get.lane.count");
  case BuiltIn::SubgroupId: return whole("llvm.spv.subgroup.id");
  case BuiltIn::NumSubgroups: return whole("llvm.spv.num.subgroups");
  case BuiltIn::SubgroupLocalInvocationId: return whole("llvm.spv.subgroup.local.invocation.id");
  default: refuseInShader(o.inst, fmt::format("the built-in {}", spec::nameOf(builtIn)));
  }
}

Value readBuiltIn(const Operation& o) {
  const Id pointer = view::Load{o.inst}.pointer;
  if (const Inst& maker = o.t.m[pointer]; !isVariableOp(maker.op)) {
    const view::AccessChain chain{maker};
    return readComponent(o, chain.base, o.b.resize(o[chain.indices[0].id()], o.types().word()));
  }
  if (!o.type()->isVector()) return readComponent(o, pointer, {});
  Value result = o.constants().poison(o.type());
  for (uint32_t axis = 0; axis < o.type()->lanes(); ++axis)
    result = o.b.insert(result, readComponent(o, pointer, o.b.word(axis)), axis);
  return result;
}

bool isChain(Op op) { return op == Op::AccessChain || op == Op::InBoundsAccessChain; }

bool isBuiltIn(const Module& m, Id variable) {
  return isVariableOp(m.opOf(variable)) && hasDecoration(m, variable, Decoration::BuiltIn);
}

bool isComponentOfBuiltIn(const Module& m, const Inst& inst) {
  return isChain(inst.op) && view::AccessChain{inst}.indices.size() == 1 &&
         isBuiltIn(m, view::AccessChain{inst}.base);
}

// Atomics and barriers.

bc::SyncScope scopeOf(const Operation& o, Id scope) {
  const bool isInGroup = static_cast<Scope>(o.t.integer(scope)) == Scope::Workgroup;
  return isInGroup ? bc::SyncScope::Workgroup : bc::SyncScope::Device;
}

bool has(const Operation& o, Id semantics, MemorySemantics bits) {
  return (o.t.integer(semantics) & static_cast<uint32_t>(bits)) != 0;
}

bitc::AtomicOrderingCodes orderingOf(const Operation& o, Id semantics) {
  using enum MemorySemantics;
  return has(o, semantics, Acquire | Release | AcquireRelease | SequentiallyConsistent)
             ? bitc::ORDERING_ACQREL
             : bitc::ORDERING_MONOTONIC;
}

template <bitc::RMWOperations kOperation>
Value update(const Operation& o) {
  const view::Atomic atomic{o.inst};
  // An increment or a decrement has no value, and a load adds nothing.
  const Value value =
      atomic.value ? o[atomic.value] : o.constants().number(o.type(), o.inst.op != Op::AtomicLoad);
  const Value old = o.b.update(kOperation, o[atomic.pointer], value,
                               orderingOf(o, atomic.semantics), scopeOf(o, atomic.scope));
  return o.inst.type ? old : Value{};
}

Value compareAndExchange(const Operation& o) {
  const view::CompareExchange atomic{o.inst};
  const Value pointer = o[atomic.pointer], expected = o[atomic.comparator];
  return o.b.compareAndExchange(pointer, expected, o[atomic.value], orderingOf(o, atomic.equal),
                                scopeOf(o, atomic.scope));
}

Value fence(const Operation& o) {
  o.b.fence(scopeOf(o, view::MemoryBarrier{o.inst}.scope));
  return {};
}

// The intrinsic orders only workgroup memory.
Value barrier(const Operation& o) {
  const view::ControlBarrier given{o.inst};
  if (static_cast<Scope>(o.t.integer(given.execution)) != Scope::Workgroup)
    refuseInShader(o.inst, "a barrier for less than a workgroup");
  const bool ordersBuffers = has(o, given.semantics, MemorySemantics::UniformMemory);
  if (ordersBuffers) o.b.fence(scopeOf(o, given.scope));
  o.b.intrinsic("llvm.spv.group.memory.barrier.with.group.sync", {}, o.types().nothing(), {});
  if (ordersBuffers) o.b.fence(scopeOf(o, given.scope));
  return {};
}

Handler synchronizationHandler(Op op) {
  switch (op) {
  case Op::AtomicStore:
  case Op::AtomicExchange: return update<bitc::RMW_XCHG>;
  case Op::AtomicLoad:
  case Op::AtomicIIncrement:
  case Op::AtomicIAdd: return update<bitc::RMW_ADD>;
  case Op::AtomicIDecrement:
  case Op::AtomicISub: return update<bitc::RMW_SUB>;
  case Op::AtomicAnd: return update<bitc::RMW_AND>;
  case Op::AtomicOr: return update<bitc::RMW_OR>;
  case Op::AtomicXor: return update<bitc::RMW_XOR>;
  case Op::AtomicSMin: return update<bitc::RMW_MIN>;
  case Op::AtomicSMax: return update<bitc::RMW_MAX>;
  case Op::AtomicUMin: return update<bitc::RMW_UMIN>;
  case Op::AtomicUMax: return update<bitc::RMW_UMAX>;
  case Op::AtomicFAddEXT: return update<bitc::RMW_FADD>;
  case Op::AtomicCompareExchange: return compareAndExchange;
  case Op::MemoryBarrier: return fence;
  case Op::ControlBarrier: return barrier;
  default: return nullptr;
  }
}

}  // namespace

bool isResource(const Module& m, Id variable) {
  return isVariableOp(m.opOf(variable)) && hasDecoration(m, variable, Decoration::Binding);
}

IdHashMap<std::string> threadCountsOf(const Module& m) {
  IdHashMap<std::string> counts;
  for (const KernelInterface& kernel : readInterface(m).kernels) {
    const WorkgroupShape shape = kernel.workgroup.value_or(WorkgroupShape{});
    counts[kernel.entryPoint] =
        fmt::format("{},{},{}", shape[0].size, shape[1].size, shape[2].size);
  }
  return counts;
}

void refuseInShader(const Inst& inst, std::string_view what) {
  fail(inst.loc, "LLVM's IR for shaders has no form for {}; --to mlir takes any module", what);
}

Handler shaderMemoryHandler(const Module& m, const Inst& inst) {
  if (isChain(inst.op) && isResource(m, view::AccessChain{inst}.base)) return pointIntoBuffer;
  if (isComponentOfBuiltIn(m, inst)) return [](const Operation&) { return Value{}; };
  m.forEachId(inst, [&](Id operand) {
    if (isResource(m, operand)) refuseInShader(inst, "an image, or a buffer taken as a whole");
    if (inst.op != Op::Load && isComponentOfBuiltIn(m, m[operand]))
      refuseInShader(inst, "the address of a built-in");
  });
  if (inst.op == Op::AtomicLoad && !isInt(m, inst.type)) return nullptr;
  if (inst.op != Op::Load) return synchronizationHandler(inst.op);
  const Id pointer = view::Load{inst}.pointer;
  return isBuiltIn(m, pointer) || isComponentOfBuiltIn(m, m[pointer]) ? readBuiltIn : nullptr;
}

}  // namespace spirula::to_llvm
