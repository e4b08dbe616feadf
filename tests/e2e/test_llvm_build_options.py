"""OpenCL's build options, with their macros and their effect on the code."""

import re

import numpy as np
import pytest
from harness import APIS, compile_text, refusal, spirula, write_source

SUM = "kernel void test(global float *p) { float x = p[0] * p[1]; p[0] = x + p[2]; }"


def code(source, target, *options):
    return compile_text(source, target, *options, suffix=".cl").disassemble()


@pytest.mark.parametrize(
    "option, flags",
    [
        ("-cl-no-signed-zeros", {"NSZ"}),
        ("-cl-no-signed-zeroes", {"NSZ"}),
        ("-cl-finite-math-only", {"NotNaN", "NotInf"}),
        ("-cl-unsafe-math-optimizations", {"NSZ", "AllowRecip"}),
        ("-cl-fast-relaxed-math", {"NotNaN", "NotInf", "NSZ", "AllowRecip", "Fast"}),
    ],
)
def test_freedoms_reach_the_driver(option, flags):
    modes = re.findall(r"FPFastMathMode (\S+)", code(SUM, "opencl", option))
    assert modes and all(set(mode.split("|")) == flags for mode in modes)


def test_mad_enable():
    assert "ContractionOff" in code(SUM, "opencl")
    assert "ContractionOff" not in code(SUM, "opencl", "-cl-mad-enable")


def test_fast_relaxed_math_has_its_macro():
    source = "#if !__FAST_RELAXED_MATH__ || !__FINITE_MATH_ONLY__\n#error slow\n#endif\n" + SUM
    assert "slow" in refusal(source, "vulkan", suffix=".cl")
    assert "NoContraction" not in code(source, "vulkan", "-cl-fast-relaxed-math")


def test_single_precision_constant():
    source = "kernel void test(global float *p) { p[0] = p[1] * 0.1; }"
    assert "Float64" in code(source, "vulkan")
    assert "Float64" not in code(source, "vulkan", "-cl-single-precision-constant")


def test_denorms_are_zero():
    preserve = "--denormals", "preserve"
    assert "DenormPreserve" in code(SUM, "vulkan", *preserve)
    assert "DenormPreserve" not in code(SUM, "vulkan", *preserve, "-cl-denorms-are-zero")


def test_opt_disable():
    disabled = code(SUM, "opencl", "-cl-opt-disable")
    assert disabled == code(SUM, "opencl", "-O0") != code(SUM, "opencl")


def test_permissions_change_nothing():
    options = "-cl-kernel-arg-info", "-cl-no-subgroup-ifp", "-cl-strict-aliasing"
    assert code(SUM, "opencl", *options, "-cl-uniform-work-group-size") == code(SUM, "opencl")


@pytest.mark.parametrize("api", APIS)
def test_correctly_rounded_divide_and_sqrt(api):
    source = """kernel void test(global float2 *x, global float2 *y) {
        size_t i = get_global_id(0);
        x[i] /= y[i];
        y[i] = sqrt(y[i]);
    }"""
    module = compile_text(source, api, "-cl-fp32-correctly-rounded-divide-sqrt", suffix=".cl")
    assert module.disassemble() != code(source, api)
    x, y = np.exp(np.random.default_rng(1).uniform(-40, 40, (2, 1024))).astype(np.float32)
    quotient, root = module.run(x, y, groups=8, local=64)
    assert (quotient == x / y).all() and (root == np.sqrt(y)).all()


def test_an_unknown_option():
    done = spirula("compile", write_source(SUM, ".cl"), "-cl-faster", status=2)
    assert "no build option '-cl-faster'" in done.stderr


@pytest.mark.parametrize(
    "source",
    [
        "#warning look\n" + SUM,
        "__attribute__((intel_reqd_sub_group_size(8))) " + SUM,
    ],
    ids=["clang", "spirula"],
)
def test_warnings(source, tmp_path):
    path = write_source(source, ".cl")
    command = "compile", path, "--target", "opencl2.0", "-o", tmp_path / "out.spv"
    assert re.search(r":1:\d+: error", spirula(*command, "-Werror", status=1).stderr)
    assert not (tmp_path / "out.spv").exists()
    assert "warning" in spirula(*command).stderr
    assert spirula(*command, "-w").stderr == spirula(*command, "-w", "-Werror").stderr == ""


@pytest.mark.parametrize(
    "parameters, statement, words",
    [
        ("read_only pipe int in", "read_pipe(in, p);", "no pipes"),
        ("int n", "enqueue_kernel(get_default_queue(), 0, ndrange_1D(n), ^{ *p=1; });", "enqueue"),
        ("int n", "*p = get_kernel_work_group_size(^{ *p = n; });", "enqueue"),
    ],
)
def test_what_vulkan_cannot_do(parameters, statement, words):
    source = f"kernel void test(global int *p, {parameters}) {{\n{statement}\n}}"
    message = refusal(source, "vulkan", "-cl-std=CL2.0", suffix=".cl")
    assert re.search(rf"input.cl:2:\d+: error: .*{words}", message)
