#include <string>
#include <vector>

#include "analysis/call_graph.h"
#include "emit/strength.h"
#include "ir/annotations.h"
#include "ir/types.h"
#include "ir/views.h"
#include "passes/legalize/features/steps.h"

namespace spirula::legalize {
namespace {

template <typename Visit>
void forEachLinked(Module& m, Visit visit) {
  const auto offer = [&](Id id) {
    if (const std::optional<LinkageType> linkage = linkageOf(m, id)) visit(id, *linkage);
  };
  for (const Function& function : m.functions) offer(function.id);
  for (const Id global : m.globals) offer(global);
}

std::string_view linkageName(const Module& m, Id id) {
  return readString(
      view::Decorate{*findDecoration(m, id, Decoration::LinkageAttributes)}.parameters);
}

void internalize(Module& m) {
  bool hadExports = false;
  forEachLinked(m, [&](Id id, LinkageType linkage) {
    if (linkage == LinkageType::Import) return;
    removeDecoration(m, id, Decoration::LinkageAttributes);
    hadExports = true;
  });
  if (!hadExports) return;
  CallGraph graph(m, CallGraph::Roots::EntryPoints);
  std::erase_if(m.functions, [&](const Function& each) { return !graph.find(each.id)->isReached; });
}

// For an import. As `extern __shared__` does, it becomes an argument of the kernels.
bool isSizedByLaunch(const Module& m, Id id) {
  return !m.entryPoints.empty() && isVariableOp(m.opOf(id)) &&
         view::Variable{m[id]}.storage == StorageClass::Workgroup;
}

void checkImports(Module& m, const PassContext& context) {
  const Target& target = context.target;
  const bool takesIntrinsics = context.options.allowUnknownIntrinsics && !target.isShader;
  const auto isIntrinsic = [&](Id id) { return linkageName(m, id).starts_with("llvm."); };
  // A driver with Intel's extension for vector compute supplies these.
  const auto isSupplied = [&](Id id) {
    return takesIntrinsics || (linkageName(m, id).starts_with("llvm.genx.") &&
                               kernelHas(target, Capability::VectorComputeINTEL));
  };
  IdHashMap<bool> refused;
  forEachLinked(m, [&](Id id, LinkageType linkage) {
    if (linkage != LinkageType::Import || isSizedByLaunch(m, id)) return;
    if (!target.allows(Capability::Linkage) || (isIntrinsic(id) && !isSupplied(id))) {
      refused[id] = true;
    }
  });
  if (refused.empty()) return;

  if (const std::optional<Use> use = findUse(m, [&](Id id) { return refused.contains(id); })) {
    const std::string_view name = linkageName(m, use->value);
    if (isIntrinsic(use->value)) {
      fail(use->loc, "the intrinsic '{}' is not supported{}", name,
           kernelHas(target, Capability::Linkage)
               ? "; if the driver supplies it, import it with --allow-unknown-intrinsics"
               : "");
    }
    fail(use->loc,
         "'{}' has no definition, and {} cannot import one; define it, or add its definition with "
         "`spirula link`",
         name, target.name);
  }
  std::erase_if(m.functions, [&](const Function& each) { return refused.contains(each.id); });
  std::erase_if(m.globals, [&](Id global) { return refused.contains(global); });
}

void exportSharedDefinitions(Module& m) {
  std::vector<Id> shared;  // Marking one adds to the module's globals.
  forEachLinked(m, [&](Id id, LinkageType linkage) {
    if (linkage == LinkageType::LinkOnceODR) shared.push_back(id);
  });
  for (const Id id : shared) {
    const std::string name(linkageName(m, id));
    removeDecoration(m, id, Decoration::LinkageAttributes);
    setLinkage(m, id, name, LinkageType::Export);
    markStrength(m, id, name, Strength::LinkOnce);
  }
}

}  // namespace

void settleLinkage(Module& m, const PassContext& context) {
  const Target& target = context.target;
  if (m.entryPoints.empty() && !target.allows(Capability::Linkage)) {
    fail(m.functions.empty() ? Loc{} : m[m.functions.front().id].loc,
         "the module has no kernel, and {} has no libraries", target.name);
  }
  if (!m.entryPoints.empty() && !kernelHas(target, Capability::Linkage)) {
    internalize(m);
  } else if (!takesHint(target, LinkageType::LinkOnceODR)) {
    exportSharedDefinitions(m);
  }
  checkImports(m, context);
}

}  // namespace spirula::legalize
