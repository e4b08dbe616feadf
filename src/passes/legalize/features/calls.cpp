#include "analysis/call_graph.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/features/steps.h"

namespace spirula::legalize {
namespace {

constexpr Extension kExtension = Extension::SPV_INTEL_function_pointers;

void refuseIndirectCalls(const Module& m, const Target& target) {
  for (const Function& function : m.functions) {
    forEachInst(m, function, [&](Id, const Inst& inst) {
      if (inst.op != Op::FunctionPointerCallINTEL) return;
      if (const Id callee = functionAt(m, view::Access{inst}.pointer)) {
        refuseMismatchedCall(m, inst.loc, callee);
      }
      refuseExtension(target, inst.loc, kExtension, "a call through a pointer");
    });
  }
}

// A library may recurse, as long as no kernel that it is linked with gets there.
void refuseRecursion(Module& m) {
  if (m.entryPoints.empty()) return;
  if (const Id call = CallGraph(m, CallGraph::Roots::EntryPoints).recursiveCall()) {
    fail(m[call].loc, "'{}' is recursive, which OpenCL does not allow; use a loop instead",
         nameOf(m, view::Call{m[call]}.callee));
  }
}

}  // namespace

void refuseMismatchedCall(const Module& m, Loc loc, Id callee) {
  fail(loc, "'{}' is called with other types than it is declared with", nameOf(m, callee));
}

void refuseFunctionAddresses(const Module& m, const Target& target) {
  const auto isAddress = [&](Id id) { return m.opOf(id) == Op::ConstantFunctionPointerINTEL; };
  if (const std::optional<Use> use = findUse(m, isAddress)) {
    refuseExtension(target, use->loc, kExtension,
                    fmt::format("taking the address of the function '{}'",
                                nameOf(m, functionAt(m, use->value))));
  }
}

void checkCalls(Module& m, const Target& target) {
  if (!kernelHas(target, Capability::FunctionPointersINTEL)) {
    if (m.mayHave(Op::FunctionPointerCallINTEL)) refuseIndirectCalls(m, target);
    if (m.mayHave(Op::ConstantFunctionPointerINTEL)) refuseFunctionAddresses(m, target);
  }
  if (target.api == Api::OpenCL && m.mayHave(Op::FunctionCall)) refuseRecursion(m);
}

}  // namespace spirula::legalize
