#include "ir/interface_variables.h"
#include "ir/rewriter.h"
#include "ir/views.h"
#include "passes/legalize/annotation_filter.h"
#include "passes/legalize/features/steps.h"

namespace spirula::legalize {
namespace {

// What carries an annotation.
enum class Holder : uint8_t { Variable, Signature, Instruction };

// Later passes read these, and put them in the target's terms.
bool isPreLegal(const view::Decorate& note, Holder holder) {
  switch (note.decoration) {
  case Decoration::Alignment:
  case Decoration::Constant: return holder == Holder::Variable;
  // By now, only workgroup memory that the launch sizes is a shader's import.
  case Decoration::LinkageAttributes: return holder == Holder::Variable;
  case Decoration::FuncParamAttr:
    return holder == Holder::Signature &&
           note.parameters[0] != Operand(FunctionParameterAttribute::RuntimeAlignedINTEL);
  case Decoration::Binding:
  case Decoration::DescriptorSet: return holder != Holder::Instruction;
  case Decoration::FPFastMathMode:
  case Decoration::FPMaxErrorDecorationINTEL:
  case Decoration::FPRoundingMode:
  case Decoration::SaturatedConversion:
  case Decoration::SaturatedToLargestFloat8NormalConversionEXT:
    return holder == Holder::Instruction;
  default: return false;
  }
}

bool keeps(const Target& target, const view::Decorate& note, Holder holder) {
  // A kernel's variables are all the host's to write, so only a shader needs to be told.
  if (saysExternallyInitialized(note)) return target.isShader;
  switch (note.decoration) {
  case Decoration::NoSignedWrap:
  case Decoration::NoUnsignedWrap:
  case Decoration::ReferencedIndirectlyINTEL:
  case Decoration::CacheControlLoadINTEL:
  case Decoration::CacheControlStoreINTEL:
    return !target.isShader && takesHint(target, note.decoration);
  default:
    return isPreLegal(note, holder) ||
           allowsEnumerant(target, OperandKind::Decoration, static_cast<uint32_t>(note.decoration),
                           note.parameters);
  }
}

class DecorationFilter {
 public:
  DecorationFilter(Module& m, const Target& target) : m_(m), target_(target), b_(m) {}

  void run() {
    for (const Id global : m_.globals) {
      if (isVariableOp(m_.opOf(global))) filter(global, Holder::Variable);
    }
    for (Function& function : m_.functions) {
      filter(function.id, Holder::Signature);
      for (const Id param : function.params) filter(param, Holder::Signature);
      for (const Id variable : function.variables) filter(variable, Holder::Variable);
      const size_t carrierCount = bareCarriers_.size();
      forEachWanted(
          m_, function, [&](Id id) { return bool(m_[id].annotations); },
          [&](Id id, const Inst&) { filterInstruction(id); });
      if (bareCarriers_.size() != carrierCount) removeBareCarriers(function);
    }
  }

 private:
  void filter(Id id, Holder holder) {
    dropAnnotations(m_, id, [&](const Inst& note) {
      return isDecorationOp(note.op) && !keeps(target_, view::Decorate{note}, holder);
    });
  }

  // Instructions share their lists, so each is filtered once.
  void filterShared(Id id) {
    const Id list = m_[id].annotations;
    if (const Id* kept = filtered_.find(list)) {
      m_[id].annotations = *kept;
      return;
    }
    filter(id, Holder::Instruction);
    filtered_[list] = m_[id].annotations;
  }

  // A pointer's cache controls hang on a chain that goes nowhere, between two casts.
  void filterInstruction(Id id) {
    filterShared(id);
    if (m_.opOf(id) != Op::PtrAccessChain || findAnnotation(m_, id, Op::Decorate)) return;
    const view::AccessChain chain{m_[id]};
    if (chain.indices.size() == 1 && constantBits(m_, chain.indices[0].id()) == 0U &&
        m_.opOf(chain.base) == Op::Bitcast) {
      bareCarriers_[id] = view::Unary{m_[chain.base]}.value;
    }
  }

  void removeBareCarriers(Function& function) {
    b_.rewrite(function, [&](Id id) {
      const Inst& inst = m_[id];
      if (bareCarriers_.contains(id)) return view::AccessChain{inst}.base;
      const Id source = inst.op == Op::Bitcast ? bareCarriers_.get(view::Unary{inst}.value) : Id{};
      return source && m_.typeOf(source) == inst.type ? source : id;
    });
  }

  Module& m_;
  const Target& target_;
  Rewriter b_;
  IdHashMap<Id> filtered_;
  IdHashMap<Id> bareCarriers_;  // With the pointer before the first cast.
};

}  // namespace

void filterDecorations(Module& m, const Target& target) { DecorationFilter(m, target).run(); }

}  // namespace spirula::legalize
