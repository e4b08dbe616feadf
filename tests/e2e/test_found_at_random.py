"""Faults that random programs and other drivers have found, reduced."""

import numpy as np
import pytest
from harness import Module, compile_text, execute, new_folder, spirula, tool, validate, write_source


@pytest.mark.parametrize(
    "body",
    [
        "int no = 0; if (no) bump(p);",
        "int t[2]; for (int i = 0; i < 2; i++) { t[i] = p[i]; if (i > 2) bump(p); } p[0] = t[0];",
    ],
    ids=["folded", "unrolled"],
)
def test_a_function_with_pointers_goes_with_its_last_call(body):
    source = f"""__attribute__((noinline)) static void bump(global int *p) {{ *p += 1; }}
        kernel void test(global int *p) {{ {body} }}"""
    module = compile_text(source, "vulkan", suffix=".cl")
    assert "bump" not in module.disassemble()
    assert module.run(np.int32([4, 5]))[0].tolist() == [4, 5]


def test_no_signed_extreme_of_constants_is_left_for_spirv_opt_to_get_wrong():
    source = "kernel void test(global float *p) { *p = fmod(*p, 0.75f); }"
    module = compile_text(source, "vulkan", suffix=".cl")
    module = module.rewritten(lambda old, new: execute(tool("spirv-opt"), "-O", old, "-o", new))
    assert module.run(np.float32([1]))[0] == 0.25


def test_an_invocations_own_variables_survive_linking():
    library = """
        @a = internal addrspace(10) global i32 5
        @b = internal addrspace(10) global i32 7
        define spir_func i32 @sum() {
          %a = load i32, ptr addrspace(10) @a
          %b = load i32, ptr addrspace(10) @b
          %sum = add i32 %a, %b
          ret i32 %sum
        }"""
    kernel = "int sum(void); kernel void test(global int *p) { *p = sum(); }"
    output = new_folder() / "linked.spv"
    inputs = write_source(kernel, ".cl"), write_source(library, ".ll")
    spirula("link", *inputs, "--target", "vulkan", "--verify-each", "-o", output)
    validate(output, "vulkan")
    assert Module(output, "vulkan").run(np.int32([0]))[0] == 12
