"""SPIR-V assembly as an input, and `--spec`."""

import json

import numpy as np
import pytest
from harness import compile_file, compile_text, execute, refusal, spirula, tool, write_source

SHADER = """; SPIR-V
; Version: 1.3
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %main "an OpName; with OpLine in it"
OpDecorate %count SpecId 0
OpDecorate %chosen SpecId 1
OpDecorate %scale SpecId 2
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%block = OpTypeStruct %float
%to_block = OpTypePointer StorageBuffer %block
%to_float = OpTypePointer StorageBuffer %float
%signature = OpTypeFunction %void
%zero = OpConstant %int 0  ; OpConstantNull would do too.
%count = OpSpecConstant %int 2
%chosen = OpSpecConstantFalse %bool
%scale = OpSpecConstant %float 1
%square = OpSpecConstantOp %int IMul %count %count
%buffer = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %signature
%entry = OpLabel
OpSelectionMerge %done None
OpBranchConditional %chosen %then %done
%then = OpLabel
%real = OpConvertSToF %float %square
%scaled = OpFMul %float %real %scale
%at = OpAccessChain %to_float %buffer %zero
OpStore %at %scaled
OpBranch %done
%done = OpLabel
OpReturn
OpFunctionEnd
"""
KERNEL = """
__attribute__((overloadable)) int __spirv_SpecConstant(int, int);
kernel void k(global int* x) { *x = 10 * __spirv_SpecConstant(7, 1) + __spirv_SpecConstant(8, 2); }
"""


def test_assembly_gives_what_spirv_as_does():
    source = write_source(SHADER, ".spvasm")
    execute(tool("spirv-as"), "--target-env", "spv1.3", source, "-o", source.with_suffix(".spv"))
    expected = compile_file(source.with_suffix(".spv"), "vulkan").path.read_bytes()
    assert compile_file(source, "vulkan").path.read_bytes() == expected and expected[5] == 3
    assert "spirv.SpecConstant" in spirula("lift", source).stdout
    unmarked = SHADER.replace("; Version: 1.3\n", "")
    assert compile_text(unmarked, "vulkan1.1").path.read_bytes()[5] == 3


@pytest.mark.parametrize(
    "right, wrong, place",
    [
        ("OpReturn", "OpRetire", ":40:1: error"),
        ("OpFMul %float %real", "OpFMul %float %square", ":35:11: error"),
        ("%real %scale", "%real %nothing", ":35:11: error"),
    ],
)
def test_errors_are_located_in_the_assembly(right, wrong, place):
    tool("spirv-as")
    errors = refusal(SHADER.replace(right, wrong), "vulkan")
    assert place in errors and wrong in errors


def test_without_the_assembler(monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    assert "install SPIRV-Tools" in refusal(SHADER, "vulkan")


def test_freezing_folds():
    module = compile_text(SHADER, "vulkan", "--spec", "0=-3", "--spec=1=true", "--spec", "2=0.5")
    assert module.run(np.float32([0]))[0][0] == 4.5
    text = module.disassemble()
    assert not any(word in text for word in ("Spec", "OpFMul", "OpBranchConditional"))


def test_the_others_stay(level):
    module = compile_text(SHADER, "vulkan", level, "--spec", "0=9", "--spec", "0=0x4")
    assert "OpSpecConstantOp" not in module.disassemble()
    assert module.run(np.float32([0]), options=["--spec=1=true", "--spec=2=2"])[0][0] == 32


@pytest.mark.parametrize("setting", ["5=1", "0=1.5", "0=4294967296", "1=2", "0", "count=1"])
def test_bad_settings(setting):
    assert setting.partition("=")[0] in refusal(SHADER, "vulkan", "--spec", setting)


def test_freezing_in_a_kernel(api):
    module = compile_text(KERNEL, api, "--spec", "7=4", suffix=".cl")
    assert "SpecId 7" not in module.disassemble()
    assert module.run(np.int32([0]), local=1, options=["--spec=8=3"])[0][0] == 43


def test_freezing_the_size_of_a_workgroup():
    source = "kernel void k(global int* x, int n) { *x = n * get_local_size(0); }"
    module = compile_text(source, "vulkan", *(f"--spec={x}" for x in ("0=6", "1=1", "2=1")))
    assert module.run(np.int32([0]), np.int32(2))[0][0] == 12
    described = json.loads(spirula("info", module.path, "--json").stdout)
    assert len(described["entryPoints"][0]["arguments"]) == 2


def test_an_opencl_binary_keeps_its_constants_for_vulkan():
    binary = compile_text(KERNEL, "opencl", suffix=".cl").path
    module = compile_file(binary, "vulkan", "--spec", "7=4")
    assert module.run(np.int32([0]), local=1)[0][0] == 42
    assert module.run(np.int32([0]), local=1, options=["--spec=8=3"])[0][0] == 43


def test_a_length_must_be_frozen_to_compile_anew():
    text = """OpCapability Addresses
    OpCapability Kernel
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    OpDecorate %length SpecId 4
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %length = OpSpecConstant %int 1
    %array = OpTypeArray %int %length
    %pointer = OpTypePointer CrossWorkgroup %array
    %signature = OpTypeFunction %void %pointer
    %zeros = OpConstantNull %array
    %k = OpFunction %void None %signature
    %x = OpFunctionParameter %pointer
    %entry = OpLabel
    OpStore %x %zeros
    OpReturn
    OpFunctionEnd"""
    assert ":9:14: error: a type depends on specialization constant 4" in refusal(text, "vulkan")
    module = compile_text(text, "vulkan", "--spec", "4=3")
    assert list(module.run(np.ones(4, np.int32), local=1)[0]) == [0, 0, 0, 1]
