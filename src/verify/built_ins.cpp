#include "verify/built_ins.h"

#include <algorithm>
#include <string>

#include "verify/checks.h"

namespace spirula::verifier {
namespace {

using enum BuiltIn;
using namespace models;

// Numbers have 32 bits.
struct Type {
  static constexpr uint8_t kAnyLength = 0xff, kTransformLanes = 0;
  uint8_t kind, lanes = 1;
  uint8_t length = 0;  // Of an array of those.
};
constexpr Type kBool{kBools}, kInt{kInts}, kInt3{kInts, 3}, kInt4{kInts, 4};
constexpr Type kFloat{kFloats}, kFloat2{kFloats, 2}, kFloat3{kFloats, 3}, kFloat4{kFloats, 4};
constexpr Type kDistances{kFloats, 1, Type::kAnyLength}, kTransform{kFloats, Type::kTransformLanes};

// The numbers of Vulkan's rules: for a stage that lacks the built-in, for one that has it only as
// an output or only as an input, for other storage, and for the type.
struct Rules {
  uint16_t model, onlyOutput, onlyInput, storage, type;
  uint16_t perPrimitive = 0;  // If a mesh shader must decorate it so.

  constexpr Rules(int first) : Rules(first, first + 1, first + 1, first + 1, first + 2) {}
  constexpr Rules(int a, int b, int c, int d, int e, int f = 0)
      : model(a), onlyOutput(b), onlyInput(c), storage(d), type(e), perPrimitive(f) {}
};

struct Row {
  BuiltIn builtIn;
  Type type;
  Rules rules;
  Models inputOf, outputOf = 0;

  // A variable of it may be an array, with an element for each vertex or primitive.
  bool mayBeArrayed() const { return (outputOf & kMesh) != 0 && !isIndices(); }
  bool isIndices() const {
    return builtIn >= PrimitivePointIndicesEXT && builtIn <= PrimitiveTriangleIndicesEXT;
  }
  std::string cite(unsigned rule) const {
    return fmt::format(" [VUID-{0}-{0}-{1:05}]", spec::nameOf(builtIn), rule);
  }
};

constexpr Models kTakesVertices = kTessellation | kGeometry;
constexpr Models kMakesVertices = kTakesVertices | kVertex | kMesh;
constexpr Models kPicksLayer = kMakesVertices & ~kControl;
constexpr Models kWithRay = kAtHit | kMiss;

// Those of compute shaders come first. Where every stage has one, its first rule is the one after
// the number here.
constexpr Row kRows[] = {
    {GlobalInvocationId, kInt3, 4236, kWithWorkgroups},
    {LocalInvocationId, kInt3, 4281, kWithWorkgroups},
    {WorkgroupId, kInt3, 4422, kWithWorkgroups},
    {NumWorkgroups, kInt3, 4296, kWithWorkgroups},
    {WorkgroupSize, kInt3, 4425, kWithWorkgroups},
    {LocalInvocationIndex, kInt, 4284, kWithWorkgroups},
    {NumSubgroups, kInt, 4293, kWithWorkgroups},
    {SubgroupId, kInt, 4367, kWithWorkgroups},
    {DeviceIndex, kInt, 4204, kAll},
    {SubgroupEqMask, kInt4, 4369, kAll},
    {SubgroupGeMask, kInt4, 4371, kAll},
    {SubgroupGtMask, kInt4, 4373, kAll},
    {SubgroupLeMask, kInt4, 4375, kAll},
    {SubgroupLtMask, kInt4, 4377, kAll},
    {SubgroupLocalInvocationId, kInt, 4379, kAll},
    {SubgroupSize, kInt, 4381, kAll},

    {VertexIndex, kInt, 4398, kVertex},
    {InstanceIndex, kInt, 4263, kVertex},
    {BaseVertex, kInt, 4184, kVertex},
    {BaseInstance, kInt, 4181, kVertex},
    {DrawIndex, kInt, 4207, kVertex | kTask | kMesh},
    {ViewIndex, kInt, 4401, ~kCompute},
    {Position, kFloat4, {4318, 4319, 0, 4320, 4321}, kTakesVertices, kMakesVertices},
    {PointSize, kFloat, {4314, 4315, 0, 4316, 4317}, kTakesVertices, kMakesVertices},
    {ClipDistance,
     kDistances,
     {4187, 4188, 4189, 4190, 4191},
     kTakesVertices | kFragment,
     kMakesVertices},
    {CullDistance,
     kDistances,
     {4196, 4197, 4198, 4199, 4200},
     kTakesVertices | kFragment,
     kMakesVertices},
    {PrimitiveId,
     kInt,
     {4330, 4336, 4334, 4334, 4337, 7040},
     kTakesVertices | kFragment | kAtHit,
     kGeometry | kMesh},
    {Layer, kInt, {4272, 4274, 4275, 4274, 4276, 7039}, kFragment, kPicksLayer},
    {ViewportIndex, kInt, {4404, 4406, 4407, 4406, 4408, 7060}, kFragment, kPicksLayer},
    {PrimitiveShadingRateKHR,
     kInt,
     {4484, 4485, 0, 4485, 4486, 7059},
     0,
     kVertex | kGeometry | kMesh},
    {InvocationId, kInt, 4257, kControl | kGeometry},
    {PatchVertices, kInt, 4308, kTessellation},
    {TessCoord, kFloat3, 4387, kEvaluation},
    {TessLevelOuter, {kFloats, 1, 4}, {4390, 4391, 4392, 4391, 4393}, kEvaluation, kControl},
    {TessLevelInner, {kFloats, 1, 2}, {4394, 4395, 4396, 4395, 4397}, kEvaluation, kControl},

    {CullPrimitiveEXT, kBool, {7034, 7035, 0, 7035, 7036, 7038}, 0, kMeshExt},
    {PrimitivePointIndicesEXT,
     {kInts, 1, Type::kAnyLength},
     {7041, 7043, 0, 7043, 7044},
     0,
     kMeshExt},
    {PrimitiveLineIndicesEXT,
     {kInts, 2, Type::kAnyLength},
     {7047, 7049, 0, 7049, 7050},
     0,
     kMeshExt},
    {PrimitiveTriangleIndicesEXT,
     {kInts, 3, Type::kAnyLength},
     {7053, 7055, 0, 7055, 7056},
     0,
     kMeshExt},

    {FragCoord, kFloat4, 4210, kFragment},
    {PointCoord, kFloat2, 4311, kFragment},
    {FrontFacing, kBool, 4229, kFragment},
    {HelperInvocation, kBool, 4239, kFragment},
    {FullyCoveredEXT, kBool, 4232, kFragment},
    {SampleId, kInt, 4354, kFragment},
    {SamplePosition, kFloat2, 4360, kFragment},
    {SampleMask, {kInts, 1, Type::kAnyLength}, 4357, kFragment, kFragment},
    {BaryCoordKHR, kFloat3, 4154, kFragment},
    {BaryCoordNoPerspKHR, kFloat3, 4160, kFragment},
    {FragInvocationCountEXT, kInt, 4217, kFragment},
    {FragSizeEXT, {kInts, 2}, 4220, kFragment},
    {ShadingRateKHR, kInt, 4490, kFragment},
    {FragDepth, kFloat, 4213, 0, kFragment},
    {FragStencilRefEXT, kInt, 4223, 0, kFragment},

    {LaunchIdKHR, kInt3, 4266, kRayTracing},
    {LaunchSizeKHR, kInt3, 4269, kRayTracing},
    {WorldRayOriginKHR, kFloat3, 4431, kWithRay},
    {WorldRayDirectionKHR, kFloat3, 4428, kWithRay},
    {RayTminKHR, kFloat, 4351, kWithRay},
    {RayTmaxKHR, kFloat, 4348, kWithRay},
    {IncomingRayFlagsKHR, kInt, 4248, kWithRay},
    {CullMaskKHR, kInt, 6735, kWithRay},
    {ObjectRayOriginKHR, kFloat3, 4302, kAtHit},
    {ObjectRayDirectionKHR, kFloat3, 4299, kAtHit},
    {ObjectToWorldKHR, kTransform, 4305, kAtHit},
    {WorldToObjectKHR, kTransform, 4434, kAtHit},
    {InstanceId, kInt, 4254, kAtHit},
    {InstanceCustomIndexKHR, kInt, 4251, kAtHit},
    {RayGeometryIndexKHR, kInt, 4345, kAtHit},
    {HitKindKHR, kInt, 4242, kAnyHit | kClosestHit},
    {HitTNV, kFloat, 4245, kAnyHit | kClosestHit},
};

// Null if there are no rules for it.
const Row* findRow(BuiltIn builtIn) {
  const Row* found = std::ranges::find(kRows, builtIn, &Row::builtIn);
  return found != std::end(kRows) ? found : nullptr;
}

bool hasType(const Context& c, const Row& row, Id id) {
  const Type wanted = row.type;
  if (wanted.length != 0) {
    const bool isOpen = wanted.length == Type::kAnyLength;
    if (c.m.opOf(id) != Op::TypeArray || (!isOpen && partCount(c.m, id) != wanted.length))
      return false;
    id = partType(c.m, id);
  }
  const TypeFacts& type = c.facts(id);
  if (wanted.lanes == Type::kTransformLanes) return isTransform(c, type);
  const bool hasAnyWidth = wanted.kind == kBools || row.builtIn == FragStencilRefEXT;
  return type.kind == wanted.kind && type.lanes == wanted.lanes &&
         (hasAnyWidth || type.width == 32);
}

std::string describe(Type type) {
  if (type.lanes == Type::kTransformLanes) return "matrix<4 x vector<3xf32>>";
  std::string text = type.kind == kBools ? "i1" : type.kind == kInts ? "i32" : "f32";
  if (type.lanes != 1) text = fmt::format("vector<{}x{}>", type.lanes, text);
  if (type.length == Type::kAnyLength) return "an array of " + text;
  return type.length == 0 ? text : fmt::format("array<{} x {}>", type.length, text);
}

void checkType(const Context& c, const Row& row, Id type, bool isVariable) {
  const bool isArrayed = isVariable && row.mayBeArrayed() && isArray(c.m, type);
  if (hasType(c, row, type) || (isArrayed && hasType(c, row, partType(c.m, type)))) return;
  reject("{} is {}, but must be {}{}", spec::nameOf(row.builtIn), c.name(type), describe(row.type),
         c.isVulkan ? row.cite(row.rules.type) : "");
}

void checkStorage(const Row& row, StorageClass storage) {
  if (storage == StorageClass::Input && row.inputOf != 0) return;
  if (storage == StorageClass::Output && row.outputOf != 0) return;
  const char* wanted = row.outputOf == 0  ? "Input"
                       : row.inputOf == 0 ? "Output"
                                          : "Input or Output";
  reject("the built-in must be in {} storage{}", wanted, row.cite(row.rules.storage));
}

// Null also if the target has no rules.
const Row* rulesFor(const Context& c, BuiltIn builtIn) {
  if (!c.isVulkan) return nullptr;
  require(builtIn != VertexId, "Vulkan has VertexIndex in place of VertexId");
  return findRow(builtIn);
}

void checkSizeConstant(const Context& c, Id constant) {
  checkType(c, *findRow(WorkgroupSize), c.m.typeOf(constant), false);
  if (c.m.opOf(constant) != Op::ConstantComposite) return;
  for (const Operand size : c.m[constant].operands()) {
    require(constantBits(c.m, size.id()) != 0U, "a workgroup cannot have the size 0");
  }
}

void checkIndices(const Context& c, const Stage& stage, const Row& row, Id type) {
  constexpr ExecutionMode kByCorners[] = {ExecutionMode::OutputPoints,
                                          ExecutionMode::OutputLinesEXT,
                                          ExecutionMode::OutputTrianglesEXT};
  if (const ExecutionMode mode = kByCorners[row.type.lanes - 1]; !stage.has(mode)) {
    reject("{} needs the mode {}{}", spec::nameOf(row.builtIn), spec::nameOf(mode),
           row.cite(row.rules.model + 1));
  }
  const uint32_t count =
      view::Mode{*stage.find(ExecutionMode::OutputPrimitivesEXT)}.parameters.front().word;
  if (partCount(c.m, type).value_or(count) == count) return;
  reject("{} must have the {} elements that OutputPrimitivesEXT gives{}", spec::nameOf(row.builtIn),
         count, row.cite(row.rules.model + 5));
}

// What a built-in needs besides its stage and direction.
void checkCompanions(Context& c, const Stage& stage, const Row& row, Id variable, uint32_t member) {
  const Id data = dataTypeOf(c.m, variable);
  const Id block = withoutArrays(c.m, data);
  const auto has = [&](Decoration decoration) {
    return hasDecoration(c.m, variable, decoration) ||
           (member != kWholeTarget && memberDecorations(c.m, block, decoration)[member] != nullptr);
  };
  if (row.rules.perPrimitive != 0 && stage.isIn(kMeshExt) && !has(Decoration::PerPrimitiveEXT)) {
    // spirv-val lets a member pass.
    c.report(member == kWholeTarget ? Severity::Error : Severity::Warning, variable,
             fmt::format("in a mesh shader, {} needs PerPrimitiveEXT{}", spec::nameOf(row.builtIn),
                         row.cite(row.rules.perPrimitive)));
  }
  if (row.isIndices()) {
    checkIndices(c, stage, row, member == kWholeTarget ? data : partType(c.m, block, member));
  }
  if (isAnyOf(row.builtIn, TessLevelOuter, TessLevelInner) && member == kWholeTarget) {
    c.require(has(Decoration::Patch), "TessLevelInner-10880",
              "for Vulkan, a tessellation level needs the decoration Patch");
  }
  if (row.builtIn == FragDepth && !stage.has(ExecutionMode::DepthReplacing)) {
    reject("FragDepth needs the mode DepthReplacing{}", row.cite(row.rules.type + 1));
  }
  if (isAnyOf(row.builtIn, Layer, ViewportIndex) && stage.isIn(kVertex | kEvaluation)) {
    const auto own =
        row.builtIn == Layer ? Capability::ShaderLayer : Capability::ShaderViewportIndex;
    if (c.has(own) || c.has(Capability::ShaderViewportIndexLayerEXT)) return;
    reject("in {}, {} needs the capability {}{}", stage.title(), spec::nameOf(row.builtIn),
           spec::nameOf(own), row.cite(row.rules.model + 1));
  }
}

}  // namespace

bool hasBuiltInMembers(const Module& m, Id type) {
  if (m.opOf(type) != Op::TypeStruct || m[type].size == 0) return false;
  return memberDecorations(m, type, Decoration::BuiltIn).front() != nullptr;
}

void forEachBuiltIn(const Module& m, Id variable, FunctionRef<void(BuiltIn, uint32_t)> visit) {
  if (const std::optional<uint32_t> own = decorationValue(m, variable, Decoration::BuiltIn)) {
    return visit(BuiltIn{*own}, kWholeTarget);
  }
  const Id block = withoutArrays(m, dataTypeOf(m, variable));
  if (m.opOf(block) != Op::TypeStruct) return;
  for (const Inst* note : memberDecorations(m, block, Decoration::BuiltIn)) {
    if (note == nullptr) continue;
    visit(view::AnyDecorate{*note}.value<BuiltIn>(), view::MemberDecorate{*note}.member);
  }
}

void checkBuiltIn(Context& c, Id target, BuiltIn builtIn) {
  const Row* row = rulesFor(c, builtIn);
  const bool isConstant = isConstantOp(c.m.opOf(target));
  const bool isSize = builtIn == WorkgroupSize;
  c.hasSizeBuiltIn |= isSize && c.function == nullptr;
  if (isConstant != (isSize && c.isShader)) {
    reject("a shader's WorkgroupSize is a constant, and all other built-ins are variables{}",
           isSize && row != nullptr ? row->cite(row->rules.storage) : "");
  }
  if (isConstant) return checkSizeConstant(c, target);
  if (row != nullptr) {
    checkType(c, *row, dataTypeOf(c.m, target), true);
    checkStorage(*row, view::Variable{c.m[target]}.storage);
  }
  c.requireForVulkan(!hasDecoration(c.m, target, Decoration::Location) &&
                         !hasDecoration(c.m, target, Decoration::Component),
                     "Location-04915", "for Vulkan, a built-in has no Location or Component");
}

void checkBuiltInMember(const Context& c, Id type, uint32_t member, BuiltIn builtIn) {
  if (const Row* row = rulesFor(c, builtIn)) checkType(c, *row, partType(c.m, type, member), false);
}

void checkBuiltInUse(Context& c, const Stage& stage, Id variable) {
  const StorageClass storage = view::Variable{c.m[variable]}.storage;
  const bool isInput = storage == StorageClass::Input;
  forEachBuiltIn(c.m, variable, [&](BuiltIn builtIn, uint32_t member) {
    const Row* row = findRow(builtIn);
    if (row == nullptr) return;
    checkStorage(*row, storage);
    if (!stage.isIn(row->inputOf | row->outputOf)) {
      reject("{} cannot use the built-in {}{}", stage.title(), spec::nameOf(builtIn),
             row->cite(row->rules.model));
    }
    if (!stage.isIn(isInput ? row->inputOf : row->outputOf)) {
      reject("in {}, {} must be an {}{}", stage.title(), spec::nameOf(builtIn),
             isInput ? "output" : "input",
             row->cite(isInput ? row->rules.onlyOutput : row->rules.onlyInput));
    }
    if (!stage.isIn(kCompute)) checkCompanions(c, stage, *row, variable, member);
  });
}

}  // namespace spirula::verifier
