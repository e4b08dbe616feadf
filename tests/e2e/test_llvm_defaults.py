"""LLVM IR that only a careful translation gets right: `freeze`, allocas in loops, recursion,
unknown intrinsics and fast-math flags."""

import re

import numpy as np
import pytest
from harness import APIS, compile_text, refusal

LEVELS = "-O0", "-O1"

# Each leaves poison in %bad, from an %n of 37. Frozen, it is some number, so that the kernel must
# store 55.
POISON = {
    "shift": "%bad = shl i32 %x, %n",
    "odd width": """%t = trunc i32 %x to i24
        %by = trunc i32 %n to i24
        %s = lshr i24 %t, %by
        %bad = zext i24 %s to i32""",
    "conversion": """%far = fmul float 0x7FF0000000000000, 1.0
        %bad = fptosi float %far to i32""",
    "lane": """%v = insertelement <4 x i32> zeroinitializer, i32 %x, i32 0
        %bad = extractelement <4 x i32> %v, i32 %n""",
    "shuffle": """%v = insertelement <2 x i32> poison, i32 %x, i32 0
        %w = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 0, i32 poison>
        %bad = extractelement <2 x i32> %w, i32 1""",
    "constant lane": """%v = add <2 x i32> <i32 1, i32 poison>, <i32 1, i32 1>
        %bad = extractelement <2 x i32> %v, i32 1""",
    "result": "%bad = call i32 @shift(i32 %x, i32 %n)",
    "argument": "%bad = call i32 @shift(i32 poison, i32 1)",
    "stored": """%s = shl i32 %x, %n
        store i32 %s, ptr addrspace(1) %p
        %bad = load i32, ptr addrspace(1) %p""",
    "never stored": """%slots = alloca [4 x i32]
        %slot = getelementptr i32, ptr %slots, i32 %n1
        %bad = load i32, ptr %slot""",
}

FREEZE = """
define internal i32 @shift(i32 %x, i32 %n) noinline {
  %s = shl i32 %x, %n
  ret i32 %s
}
define spir_kernel void @test(ptr addrspace(1) %p) {
  %x = load i32, ptr addrspace(1) %p
  %n = or i32 %x, 32
  %n1 = and i32 %x, 1
  BODY
  %frozen = freeze i32 %bad
  %bit = and i32 %frozen, 1
  %out = or i32 %bit, 55
  %q = getelementptr i32, ptr addrspace(1) %p, i32 1
  store i32 %out, ptr addrspace(1) %q
  ret void
}
"""


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("case", POISON)
def test_a_frozen_value_is_a_number(api, case):
    for level in LEVELS:
        module = compile_text(FREEZE.replace("BODY", POISON[case]), api, level, suffix=".ll")
        assert module.run(np.int32([5, 0]), local=1)[0][1] == 55


def test_freezing_a_defined_value_costs_nothing():
    frozen = FREEZE.replace("BODY", "%bad = lshr i32 %x, 3")
    plain = frozen.replace("%frozen = freeze i32 %bad", "").replace("%frozen", "%bad")
    first, second = (compile_text(text, "opencl", suffix=".ll") for text in (frozen, plain))
    assert first.path.read_bytes() == second.path.read_bytes()


LOOP = """
define internal void @put(ptr %to, i32 %value) noinline {
  %slot = alloca ptr
  store ptr %to, ptr %slot
  %again = load ptr, ptr %slot
  store i32 %value, ptr %again
  ret void
}
define spir_kernel void @test(ptr addrspace(1) %p) {
entry:
  %first = alloca i32
  %kept = alloca ptr
  store i32 100, ptr %first
  store ptr %first, ptr %kept
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %sum = phi i32 [0, %entry], [%more, %loop]
  BODY
  %more = add i32 %sum, %value
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 5
  br i1 %again, label %loop, label %done
done:
  store i32 %more, ptr addrspace(1) %p
  ret void
}
"""
WITHIN_ITS_ITERATION = {
    "call": """%new = alloca i32
        call void @put(ptr %new, i32 %i)
        %value = load i32, ptr %new""",
    "variable": """%new = alloca i32, i32 3
        store ptr %new, ptr %kept
        store i32 %i, ptr %new
        %same = load ptr, ptr %kept
        %value = load i32, ptr %same""",
}
INTO_THE_NEXT = {
    "phi": """%old = phi ptr [%first, %entry], [%new, %loop]
        %new = alloca i32
        store i32 %i, ptr %new
        %value = load i32, ptr %old""",
    "variable": """%old = load ptr, ptr %kept
        %new = alloca i32
        store ptr %new, ptr %kept
        store i32 %i, ptr %new
        %value = load i32, ptr %old""",
}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("case", WITHIN_ITS_ITERATION)
def test_an_alloca_in_a_loop(api, case):
    module = compile_text(LOOP.replace("BODY", WITHIN_ITS_ITERATION[case]), api, suffix=".ll")
    assert module.run(np.int32([0]), local=1)[0][0] == sum(range(5))


@pytest.mark.parametrize("case", INTO_THE_NEXT)
def test_an_alloca_that_outlives_its_iteration(case):
    source = LOOP.replace("BODY", INTO_THE_NEXT[case])
    for api in APIS:
        assert re.search(r":20:\d+: error: .* may outlive", refusal(source, api, suffix=".ll"))
    flags = "--ext", "SPV_INTEL_variable_length_array"
    module = compile_text(source, "spv1.4", *flags, suffix=".ll")
    assert "OpVariableLengthArrayINTEL" in module.disassemble()


@pytest.mark.parametrize("api", APIS)
def test_recursion_is_refused(api):
    source = """int odd(int n);
        int even(int n) { return n == 0 ? 1 : 2 * odd(n - 1) + odd(n / 2); }
        int odd(int n) { return n == 0 ? 0 : 3 * even(n - 1) - even(n / 2); }
        kernel void test(global int *p) { *p = even(*p); }"""
    assert re.search(r"cl:[23]:\d+: error: .* is recursive", refusal(source, api, suffix=".cl"))


def test_an_unknown_intrinsic_is_imported_only_on_request():
    source = """declare i64 @llvm.readcyclecounter()
        define spir_kernel void @test(ptr addrspace(1) %p) {
          %now = call i64 @llvm.readcyclecounter()
          store i64 %now, ptr addrspace(1) %p
          ret void
        }"""
    flag = "--allow-unknown-intrinsics"
    assert re.search(f":3:11: error: .*{flag}", refusal(source, "opencl", suffix=".ll"))
    assert "is not supported" in refusal(source, "vulkan", flag, suffix=".ll")
    module = compile_text(source, "opencl", flag, suffix=".ll")
    assert '"llvm.readcyclecounter" Import' in module.disassemble()

    source = source.replace("readcyclecounter", "genx.timestamp")
    assert flag in refusal(source, "spv1.6", suffix=".ll")
    module = compile_text(source, "spv1.6", "--ext", "SPV_INTEL_vector_compute", suffix=".ll")
    assert '"llvm.genx.timestamp" Import' in module.disassemble()


@pytest.mark.parametrize(
    "operation",
    [
        "fsub FLAGS float %x, %y",
        "call FLAGS float @llvm.vector.reduce.fadd(float %x, <2 x float> %v)",
        "call FLAGS float @_Z3dotDv2_fS_(<2 x float> %v, <2 x float> %v)",
    ],
)
def test_flags_lift_strictness(operation):
    source = f"""declare float @_Z3dotDv2_fS_(<2 x float>, <2 x float>)
        define spir_kernel void @test(ptr addrspace(1) %p, float %x, float %y, <2 x float> %v) {{
          %r = {operation}
          store float %r, ptr addrspace(1) %p
          ret void
        }}"""
    for flags, is_strict in ("", True), ("nnan", True), ("fast", False):
        module = compile_text(source.replace("FLAGS", flags), "vulkan", suffix=".ll")
        assert ("NoContraction" in module.disassemble()) == is_strict
