#include "host/kernel.h"

#include <algorithm>

#include "passes/entry_points.h"
#include "reflect/reflect.h"
#include "run/plan.h"

namespace spirula::host {

Kernel::Kernel(VerifiedModule verified, const std::string& name)
    : description(reflect::describe(verified.module)) {
  std::vector<std::string> kept = description.program.constructors;
  kept.push_back(run::findEntryPoint(description, name).name);
  // Vulkan's validation layer charges a pipeline with the workgroup memory of every kernel in its
  // module, so the others go if they have any.
  const auto isCharged = [&](const reflect::EntryPoint& entry) {
    return entry.name != kept.back() && entry.workgroupBytes != 0;
  };
  if (!description.isKernel && std::ranges::any_of(description.entryPoints, isCharged)) {
    keepEntryPoints(verified.module, kept);
    verified.globals = orderGlobals(verified.module);
  }
  words = toWords(verified);
}

}  // namespace spirula::host
