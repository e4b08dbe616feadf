#include "passes/legalize/math/fusion.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include "emit/floats.h"
#include "ir/views.h"
#include "passes/legalize/common/inst_lowering.h"

namespace spirula::legalize {
namespace {

// The product lies halfway between two floats, so only a fused sum can tell the two tiny addends
// apart. A driver folds constants by other rules than its device follows; hence the built-in.
Expr fuses(Formula& f, Id type) {
  Module& m = f.b.m;
  const FloatFormat format = floatFormatOf(m, type);
  const Id unknown = f.b.readBuiltIn(BuiltIn::NumWorkgroups, intType(m, 32), u32Constant(m, 0));
  const double large = std::ldexp(1.0, exponentBias(format) - 2), tiny = 0.5 / large;
  const double step = std::ldexp(large, -static_cast<int>(format.fractionBits));
  const Expr x = mad(((f(unknown) & 2) | 1).to(type), step, large);
  return mad(x, 1.5, tiny) > mad(x, 1.5, -tiny);
}

class Specializer {
 public:
  Specializer(Module& m, const Target& target) : m_(m), target_(target) {}

  void run(Function& function) {
    const std::vector<Id> types = fusedTypesIn(function);
    if (types.empty()) return;
    std::vector<Block> fused = fusedCopy(function.blocks);
    std::vector<Block> emulated = std::exchange(function.blocks, {});

    Builder b(m_);
    b.loc = m_[function.id].loc;
    b.enter(function);
    b.startBlock(b.newLabel());
    Formula f(b);
    Id condition;
    for (const Id type : types) {
      const Expr holds = fuses(f, type);
      condition = (condition ? f(condition) && holds : holds).id();
    }
    b.branchIf(condition, fused[0].label, emulated[0].label);
    std::ranges::move(fused, std::back_inserter(function.blocks));
    std::ranges::move(emulated, std::back_inserter(function.blocks));
  }

 private:
  bool mustFuse(const Inst& inst) const {
    return (inst.op == Op::FmaKHR || openClOpOf(m_, inst) == ClOp::fma) &&
           canCompute(m_, target_, inst.type) && !allowsUnfused(fastMathOf(m_, inst));
  }

  // Scalar ones, in the order of their first use.
  std::vector<Id> fusedTypesIn(const Function& function) const {
    std::vector<Id> types;
    forEachInst(m_, function, [&](Id, const Inst& inst) {
      if (mustFuse(inst) && std::ranges::count(types, scalarOf(m_, inst.type)) == 0) {
        types.push_back(scalarOf(m_, inst.type));
      }
    });
    return types;
  }

  std::vector<Block> fusedCopy(std::vector<Block> blocks) {
    IdHashMap<Id> copies;
    const auto copy = [&](Id& id) {
      const Id original = std::exchange(id, m_.clone(id));
      copies[original] = id;
    };
    for (Block& block : blocks) {
      copy(block.label);
      if (block.loopHint) copy(block.loopHint);
      std::ranges::for_each(block.insts, copy);
    }
    for (const Block& block : blocks) {
      for (const Id id : block.insts) {
        m_.forEachIdOperand(m_[id], [&](Operand& operand) {
          if (const Id renamed = copies.get(operand.id())) operand = renamed;
        });
        if (mustFuse(m_[id])) makeMad(id);
      }
    }
    return blocks;
  }

  void makeMad(Id id) {
    const Inst& inst = m_[id];
    const Operands terms = inst.op == Op::FmaKHR ? inst.operands() : view::ExtInst{inst}.arguments;
    m_.define(id, Op::ExtInst, inst.type,
              {importOf(m_, ExtSet::OpenClStd), ClOp::mad, terms[0], terms[1], terms[2]});
  }

  Module& m_;
  const Target& target_;
};

}  // namespace

void specializeForFusion(Module& m, const Target& target) {
  if (!target.isShader || target.allows(Capability::FMAKHR)) return;
  if (!m.mayHave(Op::ExtInst) && !m.mayHave(Op::FmaKHR)) return;
  Specializer specializer(m, target);
  for (Function& function : m.functions) specializer.run(function);
}

}  // namespace spirula::legalize
