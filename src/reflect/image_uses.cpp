#include "reflect/image_uses.h"

#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::reflect {
namespace {

struct TexelAccess {
  view::Of<Op::ImageRead, Op::ImageFetch, Op::ImageWrite, Op::ImageSampleExplicitLod> inst;
  Id image = inst.id(0);
  Id written = inst->op == Op::ImageWrite ? inst.id(2) : Id{};
};

class TexelTracer {
 public:
  explicit TexelTracer(const Module& m) : m_(m), functions_(indexFunctions(m)) {}

  IdHashMap<TexelUse> trace() {
    for (const Function& function : m_.functions) {
      forEachInst(m_, function, [&](Id id, const Inst& inst) { study(id, inst); });
    }
    while (!pending_.empty()) {
      const Id value = pending_.back();
      pending_.pop_back();
      for (const Id source : sources_.get(value)) note(source, uses_.get(value));
    }
    return std::move(uses_);
  }

 private:
  // Unoptimised code keeps its images in variables.
  bool leadsToImage(Id value) const {
    Id type = m_.typeOf(value);
    if (isPointer(m_, type)) type = pointeeOf(m_, type);
    return m_.opOf(type) == Op::TypeImage || m_.opOf(type) == Op::TypeSampledImage;
  }

  void study(Id id, const Inst& inst) {
    switch (inst.op) {
    case Op::ImageRead:
    case Op::ImageFetch:
    case Op::ImageWrite:
    case Op::ImageSampleExplicitLod: {
      const TexelAccess access{inst};
      const Id texel = access.written ? m_.typeOf(access.written) : inst.type;
      return note(access.image, isFloat(m_, texel) ? TexelUse::Floats : TexelUse::Integers);
    }
    case Op::Store: return link(view::Store{inst}.pointer, view::Store{inst}.value);
    case Op::FunctionCall: {
      const view::Call call{inst};
      const Function& callee = *functions_.get(call.callee);
      for (size_t index = 0; index < callee.params.size(); ++index) {
        link(callee.params[index], call.arguments[index].id());
      }
      return;
    }
    default:
      if (leadsToImage(id)) m_.forEachId(inst, [&](Id operand) { link(id, operand); });
    }
  }

  void link(Id value, Id source) {
    if (leadsToImage(source)) sources_[value].push_back(source);
  }

  void note(Id value, TexelUse use) {
    if (uses_.contains(value)) return;
    uses_[value] = use;
    pending_.push_back(value);
  }

  const Module& m_;
  IdHashMap<const Function*> functions_;
  IdHashMap<std::vector<Id>> sources_;
  IdHashMap<TexelUse> uses_;
  std::vector<Id> pending_;
};

}  // namespace

IdHashMap<TexelUse> findTexelUses(const Module& m) {
  return m.mayHave(Op::TypeImage) ? TexelTracer(m).trace() : IdHashMap<TexelUse>();
}

}  // namespace spirula::reflect
