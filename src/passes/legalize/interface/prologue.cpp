#include "passes/legalize/interface/prologue.h"

#include <vector>

#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::legalize {
namespace {

class Materializer {
 public:
  Materializer(Builder& b, FunctionRef<bool(Id)> isSource, FunctionRef<Id(Id)> compute)
      : b_(b), m_(b.m), isSource_(isSource), compute_(compute) {}

  bool dependsOnSource(Id value) {
    if (isSource_(value)) return true;
    const Op op = m_.opOf(value);
    if (op != Op::SpecConstantOp && op != Op::SpecConstantComposite) return false;
    if (const bool* known = depends_.find(value)) return *known;
    bool depends = false;
    m_.forEachId(m_[value], [&](Id part) { depends = depends || dependsOnSource(part); });
    return depends_[value] = depends;
  }

  Id emit(Id value) {
    if (!dependsOnSource(value)) return value;
    if (const Id known = values_.get(value)) return known;
    const Id result = isSource_(value) ? compute_(value) : emitExpression(m_[value]);
    return values_[value] = result;
  }

 private:
  Id emitExpression(const Inst& inst) {
    std::vector<Operand> operands(inst.operands().begin(), inst.operands().end());
    m_.forEachIdPosition(inst, [&](size_t index) { operands[index] = emit(inst.id(index)); });
    if (inst.op != Op::SpecConstantOp) return b_.emit(Op::CompositeConstruct, inst.type, operands);
    operands.erase(operands.begin());
    return b_.emit(view::SpecConstantOp{inst}.op, inst.type, operands);
  }

  Builder& b_;
  Module& m_;
  FunctionRef<bool(Id)> isSource_;
  FunctionRef<Id(Id)> compute_;
  IdHashMap<bool> depends_;
  IdHashMap<Id> values_;
};

}  // namespace

void computeInPrologue(Builder& b, Function& function, FunctionRef<bool(Id)> isSource,
                       FunctionRef<Id(Id)> compute) {
  Materializer materializer(b, isSource, compute);
  std::vector<Operand*> uses;
  for (const Block& block : function.blocks) {
    for (const Id id : block.insts) {
      b.m.forEachIdOperand(b.m[id], [&](Operand& operand) {
        if (materializer.dependsOnSource(operand.id())) uses.push_back(&operand);
      });
    }
  }
  if (uses.empty()) return;
  emitPrologue(b, function, [&] {
    for (Operand* use : uses) *use = materializer.emit(use->id());
  });
}

}  // namespace spirula::legalize
