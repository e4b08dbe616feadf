#include "from_llvm/context.h"

#include <algorithm>

namespace spirula::from_llvm {

bool Context::welcomes(const spec::Availability& availability) const {
  if (!target.allows(availability)) return false;
  return target.api == Api::Universal || availability.version == spirvVersion(0) ||
         std::any_of(availability.extensions.begin(), availability.extensions.end(),
                     [&](Extension extension) { return target.allows(extension); });
}

void Context::demand(Capability capability, Extension extension, std::string_view what) const {
  if (target.isShader) refuse("{} is not possible in a shader", what);
  if (target.allows(capability)) return;
  refuse("{} needs an extension; allow it with --ext {}", what, spec::nameOf(extension));
}

}  // namespace spirula::from_llvm
