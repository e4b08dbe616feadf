#include "passes/legalize/interface/float_modes.h"

#include <algorithm>

#include "analysis/call_graph.h"
#include "ir/builder.h"
#include "ir/views.h"
#include "passes/legalize/common/inst_lowering.h"
#include "target/requirements.h"

namespace spirula::legalize {
namespace {

// The sum of some of 16, 32 and 64.
using Widths = uint32_t;

// The modes say nothing of bf16.
Widths widthOf(const Module& m, Id type) {
  if (m.opOf(type) == Op::TypeCooperativeMatrixKHR) type = partType(m, type);
  return isFloat(m, type) && !isBFloat16(m, type) ? bitWidth(m, type) : 0;
}

// As against moving values.
bool computes(Op op) {
  switch (spec::of(op).category) {
  case Category::Arithmetic:
  case Category::Extension:
  case Category::Group:
  case Category::NonUniform: return true;
  case Category::Conversion: return op != Op::Bitcast;
  case Category::Relational: return op != Op::Select;
  default:
    return op == Op::CooperativeMatrixMulAddKHR || op == Op::AtomicFAddEXT ||
           op == Op::AtomicFMinEXT || op == Op::AtomicFMaxEXT;
  }
}

Widths widthsIn(const Module& m, const Function& function, Widths possible) {
  Widths found = 0;
  for (const Block& block : function.blocks) {
    for (const Id id : block.insts) {
      const Inst& inst = m[id];
      if (!computes(inst.op)) continue;
      found |= widthOf(m, inst.type);
      const bool hasOneWidth = inst.op >= Op::SNegate && inst.op <= Op::Dot;
      if (!hasOneWidth)
        m.forEachId(inst, [&](Id operand) { found |= widthOf(m, m.typeOf(operand)); });
      if ((found & possible) == possible) return possible;
    }
  }
  return found & possible;
}

// For each function, with all that it calls.
IdHashMap<Widths> findWidths(Module& m, Widths possible) {
  IdHashMap<Widths> widths;
  for (const Function& function : m.functions)
    widths[function.id] = widthsIn(m, function, possible);
  const auto isComplete = [&](Id entry) {
    return widths.get(view::EntryPoint{m[entry]}.function) == possible;
  };
  if (!m.mayHave(Op::FunctionCall) || std::ranges::all_of(m.entryPoints, isComplete)) return widths;
  const CallGraph graph(m, CallGraph::Roots::EntryPoints);
  for (const CallGraph::Node* node : graph.postorder()) {
    Widths& own = widths[node->function->id];
    for (const Id call : node->calls) own |= widths.get(view::Call{m[call]}.callee);
  }
  return widths;
}

// For each entry point, the widths for which the input has the mode.
IdHashMap<Widths> findGiven(const Module& m, ExecutionMode wanted) {
  IdHashMap<Widths> widths;
  for (const Id id : m.executionModes) {
    const view::Mode mode{m[id]};
    if (mode.mode == wanted) widths[mode.function] |= mode.parameters[0].word;
  }
  return widths;
}

void addMode(Module& m, ExecutionMode mode, const IdHashMap<Widths>& used) {
  IdHashMap<Widths> given = findGiven(m, mode);
  for (const Id entryPoint : m.entryPoints) {
    const Id function = view::EntryPoint{m[entryPoint]}.function;
    const Widths missing = used.get(function) & ~given.get(function);
    given[function] |= missing;
    for (const uint32_t width : {16U, 32U, 64U}) {
      if ((missing & width) != 0) addExecutionMode(m, function, mode, {width});
    }
  }
}

void checkDenormals(const Module& m, const Target& target, const IdHashMap<Widths>& used) {
  const IdHashMap<Widths> flushed = findGiven(m, ExecutionMode::DenormFlushToZero);
  for (const Id id : m.entryPoints) {
    const view::EntryPoint kernel{m[id]};
    const Loc loc = m[kernel.function].loc;
    if (used.get(kernel.function) != 0 && !target.allows(Capability::DenormPreserve)) {
      fail(loc, "--denormals preserve needs the capability DenormPreserve, {}",
           whyMissing(target, Capability::DenormPreserve));
    }
    if ((flushed.get(kernel.function) & used.get(kernel.function)) != 0) {
      fail(loc, "'{}' has the mode DenormFlushToZero, which --denormals preserve contradicts",
           kernel.name());
    }
  }
}

}  // namespace

void floatModes(Module& m, const PassContext& context) {
  const Target& target = context.target;
  const bool keepsSpecials =
      !context.options.fastMath && target.allows(Capability::SignedZeroInfNanPreserve);
  if (!target.isShader || (!keepsSpecials && !context.options.preserveDenormals)) return;
  Widths possible = 0;
  for (const Id type : m.types()) {
    if (m.opOf(type) == Op::TypeFloat && canCompute(m, target, type)) possible |= widthOf(m, type);
  }
  if (possible == 0) return;
  const IdHashMap<Widths> used = findWidths(m, possible);
  if (keepsSpecials) addMode(m, ExecutionMode::SignedZeroInfNanPreserve, used);
  if (!context.options.preserveDenormals) return;
  checkDenormals(m, target, used);
  addMode(m, ExecutionMode::DenormPreserve, used);
}

}  // namespace spirula::legalize
