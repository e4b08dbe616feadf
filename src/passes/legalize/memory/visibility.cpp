#include "passes/legalize/memory/visibility.h"

#include "analysis/memory_effects.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/memory/disjoint_sets.h"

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
// Kernels may share a variable too, which then joins their groups.
void markBuffers(Module& m) {
  const VariableUses uses(m);
  std::vector<Id> buffers;
  IdHashMap<uint32_t> indices(m.globals.size());
  for (const Id global : m.globals) {
    if (m.opOf(global) != Op::Variable || !isStorageBuffer(m, global)) continue;
    indices[global] = static_cast<uint32_t>(buffers.size());
    buffers.push_back(global);
  }
  DisjointSets overlapping(buffers.size());
  std::vector<Id> restricted;
  for (const Id entryPoint : m.entryPoints) {
    const uint32_t* first = nullptr;
    for (const Operand listed : view::EntryPoint{m[entryPoint]}.interface()) {
      if (!hasDecoration(m, listed.id(), Decoration::Binding)) continue;
      if (hasDecoration(m, listed.id(), Decoration::Restrict)) {
        restricted.push_back(listed.id());
      } else if (const uint32_t* index = indices.find(listed.id())) {
        if (!first) first = index;
        overlapping.join(*index, *first);
      }
    }
  }
  for (const Id variable : restricted) removeDecoration(m, variable, Decoration::Restrict);

  struct Group {
    VariableUses::Use use;
    uint32_t size = 0;
  };
  std::vector<Group> groups(buffers.size());
  for (uint32_t index = 0; index < buffers.size(); ++index) {
    Group& group = groups[overlapping.find(index)];
    const VariableUses::Use own = uses.of(buffers[index]);
    group.use = {group.use.isRead || own.isRead, group.use.isWritten || own.isWritten,
                 group.use.isVolatile || own.isVolatile};
    ++group.size;
  }
  for (uint32_t index = 0; index < buffers.size(); ++index) {
    const Group& group = groups[overlapping.find(index)];
    markBuffer(m, uses, buffers[index], group.use);
    if (group.use.isWritten && group.size > 1) decorate(m, buffers[index], Decoration::Aliased);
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
  markBuffers(m);
  chooseMemoryModel(m, context.target);
}

}  // namespace spirula::legalize
