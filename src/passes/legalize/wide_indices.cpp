#include "passes/legalize/wide_indices.h"

#include "analysis/integer_facts.h"
#include "ir/interface_constant.h"
#include "ir/rewriter.h"

namespace spirula::legalize {
namespace {

bool isCheapInTwoWords(const Module& m, const Inst& inst) {
  switch (inst.op) {
  case Op::UConvert:
  case Op::SConvert:
  case Op::Phi:
  case Op::CompositeConstruct:
  case Op::CompositeExtract:
  case Op::Switch:
  case Op::FunctionCall:
  case Op::ReturnValue: return true;
  case Op::ExtInst: return false;
  default:
    if (isIntegerComparison(inst.op)) return true;
    const IntegerOp op = decodeIntegerOperation(m, inst).op;
    return op != IntegerOp::Other && op < IntegerOp::DivideUnsigned;
  }
}

}  // namespace

bool hasWideIndex(const Module& m) {
  const std::optional<InterfaceConstant> record = readInterfaceConstant(m, m.globals);
  return record && record->choices.indexBits == 64U;
}

bool hasOnlyWideIndices(const Module& m, const Target& target) {
  if (!target.isShader || !target.allows(Capability::Int64) || !hasWideIndex(m)) return false;
  IdSet wideTypes;
  for (const Id type : m.types()) {
    if (isInt(m, type) && bitWidth(m, type) == 64) wideTypes.insert(type);
  }
  // What has no wide result can read only the result of another, a parameter, or a constant.
  bool hasAny = false;
  for (const Function& function : m.functions) {
    for (const Id param : function.params) hasAny |= wideTypes.contains(m.typeOf(param));
    forEachInst(m, function,
                [&](Id, const Inst& inst) { hasAny |= wideTypes.contains(inst.type); });
  }
  if (!hasAny) return false;

  bool areCheap = true;
  for (const Function& function : m.functions) {
    forEachInst(m, function, [&](Id, const Inst& inst) {
      bool isWide = wideTypes.contains(inst.type);
      m.forEachId(inst, [&](Id operand) {
        if (!wideTypes.contains(m.typeOf(operand))) return;
        isWide = true;
        // A large constant is a sign of true 64-bit work, such as a hash.
        const Op op = m.opOf(operand);
        areCheap &=
            !isSpecConstantOp(op) && (!isFixedConstant(m, operand) ||
                                      integerFactsOf(m, operand).isWithin(INT32_MIN, UINT32_MAX));
      });
      areCheap &= !isWide || isCheapInTwoWords(m, inst);
    });
  }
  return areCheap;
}

}  // namespace spirula::legalize
