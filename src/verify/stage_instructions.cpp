// The instructions of geometry, mesh and ray-tracing shaders, and ray queries: their types, and the
// stages that may use them.
#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "verify/checks.h"
#include "verify/signature.h"

namespace spirula::verifier {
namespace {

// What a result or an operand must be.
enum class Part : uint8_t {
  None,
  Bool,
  Int,
  Unsigned,
  Float,
  Float2,
  Float3,
  Transform,
  Stream,
  Intersection,
  Scene,
  Query,
  RayPayload,
  CallableData,
  TaskPayload,
};
using enum Part;

struct Row {
  Op op;
  Part result;
  std::array<Part, 11> operands;
  std::optional<Restricted> use{};
};

constexpr Row kRows[] = {
    {Op::EmitVertex, None, {}, Restricted::Geometry},
    {Op::EndPrimitive, None, {}, Restricted::Geometry},
    {Op::EmitStreamVertex, None, {Stream}, Restricted::Geometry},
    {Op::EndStreamPrimitive, None, {Stream}, Restricted::Geometry},
    {Op::EmitMeshTasksEXT, None, {Unsigned, Unsigned, Unsigned, TaskPayload}, Restricted::Task},
    {Op::SetMeshOutputsEXT, None, {Unsigned, Unsigned}, Restricted::Mesh},
    {Op::BeginInvocationInterlockEXT, None, {}, Restricted::Interlock},
    {Op::EndInvocationInterlockEXT, None, {}, Restricted::Interlock},
    {Op::ImageSparseTexelsResident, Bool, {Int}},

    {Op::TraceRayKHR,
     None,
     {Scene, Int, Int, Int, Int, Int, Float3, Float, Float3, Float, RayPayload},
     Restricted::TraceRay},
    {Op::TraceRayMotionNV, None, {Scene}, Restricted::TraceRay},
    {Op::ExecuteCallableKHR, None, {Unsigned, CallableData}, Restricted::CallShader},
    {Op::ReportIntersectionKHR, Bool, {Float, Unsigned}, Restricted::Intersection},
    {Op::IgnoreIntersectionKHR, None, {}, Restricted::AnyHit},
    {Op::TerminateRayKHR, None, {}, Restricted::AnyHit},

    {Op::RayQueryInitializeKHR, None, {Query, Scene, Int, Int, Float3, Float, Float3, Float}},
    {Op::RayQueryProceedKHR, Bool, {Query}},
    {Op::RayQueryTerminateKHR, None, {Query}},
    {Op::RayQueryGenerateIntersectionKHR, None, {Query, Float}},
    {Op::RayQueryConfirmIntersectionKHR, None, {Query}},
    {Op::RayQueryGetRayTMinKHR, Float, {Query}},
    {Op::RayQueryGetRayFlagsKHR, Int, {Query}},
    {Op::RayQueryGetWorldRayOriginKHR, Float3, {Query}},
    {Op::RayQueryGetWorldRayDirectionKHR, Float3, {Query}},
    {Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR, Bool, {Query}},
    {Op::RayQueryGetIntersectionTypeKHR, Int, {Query, Intersection}},
    {Op::RayQueryGetIntersectionTKHR, Float, {Query, Intersection}},
    {Op::RayQueryGetIntersectionInstanceCustomIndexKHR, Int, {Query, Intersection}},
    {Op::RayQueryGetIntersectionInstanceIdKHR, Int, {Query, Intersection}},
    {Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
     Int,
     {Query, Intersection}},
    {Op::RayQueryGetIntersectionGeometryIndexKHR, Int, {Query, Intersection}},
    {Op::RayQueryGetIntersectionPrimitiveIndexKHR, Int, {Query, Intersection}},
    {Op::RayQueryGetIntersectionBarycentricsKHR, Float2, {Query, Intersection}},
    {Op::RayQueryGetIntersectionFrontFaceKHR, Bool, {Query, Intersection}},
    {Op::RayQueryGetIntersectionObjectRayOriginKHR, Float3, {Query, Intersection}},
    {Op::RayQueryGetIntersectionObjectRayDirectionKHR, Float3, {Query, Intersection}},
    {Op::RayQueryGetIntersectionObjectToWorldKHR, Transform, {Query, Intersection}},
    {Op::RayQueryGetIntersectionWorldToObjectKHR, Transform, {Query, Intersection}},
};

void checkPartType(const Context& c, Part part, const TypeFacts& type, std::string_view what) {
  const auto demand = [&](bool holds, const char* wanted) {
    if (!holds) reject("{} is {}, but must be {}", what, c.name(type), wanted);
  };
  switch (part) {
  case Bool: return checkType(c, type, kBool.scalar(), what);
  case Stream: return checkType(c, type, kInt.scalar(), what);
  case Intersection:
  case Int: return checkType(c, type, kInt.bits(32).scalar(), what);
  case Unsigned: return checkType(c, type, kInt.bits(32).withoutSign().scalar(), what);
  case Float: return checkType(c, type, kFloat.bits(32).scalar(), what);
  case Float2: return checkType(c, type, kFloat.bits(32).vector(2), what);
  case Float3: return checkType(c, type, kFloat.bits(32).vector(3), what);
  case Transform: return demand(isTransform(c, type), "matrix<4 x vector<3xf32>>");
  case Scene:
    return demand(type.op == Op::TypeAccelerationStructureKHR, "an acceleration structure");
  case Query:
    return demand(c.facts(pointeeOf(c.m, type.id)).op == Op::TypeRayQueryKHR,
                  "a pointer to a ray query");
  default: return;
  }
}

void checkOperand(const Context& c, Part part, Id value, std::string_view what) {
  checkPartType(c, part, c.typeOf(value), what);
  const auto needVariable = [&](StorageClass own, StorageClass incoming) {
    if (isVariableOp(c.m.opOf(value)) && isAnyOf(view::Variable{c.m[value]}.storage, own, incoming))
      return;
    reject("{} must be a variable in {}{} storage", what, spec::nameOf(own),
           own == incoming ? "" : " or " + spec::nameOf(incoming));
  };
  using enum StorageClass;
  if (part == RayPayload) needVariable(RayPayloadKHR, IncomingRayPayloadKHR);
  if (part == CallableData) needVariable(CallableDataKHR, IncomingCallableDataKHR);
  if (part == TaskPayload) needVariable(TaskPayloadWorkgroupEXT, TaskPayloadWorkgroupEXT);
  if (isAnyOf(part, Stream, Intersection) && !isConstantOrUndef(c.m, value)) {
    reject("{} must be a constant", what);
  }
}

}  // namespace

bool isTransform(const Context& c, const TypeFacts& type) {
  return type.op == Op::TypeMatrix && partCount(c.m, type.id) == 4U &&
         fits(c.facts(partType(c.m, type.id)), kFloat.bits(32).vector(3));
}

void checkStageInstruction(Context& c, const Inst& inst) {
  const Row* row = std::ranges::find(kRows, inst.op, &Row::op);
  if (row == std::end(kRows)) return;
  require(c.function != nullptr, "it can only stand in a function");
  checkPartType(c, row->result, c.facts(inst.type), "the result");
  for (size_t index = 0; index < std::min<size_t>(inst.size, row->operands.size()); ++index) {
    checkOperand(c, row->operands[index], inst.id(index),
                 fmt::format("operand '{}'", spec::of(inst.op).operands[index].name));
  }
  if (row->use) c.note(*row->use);
}

}  // namespace spirula::verifier
