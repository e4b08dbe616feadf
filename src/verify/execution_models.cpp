// What only some execution models may use: instructions, scopes and storage classes.
#include "verify/execution_models.h"

#include "support/wording.h"
#include "verify/built_ins.h"

namespace spirula::verifier {
namespace {

using namespace models;

constexpr Models kWithBarriers = kWithWorkgroups | kControl;
constexpr Models kTracingRays = kRayGeneration | kClosestHit | kMiss;
constexpr Models kCallingShaders = kTracingRays | kCallable;

struct Rule {
  Models allowed = kAll;
  Vuid vuid{};
  const char* what = "this";
};

Rule ruleFor(const Context& c, Restricted use, const Stage& stage) {
  switch (use) {
  case Restricted::Fragment: return {kFragment};
  case Restricted::Derivative:
    return {stage.has(ExecutionMode::DerivativeGroupQuadsKHR) ||
                    stage.has(ExecutionMode::DerivativeGroupLinearKHR)
                ? kAll
                : kFragment};
  case Restricted::Interlock:
    return {hasInterlock(stage) ? kFragment : 0, {}, "this without an interlock mode"};
  case Restricted::HitAttributeStore:
    return {kIntersection, "HitAttributeKHR-04703", "a store to HitAttributeKHR storage"};
  case Restricted::OutputLoad: return {~kMeshExt, "MeshEXT-07107", "a load of an output"};
  case Restricted::BarrierBefore13: return {kWithBarriers, {}, "this before SPIR-V 1.3"};
  case Restricted::WorkgroupExecution:
    return {kWithBarriers, "None-04637", "the execution scope Workgroup"};
  case Restricted::WorkgroupMemory:
    return {kWithBarriers, "None-07321", "the memory scope Workgroup"};
  case Restricted::WorkgroupMemoryInGlsl:
    return {c.m.memoryModel == MemoryModel::GLSL450 ? ~kControl : kAll, "ExecutionModel-07320",
            "the memory scope Workgroup under the GLSL450 memory model"};
  case Restricted::ShaderCall:
    return {kRayTracing, "None-04640", "the scope ShaderCallKHR, which is for ray tracing"};
  case Restricted::TraceRay: return {kTracingRays};
  case Restricted::CallShader: return {kCallingShaders};
  case Restricted::Intersection: return {kIntersection};
  case Restricted::AnyHit: return {kAnyHit};
  case Restricted::Geometry: return {kGeometry};
  case Restricted::Task: return {kTaskExt};
  case Restricted::Mesh: return {kMeshExt};
  }
  return {};
}

Rule ruleFor(const Context& c, StorageClass storage) {
  switch (storage) {
  case StorageClass::Output: return {c.isVulkan ? ~(kRayTracing | kCompute) : kAll, "None-04644"};
  case StorageClass::Workgroup: return {c.isVulkan ? kWithWorkgroups : kAll, "None-04645"};
  case StorageClass::TileImageEXT: return {kFragment, "None-08720"};
  case StorageClass::RayPayloadKHR: return {kTracingRays, "RayPayloadKHR-04698"};
  case StorageClass::IncomingRayPayloadKHR:
    return {kAnyHit | kClosestHit | kMiss, "IncomingRayPayloadKHR-04699"};
  case StorageClass::HitAttributeKHR: return {kAtHit, "HitAttributeKHR-04701"};
  case StorageClass::CallableDataKHR: return {kCallingShaders, "CallableDataKHR-04704"};
  case StorageClass::IncomingCallableDataKHR: return {kCallable, "IncomingCallableDataKHR-04705"};
  case StorageClass::ShaderRecordBufferKHR: return {kRayTracing, "ShaderRecordBufferKHR-07119"};
  case StorageClass::TaskPayloadWorkgroupEXT: return {kTaskExt | kMeshExt};
  default: return {};
  }
}

std::string refusal(const Stage& stage, std::string_view what, std::string_view citation) {
  return fmt::format("{} cannot use {}{}", stage.title(), what, citation);
}

}  // namespace

std::string Stage::title() const { return withArticle(spec::nameOf(entry.model)) + " entry point"; }

void checkExecutionModel(Context& c, const Stage& stage, const StaticUses::Reach& reach) {
  for (const Id function : reach.functions) {
    const RestrictedUses* uses = c.restrictedUses.find(function);
    for (size_t index = 0; uses != nullptr && index < uses->size(); ++index) {
      if (!(*uses)[index]) continue;
      const Rule rule = ruleFor(c, static_cast<Restricted>(index), stage);
      if (stage.isIn(rule.allowed)) continue;
      c.report(Severity::Error, (*uses)[index], refusal(stage, rule.what, c.cite(rule.vuid)));
    }
  }
  for (const Id variable : reach.variables) {
    const StorageClass storage = view::Variable{c.m[variable]}.storage;
    if (const Rule rule = ruleFor(c, storage); !stage.isIn(rule.allowed)) {
      reject("{}", refusal(stage, spec::nameOf(storage) + " storage", c.cite(rule.vuid)));
    }
    if (c.isVulkan && isAnyOf(storage, StorageClass::Input, StorageClass::Output)) {
      checkBuiltInUse(c, stage, variable);
    }
  }
}

}  // namespace spirula::verifier
