"""`spirula info`, for people and as JSON."""

import json

import pytest
from harness import execute, new_folder, spirula, tool, write_source

SHADER = r"""OpCapability Shader
OpCapability Int8
OpCapability StorageBuffer8BitAccess
OpCapability GroupNonUniformVote
OpExtension "SPV_KHR_8bit_storage"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main \"1\""
OpName %Item "Item"
OpMemberName %Item 0 "tag"
OpMemberName %Item 1 "position"
OpMemberName %Item 2 "weights"
OpName %items "items
named over two lines"
OpName %gain "gain"
OpDecorate %x SpecId 0
OpDecorate %gain SpecId 9
OpDecorate %size BuiltIn WorkgroupSize
OpMemberDecorate %Item 0 Offset 0
OpMemberDecorate %Item 1 Offset {position}
OpMemberDecorate %Item 2 Offset 32
OpDecorate %Weights ArrayStride 8
OpDecorate %Items ArrayStride 48
OpDecorate %Buffer Block
OpMemberDecorate %Buffer 0 Offset 0
OpMemberDecorate %Buffer 0 NonWritable
OpDecorate %items DescriptorSet 1
OpDecorate %items Binding 3
%void = OpTypeVoid
%fn = OpTypeFunction %void
%i8 = OpTypeInt 8 0
%i32 = OpTypeInt 32 0
%f32 = OpTypeFloat 32
%v3i = OpTypeVector %i32 3
%v3f = OpTypeVector %f32 3
%two = OpConstant %i32 2
%x = OpSpecConstant %i32 64
%gain = OpSpecConstant %f32 0.25
%size = OpSpecConstantComposite %v3i %x %two %two
%Weights = OpTypeArray %f32 %two
%Item = OpTypeStruct %i8 %v3f %Weights
%Items = OpTypeRuntimeArray %Item
%Buffer = OpTypeStruct %Items
%pointer = OpTypePointer StorageBuffer %Buffer
%items = OpVariable %pointer StorageBuffer
%main = OpFunction %void None %fn
%entry = OpLabel
OpReturn
OpFunctionEnd
"""


def shader(position=16):
    path = new_folder() / "shader.spv"
    text = SHADER.format(position=position)
    execute(tool("spirv-as"), "--target-env", "spv1.3", "-", "-o", path, stdin=text)
    return path


def described(path, *options):
    return json.loads(spirula("info", path, "--json", *options).stdout)


def test_text_shows_the_interface_and_draws_the_padding():
    assert spirula("info", shader()).stdout == r"""SPIR-V 1.3 for Vulkan: Logical addressing, GLSL450 memory model
capabilities: Shader, Int8, StorageBuffer8BitAccess, GroupNonUniformVote
extensions: SPV_KHR_8bit_storage
the device needs:
  feature shaderInt8, for Int8
  feature storageBuffer8BitAccess, for StorageBuffer8BitAccess
  subgroup operation VK_SUBGROUP_FEATURE_BASIC_BIT, for GroupNonUniform
  subgroup operation VK_SUBGROUP_FEATURE_VOTE_BIT, for GroupNonUniformVote
  extension VK_KHR_8bit_storage, for SPV_KHR_8bit_storage (part of Vulkan 1.2)

entry point main "1" (GLCompute)
  workgroup size: 64 (specialization constant 0), 2, 2
   0  items\0Anamed over two lines: array<? x Item> with stride 48 (storage buffer, set 1, binding 3, read-only)

specialization constants
   0  i32 = 64
   9  gain: f32 = 0.25

Item: 48 bytes, aligned to 16
    offset     size
         0        1  a  tag: i8
         1       15  .  padding
        16       12  b  position: vector<3xf32>
        28        4  .  padding
        32       12  c  weights: array<2 x f32>, stride 8
        44        4  .  padding

         0  a... .... .... ....
        16  bbbb bbbb bbbb ....
        32  cccc .... cccc ....
"""  # noqa: E501


def test_json_has_the_same_as_data():
    info = described(shader())
    assert (info["formatVersion"], info["api"]) == (1, "vulkan")
    (entry,) = info["entryPoints"]
    assert entry["name"] == 'main "1"'
    assert (entry["workgroupSize"], entry["workgroupSpecIds"]) == ([64, 2, 2], [0, None, None])
    (argument,) = entry["arguments"]
    assert argument["name"] == "items\nnamed over two lines"
    assert (argument["set"], argument["binding"], argument["readOnly"]) == (1, 3, True)
    types = info["types"]
    items = types[types[argument["type"]]["members"][0]["type"]]
    assert (items["count"], items["stride"]) == (None, 48)
    members = types[items["element"]]["members"]
    assert {x["name"]: x["offset"] for x in members} == {"tag": 0, "position": 16, "weights": 32}
    assert [(x["id"], x["default"]) for x in info["specConstants"]] == [(0, 64), (9, 0.25)]


@pytest.mark.parametrize("position, needs_it", [(16, False), (4, False), (8, True)])
def test_only_a_straddling_vector_needs_scalar_layout(position, needs_it):
    needs = [need["name"] for need in described(shader(position))["deviceNeeds"]]
    assert ("scalarBlockLayout" in needs) == needs_it


def test_extra_arguments_say_what_they_hold(api):
    source = """gpu.module @m {
      gpu.func @k(%n: i32, %x: memref<?x?xf64>) kernel {
        %i = arith.index_cast %n : i32 to index
        %v = arith.constant 1.0 : f64
        memref.store %v, %x[%i, %i] : memref<?x?xf64>
        gpu.return
      }
    }"""
    arguments = described(write_source(source), "--target", api)["entryPoints"][0]["arguments"]
    assert [argument.get("position") for argument in arguments] == [0, 1, None]
    assert arguments[2]["derivedFrom"] == {"position": 1, "kind": "size", "dimension": 1}


def test_a_kernel_lists_its_parameters_and_its_extensions():
    source = """typedef struct { char c; double d; } Pair;
    __attribute__((reqd_work_group_size(8, 4, 1)))
    kernel void k(global double* a, constant int* b, local int* c, Pair d, read_only image2d_t e) {
      *a = d.d + *b + *c + get_image_width(e);
    }"""
    info = described(write_source(source, ".cl"), "--target", "opencl")
    (entry,) = info["entryPoints"]
    assert entry["workgroupSize"] == [8, 4, 1]
    kinds = ["global pointer", "constant pointer", "local memory", "value", "image"]
    assert [argument["kind"] for argument in entry["arguments"]] == kinds
    assert info["types"][entry["arguments"][3]["type"]]["size"] == 16
    needs = [need["name"] for need in info["deviceNeeds"]]
    assert needs == ["cl_khr_fp64", "__opencl_c_fp64", "__opencl_c_images"]


@pytest.mark.parametrize(
    "body, features",
    [
        ("barrier(CLK_LOCAL_MEM_FENCE); mem_fence(CLK_GLOBAL_MEM_FENCE);", ""),
        ("*x = work_group_reduce_add(*x);", "work_group_collective_functions"),
        ("*x = sub_group_reduce_add(*x);", "subgroups"),
        ("*x = get_sub_group_id();", "subgroups"),
        ("static global int count; *x = count++;", "program_scope_global_variables"),
        ("atomic_store_explicit(a, 1, memory_order_relaxed, memory_scope_work_group);", ""),
        (
            "atomic_store_explicit(a, 1, memory_order_release, memory_scope_all_devices);",
            "atomic_scope_all_devices atomic_order_acq_rel",
        ),
        ("atomic_store(a, 1);", "atomic_scope_device atomic_order_seq_cst"),
    ],
)
def test_optional_features_of_opencl(body, features):
    source = write_source(f"kernel void k(global int* x, global atomic_int* a) {{ {body} }}", ".cl")
    needs = described(source, "--target", "opencl")["deviceNeeds"]
    names = {need["name"].removeprefix("__opencl_c_") for need in needs}
    assert names - {"generic_address_space"} == set(features.split())


@pytest.mark.parametrize("target", ["vulkan", "opencl"])
@pytest.mark.parametrize(
    "others", ["", "kernel void other(global float* unused, global float* z) { *z = 1; }"]
)
def test_an_argument_has_its_own_name_and_position(target, others):
    kernel = "kernel void k(int unused, global float* y, float arg0) { *y = arg0; }"
    source = write_source(f"{kernel}\n{others}", ".cl")
    described = json.loads(spirula("info", source, "--json", "--target", target).stdout)
    arguments = described["entryPoints"][0]["arguments"]
    positions = {each["name"]: each["position"] for each in arguments}
    assert (positions["y"], positions["arg0"]) == (1, 2)
