// Which execution modes each stage may have, must have, and cannot have together.
#include <algorithm>
#include <span>
#include <string>

#include "verify/execution_models.h"

namespace spirula::verifier {
namespace {

using enum ExecutionMode;
using namespace models;

constexpr ExecutionMode kOrigins[] = {OriginUpperLeft, OriginLowerLeft};
constexpr ExecutionMode kDepthBounds[] = {DepthGreater, DepthLess, DepthUnchanged};
constexpr ExecutionMode kInterlocks[] = {
    PixelInterlockOrderedEXT,    PixelInterlockUnorderedEXT,     SampleInterlockOrderedEXT,
    SampleInterlockUnorderedEXT, ShadingRateInterlockOrderedEXT, ShadingRateInterlockUnorderedEXT};
constexpr ExecutionMode kSpacings[] = {SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd};
constexpr ExecutionMode kDomains[] = {Triangles, Quads, Isolines};
constexpr ExecutionMode kWindings[] = {VertexOrderCw, VertexOrderCcw};
constexpr ExecutionMode kGeometryInputs[] = {InputPoints, InputLines, InputLinesAdjacency,
                                             Triangles, InputTrianglesAdjacency};
constexpr ExecutionMode kGeometryOutputs[] = {OutputPoints, OutputLineStrip, OutputTriangleStrip};
constexpr ExecutionMode kMeshOutputs[] = {OutputPoints, OutputLinesEXT, OutputTrianglesEXT};
constexpr ExecutionMode kVertexCount[] = {OutputVertices};
constexpr ExecutionMode kPrimitiveCount[] = {OutputPrimitivesEXT};

// Modes of which a stage has one at most.
struct Choice {
  std::span<const ExecutionMode> modes;
  Models models;
  bool isRequired = false;
};

constexpr Choice kChoices[] = {
    {kOrigins, kFragment, true},        {kDepthBounds, kFragment},
    {kInterlocks, kFragment},           {kSpacings, kTessellation},
    {kDomains, kTessellation},          {kWindings, kTessellation},
    {kGeometryInputs, kGeometry, true}, {kGeometryOutputs, kGeometry, true},
    {kMeshOutputs, kMeshExt, true},     {kVertexCount, kMeshExt, true},
    {kPrimitiveCount, kMeshExt, true},
};

void checkChoice(const Stage& stage, const Choice& choice) {
  const auto count =
      std::ranges::count_if(choice.modes, [&](auto mode) { return stage.has(mode); });
  if (count == 1 || (count == 0 && !choice.isRequired)) return;
  std::string names = spec::nameOf(choice.modes.front());
  if (choice.modes.size() == 1) reject("{} needs the mode {}", stage.title(), names);
  for (const ExecutionMode mode : choice.modes.subspan(1)) {
    names += (mode == choice.modes.back() ? " and " : ", ") + spec::nameOf(mode);
  }
  reject("{} {} of the modes {}", stage.title(), count == 0 ? "needs one" : "may have only one",
         names);
}

bool isZero(const Inst* mode) { return view::Mode{*mode}.parameters.front().word == 0; }

}  // namespace

Models modelsOf(ExecutionMode mode) {
  Models choosing = 0;
  switch (mode) {
  case LocalSize:
  case LocalSizeId: return kWithWorkgroups;
  case LocalSizeHint:
  case LocalSizeHintId:
  case VecTypeHint:
  case ContractionOff: return kKernel;
  case PixelCenterInteger:
  case EarlyFragmentTests:
  case EarlyAndLateFragmentTestsAMD:
  case DepthReplacing: return kFragment;
  case Invocations: return kGeometry;
  case PointMode: return kTessellation;
  case OutputVertices: choosing = kGeometry | kTessellation; break;
  default: break;
  }
  for (const Choice& choice : kChoices) {
    if (std::ranges::find(choice.modes, mode) != choice.modes.end()) choosing |= choice.models;
  }
  if ((choosing & kMeshExt) != 0) choosing |= kMesh;
  return choosing != 0 ? choosing : kAll;
}

void checkModesTogether(const Context& c, const Stage& stage) {
  if (c.isVulkan && stage.isIn(kCompute | kTaskExt | kMeshExt) && !c.hasSizeBuiltIn &&
      !stage.has(LocalSize) && !stage.has(LocalSizeId) && !stage.has(TileShadingRateQCOM)) {
    reject("for Vulkan, {} needs the execution mode LocalSize{}",
           stage.isIn(kCompute) ? "a compute shader" : stage.title(), c.cite("None-10685"));
  }
  if (stage.isIn(kCompute | kKernel)) return;
  for (const Choice& choice : kChoices) {
    if (stage.isIn(choice.models)) checkChoice(stage, choice);
  }
  if (!stage.isIn(kMeshExt)) return;
  c.requireForVulkan(!isZero(stage.find(OutputVertices)), "MeshEXT-07330",
                     "for Vulkan, OutputVertices cannot be 0");
  c.requireForVulkan(!isZero(stage.find(OutputPrimitivesEXT)), "MeshEXT-07331",
                     "for Vulkan, OutputPrimitivesEXT cannot be 0");
}

bool hasInterlock(const Stage& stage) {
  return std::ranges::any_of(kInterlocks, [&](ExecutionMode mode) { return stage.has(mode); });
}

}  // namespace spirula::verifier
