#include "analysis/memory_effects.h"

#include <algorithm>

#include "ir/annotations.h"
#include "ir/constants.h"
#include "ir/rewriter.h"
#include "ir/types.h"
#include "ir/views.h"

namespace spirula {
namespace {

constexpr OpcodeMask kMayTakeVariable([](Op op) {
  return !computesNumber(op) && op != Op::CompositeExtract && op != Op::Branch &&
         op != Op::BranchConditional;
});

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

VariableUses::VariableUses(const Module& m) : m_(m), places_(m.bound()) {
  uint32_t count = 0;
  for (const Id global : m.globals) {
    if (isVariableOp(m.opOf(global))) places_[global] = ++count;
  }
  uses_.resize(count + 1);
  std::vector<Id> phis;
  for (const Function& function : m.functions) {
    for (const Id variable : function.variables) visitOther(variable, m[variable]);
    const auto wants = [&](Id id) { return kMayTakeVariable.passes(m.opOf(id)); };
    forEachWanted(m, function, wants, [&](Id id, const Inst& inst) {
      if (inst.op != Op::Phi) {
        visit(id, inst);
      } else if (isPointer(m, inst.type)) {
        phis.push_back(id);
      }
    });
  }
  // Their operands may come later than they do.
  for (const Id phi : phis) visitOther(phi, m[phi]);
  uses_[0] = {};
}

// The common instructions, which need no look at each operand.
[[gnu::always_inline]] inline void VariableUses::visit(Id id, const Inst& inst) {
  switch (inst.op) {
  case Op::AccessChain: places_[id] = places_.get(view::AccessChain{inst}.base); return;
  case Op::Load: {
    Use& use = uses_[places_.get(view::Load{inst}.pointer)];
    use.isRead = true;
    use.isVolatile |= isVolatileAccess(inst);
    return;
  }
  case Op::Store:
    if (const view::Store store{inst}; places_.get(store.value) == 0) {
      Use& use = uses_[places_.get(store.pointer)];
      use.isWritten = true;
      use.isVolatile |= isVolatileAccess(inst);
      return;
    }
    break;
  case Op::ExtInst:
    if (const view::ExtInst call{inst}; m_.isMathImport(call.set)) {
      const auto isVariable = [&](Operand each) { return places_.get(each.id()) != 0; };
      if (std::ranges::none_of(call.arguments, isVariable)) return;
    }
    break;
  default: break;
  }
  visitOther(id, inst);
}

void VariableUses::visitOther(Id id, const Inst& inst) {
  if (const Id base = basePointerOf(m_, inst)) {
    places_[id] = places_.get(base);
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
    const uint32_t place = places_.get(operand);
    if (place == 0) return;
    const MemoryEffect effect = memoryEffectOf(inst);
    const bool escapes = operand != effect.read && operand != effect.written;
    Use& use = uses_[place];
    use.isRead |= escapes || operand == effect.read;
    use.isWritten |= escapes || operand == effect.written;
    use.isVolatile |= isVolatileAccess(inst);
  });
}

void VariableUses::noteOrdering(Id semantics, MemorySemantics bits) {
  ordersBuffers_ |= (constantBits(m_, semantics).value_or(~0U) & static_cast<uint32_t>(bits)) != 0;
}

}  // namespace spirula
