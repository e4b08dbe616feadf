#include "reflect/opencl_features.h"

#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::reflect {
namespace {

constexpr std::string_view kSubgroups = "__opencl_c_subgroups";

bool isSubgroupBuiltIn(BuiltIn builtIn) {
  return builtIn >= BuiltIn::SubgroupSize && builtIn <= BuiltIn::SubgroupLocalInvocationId;
}

class FeatureFinder {
 public:
  FeatureFinder(const Module& m, FeatureReport report) : m_(m), report_(report) {}

  void visitVariable(Id variable) const {
    if (view::Variable{m_[variable]}.storage == StorageClass::CrossWorkgroup) {
      report_("__opencl_c_program_scope_global_variables", "a global variable");
    }
    const std::optional<uint32_t> builtIn = decorationValue(m_, variable, Decoration::BuiltIn);
    if (builtIn && isSubgroupBuiltIn(BuiltIn{*builtIn})) {
      report_(kSubgroups, spec::nameOf(BuiltIn{*builtIn}));
    }
  }

  void visit(const Inst& inst) const {
    const Category category = spec::of(inst.op).category;
    if (category == Category::Atomic) {
      const view::Atomic atomic{inst};
      addScope(inst, atomic.scope);
      addOrder(inst, atomic.semantics);
    } else if (inst.op == Op::ControlBarrier) {
      // Every device has `barrier`, which is sequentially consistent.
      const view::ControlBarrier barrier{inst};
      addScope(inst, barrier.execution);
      addScope(inst, barrier.scope);
    } else if (inst.op == Op::MemoryBarrier) {
      const view::MemoryBarrier fence{inst};
      addScope(inst, fence.scope);
      if (!is(fence.scope, Scope::Workgroup)) addOrder(inst, fence.semantics);
    } else if (category == Category::Group) {
      addGroup(inst);
    } else if (inst.op == Op::ImageWrite) {
      const Inst& image = m_[m_.typeOf(view::Unary{inst}.value)];
      if (image.op == Op::TypeImage && view::ImageType{image}.dim == Dim::Dim3D) {
        add(inst, "__opencl_c_3d_image_writes");
      }
    }
  }

 private:
  void add(const Inst& inst, std::string_view name) const {
    report_(name, fmt::format("Op{}", spec::nameOf(inst.op)));
  }

  bool is(Id operand, Scope scope) const {
    return constantBits(m_, operand) == static_cast<uint32_t>(scope);
  }

  void addScope(const Inst& inst, Id scope) const {
    if (is(scope, Scope::CrossDevice)) add(inst, "__opencl_c_atomic_scope_all_devices");
    if (is(scope, Scope::Device)) add(inst, "__opencl_c_atomic_scope_device");
    if (is(scope, Scope::Subgroup)) add(inst, kSubgroups);
  }

  void addOrder(const Inst& inst, Id operand) const {
    using enum MemorySemantics;
    const auto semantics = static_cast<MemorySemantics>(constantBits(m_, operand).value_or(0));
    if (hasBits(semantics, SequentiallyConsistent)) add(inst, "__opencl_c_atomic_order_seq_cst");
    if (hasBits(semantics, Acquire | Release | AcquireRelease)) {
      add(inst, "__opencl_c_atomic_order_acq_rel");
    }
  }

  void addGroup(const Inst& inst) const {
    const spec::OpSpec& row = spec::of(inst.op);
    if (inst.op == Op::GroupAsyncCopy || inst.op == Op::GroupWaitEvents) return;
    const bool hasScope = !row.operands.empty() && row.operands[0].kind == OperandKind::IdScope;
    const bool isOverWorkgroup = hasScope && is(inst.operands().front().id(), Scope::Workgroup);
    add(inst, isOverWorkgroup ? "__opencl_c_work_group_collective_functions" : kSubgroups);
  }

  const Module& m_;
  FeatureReport report_;
};

}  // namespace

void findOpenClFeatures(const Module& m, const GlobalOrder& globals, FeatureReport report) {
  const FeatureFinder finder(m, report);
  for (const Id id : globals.insts) {
    if (isVariableOp(m.opOf(id))) finder.visitVariable(id);
  }
  for (const Function& function : m.functions) {
    forEachInst(m, function, [&](Id, const Inst& inst) { finder.visit(inst); });
  }
}

}  // namespace spirula::reflect
