#include "ir/interface_resources.h"

#include <algorithm>

#include "ir/annotations.h"
#include "ir/interface_constant.h"

namespace spirula {

ResourceRecorder::ResourceRecorder(Module& m)
    : m_(m), program_(readInterfaceConstant(m, m.globals).program) {
  // The input may have put arguments into the set.
  const auto skip = [&](Id id) {
    if (decorationValue(m, id, Decoration::DescriptorSet) != kResourceSet) return;
    nextBinding_ =
        std::max(nextBinding_, decorationValue(m, id, Decoration::Binding).value_or(0) + 1);
  };
  for (const Id global : m.globals) skip(global);
  for (const Function& function : m.functions) {
    for (const Id param : function.params) skip(param);
  }
}

uint32_t ResourceRecorder::bind(Id variable) {
  decorate(m_, variable, Decoration::DescriptorSet, {kResourceSet});
  decorate(m_, variable, Decoration::Binding, {nextBinding_});
  return nextBinding_++;
}

void ResourceRecorder::add(Resource resource) { program_.resources.push_back(std::move(resource)); }

uint32_t ResourceRecorder::add(PrintfFormat format) {
  program_.printfFormats.push_back(std::move(format));
  return static_cast<uint32_t>(program_.printfFormats.size() - 1);
}

void ResourceRecorder::finish() {
  InterfaceConstant content = readInterfaceConstant(m_, m_.globals);
  content.program = program_;
  writeInterfaceConstant(m_, content);
}

}  // namespace spirula
