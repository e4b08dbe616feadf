"""Kernels give the same answers after they are lifted to LLVM IR and compiled again."""

import re

import numpy as np
import pytest
from harness import (
    clang_bitcode,
    compile_file,
    execute,
    new_folder,
    spirula,
    tool,
    write_source,
)
from test_kernels import check, each_kernel


def verify(bitcode, *versions):
    for version in versions:
        done = execute(tool(f"opt-{version}"), "-passes=verify", "-disable-output", bitcode)
        assert "invalid debug info" not in done.stderr


def lifted(binary, *options):
    output = new_folder() / "lifted.bc"
    spirula("lift", binary, "--to", "llvm", *options, "-o", output)
    verify(output, 15, 22)
    return output


@each_kernel("opencl")
def test_our_own_modules(case):
    first = compile_file(clang_bitcode(case.file), "opencl")
    check(case, compile_file(lifted(first.path), "vulkan"))


@each_kernel("opencl")
def test_the_translators_modules(case):
    folder = new_folder()
    command = [tool("clang-19"), "-cl-std=CL3.0", "--target=spir64", "-O0", "-emit-llvm", "-c"]
    execute(*command, case.file, "-o", folder / "in.bc")
    execute(tool("llvm-spirv-19"), folder / "in.bc", "--spirv-ext=+all")
    check(case, compile_file(lifted(folder / "in.spv", "--builtins", "cl1.2"), "vulkan"))


# Each is an instruction on the inputs %a, %b and %c that LLVM IR has no single one for.
PRELUDE = """
OpCapability Addresses
OpCapability Kernel
OpCapability Int64
OpCapability BitInstructions
OpExtension "SPV_KHR_bit_instructions"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k"
%void = OpTypeVoid
%int = OpTypeInt 32 0
%long = OpTypeInt 64 0
%float = OpTypeFloat 32
%int2 = OpTypeVector %int 2
%int3 = OpTypeVector %int 3
%pair = OpTypeStruct %int %int
%nest = OpTypeStruct %int %int2
%pointer = OpTypePointer CrossWorkgroup %int
%signature = OpTypeFunction %void %pointer %int %int %int
%zero = OpConstant %int 0
%width = OpConstant %int 32
%far = OpConstant %long 3
%empty = OpConstantNull %nest
%special = OpSpecConstant %int 4294967289
%folded = OpSpecConstantOp %int SMod %special %width
"""
A, B, C = -77, 5, 9
CASES = [
    ("%r = OpSMod %int %a %b", A % B),
    ("%n = OpSNegate %int %b\n%r = OpSMod %int %c %n", C % -B),
    ("%r = OpSRem %int %a %b", -2),
    (
        "%x = OpConvertSToF %float %a\n%y = OpConvertSToF %float %b\n"
        "%z = OpFMod %float %x %y\n%r = OpConvertFToS %int %z",
        A % B,
    ),
    ("%r = OpBitFieldInsert %int %a %b %b %c", A & ~(511 << 5) | 5 << 5),
    ("%r = OpBitFieldInsert %int %a %b %zero %width", B),
    ("%r = OpBitFieldInsert %int %a %b %b %zero", A),
    ("%r = OpBitFieldSExtract %int %a %b %c", A >> 5),
    ("%r = OpBitFieldUExtract %int %a %b %c", A >> 5 & 511),
    ("%r = OpBitFieldUExtract %int %a %b %zero", 0),
    ("%r = OpBitReverse %int %b", -(2**31) + 2**29),
    ("%r = OpBitCount %int %c", 2),
    ("%r = OpShiftLeftLogical %int %b %far", 40),
    ("%p = OpIAddCarry %pair %a %a\n%r = OpCompositeExtract %int %p 1", 1),
    ("%p = OpISubBorrow %pair %b %c\n%r = OpCompositeExtract %int %p 1", 1),
    ("%p = OpUMulExtended %pair %a %c\n%r = OpCompositeExtract %int %p 1", 8),
    ("%p = OpSMulExtended %pair %a %c\n%r = OpCompositeExtract %int %p 1", -1),
    (
        "%u = OpCompositeConstruct %int2 %a %b\n%v = OpCompositeConstruct %int3 %c %u\n"
        "%w = OpVectorShuffle %int2 %u %v 4 2\n%r = OpCompositeExtract %int %w 1",
        C,
    ),
    ("%s = OpCompositeInsert %nest %c %empty 1 1\n%r = OpCompositeExtract %int %s 1 1", C),
    ("%r = OpCopyObject %int %folded", -7 % 32),
]


def assembly_of(cases):
    constants = "".join(f"%at{i} = OpConstant %long {i}\n" for i in range(len(cases)))
    text = PRELUDE + constants + "%k = OpFunction %void None %signature\n"
    text += "%out = OpFunctionParameter %pointer\n"
    text += "".join(f"%{name} = OpFunctionParameter %int\n" for name in "abc")
    text += "%entry = OpLabel\n"
    for i, (code, _) in enumerate(cases):
        code = re.sub(r"%[n-z]\b", rf"\g<0>{i}", code)
        text += f"{code}\n%to{i} = OpPtrAccessChain %pointer %out %at{i}\nOpStore %to{i} %r{i}\n"
    return text + "OpReturn\nOpFunctionEnd\n"


@pytest.mark.parametrize("suffix", [".ll", ".bc"])
def test_instructions_that_llvm_lacks(api, suffix):
    folder = new_folder()
    source = write_source(assembly_of(CASES))
    execute(tool("spirv-as"), "--target-env", "spv1.4", source, "-o", folder / "in.spv")
    spirula("lift", folder / "in.spv", "--to", "llvm", "-o", folder / f"out{suffix}")
    assert (folder / f"out{suffix}").read_bytes().startswith(b"BC") == (suffix == ".bc")
    module = compile_file(folder / f"out{suffix}", api)
    out = module.run(np.zeros(len(CASES), np.int32), *map(np.int32, (A, B, C)), local=1)[0]
    assert list(out) == [expected for _, expected in CASES]


EVERYTHING = """
typedef struct { int a[9]; } Big;
constant Big table = {{1, 2, 3}};
constant int* constant pointer = &table.a[2];
__attribute__((noinline)) int pick(Big big, int i) { return big.a[i]; }
__attribute__((reqd_work_group_size(2, 1, 1), vec_type_hint(float4)))
kernel void k(read_only image2d_t image, sampler_t sampler, global float4* out, int n) {
  Big copy = table;
  copy.a[n] = *pointer;
  #pragma unroll 2
  for (int i = 0; i < n; ++i) out[i] = read_imagef(image, sampler, (int2)(i, pick(copy, i)));
  printf("%d\\n", n);
}
"""


@pytest.mark.parametrize("version", [15, 19, 22])
def test_each_llvm_reads_the_same_bitcode(version):
    binary = compile_file(write_source(EVERYTHING, ".cl"), "opencl", "-g").path
    bitcode = lifted(binary)
    verify(bitcode, version)
    text = execute(tool(f"llvm-dis-{version}"), bitcode, "-o", "-").stdout
    assert re.search(r"@k\(ptr addrspace\(1\) %\w+, ptr addrspace\(2\) %\w+, ", text)
    for piece in ("byval(", "!DILocation(line: 11,", '"image2d_t"', "<4 x float> poison"):
        assert piece in text


def test_a_later_llvm_gets_types_for_handles():
    binary = compile_file(write_source(EVERYTHING, ".cl"), "opencl").path
    output = binary.with_suffix(".bc")
    spirula("lift", binary, "--llvm-version", "19", "-o", output)
    verify(output, 19)
    assert 'target("spirv.Image", void, 1,' in execute(tool("llvm-dis-19"), output, "-o=-").stdout
    assert "target(" not in spirula("lift", binary, "--to=llvm", "--llvm-version=15").stdout
    for wrong in ("14", "19.1"):
        done = spirula("lift", binary, "--llvm-version", wrong, "-o", output, status=2)
        assert wrong in done.stderr


SPECIALIZED = [
    ("%r = OpSpecConstantOp %int SDiv %special %three", -2),
    ("%r = OpSpecConstantOp %int UDiv %special %zero", 0),
    ("%t = OpSpecConstantOp %bool SLessThan %special %zero\n"
     "%r = OpSpecConstantOp %int Select %t %three %zero", 3),
    ("%u = OpSpecConstantComposite %int2 %special %three\n%v = OpSpecConstantOp %int2 IMul %u %u\n"
     "%w = OpSpecConstantOp %int2 VectorShuffle %u %v 3 2\n"
     "%r = OpSpecConstantOp %int CompositeExtract %w 1", 49),
    ("%s = OpSpecConstantOp %nest CompositeInsert %special %empty 1 1\n"
     "%r = OpSpecConstantOp %int CompositeExtract %s 1 1", -7),
    ("%x = OpSpecConstantOp %long SConvert %special\n%u = OpSpecConstantOp %int2 Bitcast %x\n"
     "%r = OpSpecConstantOp %int CompositeExtract %u 1", -1),
    ("%x = OpSpecConstantOp %float ConvertSToF %special\n%y = OpSpecConstantOp %float FSub %x %x\n"
     "%z = OpSpecConstantOp %float FDiv %x %y\n%r = OpSpecConstantOp %int Bitcast %z", -(2**23)),
]


def test_specialization_constants_are_folded():
    constants = "%bool = OpTypeBool\n%three = OpConstant %int 3\n"
    for i, (code, _) in enumerate(SPECIALIZED):
        constants += re.sub(r"%([r-z])\b", rf"%spec_\g<1>{i}", code) + "\n"
    copies = [(f"%r = OpCopyObject %int %spec_r{i}", None) for i in range(len(SPECIALIZED))]
    source = write_source(assembly_of(copies).replace("%k = OpF", constants + "%k = OpF"))
    execute(tool("spirv-as"), "--target-env", "spv1.4", source, "-o", source.with_suffix(".spv"))
    text = spirula("lift", source.with_suffix(".spv"), "--to", "llvm").stdout
    assert list(map(int, re.findall(r"store i32 (-?\d+)", text))) == [x for _, x in SPECIALIZED]
