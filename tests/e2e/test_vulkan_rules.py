"""Rules that have an id in Vulkan: each message cites the one that spirv-val does."""

import re

import pytest
from harness import ROOT, execute, new_folder, require_new_tools, spirula, tool

MODULE = """OpCapability Shader; OpCapability Int64; {capabilities}
OpMemoryModel {models}
OpEntryPoint {stage} %main "main" {interface}
{modes}; {decorations}
%void = OpTypeVoid; %fn = OpTypeFunction %void; %bool = OpTypeBool; %true = OpConstantTrue %bool
%i32 = OpTypeInt 32 0; %i64 = OpTypeInt 64 0; %f32 = OpTypeFloat 32; %one = OpConstant %f32 1
%v2i = OpTypeVector %i32 2
%v3i = OpTypeVector %i32 3; %v4i = OpTypeVector %i32 4; %v4f = OpTypeVector %f32 4
%ones = OpConstantComposite %v4f %one %one %one %one; %long = OpConstant %i64 1
{numbers}; {declarations}
%main = OpFunction %void None %fn; %entry = OpLabel; {body}; OpReturn; OpFunctionEnd
{functions}
"""
SIZE = "OpExecutionMode %main LocalSize 1 1 1"
FRAGMENT = {"stage": "Fragment", "modes": "OpExecutionMode %main OriginUpperLeft"}
VERTEX = {"stage": "Vertex", "modes": ""}
RAYS = {"capabilities": 'OpCapability RayTracingKHR; OpExtension "SPV_KHR_ray_tracing"'}
GROUPS = {"capabilities": "OpCapability GroupNonUniformBallot"}
MEMORY_MODEL = {"capabilities": "OpCapability VulkanMemoryModel", "models": "Logical Vulkan"}
ADDRESSES = {
    "capabilities": "OpCapability PhysicalStorageBufferAddresses",
    "models": "PhysicalStorageBuffer64 GLSL450",
    "declarations": "%P = OpTypePointer PhysicalStorageBuffer %i32",
}
BOUND = "OpDecorate %v DescriptorSet 0; OpDecorate %v Binding 0"
BLOCK = "OpDecorate %S Block; OpMemberDecorate %S 0 Offset 0"
ARRAY = "%A = OpTypeArray %f32 %c2"
DOUBLES = "%f64 = OpTypeFloat 64; %D = OpTypeVector %f64"
PER_VERTEX = {
    **FRAGMENT,
    "decorations": "OpDecorate %v PerVertexKHR",
    "capabilities": "OpCapability FragmentBarycentricKHR; "
    'OpExtension "SPV_KHR_fragment_shader_barycentric"',
}
EVALUATION = {"stage": "TessellationEvaluation", "modes": ""}
EVALUATION["capabilities"] = "OpCapability Tessellation"
STRUCT = "%S = OpTypeStruct %i32"
# Memory semantics.
ACQUIRE, RELEASE, BOTH, STRICT, BUFFERS, SHARED = 2, 4, 8, 16, 0x40, 0x100
AVAILABLE, VISIBLE, VOLATILE = 0x2000, 0x4000, 0x8000


def variable(storage, data="%i32", decorations="", types="", initializer="", **parts):
    """A module whose entry point loads %v. Constants are spelled %c and their value."""
    return {
        "interface": "%v",
        "decorations": decorations,
        "declarations": f"{types}; %P = OpTypePointer {storage} {data}; "
        f"%v = OpVariable %P {storage} {initializer}",
        "body": f"%x = OpLoad {data} %v",
        **parts,
    }


def built_in(name, storage="Input", data="%v3i", **parts):
    return variable(storage, data, f"OpDecorate %v BuiltIn {name}", **parts)


def twice(parts):
    declarations = parts["declarations"]
    second = declarations[declarations.index("%v =") :].replace("%v =", "%w =")
    return {
        **parts,
        "interface": "%v %w",
        "decorations": parts["decorations"]
        + "".join(
            "; " + d.replace("%v", "%w") for d in parts["decorations"].split(";") if "%v" in d
        ),
        "declarations": f"{declarations}; {second}",
        "body": parts["body"] + "; " + parts["body"].replace("%x", "%y").replace(" %v", " %w"),
    }


def barrier(execution, memory, semantics=0, **parts):
    return {"body": f"OpControlBarrier %c{execution} %c{memory} %c{semantics}", **parts}


def atomic(body, **parts):
    return variable("Workgroup", body=body, **parts)


def exchange(success, failure, **parts):
    body = f"%x = OpAtomicCompareExchange %i32 %v %c2 %c{success} %c{failure} %c0 %c0"
    return atomic(body, **parts)


def image(shape, use, sampled=False, **parts):
    types = f"%I = OpTypeImage %f32 {shape}" + ("; %T = OpTypeSampledImage %I" if sampled else "")
    data = "%T" if sampled else "%I"
    body = f"%x = OpLoad {data} %v; {use}"
    return variable("UniformConstant", data, BOUND, types, body=body, **parts)


def placed(data="%f32", decorations="", storage="Input", **parts):
    """An input or output at location 0, of a vertex shader unless another is given."""
    decorations = f"OpDecorate %v Location 0; {decorations}"
    return variable(storage, data, decorations, **{**VERTEX, **parts})


def component(number, data, types="%f64 = OpTypeFloat 64"):
    decoration = f"OpDecorate %v Component {number}"
    return placed(data, decoration, types=types, capabilities="OpCapability Float64")


def mesh(vertices=3, primitives=1, shape="OutputTrianglesEXT"):
    modes = [f"OutputVertices {vertices}", f"OutputPrimitivesEXT {primitives}", shape]
    return {
        "stage": "MeshEXT",
        "modes": "; ".join([SIZE, *(f"OpExecutionMode %main {mode}" for mode in modes)]),
        "capabilities": 'OpCapability MeshShadingEXT; OpExtension "SPV_EXT_mesh_shader"',
    }


def in_ray_stage(stage, storage, **parts):
    return variable(storage, stage=stage, modes="", **RAYS, **parts)


def declared(declarations, **parts):
    return {"declarations": declarations, **parts}


STANDALONE = {
    "None-04633": {
        "declarations": "%g = OpTypeFunction %void %i32",
        "stage": 'GLCompute %f "f"; OpEntryPoint GLCompute',
        "modes": SIZE + "; OpExecutionMode %f LocalSize 1 1 1",
        "functions": "%f = OpFunction %void None %g; %a = OpFunctionParameter %i32; %l = OpLabel; "
        "OpReturn; OpFunctionEnd",
    },
    "None-04634": {
        "body": "%x = OpFunctionCall %void %f",
        "functions": "%f = OpFunction %void None %fn; %l = OpLabel; %y = OpFunctionCall %void %f; "
        "OpReturn; OpFunctionEnd",
    },
    "None-04636": barrier(1, 2),
    "None-04637": barrier(2, 3, **VERTEX),
    "None-04638": barrier(2, 0),
    "None-04640": barrier(2, 6, **RAYS),
    "None-04641": barrier(2, 4, BOTH | SHARED),
    "None-04642": {"body": "%x = OpGroupNonUniformBallot %v4i %c2 %true", **GROUPS},
    "None-04643": variable("CrossWorkgroup"),
    "None-04644": variable("Output", decorations="OpDecorate %v Location 0"),
    "None-04645": variable("Workgroup", **VERTEX),
    "None-04667": declared("%T = OpTypeSampler; %S = OpTypeStruct %T"),
    "None-04686": declared(
        "%P = OpTypePointer Function %i32",
        body="%v = OpVariable %P Function; %x = OpAtomicLoad %i32 %v %c2 %c0",
    ),
    "None-07321": barrier(3, 2, **FRAGMENT),
    "None-10684": variable("Private", "%S", "OpMemberDecorate %S 0 Offset 0", STRUCT),
    "None-10685": {"modes": ""},
    "ExecutionModel-07320": barrier(
        2, 2, stage="TessellationControl", modes="", capabilities="OpCapability Tessellation"
    ),
    "SubgroupVoteKHR-07951": barrier(2, 3, target="vulkan1.0"),
    "MemorySemantics-10865": barrier(2, 2, ACQUIRE | RELEASE | SHARED),
    "MemorySemantics-10866": barrier(2, 2, STRICT | SHARED),
    "MemorySemantics-10867": atomic(f"OpAtomicStore %v %c2 %c{ACQUIRE | SHARED} %c0"),
    "MemorySemantics-10868": atomic(f"%x = OpAtomicLoad %i32 %v %c2 %c{RELEASE | SHARED}"),
    "MemorySemantics-10869": {"body": "OpMemoryBarrier %c2 %c0"},
    "MemorySemantics-10870": barrier(2, 2, BOTH),
    "MemorySemantics-10871": barrier(2, 2, SHARED),
    "MemorySemantics-10872": barrier(2, 2, ACQUIRE | SHARED | AVAILABLE, **MEMORY_MODEL),
    "MemorySemantics-10873": barrier(2, 2, RELEASE | SHARED | VISIBLE, **MEMORY_MODEL),
    "MemorySemantics-10874": barrier(2, 2, VOLATILE, **MEMORY_MODEL),
    "UnequalMemorySemantics-10875": exchange(BOTH | SHARED, RELEASE | SHARED),
    "UnequalMemorySemantics-10876": exchange(0, ACQUIRE | SHARED),
    "UnequalMemorySemantics-10877": exchange(BOTH | SHARED, ACQUIRE | BUFFERS),
    "UnequalMemorySemantics-10878": exchange(
        BOTH | SHARED, ACQUIRE | SHARED | VISIBLE, **MEMORY_MODEL
    ),
    "UnequalMemorySemantics-10879": exchange(VOLATILE, 0, **MEMORY_MODEL),
    "OpReadClockKHR-04652": {
        "capabilities": 'OpCapability ShaderClockKHR; OpExtension "SPV_KHR_shader_clock"',
        "body": "%x = OpReadClockKHR %i64 %c2",
    },
    "OpGroupNonUniformBallotBitCount-04685": {
        "capabilities": GROUPS["capabilities"] + "; OpCapability GroupNonUniformClustered",
        "body": "%x = OpUndef %v4i; "
        "%y = OpGroupNonUniformBallotBitCount %i32 %c3 ClusteredReduce %x",
    },
    "Scope-12243": declared(
        "%M = OpTypeCooperativeMatrixKHR %f32 %c1 %c8 %c8 %c0",
        models="Logical Vulkan",
        capabilities="OpCapability VulkanMemoryModel; OpCapability CooperativeMatrixKHR; "
        'OpExtension "SPV_KHR_cooperative_matrix"',
    ),
    "OpVariable-04651": variable("Input", "%i32", "OpDecorate %v Location 0", "", "%c0", **VERTEX),
    "OpVariable-04734": variable("Workgroup", initializer="%c1"),
    "UniformConstant-04655": variable("UniformConstant", decorations=BOUND),
    "UniformConstant-06677": variable("Uniform", "%S", BLOCK, STRUCT),
    "Uniform-06807": variable("Uniform", decorations=BOUND),
    "Uniform-06676": variable("Uniform", "%S", BOUND + "; OpMemberDecorate %S 0 Offset 0", STRUCT),
    "Uniform-06925": variable(
        "Uniform", "%S", f"{BOUND}; {BLOCK}", STRUCT, body="%x = OpUndef %S; OpStore %v %x"
    ),
    "PushConstant-06808": variable("PushConstant"),
    "PushConstant-06675": variable("PushConstant", "%S", "OpMemberDecorate %S 0 Offset 0", STRUCT),
    "OpEntryPoint-06674": twice(variable("PushConstant", "%S", BLOCK, STRUCT)),
    "OpEntryPoint-09658": twice(built_in("LocalInvocationIndex", data="%i32")),
    "OpEntryPoint-09659": twice(built_in("PointSize", "Output", "%f32", **VERTEX)),
    "OpTypeRuntimeArray-04680": variable(
        "Private", "%A", "", "%A = OpTypeRuntimeArray %i32", body=""
    ),
    "DescriptorSet-06491": variable("Private", decorations=BOUND),
    "Location-06672": variable("Private", decorations="OpDecorate %v Location 0"),
    "Location-04915": variable(
        "Input", "%v3i", "OpDecorate %v BuiltIn WorkgroupId; OpDecorate %v Location 0"
    ),
    "Component-04920": variable(
        "Input", "%f32", "OpDecorate %v Location 0; OpDecorate %v Component 4", **VERTEX
    ),
    "Flat-04670": variable("Private", decorations="OpDecorate %v Flat"),
    "Invariant-04677": variable("Private", decorations="OpDecorate %v Invariant"),
    "InputAttachmentIndex-06678": variable(
        "Private",
        decorations="OpDecorate %v InputAttachmentIndex 0",
        capabilities="OpCapability InputAttachment",
    ),
    "GLSLShared-04669": declared(STRUCT, decorations="OpDecorate %S GLSLShared"),
    "FPRoundingMode-04675": declared(
        "%f16 = OpTypeFloat 16",
        capabilities="OpCapability Float16; OpCapability StorageBuffer16BitAccess",
        decorations="OpDecorate %x FPRoundingMode RTP",
        body="%x = OpFConvert %f16 %one",
    ),
    "OriginLowerLeft-04653": {**FRAGMENT, "modes": "OpExecutionMode %main OriginLowerLeft"},
    "PixelCenterInteger-04654": {
        **FRAGMENT,
        "modes": FRAGMENT["modes"] + "; OpExecutionMode %main PixelCenterInteger",
    },
    "PhysicalStorageBuffer64-04708": {
        **ADDRESSES,
        "body": "%p = OpConvertUToPtr %P %long; OpStore %p %c0",
    },
    "PhysicalStorageBuffer64-06314": {
        **ADDRESSES,
        "body": "%p = OpConvertUToPtr %P %long; OpStore %p %c0 Aligned 2",
    },
    "PhysicalStorageBuffer64-04710": {**ADDRESSES, "body": "%p = OpConvertUToPtr %P %c0"},
    "OpTypeForwardPointer-04711": {
        **ADDRESSES,
        "declarations": f"OpTypeForwardPointer %P Private; {STRUCT}; %P = OpTypePointer Private %S",
    },
    "OpTypeImage-04656": declared("%I = OpTypeImage %void 2D 0 0 0 1 Unknown"),
    "OpTypeImage-04657": declared("%I = OpTypeImage %f32 2D 0 0 0 0 Unknown"),
    "OpTypeImage-06214": declared(
        "%I = OpTypeImage %f32 SubpassData 0 1 0 2 Unknown",
        capabilities="OpCapability InputAttachment",
    ),
    "OpTypeImage-06924": variable(
        "Private", "%T", "", "%T = OpTypeSampler", body="%x = OpUndef %T; OpStore %v %x"
    ),
    "OpTypeSampledImage-06671": image("2D 0 0 0 2 Rgba8", "", sampled=True),
    "OpImage-04777": image(
        "3D 1 0 0 1 Unknown", "%y = OpImageSampleDrefExplicitLod %f32 %x %ones %one Lod %one", True
    ),
    "OpImageGather-04664": image(
        "2D 0 0 0 1 Unknown", "%n = OpIAdd %i32 %c0 %c0; %y = OpImageGather %v4f %x %ones %n", True
    ),
    "OpImageQuerySizeLod-04659": image(
        "2D 0 0 0 2 Rgba8",
        "%y = OpImageQueryLevels %i32 %x",
        capabilities="OpCapability ImageQuery",
    ),
    "SubpassData-04660": image(
        "SubpassData 0 0 0 2 Unknown",
        "%at = OpUndef %v2i; %y = OpImageRead %v4f %x %at",
        capabilities="OpCapability InputAttachment",
        **FRAGMENT,
    ),
    "Result-04780": image("3D 0 0 0 2 R32f", "%at = OpUndef %v3i; %y = OpImageRead %f32 %x %at"),
    "RayPayloadKHR-04698": variable("RayPayloadKHR", **RAYS),
    "IncomingRayPayloadKHR-04699": variable("IncomingRayPayloadKHR", **RAYS),
    "HitAttributeKHR-04701": variable("HitAttributeKHR", **RAYS),
    "CallableDataKHR-04704": variable("CallableDataKHR", **RAYS),
    "IncomingCallableDataKHR-04705": variable("IncomingCallableDataKHR", **RAYS),
    "ShaderRecordBufferKHR-07119": variable("ShaderRecordBufferKHR", "%S", BLOCK, STRUCT, **RAYS),
    "IncomingRayPayloadKHR-04700": twice(in_ray_stage("MissKHR", "IncomingRayPayloadKHR")),
    "HitAttributeKHR-04702": twice(in_ray_stage("AnyHitKHR", "HitAttributeKHR")),
    "HitAttributeKHR-04703": in_ray_stage("AnyHitKHR", "HitAttributeKHR", body="OpStore %v %c1"),
    "IncomingCallableDataKHR-04706": twice(in_ray_stage("CallableKHR", "IncomingCallableDataKHR")),
    "MeshEXT-07107": placed("%A", storage="Output", types=ARRAY, **mesh(vertices=2)),
    "MeshEXT-07330": mesh(vertices=0),
    "MeshEXT-07331": mesh(primitives=0),
    "Location-04916": variable("Input", **VERTEX),
    "Location-04917": variable("Input", "%S", "", STRUCT, **VERTEX),
    "Location-04918": placed("%S", "OpMemberDecorate %S 0 Location 1", types=STRUCT),
    "Location-04919": variable("Output", "%S", "OpDecorate %S Block", STRUCT, **VERTEX),
    "OpEntryPoint-08721": twice(placed()),
    "OpEntryPoint-08722": twice(placed(storage="Output")),
    "Component-04921": component(2, "%v3i"),
    "Component-04922": component(2, "%D", DOUBLES + " 2"),
    "Component-04923": component(1, "%f64"),
    "Component-07703": component(0, "%D", DOUBLES + " 3"),
    "Component-10583": component(0, "%S", STRUCT),
    "Flat-04744": placed("%i32", **FRAGMENT),
    "Flat-06201": placed("%f32", "OpDecorate %v Flat", "Output", **FRAGMENT),
    "Flat-06202": placed("%f32", "OpDecorate %v Centroid"),
    "Input-06778": placed(**PER_VERTEX),
    "Input-07290": placed("%bool"),
    "PerVertexKHR-06777": placed("%A", storage="Output", types=ARRAY, **PER_VERTEX),
    "TessLevelInner-10880": built_in("TessLevelInner", data="%A", types=ARRAY, **EVALUATION),
    "None-08720": variable(
        "TileImageEXT",
        decorations="OpDecorate %v Location 0",
        capabilities="OpCapability TileImageColorReadAccessEXT; "
        'OpExtension "SPV_EXT_shader_tile_image"',
    ),
}
FAULTS = {"StandaloneSpirv-" + rule: parts for rule, parts in STANDALONE.items()}
FAULTS["RuntimeSpirv-None-10824"] = {"body": "%x = OpBitCount %i64 %long"}


def assemble(parts, target):
    require_new_tools()
    blanks = dict.fromkeys(re.findall(r"{(\w+)}", MODULE), "")
    usual = {"models": "Logical GLSL450", "stage": "GLCompute", "modes": SIZE}
    numbers = sorted(set(re.findall(r"%c(\d+)", str(parts))))
    constants = "; ".join(f"%c{n} = OpConstant %i32 {n}" for n in numbers)
    text = MODULE.format(**{**blanks, **usual, **parts, "numbers": constants}).replace(";", "\n")
    path = new_folder() / "module.spv"
    execute(tool("spirv-as"), "--target-env", target, "-", "-o", path, stdin=text)
    return path


def citations(parts):
    """Those of spirv-val, and ours."""
    target = parts.get("target", "vulkan1.3")
    path = assemble(parts, target)
    theirs = execute(tool("spirv-val"), "--target-env", target, path, status=1).stderr
    ours = spirula("check", path, "--target", target, status=1).stderr
    return [re.findall(r"\[VUID-([\w-]+)\]", text) or text for text in (theirs, ours)]


@pytest.mark.parametrize("rule", FAULTS)
def test_a_rule_is_cited(rule):
    theirs, ours = citations(FAULTS[rule])
    assert set(ours) == {rule}
    # Here spirv-val cites the rule for images, and the specification has one of its own.
    assert rule in theirs or rule.endswith("OpTypeSampledImage-06671")


@pytest.mark.parametrize(
    "name, data",
    [
        (name, "%v3i")
        for name in ("GlobalInvocationId", "LocalInvocationId", "NumWorkgroups", "WorkgroupId")
    ]
    + [(name, "%i32") for name in "LocalInvocationIndex NumSubgroups SubgroupId".split()]
    + [(name, "%i32") for name in "SubgroupSize SubgroupLocalInvocationId DeviceIndex".split()]
    + [(f"Subgroup{relation}Mask", "%v4i") for relation in "Eq Ge Gt Le Lt".split()],
)
def test_the_rules_of_a_built_in_are_cited(name, data):
    capabilities = GROUPS["capabilities"] + "; OpCapability DeviceGroup"
    faults = [built_in(name, data="%f32"), built_in(name, "Output", data, **VERTEX)]
    if not re.match("Subgroup[^I]|Device", name):
        faults.append(built_in(name, data=data, **VERTEX))
    for parts in faults:
        theirs, ours = citations({**parts, "capabilities": capabilities})
        assert ours == theirs and len(ours) == 1


STAGE_BUILT_INS = {
    "Position-04318": built_in("Position", data="%v4f", **FRAGMENT),
    "Position-04319": built_in("Position", data="%v4f", **VERTEX),
    "Position-04320": built_in("Position", "Private", "%v4f", **VERTEX),
    "PointSize-04317": variable(
        "Output", "%S", "OpDecorate %S Block; OpMemberDecorate %S 0 BuiltIn PointSize", STRUCT,
        **VERTEX
    ),
    "ClipDistance-04189": built_in("ClipDistance", "Output", "%A", types=ARRAY, **FRAGMENT),
    "TessLevelOuter-04393": built_in("TessLevelOuter", data="%A", types=ARRAY, **EVALUATION),
    "VertexIndex-04398": built_in("VertexIndex", data="%i32"),
    "FragCoord-04211": built_in("FragCoord", "Output", "%v4f", **FRAGMENT),
    "FragDepth-04216": built_in("FragDepth", "Output", "%f32", body="OpStore %v %one", **FRAGMENT),
    "FrontFacing-04231": built_in("FrontFacing", data="%f32", **FRAGMENT),
    "HitKindKHR-04242": built_in("HitKindKHR", data="%i32", stage="MissKHR", modes="", **RAYS),
    "ObjectToWorldKHR-04307": built_in("ObjectToWorldKHR", stage="AnyHitKHR", modes="", **RAYS),
    "PrimitiveTriangleIndicesEXT-07058": built_in(
        "PrimitiveTriangleIndicesEXT",
        "Output",
        "%A",
        types="%A = OpTypeArray %v3i %c2",
        body="%x = OpUndef %A; OpStore %v %x",
        **mesh(),
    ),
}


@pytest.mark.parametrize("rule", STAGE_BUILT_INS)
def test_the_rule_of_a_stages_built_in_is_cited(rule):
    theirs, ours = citations(STAGE_BUILT_INS[rule])
    assert ours == theirs[:1] == [f"{rule.split('-')[0]}-{rule}"]


def test_every_cited_rule_has_a_case():
    # spirv-val stops at the capability that these need, which Vulkan lacks.
    unreachable = {"None-04635", "OpTypeImage-09638"}
    sources = "".join(path.read_text() for path in (ROOT / "src/verify").glob("*.cpp"))
    assert set(re.findall(r'"(\w+-\d{5})"', sources)) == set(STANDALONE) | unreachable


def test_only_a_vulkan_target_gets_an_id():
    path = assemble(STANDALONE["None-04640"], "vulkan1.3")
    errors = spirula("check", path, status=1).stderr
    assert "a GLCompute entry point cannot use the scope ShaderCallKHR" in errors
    assert "VUID" not in errors


def test_a_ray_tracing_shader_may_use_its_scope():
    parts = {"stage": "MissKHR", "modes": "", "body": f"OpMemoryBarrier %c6 %c{BOTH | BUFFERS}"}
    path = assemble({**parts, **RAYS}, "vulkan1.3")
    execute(tool("spirv-val"), "--target-env", "vulkan1.3", path)
    spirula("check", path, "--target", "vulkan1.3", "--ext", "SPV_KHR_ray_tracing")


@pytest.mark.parametrize(
    "parts",
    [
        {"body": "%x = OpReportIntersectionKHR %bool %one %c0", **RAYS},
        {"body": "OpTerminateRayKHR; %next = OpLabel", **RAYS},
        {"body": "OpEmitVertex", "capabilities": "OpCapability Geometry"},
        barrier(3, 1, target="vulkan1.0", **VERTEX),
    ],
)
def test_an_instruction_of_another_stage_is_refused(parts):
    assert "entry point cannot use this" in citations(parts)[1]
