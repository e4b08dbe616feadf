#include "passes/legalize/images/passable.h"

#include <algorithm>

#include "ir/rewriter.h"
#include "ir/views.h"

namespace spirula::legalize {
namespace {

// Where arguments are choices among images, there is a call for each combination.
constexpr ptrdiff_t kMaxImages = 2;

bool isReadOnlyImage(const Module& m, Id type) {
  if (m.opOf(type) != Op::TypeImage) return false;
  const Operands access = view::ImageType{m[type]}.access;
  return !access.empty() && access.front() == AccessQualifier::ReadOnly;
}

}  // namespace

void PassableImages::study(const Function& function) {
  const auto isCandidate = [&](Id param) { return isReadOnlyImage(m_, m_.typeOf(param)); };
  const auto count = std::ranges::count_if(function.params, isCandidate);
  if (count == 0 || count > kMaxImages) return;
  studied_[function.id] = &function;
  for (const Id param : function.params) {
    if (isCandidate(param)) uses_[param] = Use::Measures;
  }
  forEachInst(m_, function, [&](Id, const Inst& inst) {
    m_.forEachIdPosition(inst, [&](size_t position) {
      Id image = inst.id(position);
      if (m_.opOf(image) == Op::SampledImage) image = view::Binary{m_[image]}.left;
      if (Use* use = uses_.find(image)) *use = std::max(*use, useBy(inst, position));
    });
  });
}

PassableImages::Use PassableImages::useBy(const Inst& inst, size_t position) const {
  switch (inst.op) {
  case Op::ImageQuerySize:
  case Op::ImageQuerySizeLod: return Use::Measures;
  case Op::SampledImage:
    return m_.opOf(view::Binary{inst}.right) == Op::ConstantSampler ? Use::Measures : Use::Other;
  case Op::ImageRead:
  case Op::ImageSampleExplicitLod: return isFloat(m_, inst.type) ? Use::ReadsFloats : Use::Other;
  case Op::FunctionCall: {
    const Function* callee = studied_.get(view::Call{inst}.callee);
    const Use use =
        callee ? uses_.get(callee->params[position - view::Call::kArguments]) : Use::Unknown;
    return use == Use::Unknown ? Use::Other : use;
  }
  default: return Use::Other;
  }
}

}  // namespace spirula::legalize
