#include "passes/legalize/memory/visibility.h"

#include "analysis/memory_effects.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::legalize {
namespace {

// `memory` is the use of all that may be the same memory.
void markBuffer(Module& m, const VariableUses& uses, Id buffer, VariableUses::Use memory) {
  const VariableUses::Use own = uses.of(buffer);
  // What is read as volatile may be written from outside.
  if (!memory.isWritten && !memory.isVolatile) decorate(m, buffer, Decoration::NonWritable);
  const bool isExchanged = uses.ordersBuffers() && memory.isRead && memory.isWritten;
  if ((own.isRead || own.isWritten) && (memory.isVolatile || isExchanged)) {
    decorate(m, buffer, Decoration::Coherent);
  }
}

// A shader's variables are taken to be apart, but a kernel's arguments only if they say so. Drivers
// take NonWritable and Coherent as facts about the memory, so buffers that may overlap share them.
void markArguments(Module& m, const VariableUses& uses, const view::EntryPoint& entryPoint,
                   IdSet& isArgument) {
  std::vector<Id> overlapping;
  VariableUses::Use shared;
  for (const Operand operand : entryPoint.interface()) {
    const Id variable = operand.id();
    if (!hasDecoration(m, variable, Decoration::Binding)) continue;
    isArgument.insert(variable);
    const VariableUses::Use use = uses.of(variable);
    if (isStorageBuffer(m, variable) && !hasDecoration(m, variable, Decoration::Restrict)) {
      overlapping.push_back(variable);
      shared = {shared.isRead || use.isRead, shared.isWritten || use.isWritten,
                shared.isVolatile || use.isVolatile};
      continue;
    }
    removeDecoration(m, variable, Decoration::Restrict);
    if (isStorageBuffer(m, variable)) markBuffer(m, uses, variable, use);
  }
  for (const Id buffer : overlapping) {
    markBuffer(m, uses, buffer, shared);
    if (shared.isWritten && overlapping.size() > 1) decorate(m, buffer, Decoration::Aliased);
  }
}

// In the Vulkan memory model, only such accesses and semantics carry writes between invocations.
class ModelConverter {
 public:
  explicit ModelConverter(Module& module) : m_(module) {}

  void visit(Id id) {
    Inst& inst = m_[id];
    if (inst.op == Op::Load || inst.op == Op::CooperativeMatrixLoadKHR) {
      share(id, inst.op == Op::Load ? 1 : 3);
    } else if (inst.op == Op::Store || inst.op == Op::CooperativeMatrixStoreKHR) {
      share(id, inst.op == Op::Store ? 2 : 4);
    } else if (inst.op == Op::ControlBarrier || inst.op == Op::MemoryBarrier) {
      publish(inst, inst.size - 2);
    } else if (isAtomicOp(inst.op)) {
      publish(inst, 1);
    }
  }

 private:
  void share(Id id, uint32_t maskIndex) {
    const Inst& inst = m_[id];
    const StorageClass storage = storageOf(m_, m_.typeOf(view::Access{inst}.pointer));
    if (storage != StorageClass::StorageBuffer && storage != StorageClass::Workgroup &&
        storage != StorageClass::PhysicalStorageBuffer)
      return;
    if (inst.size < maskIndex) return;
    std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
    if (inst.size == maskIndex) operands.emplace_back(MemoryAccess::None);
    operands[maskIndex].word |= static_cast<uint32_t>(MemoryAccess::NonPrivatePointer);
    m_.define(id, inst.op, inst.type, operands);
  }

  // The semantics follow the scope.
  void publish(Inst& inst, uint32_t scopeIndex) {
    if (constantBits(m_, inst.id(scopeIndex)) == static_cast<uint32_t>(Scope::Device)) {
      inst.set(scopeIndex, u32Constant(m_, static_cast<uint32_t>(Scope::QueueFamily)));
    }
    const std::optional<uint64_t> known = constantBits(m_, inst.id(scopeIndex + 1));
    if (!known) return;
    auto semantics = static_cast<MemorySemantics>(*known);
    const bool doesBoth = hasBits(semantics, MemorySemantics::AcquireRelease);
    if (doesBoth || hasBits(semantics, MemorySemantics::Release)) {
      semantics |= MemorySemantics::MakeAvailable;
    }
    if (doesBoth || hasBits(semantics, MemorySemantics::Acquire)) {
      semantics |= MemorySemantics::MakeVisible;
    }
    inst.set(scopeIndex + 1, u32Constant(m_, static_cast<uint32_t>(semantics)));
  }

  Module& m_;
};

void chooseMemoryModel(Module& m, const Target& target) {
  if (!needsVulkanMemoryModel(m, target)) return;
  m.memoryModel = MemoryModel::Vulkan;
  for (const Id global : m.globals) removeDecoration(m, global, Decoration::Coherent);
  ModelConverter converter(m);
  for (const Function& function : m.functions) {
    forEachInst(function, [&](Id id) { converter.visit(id); });
  }
}

}  // namespace

bool needsVulkanMemoryModel(const Module& m, const Target& target) {
  return m.mayHave(Op::TypeCooperativeMatrixKHR) && target.allows(Capability::VulkanMemoryModel);
}

void visibility(Module& m, const PassContext& context) {
  const VariableUses uses(m);
  IdSet isArgument;
  for (const Id entryPoint : m.entryPoints) markArguments(m, uses, {m[entryPoint]}, isArgument);
  for (const Id global : m.globals) {
    if (m.opOf(global) == Op::Variable && !isArgument.contains(global) &&
        isStorageBuffer(m, global)) {
      markBuffer(m, uses, global, uses.of(global));
    }
  }
  chooseMemoryModel(m, context.target);
}

}  // namespace spirula::legalize
