#include "analysis/memory_effects.h"

#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula {
namespace {

bool isVolatileAccess(const Inst& inst) {
  if (inst.op != Op::Load && inst.op != Op::Store) return false;
  const Operands access = inst.op == Op::Load ? view::Load{inst}.access : view::Store{inst}.access;
  return !access.empty() &&
         hasBits(static_cast<MemoryAccess>(access[0].word), MemoryAccess::Volatile);
}

}  // namespace

MemoryEffect memoryEffectOf(const Inst& inst) {
  switch (inst.op) {
  case Op::Load:
  case Op::AtomicLoad:
  case Op::CooperativeMatrixLoadKHR: return {.read = view::Access{inst}.pointer};
  case Op::Store:
  case Op::AtomicStore:
  case Op::FillMemory:
  case Op::CooperativeMatrixStoreKHR: return {.written = view::Access{inst}.pointer};
  case Op::CopyMemorySized:
  case Op::MoveMemory: return {view::BulkMemory{inst}.source, view::BulkMemory{inst}.target};
  default:
    if (!isAtomicOp(inst.op)) return {};
    return {view::Access{inst}.pointer, view::Access{inst}.pointer};
  }
}

Id basePointerOf(const Module& m, const Inst& inst) {
  switch (inst.op) {
  case Op::AccessChain:
  case Op::InBoundsAccessChain:
  case Op::PtrAccessChain:
  case Op::InBoundsPtrAccessChain: return view::AccessChain{inst}.base;
  case Op::PtrOffset: return view::PtrOffset{inst}.base;
  case Op::CopyObject:
  case Op::Bitcast:
  case Op::PtrCastToGeneric:
  case Op::GenericCastToPtr: {
    const Id value = view::Unary{inst}.value;
    return isPointer(m, inst.type) && isPointer(m, m.typeOf(value)) ? value : Id{};
  }
  default: return {};
  }
}

bool isStorageBuffer(const Module& m, Id variable) {
  return view::Variable{m[variable]}.storage == StorageClass::StorageBuffer ||
         hasDecoration(m, dataTypeOf(m, variable), Decoration::BufferBlock);
}

bool pointsToInvariant(const Module& m, Id pointer) {
  const Id base = m.opOf(pointer) == Op::AccessChain ? view::AccessChain{m[pointer]}.base : pointer;
  if (m.opOf(base) != Op::Variable) return false;
  const StorageClass storage = view::Variable{m[base]}.storage;
  return storage == StorageClass::Input || storage == StorageClass::PushConstant ||
         (storage == StorageClass::StorageBuffer &&
          hasDecoration(m, base, Decoration::NonWritable));
}

VariableUses::VariableUses(const Module& m) : m_(m), variables_(m.bound()) {
  for (const Id global : m.globals) {
    if (isVariableOp(m.opOf(global))) variables_[global] = global;
  }
  std::vector<Id> phis;
  for (const Function& function : m.functions) {
    forEachInst(m, function, [&](Id id, const Inst& inst) {
      if (inst.op == Op::Phi) {
        if (isPointer(m, inst.type)) phis.push_back(id);
      } else if (!computesNumber(inst.op)) {
        visit(id, inst);
      }
    });
  }
  // Their operands may come later than they do.
  for (const Id phi : phis) visit(phi, m[phi]);
}

void VariableUses::visit(Id id, const Inst& inst) {
  if (const Id base = basePointerOf(m_, inst)) {
    variables_[id] = variables_.get(base);
    return;
  }
  using enum MemorySemantics;
  if (inst.op == Op::ControlBarrier) {
    noteOrdering(view::ControlBarrier{inst}.semantics, UniformMemory | CrossWorkgroupMemory);
  } else if (inst.op == Op::MemoryBarrier) {
    noteOrdering(view::MemoryBarrier{inst}.semantics, UniformMemory | CrossWorkgroupMemory);
  } else if (isAtomicOp(inst.op)) {
    noteOrdering(view::Atomic{inst}.semantics,
                 Acquire | Release | AcquireRelease | SequentiallyConsistent);
  } else if (inst.op == Op::ArrayLength) {
    return;
  }
  m_.forEachId(inst, [&](Id operand) {
    const Id variable = variables_.get(operand);
    if (!variable) return;
    const MemoryEffect effect = memoryEffectOf(inst);
    const bool escapes = operand != effect.read && operand != effect.written;
    Use& use = uses_[variable];
    use.isRead |= escapes || operand == effect.read;
    use.isWritten |= escapes || operand == effect.written;
    use.isVolatile |= isVolatileAccess(inst);
  });
}

void VariableUses::noteOrdering(Id semantics, MemorySemantics bits) {
  ordersBuffers_ |= (constantBits(m_, semantics).value_or(~0U) & static_cast<uint32_t>(bits)) != 0;
}

}  // namespace spirula
