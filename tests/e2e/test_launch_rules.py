"""What a kernel asks of its launch: float modes, subgroups, dimensions and workgroup memory."""

import json
import re

import numpy as np
import pytest
from harness import (
    compile_text,
    refusal,
    require_driver,
    require_new_tools,
    spirula,
)

SPECIALS = """kernel void k(global float *x) {
  float zero = x[0], nan = zero / zero;
  x[1] = nan != nan, x[2] = isnan(x[2] * 0.0f), x[3] = signbit(x[3] + 0.0f);
}"""


def kernel(text, target="vulkan", *options):
    return compile_text(text, target, *options, suffix=".cl")


def described(module):
    return json.loads(spirula("info", module.path, "--json").stdout)


def needs(module):
    return [need["name"] for need in described(module)["deviceNeeds"]]


def refused_run(module, *arguments):
    require_driver(module.api)
    return spirula("run", module.path, *arguments, status=1).stderr


@pytest.mark.parametrize("target", ["vulkan1.0", "vulkan1.1", "vulkan"])
def test_special_floats_are_preserved_by_default(target):
    module = kernel(SPECIALS, target)
    assert "shaderSignedZeroInfNanPreserveFloat32" in needs(module)
    [x] = module.run(np.array([0, 0, np.inf, -0.0], np.float32))
    assert x.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("options", [["--fast-math"], ["--without", "SignedZeroInfNanPreserve"]])
def test_special_floats_can_be_left_to_the_device(options):
    assert "SignedZeroInfNanPreserve" not in kernel(SPECIALS, "vulkan", *options).disassemble()


def test_each_kernel_has_the_modes_of_its_own_widths():
    module = kernel("""
        __attribute__((noinline)) double twice(double x) { return x + x; }
        kernel void wide(global double *x) { *x = twice(*x); }
        kernel void both(global double *x, global float *y) { *y = *x; }
        kernel void copies(global float *x) { x[0] = x[1]; }""")
    entries = described(module)["entryPoints"]
    widths = {entry["name"]: entry["signedZeroInfNanPreserve"] for entry in entries}
    assert widths == {"wide": [64], "both": [32, 64], "copies": []}


def test_denormals_are_preserved_or_the_run_is_refused(api):
    source = "kernel void k(global float *x) { x[0] *= x[1]; }"
    assert described(kernel(source, api))["choices"]["denormals"] == "device"
    module = kernel(source, api, "--denormals", "preserve")
    assert described(module)["choices"]["denormals"] == "preserve"
    [need] = [name for name in needs(module) if "denorm" in name.lower()]
    require_driver(api)
    try:
        [x] = module.run(np.array([2.0**-126, 0.25], np.float32))
    except AssertionError as refused:
        assert need in str(refused)
    else:
        assert x[0] == 2.0**-128


def test_denormals_need_a_target_that_has_them():
    options = ["--denormals", "preserve", "--without", "DenormPreserve"]
    message = refusal(SPECIALS, "vulkan", *options, suffix=".cl")
    assert "--denormals preserve needs the capability DenormPreserve" in message


SUBGROUPS = """#pragma OPENCL EXTENSION cl_khr_subgroups : enable
__attribute__((noinline)) uint size(void) { return get_sub_group_size(); }
kernel void k(global uint *out) {
  out += 4 * get_local_linear_id();
  if (get_sub_group_local_id() % 2 == 0) out[0] = size(); else out[0] = get_sub_group_size();
  out[1] = get_sub_group_id(), out[2] = get_num_sub_groups(), out[3] = get_max_sub_group_size();
}"""


@pytest.mark.parametrize("local", [(1,), (19,), (5, 3)])
@pytest.mark.parametrize("options", [[], ["--without", "GroupNonUniformBallot"]])
def test_a_partial_subgroup_has_its_own_size(local, options):
    require_new_tools()
    zeros = np.zeros((np.prod(local), 4), np.uint32)
    sizes, ids, counts, most = kernel(SUBGROUPS, "vulkan", *options).run(zeros, local=local)[0].T
    assert sizes.tolist() == np.bincount(ids)[ids].tolist()
    assert set(counts) == {len(set(ids))}
    assert len(set(most)) == 1 and most[0] >= sizes.max()


WORK_DIM = "kernel void k(local uint *scratch, global uint *x) { *x = *scratch = get_work_dim(); }"


@pytest.mark.parametrize("groups, local, count", [(1, 1, 1), ((2, 1), 1, 2), (1, (1, 1, 1), 3)])
def test_work_dim_counts_the_axes_that_were_given(api, groups, local, count):
    _, x = kernel(WORK_DIM, api).run("local:4", np.zeros(1, np.uint32), groups=groups, local=local)
    assert x[0] == count


def test_work_dim_is_three_for_a_host_that_does_not_set_it():
    info = described(kernel(WORK_DIM))
    assert info["entryPoints"][0]["arguments"][0]["lengthSpecId"] == 3
    assert info["choices"]["workDimSpecId"] == 4
    assert [each["default"] for each in info["specConstants"] if each["id"] == 4] == [3]


def with_subgroup_size(size, target):
    source = f"""#pragma OPENCL EXTENSION cl_khr_subgroups : enable
    __attribute__((intel_reqd_sub_group_size({size})))
    kernel void k(global uint *x) {{ *x = get_max_sub_group_size(); }}"""
    return kernel(source, target)


def test_a_required_subgroup_size_is_obtained(api):
    require_new_tools()
    plain = kernel(SUBGROUPS, "vulkan").run(np.zeros((1, 4), np.uint32))[0]
    size = int(plain[0, 3]) if api == "vulkan" else 8
    module = with_subgroup_size(size, api)
    assert described(module)["entryPoints"][0]["subgroupSize"] == size
    assert module.run(np.zeros(1, np.uint32), local=32)[0][0] == size


def test_a_subgroup_size_that_the_device_lacks_is_refused():
    require_new_tools()
    module = with_subgroup_size(128, "vulkan")
    assert "subgroupSizeControl" in needs(module)
    assert "needs subgroups of 128" in refused_run(module, "0", "--local", "128")


def test_an_old_opencl_target_keeps_the_subgroup_size_for_the_host():
    module = with_subgroup_size(4, "opencl2.1")
    assert described(module)["entryPoints"][0]["subgroupSize"] == 4
    assert "needs subgroups of 4" in refused_run(module, "0", "--local", "32")


MATRICES = """gpu.module @m {
  gpu.func @copy(%x: memref<8x8xf32>, %y: memref<8x8xf32>) kernel {
    %c0 = arith.constant 0 : index
    %a = gpu.subgroup_mma_load_matrix %x[%c0, %c0] {leadDimension = 8 : index}
        : memref<8x8xf32> -> !gpu.mma_matrix<8x8xf32, "COp">
    gpu.subgroup_mma_store_matrix %a, %y[%c0, %c0] {leadDimension = 8 : index}
        : !gpu.mma_matrix<8x8xf32, "COp">, memref<8x8xf32>
    gpu.return
  }
  gpu.func @other(%x: memref<8x8xf32>) kernel { gpu.return }
}"""


def test_cooperative_matrices_get_full_subgroups():
    require_new_tools()
    module = compile_text(MATRICES, "vulkan", "--ext", "SPV_KHR_cooperative_matrix")
    assert [entry["fullSubgroups"] for entry in described(module)["entryPoints"]] == [True, False]
    assert "computeFullSubgroups" in needs(module)
    arguments = described(module)["entryPoints"][0]["arguments"]
    assert [argument["readOnly"] for argument in arguments] == [True, False]
    errors = refused_run(module, "--entry", "copy", "zeros", "zeros", "--local", "3")
    assert "need full subgroups" in errors
    x = np.arange(64, dtype=np.float32).reshape(8, 8)
    size = re.search(r"multiple of (\d+)", errors)[1]
    assert (module.run(x, np.zeros_like(x), entry="copy", local=int(size))[1] == x).all()


def test_a_local_argument_may_have_all_of_the_workgroup_memory():
    module = kernel(WORK_DIM)
    errors = refused_run(module, "local:16000000", "0")
    most = re.search(r"memory is 16000000, but the device allows (\d+)", errors)[1]
    assert module.run(f"local:{most}", np.zeros(1, np.uint32))[1][0] == 1
