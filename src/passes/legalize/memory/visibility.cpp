#include "passes/legalize/memory/visibility.h"

#include "ir/rewriter.h"
#include "passes/legalize/memory/atomics.h"

namespace spirula::legalize {
namespace {

// A shader's variables are taken to be apart, but a kernel's arguments only if they say so.
void markAliased(Module& m, const Inst& entryPoint) {
  std::vector<Id> buffers;
  bool anyIsWritten = false;
  for (const Operand operand : entryPoint.operands(2 + stringWords(entryPoint.string(2)))) {
    const Id variable = operand.id();
    if (!hasDecoration(m, variable, Decoration::Binding)) continue;
    if (hasDecoration(m, variable, Decoration::Restrict)) {
      removeDecoration(m, variable, Decoration::Restrict);
    } else if (m[variable].as<StorageClass>(0) == StorageClass::StorageBuffer ||
               hasDecoration(m, dataTypeOf(m, variable), Decoration::BufferBlock)) {
      buffers.push_back(variable);
      anyIsWritten |= !hasDecoration(m, variable, Decoration::NonWritable);
    }
  }
  if (!anyIsWritten || buffers.size() < 2) return;
  for (const Id buffer : buffers) {
    if (!hasDecoration(m, buffer, Decoration::Aliased)) decorate(m, buffer, Decoration::Aliased);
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
    const StorageClass storage = storageOf(m_, m_.typeOf(inst.id(0)));
    if (storage != StorageClass::StorageBuffer && storage != StorageClass::Workgroup) return;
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
  if (!m.mayHave(Op::TypeCooperativeMatrixKHR) || !target.allows(Capability::VulkanMemoryModel)) {
    return;
  }
  m.memoryModel = MemoryModel::Vulkan;
  for (const Id global : m.globals) removeDecoration(m, global, Decoration::Coherent);
  ModelConverter converter(m);
  for (const Function& function : m.functions) {
    forEachInst(function, [&](Id id) { converter.visit(id); });
  }
}

}  // namespace

void visibility(Module& m, const PassContext& context) {
  for (const Id entryPoint : m.entryPoints) markAliased(m, m[entryPoint]);
  chooseMemoryModel(m, context.target);
}

}  // namespace spirula::legalize
