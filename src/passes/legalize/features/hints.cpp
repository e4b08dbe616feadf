#include <algorithm>
#include <vector>

#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/features/steps.h"

namespace spirula::legalize {
namespace {

// None if nothing is left of it. The mask's parameters follow it, in the order of the bits.
Id filterLoopHint(Module& m, const Target& target, Id hint) {
  const Operands given = m[hint].operands();
  std::vector<Operand> kept{LoopControl::None};
  Operands parameters = given.subspan(1);
  for (uint32_t rest = given.front().word; rest != 0; rest &= rest - 1) {
    const uint32_t bit = rest & (0 - rest);
    const spec::Enumerant& control = *spec::findEnumerant(OperandKind::LoopControl, bit);
    const Operands own = parameters.first(control.parameters.size());
    parameters = parameters.subspan(own.size());
    if (!takesHint(target, control.availability)) continue;
    kept.front().word |= bit;
    kept.insert(kept.end(), own.begin(), own.end());
  }
  if (kept.front() == given.front()) return hint;
  return kept.front().word == 0 ? Id{} : m.create(Op::LoopHint, {}, kept, m[hint].loc);
}

void filterControls(Module& m, const Target& target) {
  const bool takesOptNone = !target.isShader && takesHint(target, FunctionControl::OptNoneEXT);
  for (Function& function : m.functions) {
    if (Inst& header = m[function.id]; !takesOptNone) {
      FunctionControl control = view::Function{header}.control;
      // LLVM's `optnone` always comes with `noinline`, which then says nothing of its own.
      if (target.isShader && hasBits(control, FunctionControl::OptNoneEXT))
        control = control & ~FunctionControl::DontInline;
      header.set(view::Function::kControl, control & ~FunctionControl::OptNoneEXT);
    }
    if (!m.mayHave(Op::LoopHint)) continue;
    for (Block& block : function.blocks) {
      if (block.loopHint) block.loopHint = filterLoopHint(m, target, block.loopHint);
    }
  }
}

void dropAssumptions(Module& m) {
  Rewriter rewriter(m);
  for (Function& function : m.functions) {
    rewriter.rewrite(function, [&](Id id) {
      const Inst& inst = m[id];
      if (inst.op == Op::ExpectKHR) return view::Binary{inst}.left;
      return inst.op == Op::AssumeTrueKHR ? Id{} : id;
    });
  }
}

// Before SPIR-V 1.4, the image's format alone says that its texels are unsigned.
void dropZeroExtend(Module& m, Id id) {
  Inst& inst = m[id];
  const auto specs = spec::of(inst.op).operands;
  const size_t at = std::ranges::find(specs, OperandKind::ImageOperands, &spec::OperandSpec::kind) -
                    specs.begin();
  if (at == specs.size() || at >= inst.size) return;
  const ImageOperands mask = inst.as<ImageOperands>(at);
  if (mask == ImageOperands::ZeroExtend) {
    const std::vector<Operand> others(inst.data, inst.data + at);
    m.define(id, inst.op, inst.type, others);
  } else {
    inst.set(at, mask & ~ImageOperands::ZeroExtend);
  }
}

}  // namespace

void filterHints(Module& m, const Target& target) {
  filterControls(m, target);
  if ((m.mayHave(Op::AssumeTrueKHR) || m.mayHave(Op::ExpectKHR)) &&
      !kernelHas(target, Capability::ExpectAssumeKHR)) {
    dropAssumptions(m);
  }
  if (!target.isShader && m.mayHave(Op::TypeImage) && target.maxVersion < spirvVersion(4)) {
    for (const Function& function : m.functions) {
      forEachInst(function, [&](Id id) { dropZeroExtend(m, id); });
    }
  }
  if (target.isShader) std::erase_if(m.globals, [&](Id id) { return m.opOf(id) == Op::Source; });
}

}  // namespace spirula::legalize
