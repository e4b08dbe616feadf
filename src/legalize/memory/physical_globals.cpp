#include "ir/annotations.h"
#include "ir/rewriter.h"
#include "legalize/memory/atomics.h"
#include "legalize/memory/bulk.h"
#include "legalize/memory/physical.h"

namespace spirula::legalize {
namespace {

// The pointer that an instruction or a constant moves or casts, or none.
Id baseOf(const Inst& inst) {
  const size_t first = inst.op == Op::SpecConstantOp ? 1 : 0;
  const Op op = first == 1 ? inst.as<Op>(0) : inst.op;
  return op == Op::PtrOffset || op == Op::Bitcast ? inst.id(first) : Id{};
}

}  // namespace

void refuseWrittenGlobals(const Module& m, const Target& target) {
  if (target.api != Api::OpenCL || target.apiVersion != 12) return;
  IdHashMap<Id> variables;  // By pointer.
  for (const Id global : m.globals) {
    const Inst& inst = m[global];
    if (isVariableOp(inst.op) && inst.as<StorageClass>(0) == StorageClass::CrossWorkgroup)
      variables[global] = global;
  }
  if (variables.empty()) return;
  const auto variableOf = [&](Id pointer) {
    while (m.opOf(pointer) == Op::SpecConstantOp) pointer = baseOf(m[pointer]);
    return variables.get(pointer);
  };
  for (const Function& function : m.functions) {
    forEachInst(function, [&](Id id) {
      const Inst& inst = m[id];
      if (const Id variable = variableOf(baseOf(inst))) variables[id] = variable;
      const bool writes = inst.op == Op::Store || isBulkOp(inst.op) ||
                          (isAtomicOp(inst.op) && inst.op != Op::AtomicLoad);
      if (const Id variable = writes ? variableOf(inst.id(0)) : Id{}) {
        fail(inst.loc,
             "this writes to the global variable '{}', but {} has only constant ones; pass it to "
             "the kernel as an argument, or use opencl2.0",
             nameOf(m, variable), target.name);
      }
    });
  }
}

}  // namespace spirula::legalize
