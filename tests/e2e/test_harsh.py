"""The harsh mode spoils what SPIR-V leaves undefined, and nothing else."""

import numpy as np
import pytest
from harness import Module, compile_text, execute, new_folder, tool, validate

# Two invocations run each case: the first inside the domain, and the second outside. Both work on
# their own %x and %y, as integers, and %a and %b, as floats.
SHADER = """
OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index
OpExecutionMode %main LocalSize 2 1 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %words ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%u = OpTypeInt 32 0
%f = OpTypeFloat 32
%pair = OpTypeVector %u 2
%words = OpTypeRuntimeArray %u
%block = OpTypeStruct %words
%toBlock = OpTypePointer StorageBuffer %block
%toWord = OpTypePointer StorageBuffer %u
%toInput = OpTypePointer Input %u
%toLocal = OpTypePointer Function %u
%buffer = OpVariable %toBlock StorageBuffer
%index = OpVariable %toInput Input
%zero = OpConstant %u 0
%two = OpConstant %u 2
%undefined = OpUndef %u
%tileType = OpTypeArray %u %two
%toTile = OpTypePointer Workgroup %tileType
%toShared = OpTypePointer Workgroup %u
%tile = OpVariable %toTile Workgroup
%main = OpFunction %void None %signature
%entry = OpLabel
%local = OpVariable %toLocal Function
%i = OpLoad %u %index
%j = OpIAdd %u %i %two
%first = OpAccessChain %toWord %buffer %zero %i
%second = OpAccessChain %toWord %buffer %zero %j
%x = OpLoad %u %first
%y = OpLoad %u %second
%a = OpBitcast %f %x
%b = OpBitcast %f %y
%v = OpCompositeConstruct %pair %x %x
%isFirst = OpIEqual %bool %i %zero
{code}
%bits = OpBitcast %u %r
OpStore %first %bits
OpReturn
OpFunctionEnd
"""
FLOAT_JUNK, JUNK = -1234.5, 0xD7F18DAB - 2**32
UNLESS_FIRST = "; %r = OpSelect %u %isFirst %x %t"
# The code, its two operands in both invocations, and both results.
INTEGER_CASES = [
    ("%r = OpShiftLeftLogical %u %x %y", [3, 3], [30, 32], [-(2**30), JUNK]),
    ("%r = OpUDiv %u %x %y", [7, 7], [2, 0], [3, JUNK]),
    ("%r = OpSRem %u %x %y", [7, -7], [4, 4], [3, JUNK]),
    ("%r = OpBitFieldUExtract %u %x %y %two", [-1, -1], [30, 31], [3, JUNK]),
    ("%r = OpVectorExtractDynamic %u %v %y", [5, 5], [1, 2], [5, JUNK]),
    ("%r = OpExtInst %u %glsl SClamp %zero %x %y", [2, 2], [2, -2], [2, JUNK]),
    ("%t = OpCopyObject %u %undefined" + UNLESS_FIRST, [5, 5], [0, 0], [5, JUNK]),
    ("%t = OpLoad %u %local" + UNLESS_FIRST, [5, 5], [0, 0], [5, JUNK]),
    ("%p = OpAccessChain %toShared %tile %i; %t = OpLoad %u %p" + UNLESS_FIRST,
     [5, 5], [0, 0], [5, JUNK]),
    ("%s = OpVectorShuffle %pair %v %v 0 0xFFFFFFFF; %r = OpVectorExtractDynamic %u %s %i",
     [5, 5], [0, 0], [5, JUNK]),
]
FLOAT_CASES = [
    ("%r = OpExtInst %f %glsl Sqrt %a", [4, -4], [0, 0], [2, FLOAT_JUNK]),
    ("%r = OpExtInst %f %glsl Log2 %a", [4, 0], [0, 0], [2, FLOAT_JUNK]),
    ("%r = OpExtInst %f %glsl Pow %a %b", [2, -2], [2, 2], [4, FLOAT_JUNK]),
    ("%r = OpExtInst %f %glsl FMin %a %b", [1, 1], [2, np.nan], [1, np.nan]),
    ("%r = OpExtInst %f %glsl Round %a", [1.75, 1.5], [0, 0], [2, 1]),
    ("%t = OpConvertFToS %u %a; %r = OpConvertSToF %f %t",
     [-(2**31), 2**31], [0, 0], [-(2**31), JUNK]),
    ("%t = OpFAdd %f %a %b; %r = OpFSub %f %t %b", [1, 1], [2, 2**30], [1, 1]),
]


def run_harshly(code, operands):
    path = new_folder() / "shader.spv"
    text = SHADER.format(code=code.replace("; ", "\n"))
    execute(tool("spirv-as"), "--target-env", "vulkan1.1", "-", "-o", path, stdin=text)
    validate(path, "vulkan1.1")
    return Module(path, "vulkan1.1").harsh().run(operands, options=["--unchecked"])[0][:2]


@pytest.mark.parametrize(
    "dtype, code, x, y, expected",
    [(np.int32, *case) for case in INTEGER_CASES] + [(np.float32, *case) for case in FLOAT_CASES],
)
def test_only_what_is_undefined_is_junk(dtype, code, x, y, expected):
    np.testing.assert_array_equal(run_harshly(code, np.array(x + y, dtype)), dtype(expected))


@pytest.mark.parametrize("flags, expected", [("", 0), ("reassoc contract", 1)])
def test_floats_are_regrouped_only_where_the_source_allows_it(flags, expected):
    source = f"""define spir_kernel void @test(ptr addrspace(1) %p) {{
      %v = load <3 x float>, ptr addrspace(1) %p
      %x = extractelement <3 x float> %v, i32 0
      %y = extractelement <3 x float> %v, i32 1
      %z = extractelement <3 x float> %v, i32 2
      %first = fadd {flags} float %x, %y
      %sum = fadd {flags} float %first, %z
      store float %sum, ptr addrspace(1) %p
      ret void
    }}"""
    module = compile_text(source, "vulkan", suffix=".ll").harsh()
    assert module.run(np.float32([1, 2**30, -(2**30), 0]))[0][0] == expected
