"""Capabilities, extensions and versions: deduced, repaired or refused."""

import numpy as np
import pytest
from harness import compile_text, execute, refusal, spirula, tool, validate


def kernel(element, body):
    return f"""gpu.module @m {{
  gpu.func @k(%p: memref<4x{element}>) kernel {{
    %i = gpu.global_id x
    %x = memref.load %p[%i] : memref<4x{element}>
    {body}
    memref.store %y, %p[%i] : memref<4x{element}>
    gpu.return
  }}
}}"""


def assemble(folder, body, version="spv1.0"):
    source, binary = folder / "in.spvasm", folder / "in.spv"
    source.write_text(f"OpCapability Shader\nOpMemoryModel Logical GLSL450\n{body}")
    execute(tool("spirv-as"), "--target-env", version, source, "-o", binary)
    return binary


@pytest.mark.parametrize(
    "element, body, target, capabilities, minor",
    [
        ("f32", "%y = arith.mulf %x, %x : f32", "vulkan1.0", {"Shader"}, 0),
        ("f64", "%y = arith.mulf %x, %x : f64", "vulkan", {"Shader", "Float64"}, 3),
        (
            "i8",
            "%y = arith.muli %x, %x : i8",
            "vulkan",
            {"Shader", "Int8", "StorageBuffer8BitAccess"},
            5,
        ),
        (
            "i8",
            "%y = arith.muli %x, %x : i8",
            "opencl",
            {"Addresses", "Kernel", "Int64", "Int8"},
            0,
        ),
        (
            "i32",
            "%y = gpu.subgroup_reduce add %x : (i32) -> i32",
            "vulkan",
            {"Shader", "GroupNonUniformArithmetic"},
            3,
        ),
    ],
)
def test_a_module_declares_just_what_it_uses(element, body, target, capabilities, minor):
    options = ["--without", "SignedZeroInfNanPreserve"]
    module = compile_text(kernel(element, body), target, *options)
    assert module.capabilities() == capabilities
    assert module.path.read_bytes()[5] == minor


def test_a_missing_capability_names_its_line_and_the_flag():
    source = kernel("i64", "%y = memref.atomic_rmw addi %x, %p[%i] : (i64, memref<4xi64>) -> i64")
    message = refusal(source, "vulkan", "--without", "Int64Atomics")
    assert "Int64Atomics" in message and "--without" in message and "input.txt:" in message


def test_a_missing_extension_names_its_line_and_the_flag():
    source = """spirv.module Logical GLSL450 {
  spirv.func @f(%p: !spirv.ptr<f32, Workgroup>, %x: f32) "None" {
    %0 = spirv.EXT.AtomicFAdd <Workgroup> <None> %p, %x : !spirv.ptr<f32, Workgroup>
    spirv.Return
  }
}"""
    message = refusal(source, "spv1.3")
    assert "input.txt:3:" in message and "pass --ext SPV_EXT_shader_atomic_float_add" in message
    module = compile_text(source, "spv1.3", "--ext", "SPV_EXT_shader_atomic_float_add")
    assert "AtomicFloat32AddEXT" in module.capabilities()


def test_compile_repairs_what_check_refuses(tmp_path):
    binary = assemble(tmp_path, "%long = OpTypeInt 64 0\n")
    message = spirula("check", binary, status=1).stderr
    assert "word 10 (OpTypeInt): i64 needs the capability Int64" in message
    note = spirula("compile", binary, "-o", tmp_path / "out.spv").stderr
    assert "note: added what the module needs but does not declare: Linkage, Int64" in note
    validate(tmp_path / "out.spv")


def test_a_version_above_the_target_is_refused(tmp_path):
    binary = assemble(tmp_path, "", "spv1.5")
    message = spirula("check", binary, "--target", "vulkan1.1", status=1).stderr
    assert "the module is SPIR-V 1.5, and vulkan1.1 takes at most 1.3" in message


def test_a_literal_target_allows_only_what_it_lists():
    target = "#spirv.vce<v1.3, [Shader], []>"
    module = compile_text(kernel("i64", "%y = arith.muli %x, %x : i64"), target)
    assert module.capabilities() == {"Shader"}


def test_an_unknown_extension_is_a_warning():
    source = kernel("f32", "%y = arith.mulf %x, %x : f32")
    done = spirula("check", "-", "--ext", "SPV_NO_such", stdin=source)
    assert "warning: unknown extension 'SPV_NO_such'" in done.stderr


def test_a_shader_without_regions_is_given_structure():
    pointer = "!spirv.ptr<!spirv.struct<(i32 [0]), Block>, StorageBuffer>"
    source = f"""spirv.module Logical GLSL450 {{
  spirv.GlobalVariable @number bind(0, 0) : {pointer}
  spirv.func @triple_past_100() "None" {{
    %c0 = spirv.Constant 0 : i32
    %c3 = spirv.Constant 3 : i32
    %c100 = spirv.Constant 100 : i32
    %number = spirv.mlir.addressof @number : {pointer}
    %p = spirv.AccessChain %number[%c0] : {pointer}, i32 -> !spirv.ptr<i32, StorageBuffer>
    %first = spirv.Load "StorageBuffer" %p : i32
    spirv.Branch ^again(%first : i32)
  ^again(%x: i32):
    %y = spirv.IMul %x, %c3 : i32
    %small = spirv.SLessThan %y, %c100 : i32
    spirv.BranchConditional %small, ^again(%y : i32), ^done
  ^done:
    spirv.Store "StorageBuffer" %p, %y : i32
    spirv.Return
  }}
  spirv.EntryPoint "GLCompute" @triple_past_100
  spirv.ExecutionMode @triple_past_100 "LocalSize", 1, 1, 1
}}"""
    assert compile_text(source, "vulkan").run(np.int32([2]))[0].tolist() == [162]
    assert "error" in spirula("check", "-", stdin=source, status=1).stderr


@pytest.mark.parametrize(
    "model, body, minor",
    [
        ("Vulkan", "", 3),
        ("GLSL450", "spirv.EXT.SetMeshOutputs %i, %i : i32, i32", 4),
    ],
)
def test_an_extension_brings_the_version_that_it_builds_on(model, body, minor):
    source = f"""spirv.module Logical {model} requires #spirv.vce<v1.0, [Shader], []> {{
  spirv.func @f(%i: i32) "None" {{
    {body}
    spirv.Return
  }}
}}"""
    assert compile_text(source, "spv1.6", "--ext", "all").path.read_bytes()[5] == minor
    assert f"needs SPIR-V 1.{minor}" in refusal(source, "spv1.2", "--ext", "all")


def with_buffer_pointer(body):
    return f"""!pointer = !spirv.ptr<i32, StorageBuffer>
spirv.module Logical GLSL450 {{
  spirv.func @g(%p: !pointer) "None" {{ spirv.Return }}
  spirv.func @f(%p: !pointer, %i: i32) "None" {{
    {body}
    spirv.Return
  }}
}}"""


def test_a_buffer_pointer_as_an_argument_brings_its_capability():
    source = with_buffer_pointer("spirv.FunctionCall @g(%p) : (!pointer) -> ()")
    assert "VariablePointersStorageBuffer" in compile_text(source, "spv1.6").capabilities()


def test_an_instruction_for_kernels_takes_no_logical_pointer():
    source = with_buffer_pointer("%0 = spirv.INTEL.SubgroupBlockRead %p : !pointer -> i32")
    assert "needs physical addressing" in refusal(source, "spv1.6", "--ext", "all")


def test_an_exchange_may_release_on_success_and_acquire_on_failure():
    exchange = "%0 = spirv.AtomicCompareExchange <Device> <Release> <Acquire> %p, %i, %i : !pointer"
    compile_text(with_buffer_pointer(exchange), "spv1.6")


@pytest.mark.parametrize(
    "use",
    [
        "load ptr addrspace(1), ptr addrspace(1) @pointer",
        "load ptr addrspace(1), ptr addrspace(1) @table",
        "getelementptr i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @data, i64 1), "
        "i64 %i",
    ],
)
def test_the_interface_has_the_variables_that_constants_name(use):
    source = f"""target triple = "spir64"
@data = addrspace(1) global [4 x i32] zeroinitializer
@pointer = addrspace(1) global ptr addrspace(1) @data
@table = addrspace(1) global [2 x ptr addrspace(1)] [
  ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @data, i64 2), ptr addrspace(1) null]
define spir_kernel void @k(i64 %i, ptr addrspace(1) %other) {{
  %p = {use}
  %same = icmp eq ptr addrspace(1) %p, %other
  %n = trunc i64 %i to i32
  %x = add nsw i32 %n, 1
  %y = select i1 %same, i32 %x, i32 0
  store i32 %y, ptr addrspace(1) %p
  ret void
}}
"""
    module = compile_text(source, "spv1.6")
    # The flag nsw brings this version, from which on an interface lists all variables.
    assert module.path.read_bytes()[5] == 4


def test_a_table_too_long_for_one_instruction_goes_to_a_buffer():
    table = "[70000 x i32]"
    source = f"""target triple = "spir64"
@table = addrspace(2) constant {table} [{", ".join(f"i32 {n}" for n in range(70000))}]
define spir_kernel void @k(ptr addrspace(1) %out, i32 %i) {{
  %p = getelementptr i32, ptr addrspace(2) @table, i32 %i
  %x = load i32, ptr addrspace(2) %p
  store i32 %x, ptr addrspace(1) %out
  ret void
}}"""
    out, _ = compile_text(source, "vulkan").run(np.int32([0]), np.int32(69999))
    assert list(out) == [69999]
