#include "passes/legalize/float_controls.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "analysis/call_graph.h"
#include "ir/builder.h"
#include "ir/fast_math.h"
#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::legalize {
namespace {

// What code does that a driver could fuse.
using Fusable = uint8_t;
constexpr Fusable kMultiplies = 1, kAdds = 2, kForbidsFusion = 4;
constexpr Fusable kNeedsMode = kMultiplies | kAdds | kForbidsFusion;

Fusable fusablePart(Op op, FastMath given) {
  const Fusable freedom = given.allows(FPFastMathMode::AllowContract) ? 0 : kForbidsFusion;
  if (op == Op::FMul || op == Op::VectorTimesScalar) return kMultiplies | freedom;
  return op == Op::FAdd || op == Op::FSub ? kAdds | freedom : 0;
}

bool isComparison(Op op) { return op >= Op::FOrdEqual && op <= Op::FUnordGreaterThanEqual; }

constexpr OpcodeMask kMayRound([](Op op) {
  const bool isOfIntegers = op == Op::SNegate || op == Op::IAdd || op == Op::ISub ||
                            op == Op::IMul || op == Op::UConvert || op == Op::SConvert;
  return op == Op::ExtInst || (!isOfIntegers && ((op >= Op::ConvertFToU && op <= Op::FConvert) ||
                                                 (op >= Op::SNegate && op <= Op::Dot)));
});

bool mayConcern(const Inst& inst) {
  return (inst.annotations.raw | static_cast<uint32_t>(kMayRound.passes(inst.op))) != 0;
}

bool isFloatControl(const Inst& note) {
  if (note.op != Op::Decorate) return false;
  const Decoration decoration = view::Decorate{note}.decoration;
  return decoration == Decoration::FPFastMathMode || decoration == Decoration::NoContraction ||
         decoration == Decoration::FPMaxErrorDecorationINTEL;
}

// The decorations that say it in the target's terms.
struct Controls {
  bool noContraction = false;
  FPFastMathMode mode = FPFastMathMode::None;
  uint32_t maxError = 0;  // The bits of a float.

  bool operator==(const Controls&) const = default;
};

struct Replacement {
  Controls controls;
  Id list;
};

class FloatControls {
 public:
  FloatControls(Module& m, const PassContext& context)
      : m_(m), target_(context.target), isFast_(context.options.fastMath) {}

  void run() {
    for (const Function& function : m_.functions) {
      Fusable fusable = 0;
      forEachWanted(
          m_, function, [&](Id id) { return mayConcern(m_[id]); },
          [&](Id id, const Inst&) { fusable |= translate(id); });
      if (!target_.isShader) fusable_[function.id] = fusable;
    }
    if (!target_.isShader) switchContractionOff();
  }

 private:
  Fusable translate(Id id) {
    Inst& inst = m_[id];
    if (!inst.annotations) {
      if (!target_.isShader) return fusablePart(inst.op, {});
      if (!isRounded(inst)) return 0;
      if (!strict_) strict_ = listOf({.noContraction = true}, {});
      inst.annotations = strict_;
      return 0;
    }
    if (!isRounded(inst) && !hasFloatControl(inst)) return 0;
    const FastMath given = fastMathOf(m_, inst);
    setControls(id, target_.isShader ? forShader(inst, given) : forKernel(inst, given));
    return fusablePart(inst.op, given);
  }

  // Drivers cancel conversions against each other too. Those of integers take no flags.
  bool isRounded(const Inst& inst) const {
    if (inst.op >= Op::ConvertFToU && inst.op <= Op::ConvertUToF) return !isFast_;
    return !isComparison(inst.op) && takesFastMath(m_, inst);
  }

  bool hasFloatControl(const Inst& inst) const {
    for (Id note = inst.annotations; note; note = m_[note].annotations) {
      if (isFloatControl(m_[note])) return true;
    }
    return false;
  }

  // Vulkan has one switch for both freedoms.
  Controls forShader(const Inst& inst, FastMath given) const {
    return {.noContraction = isRounded(inst) && !given.allows(FPFastMathMode::AllowContract |
                                                              FPFastMathMode::AllowReassoc)};
  }

  Controls forKernel(const Inst& inst, FastMath given) const {
    using enum FPFastMathMode;
    Controls controls;
    if (takesMode(inst)) {
      controls.mode = given.flags & (NotNaN | NotInf | NSZ | AllowRecip);
      if (given.allows(kAllFastMath)) controls.mode |= Fast;
    }
    if (target_.allows(Capability::FPMaxErrorINTEL) && isFloat(m_, inst.type)) {
      controls.maxError = std::bit_cast<uint32_t>(given.maxError);
    }
    return controls;
  }

  // Beyond arithmetic, the decoration needs SPIR-V 1.6, which few OpenCL drivers take.
  bool takesMode(const Inst& inst) const {
    const Op op = inst.op;
    if (op == Op::FAdd || op == Op::FSub || op == Op::FMul || op == Op::FDiv || op == Op::FRem) {
      return true;
    }
    return (op == Op::FNegate || op == Op::ExtInst || isComparison(op)) &&
           target_.api == Api::Universal && target_.maxVersion >= spirvVersion(6);
  }

  void setControls(Id id, Controls controls) {
    std::vector<Replacement>& known = lists_[m_[id].annotations];
    auto at = std::ranges::find(known, controls, &Replacement::controls);
    if (at == known.end()) {
      Id others;
      for (const Id each : annotationsOf(m_, id)) {
        const Inst& note = m_[each];
        if (isFloatControl(note)) continue;
        others = prependAnnotation(m_, others, note.op, note.operands(), note.loc);
      }
      at = known.insert(at, {controls, listOf(controls, others)});
    }
    m_[id].annotations = at->list;
  }

  Id listOf(Controls controls, Id list) {
    const auto add = [&](Operands operands) {
      list = prependAnnotation(m_, list, Op::Decorate, operands);
    };
    if (controls.noContraction) add({Decoration::NoContraction});
    if (controls.mode != FPFastMathMode::None) add({Decoration::FPFastMathMode, controls.mode});
    if (controls.maxError != 0) add({Decoration::FPMaxErrorDecorationINTEL, controls.maxError});
    return list;
  }

  bool passesFloats(const Function& function) const {
    const auto holdsFloats = [&](Id value) { return isFloat(m_, m_.typeOf(value)); };
    return holdsFloats(function.id) || std::ranges::any_of(function.params, holdsFloats);
  }

  void switchContractionOff() {
    if (m_.mayHave(Op::FunctionCall)) {
      CallGraph graph(m_, CallGraph::Roots::EntryPoints);
      for (const CallGraph::Node* node : graph.postorder()) {
        Fusable reached = fusable_.get(node->function->id);
        for (const Id call : node->calls) {
          const Function& callee = *graph.calleeOf(call).function;
          // What another module does with floats may be strict.
          reached |=
              callee.blocks.empty() && passesFloats(callee) ? kNeedsMode : fusable_.get(callee.id);
        }
        fusable_[node->function->id] = reached;
      }
    }
    // The source may have settled it. SPIR-V forbids ContractionOff beside FPFastMathDefault.
    for (const Id id : m_.executionModes) {
      const view::Mode given{m_[id]};
      if (given.mode == ExecutionMode::ContractionOff ||
          given.mode == ExecutionMode::FPFastMathDefault) {
        fusable_[given.function] = 0;
      }
    }
    for (const Id entryPoint : m_.entryPoints) {
      const Id kernel = view::EntryPoint{m_[entryPoint]}.function;
      if (std::exchange(fusable_[kernel], Fusable{0}) == kNeedsMode) {
        addExecutionMode(m_, kernel, ExecutionMode::ContractionOff);
      }
    }
  }

  Module& m_;
  const Target& target_;
  bool isFast_;
  Id strict_;
  IdHashMap<std::vector<Replacement>> lists_;  // By the list that they replace.
  IdHashMap<Fusable> fusable_;
};

}  // namespace

void floatControls(Module& m, const PassContext& context) {
  const auto isFloatType = [&](Id type) { return m.opOf(type) == Op::TypeFloat; };
  if (std::ranges::any_of(m.types(), isFloatType)) FloatControls(m, context).run();
}

}  // namespace spirula::legalize
