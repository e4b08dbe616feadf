// All the passes, as data: for the pipeline, `spirula opt`, dumps and the checks between passes.
#pragma once

#include <span>
#include <string_view>

#include "passes/context.h"
#include "verify/stage_rules.h"

namespace spirula {

struct Pass {
  std::string_view name;
  std::string_view summary;
  void (*run)(Module&, const PassContext&);
  Rules needs{};
  Rules guarantees{};         // Every later pass keeps these.
  std::string_view partOf{};  // The pass that the pipeline runs in its place, if there is one.
};

std::span<const Pass> allPasses();
const Pass* findPass(std::string_view name);

}  // namespace spirula
