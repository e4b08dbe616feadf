// Sets of execution models, and an entry point as the rules of its stage see it.
#pragma once

#include <algorithm>
#include <iterator>
#include <span>

#include "verify/context.h"

namespace spirula::verifier {

using Models = uint32_t;

constexpr Models bitOf(ExecutionModel model) {
  using enum ExecutionModel;
  if (model <= Kernel) return 1U << static_cast<unsigned>(model);
  constexpr ExecutionModel kLater[] = {TaskNV,    MeshNV,  RayGenerationKHR, IntersectionKHR,
                                       AnyHitKHR, MissKHR, ClosestHitKHR,    CallableKHR,
                                       TaskEXT,   MeshEXT};
  const auto place = std::find(std::begin(kLater), std::end(kLater), model) - std::begin(kLater);
  return 2U << static_cast<unsigned>(Kernel) << place;
}

namespace models {
inline constexpr Models kAll = ~Models{0};
inline constexpr Models kVertex = bitOf(ExecutionModel::Vertex);
inline constexpr Models kControl = bitOf(ExecutionModel::TessellationControl);
inline constexpr Models kEvaluation = bitOf(ExecutionModel::TessellationEvaluation);
inline constexpr Models kGeometry = bitOf(ExecutionModel::Geometry);
inline constexpr Models kFragment = bitOf(ExecutionModel::Fragment);
inline constexpr Models kCompute = bitOf(ExecutionModel::GLCompute);
inline constexpr Models kKernel = bitOf(ExecutionModel::Kernel);
inline constexpr Models kTaskExt = bitOf(ExecutionModel::TaskEXT);
inline constexpr Models kMeshExt = bitOf(ExecutionModel::MeshEXT);
inline constexpr Models kRayGeneration = bitOf(ExecutionModel::RayGenerationKHR);
inline constexpr Models kIntersection = bitOf(ExecutionModel::IntersectionKHR);
inline constexpr Models kAnyHit = bitOf(ExecutionModel::AnyHitKHR);
inline constexpr Models kClosestHit = bitOf(ExecutionModel::ClosestHitKHR);
inline constexpr Models kMiss = bitOf(ExecutionModel::MissKHR);
inline constexpr Models kCallable = bitOf(ExecutionModel::CallableKHR);

inline constexpr Models kTessellation = kControl | kEvaluation;
inline constexpr Models kTask = kTaskExt | bitOf(ExecutionModel::TaskNV);
inline constexpr Models kMesh = kMeshExt | bitOf(ExecutionModel::MeshNV);
inline constexpr Models kWithWorkgroups = kCompute | kKernel | kTask | kMesh;
inline constexpr Models kAtHit = kIntersection | kAnyHit | kClosestHit;
inline constexpr Models kRayTracing = kAtHit | kRayGeneration | kMiss | kCallable;
}  // namespace models

struct Stage {
  view::EntryPoint entry;
  std::span<const Id> modes;
  const Module& m;

  bool isIn(Models models) const { return (bitOf(entry.model) & models) != 0; }
  // Null if it lacks the mode.
  const Inst* find(ExecutionMode mode) const {
    const auto found =
        std::ranges::find_if(modes, [&](Id id) { return view::Mode{m[id]}.mode == mode; });
    return found != modes.end() ? &m[*found] : nullptr;
  }
  bool has(ExecutionMode mode) const { return find(mode) != nullptr; }
  // Such as "a Vertex entry point".
  std::string title() const;
};

// execution_models.cpp
void checkExecutionModel(Context& c, const Stage& stage, const StaticUses::Reach& reach);

// execution_modes.cpp
Models modelsOf(ExecutionMode mode);
void checkModesTogether(const Context& c, const Stage& stage);
bool hasInterlock(const Stage& stage);

// stage_interfaces.cpp: the inputs and outputs of any stage but compute. Needs: the interface lists
// only variables.
void checkStageInterface(Context& c, const Stage& stage);

}  // namespace spirula::verifier
