"""Whole kernels, in MLIR and in OpenCL C, against the results that kernels/cases.py expects."""

import sys

import numpy as np
import pytest
from harness import (
    NARROW_AND_WIDE,
    ROOT,
    SPIRULA,
    clang_bitcode,
    compile_file,
    compile_for_amd,
    execute,
    require_driver,
    require_new_tools,
)
from judges.drivers import INTEL, SWIFTSHADER
from judges.swiftshader import avoid_faults
from kernels.cases import CASES

# These meet the faults that docs/drivers.md lists.
WRONG_ON_SWIFTSHADER = "irreducible", "math_builtins", "pointer_casts", "pointer_select", "spmv_csr"
every_kernel = pytest.mark.parametrize(
    "case", CASES, ids=[f"{case.kernel_set}-{case.entry}" for case in CASES]
)


def each_kernel(kernel_set):
    cases = [case for case in CASES if case.kernel_set == kernel_set]
    return pytest.mark.parametrize("case", cases, ids=[case.entry for case in cases])


def assert_matches(actual, expected, tolerance):
    """Padding in structs is ignored."""
    if expected.dtype.names:
        for name in expected.dtype.names:
            assert_matches(actual[name], expected[name], tolerance)
    elif expected.dtype.kind in "fc":
        precise = actual.astype(np.complex128), expected.astype(np.complex128)
        np.testing.assert_allclose(*precise, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(actual, expected)


def check(case, module, driver=None):
    launch = case.launch()
    arguments = [buffer.initial for buffer in launch.buffers]
    results = module.run(
        *arguments, entry=case.entry, groups=launch.groups, local=launch.local, driver=driver
    )
    for actual, buffer in zip(results, launch.buffers):
        assert_matches(actual, buffer.expected, buffer.tolerance)


@each_kernel("mlir")
def test_mlir(case, api):
    check(case, compile_file(case.file, api))


@each_kernel("mlir")
def test_mlir_unoptimised_with_only_32_bit_types(case):
    module = compile_file(case.file, "vulkan", "-O0", "--without", NARROW_AND_WIDE)
    assert not module.capabilities() & set(NARROW_AND_WIDE.split(","))
    check(case, module)


@each_kernel("opencl")
def test_opencl_c(case, api):
    check(case, compile_file(clang_bitcode(case.file), api))


@each_kernel("opencl")
def test_unoptimised_opencl_c_on_vulkan(case):
    if case.entry == "irreducible":
        require_new_tools()  # lavapipe 22 loses a value loaded in a loop once the lane has left it.
    check(case, compile_file(clang_bitcode(case.file, level=0), "vulkan"))


@every_kernel
def test_nothing_undefined_is_relied_on(case):
    check(case, compile_file(case.file, "vulkan").harsh())


@every_kernel
def test_on_swiftshader(case):
    module = compile_file(case.file, "vulkan", *SWIFTSHADER.options)
    if case.entry in WRONG_ON_SWIFTSHADER:
        module = module.rewritten(avoid_faults)
    check(case, module, SWIFTSHADER)


@every_kernel
def test_on_intel_without_workarounds(case):
    check(case, compile_file(case.file, "opencl", *INTEL.options), INTEL)


@every_kernel
def test_amd_compiles_it(case):
    assert compile_for_amd(compile_file(case.file, "vulkan").path)


def test_the_demo(monkeypatch):
    require_driver("vulkan")
    monkeypatch.setenv("SPIRULA", str(SPIRULA))
    assert "the results agree" in execute(sys.executable, ROOT / "examples/fft.py").stdout
