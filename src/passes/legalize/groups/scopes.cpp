#include "passes/legalize/groups/scopes.h"

#include <algorithm>
#include <vector>

#include "ir/views.h"
#include "passes/legalize/common/inst_lowering.h"

namespace spirula::legalize {
namespace {

using enum MemorySemantics;

constexpr MemorySemantics kBufferMemory = WorkgroupMemory | CrossWorkgroupMemory;

bool isVersion12(const Target& target) {
  return target.api == Api::OpenCL && target.apiVersion == 12;
}

constexpr OpcodeMask kMaySynchronize([](Op op) {
  return (op >= Op::ControlBarrier && op <= Op::AtomicXor) || op >= Op::AtomicFlagTestAndSet;
});

bool matters(const Target& target, Op op) {
  const Category category = spec::of(op).category;
  return category == Category::Atomic || (category == Category::Barrier && isVersion12(target));
}

class ScopeLowering final : public InstLowering {
 public:
  ScopeLowering(Module& module, const Target& lowerFor) : InstLowering(module, lowerFor) {
    watchOnly(kMaySynchronize);
  }

 private:
  bool wants(Id id) override {
    const Inst& inst = m[id];
    if (!matters(target, inst.op)) return false;
    if (spec::of(inst.op).category == Category::Atomic) {
      return isVersion12(target) || holds(view::Atomic{inst}.scope, Scope::Invocation);
    }
    return isVersion12(target) && (inst.op == Op::ControlBarrier || inst.op == Op::MemoryBarrier);
  }

  Id lower(Id id) override {
    if (m.opOf(id) == Op::ControlBarrier) return lowerBarrier(id);
    if (m.opOf(id) == Op::MemoryBarrier) return lowerFence(id);
    if (isVersion12(target)) return lowerAtomic(id);
    m[id].set(view::Atomic::kScope, constant(Scope::Workgroup));
    return id;
  }

  Id constant(Operand value) { return u32Constant(m, value.word); }
  bool holds(Id operand, Operand value) const { return constantBits(m, operand) == value.word; }

  // What is known only at run time is taken at its strongest.
  MemorySemantics semanticsOf(Id operand) const {
    const std::optional<uint64_t> bits = constantBits(m, operand);
    return bits ? static_cast<MemorySemantics>(*bits) : SequentiallyConsistent | kBufferMemory;
  }

  Id sequentiallyConsistent(Id semantics) {
    return constant(SequentiallyConsistent |
                    (semanticsOf(semantics) & (kBufferMemory | ImageMemory)));
  }

  Id lowerBarrier(Id id) {
    const view::ControlBarrier barrier{m[id]};
    if (holds(barrier.execution, Scope::Subgroup)) {
      if (target.allows(Extension::SPV_INTEL_subgroups)) return id;
      fail(loc, "{} has no subgroup barriers; choose --target opencl2.1 or later", target.name);
    }
    const Id scope = constant(Scope::Workgroup);
    m.define(id, Op::ControlBarrier, {}, {scope, scope, sequentiallyConsistent(barrier.semantics)});
    return id;
  }

  Id lowerFence(Id id) {
    const Id scope = constant(Scope::Workgroup);
    const Id semantics = sequentiallyConsistent(view::MemoryBarrier{m[id]}.semantics);
    m.define(id, Op::MemoryBarrier, {}, {scope, semantics});
    return id;
  }

  // A fence is all the order that OpenCL 1.2 has.
  Id lowerAtomic(Id id) {
    Inst& inst = m[id];
    const view::Atomic atomic{inst};
    MemorySemantics asked = semanticsOf(atomic.semantics);
    if (atomic.compares) asked |= semanticsOf(view::CompareExchange{inst}.unequal);
    const auto orders = [&](MemorySemantics direction) {
      return hasBits(asked, direction | AcquireRelease | SequentiallyConsistent);
    };
    const bool releases = orders(Release) && inst.op != Op::AtomicLoad;
    const bool acquires = orders(Acquire) && inst.type;
    const Id relaxed = constant(None);
    inst.set(view::Atomic::kScope, constant(Scope::Device));
    inst.set(view::Atomic::kSemantics, relaxed);
    if (atomic.compares) inst.set(view::CompareExchange::kUnequal, relaxed);
    if (releases) fence();
    if (!acquires) return id;
    const Id result = append(m.clone(id));
    fence();
    return result;
  }

  void fence() {
    const Id scope = constant(Scope::Workgroup);
    emit(Op::MemoryBarrier, {}, {scope, constant(SequentiallyConsistent | kBufferMemory)});
  }
};

}  // namespace

void scopes(Module& m, const PassContext& context) {
  const Target& target = context.target;
  if (target.isShader) return;
  if (std::ranges::any_of(m.opsMade(), [&](Op op) { return matters(target, op); }))
    ScopeLowering(m, target).run();
}

}  // namespace spirula::legalize
