// What only some execution models may use: instructions, scopes, storage classes and built-ins.
#include <algorithm>

#include "support/wording.h"
#include "verify/built_ins.h"
#include "verify/checks.h"

namespace spirula::verifier {
namespace {

using enum ExecutionModel;

// A set of execution models.
using Models = uint32_t;

constexpr Models bitOf(ExecutionModel model) {
  constexpr ExecutionModel kAll[] = {Vertex,
                                     TessellationControl,
                                     TessellationEvaluation,
                                     Geometry,
                                     Fragment,
                                     GLCompute,
                                     Kernel,
                                     TaskNV,
                                     MeshNV,
                                     RayGenerationKHR,
                                     IntersectionKHR,
                                     AnyHitKHR,
                                     ClosestHitKHR,
                                     MissKHR,
                                     CallableKHR,
                                     TaskEXT,
                                     MeshEXT};
  return 1U << (std::find(std::begin(kAll), std::end(kAll), model) - std::begin(kAll));
}

template <typename... Each>
constexpr Models anyOf(Each... models) {
  return (bitOf(models) | ...);
}

constexpr Models kEveryModel = ~Models{0};
constexpr Models kWithWorkgroups = anyOf(GLCompute, Kernel, TaskNV, MeshNV, TaskEXT, MeshEXT);
constexpr Models kWithBarriers = kWithWorkgroups | anyOf(TessellationControl);
constexpr Models kTracingRays = anyOf(RayGenerationKHR, ClosestHitKHR, MissKHR);
constexpr Models kCallingShaders = kTracingRays | anyOf(CallableKHR);
constexpr Models kRayTracing = kCallingShaders | anyOf(IntersectionKHR, AnyHitKHR);

struct Rule {
  Models allowed = kEveryModel;
  Vuid vuid{};
  const char* what = "this";
};

Rule ruleFor(const Context& c, Restricted use, bool hasDerivativeGroups) {
  switch (use) {
  case Restricted::Fragment: return {anyOf(Fragment)};
  case Restricted::Derivative: return {hasDerivativeGroups ? kEveryModel : anyOf(Fragment)};
  case Restricted::BarrierBefore13: return {kWithBarriers, {}, "this before SPIR-V 1.3"};
  case Restricted::WorkgroupExecution:
    return {kWithBarriers, "None-04637", "the execution scope Workgroup"};
  case Restricted::WorkgroupMemory:
    return {kWithBarriers, "None-07321", "the memory scope Workgroup"};
  case Restricted::WorkgroupMemoryInGlsl:
    return {c.m.memoryModel == MemoryModel::GLSL450 ? ~anyOf(TessellationControl) : kEveryModel,
            "ExecutionModel-07320", "the memory scope Workgroup under the GLSL450 memory model"};
  case Restricted::ShaderCall:
    return {kRayTracing, "None-04640", "the scope ShaderCallKHR, which is for ray tracing"};
  case Restricted::TraceRay: return {kTracingRays};
  case Restricted::CallShader: return {kCallingShaders};
  case Restricted::Intersection: return {anyOf(IntersectionKHR)};
  case Restricted::AnyHit: return {anyOf(AnyHitKHR)};
  case Restricted::Geometry: return {anyOf(Geometry)};
  case Restricted::Task: return {anyOf(TaskEXT)};
  case Restricted::Mesh: return {anyOf(MeshEXT)};
  }
  return {};
}

Rule ruleFor(const Context& c, StorageClass storage) {
  switch (storage) {
  case StorageClass::Output:
    return {c.isVulkan ? ~(kRayTracing | anyOf(GLCompute)) : kEveryModel, "None-04644"};
  case StorageClass::Workgroup: return {c.isVulkan ? kWithWorkgroups : kEveryModel, "None-04645"};
  case StorageClass::TileImageEXT: return {anyOf(Fragment), "None-08720"};
  case StorageClass::RayPayloadKHR: return {kTracingRays, "RayPayloadKHR-04698"};
  case StorageClass::IncomingRayPayloadKHR:
    return {anyOf(AnyHitKHR, ClosestHitKHR, MissKHR), "IncomingRayPayloadKHR-04699"};
  case StorageClass::HitAttributeKHR:
    return {anyOf(IntersectionKHR, AnyHitKHR, ClosestHitKHR), "HitAttributeKHR-04701"};
  case StorageClass::CallableDataKHR: return {kCallingShaders, "CallableDataKHR-04704"};
  case StorageClass::IncomingCallableDataKHR:
    return {anyOf(CallableKHR), "IncomingCallableDataKHR-04705"};
  case StorageClass::ShaderRecordBufferKHR: return {kRayTracing, "ShaderRecordBufferKHR-07119"};
  case StorageClass::TaskPayloadWorkgroupEXT: return {anyOf(TaskEXT, MeshEXT)};
  default: return {};
  }
}

std::string refusal(ExecutionModel model, std::string_view what, std::string_view citation) {
  return fmt::format("{} entry point cannot use {}{}", withArticle(spec::nameOf(model)), what,
                     citation);
}

void checkBuiltInModel(const Context& c, ExecutionModel model, Id variable) {
  const std::optional<uint32_t> value = decorationValue(c.m, variable, Decoration::BuiltIn);
  if (!value) return;
  const BuiltIn builtIn{*value};
  const ComputeBuiltIn* known = findComputeBuiltIn(builtIn);
  const bool needsWorkgroups = known != nullptr && known->needsWorkgroups;
  const bool isForGraphics = builtIn <= BuiltIn::HelperInvocation;
  if (needsWorkgroups ? hasWorkgroups(model) : !isForGraphics || model != GLCompute) return;
  reject("{}", refusal(model, "the built-in " + spec::nameOf(builtIn),
                       needsWorkgroups ? known->cite(ComputeBuiltIn::Model) : ""));
}

}  // namespace

bool hasWorkgroups(ExecutionModel model) { return (bitOf(model) & kWithWorkgroups) != 0; }

void noteModelOfUnchecked(Context& c, const Inst& inst) {
  switch (inst.op) {
  case Op::TraceRayKHR:
  case Op::TraceRayMotionNV: return c.note(Restricted::TraceRay);
  case Op::ExecuteCallableKHR: return c.note(Restricted::CallShader);
  case Op::ReportIntersectionKHR: return c.note(Restricted::Intersection);
  case Op::IgnoreIntersectionKHR:
  case Op::TerminateRayKHR: return c.note(Restricted::AnyHit);
  case Op::EmitVertex:
  case Op::EndPrimitive:
  case Op::EmitStreamVertex:
  case Op::EndStreamPrimitive: return c.note(Restricted::Geometry);
  case Op::EmitMeshTasksEXT: return c.note(Restricted::Task);
  case Op::SetMeshOutputsEXT: return c.note(Restricted::Mesh);
  case Op::BeginInvocationInterlockEXT:
  case Op::EndInvocationInterlockEXT: return c.note(Restricted::Fragment);
  default: return;
  }
}

void checkExecutionModel(Context& c, ExecutionModel model, const StaticUses::Reach& reach,
                         bool hasDerivativeGroups) {
  const Models own = bitOf(model);
  for (const Id function : reach.functions) {
    const RestrictedUses* uses = c.restrictedUses.find(function);
    for (size_t index = 0; uses != nullptr && index < uses->size(); ++index) {
      if (!(*uses)[index]) continue;
      const Rule rule = ruleFor(c, static_cast<Restricted>(index), hasDerivativeGroups);
      if ((rule.allowed & own) != 0) continue;
      c.report(Severity::Error, (*uses)[index], refusal(model, rule.what, c.cite(rule.vuid)));
    }
  }
  for (const Id variable : reach.variables) {
    const StorageClass storage = view::Variable{c.m[variable]}.storage;
    if (const Rule rule = ruleFor(c, storage); (rule.allowed & own) == 0) {
      reject("{}", refusal(model, spec::nameOf(storage) + " storage", c.cite(rule.vuid)));
    }
    if (c.isVulkan && storage == StorageClass::Input) checkBuiltInModel(c, model, variable);
  }
}

}  // namespace spirula::verifier
