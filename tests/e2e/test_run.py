"""`spirula run`: its arguments, its files and its messages."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from harness import (
    NARROW_AND_WIDE,
    ROOT,
    SPIRULA,
    compile_file,
    compile_text,
    execute,
    require_driver,
    spirula,
    tool,
    write_source,
)
from kernels.cases import CASES
from validation_layer import enable_validation

SCALE = """kernel void scale(global const float* x, float factor, long bias, global float* y,
                             local float* scratch) {
  scratch[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  float mirrored = scratch[get_local_size(0) - 1 - get_local_id(0)];
  y[get_global_id(0)] = mirrored * factor + (int)(bias >> 32);
}"""

COPY = "kernel void copy(global char* x) {}"

FIXED = """gpu.module @m {
  gpu.func @fill(%x: memref<4xf32>, %y: memref<4xf32>) kernel
      attributes {known_block_size = array<i32: 4, 1, 1>} {
    %i = gpu.thread_id x
    %v = memref.load %x[%i] : memref<4xf32>
    memref.store %v, %y[%i] : memref<4xf32>
    gpu.return
  }
}"""

SHAPE = """gpu.module @m {
  gpu.func @shape(%x: memref<?x?xf32, strided<[?, ?], offset: ?>>, %y: memref<2xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %rows = memref.dim %x, %c0 : memref<?x?xf32, strided<[?, ?], offset: ?>>
    %last = arith.subi %rows, %c1 : index
    %v = memref.load %x[%last, %c1] : memref<?x?xf32, strided<[?, ?], offset: ?>>
    memref.store %v, %y[%c0] : memref<2xf32>
    gpu.return
  }
}"""

# Not one of ours: a uniform buffer, a second set, push constants and a specialization constant.
FOREIGN = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpName %k "k"
OpDecorate %k SpecId 7
OpDecorate %Box Block
OpMemberDecorate %Box 0 Offset 0
OpDecorate %in DescriptorSet 0
OpDecorate %in Binding 4
OpDecorate %out DescriptorSet 2
OpDecorate %out Binding 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%i32 = OpTypeInt 32 0
%k = OpSpecConstant %i32 100
%Box = OpTypeStruct %i32
%UniformBox = OpTypePointer Uniform %Box
%StorageBox = OpTypePointer StorageBuffer %Box
%PushedBox = OpTypePointer PushConstant %Box
%in = OpVariable %UniformBox Uniform
%out = OpVariable %StorageBox StorageBuffer
%pushed = OpVariable %PushedBox PushConstant
%main = OpFunction %void None %fn
%entry = OpLabel
%a = OpLoad %Box %in
%b = OpLoad %Box %pushed
%x = OpCompositeExtract %i32 %a 0
%y = OpCompositeExtract %i32 %b 0
%difference = OpISub %i32 %x %y
%sum = OpIAdd %i32 %difference %k
%c = OpCompositeConstruct %Box %sum
OpStore %out %c
OpReturn
OpFunctionEnd
"""


def run(source, *arguments, api="vulkan", status=0):
    require_driver(api)
    path = source if isinstance(source, Path) else write_source(source)
    return spirula("run", path, "--api", api, *arguments, status=status)


def saved(folder, array, name="x.npy"):
    np.save(folder / name, array)
    return folder / name


@pytest.fixture(scope="module")
def copy():
    return compile_text(COPY, "vulkan", suffix=".cl").path


@pytest.fixture
def foreign(tmp_path):
    binary = tmp_path / "foreign.spv"
    execute(tool("spirv-as"), "--target-env", "spv1.3", "-", "-o", binary, stdin=FOREIGN)
    return binary


@pytest.mark.parametrize(
    "api, options",
    [("opencl", []), ("vulkan", []), ("vulkan", ["--push-constants", "--without", "Int64"])],
)
def test_a_source_runs_on_files_numbers_zeros_and_local_memory(api, options, tmp_path):
    x = np.arange(8, dtype=np.float32)
    arguments = [saved(tmp_path, x), "-0.5", str(3 << 32), "zeros:2x4xf32", "local:16"]
    grid = ["--global", "8", "--local", "4"]
    run(SCALE, *arguments, *grid, *options, "-o", f"3={tmp_path}/y.npy", api=api)
    y = np.load(tmp_path / "y.npy")
    assert y.dtype == np.float32
    np.testing.assert_array_equal(y, x.reshape(2, 4)[:, ::-1] * -0.5 + 3)
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), x)


def test_writable_arrays_are_printed_and_runs_are_timed():
    done = run(FIXED, "1,2.5,-3,inf", "zeros", "--repeat", "3")
    assert done.stdout == "arg1 = 4xf32\n  1 2.5 -3 inf\n"
    assert re.search(r"3 runs on .*: median [\d.]+ us, fastest [\d.]+ us", done.stderr)


def test_numbers_are_taken_as_people_type_them():
    assert run(FIXED, "-.5, +2,-inf,1e3", "zeros").stdout.endswith("  -0.5 2 -inf 1000\n")


def test_a_decimal_comma_is_not_taken_for_an_array(api):
    arguments = ["1", "2,5", "0", "0", "local:4"]
    assert "argument 1" in run(SCALE, *arguments, api=api, status=1).stderr


def test_open_sizes_and_strides_come_from_the_shape(api, tmp_path):
    x = np.arange(15, dtype=np.float32).reshape(5, 3)
    assert run(SHAPE, saved(tmp_path, x), "zeros:2xf32", api=api).stdout.endswith("  13 0\n")


def test_named_buffers_keep_their_places_among_push_constants():
    source = """gpu.module @m {
      gpu.func @set(%v: f32, %x: memref<?xf32>, %i: index) kernel {
        memref.store %v, %x[%i] : memref<?xf32>
        gpu.return
      }
    }"""
    assert run(source, "2.5", "0,0,0", "1", "--push-constants").stdout.endswith("  0 2.5 0\n")


def test_another_compilers_shader_goes_by_set_and_binding(foreign):
    assert run(foreign, "30", "zeros", "7").stdout == "arg1 = 1xi32\n  123\n"
    for key in ("7", "k"):
        assert run(foreign, "30", "zeros", "7", "--spec", f"{key}=-24").stdout.endswith(" -1\n")


RECORD = np.dtype([("é", "u1"), ("b", "<f4", (3,)), ("c", [("d", "<i2")])], align=True)


@pytest.mark.parametrize(
    "array",
    [
        np.array([True, False, True]),
        np.array(7, np.int64),
        np.zeros((0, 3), np.float16),
        np.arange(6, dtype=">u2").reshape(2, 3),
        np.asfortranarray(np.arange(24).reshape(2, 3, 4) * (1 + 2j)).astype(">c8"),
        np.array([(1, (2, 3, 4), (5,))] * 2, RECORD),
    ],
    ids=lambda array: array.dtype.str,
)
def test_an_array_comes_back_with_its_values_and_shape(array, copy, tmp_path):
    run(copy, saved(tmp_path, array), "--output-dir", tmp_path / "new/folder")
    back = np.load(tmp_path / "new/folder/arg0.npy")
    assert back.shape == array.shape and back.dtype == array.dtype.newbyteorder("<")
    assert np.array_equal(back, array)


def npy_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "content, message",
    [
        (b"1 2 3 4 5 6 7 8", "not a .npy file"),
        (npy_bytes(np.zeros(4))[:-1], "it has 31 bytes of data, but 4xf64 takes 32"),
        (npy_bytes(np.array(["text"])), "'<U4', which no kernel takes"),
        (npy_bytes(np.zeros(4)).replace(b"(4,), }      ", b"(9999999999)}"), "16 GiB at most"),
        (npy_bytes(np.zeros(4)).replace(b"<f8", b"?f8"), "'?f8', which no kernel takes"),
    ],
    ids=["text", "short", "strings", "huge", "order"],
)
def test_a_bad_file_is_named(content, message, copy, tmp_path):
    (tmp_path / "x.npy").write_bytes(content)
    errors = run(copy, tmp_path / "x.npy", status=1).stderr
    assert errors.startswith(f"{tmp_path}/x.npy: error: ") and message in errors


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["zeros"], "'fill' takes 2 arguments, not 1"),
        (["zeros:3xf32", "zeros"], "0 (x): it is array<4 x f32>, of 16 bytes, but 3xf32 has"),
        (["zeros", "zeros:4xf64"], "1 (y): the kernel takes f32, but the array holds f64"),
        (["1,2,x,4", "zeros"], "'x' is not a value of type f32"),
        (["1,2,3,1e39", "zeros"], "'1e39' is not a value of type f32"),
        (["2.5f", "zeros"], "'2.5f' is not a value of type f32"),
        (["[1,2,3,4]", "zeros"], "'[1' is not a value of type f32"),
        (["local:16", "zeros"], "argument 0 (x): it is not local memory"),
        (["zeros", "zeros", "--local", "8"], "fixes its workgroup size at 4 along x"),
        (["zeros", "zeros", "--global", "6"], "6 along x is no multiple of the workgroup size 4"),
        (["zeros", "zeros", "--entry", "other"], "no kernel is named 'other'; there is fill"),
        (["zeros", "zeros", "--spec", "9=1"], "no specialization constant '9'"),
        (["zeros", "zeros", "-o", "5=x.npy"], "no buffer '5'"),
        (["zeros", "zeros", "--device", "99"], "no device '99'"),
        (["zeros", "zeros", "--groups", "1,4000000000"], "but the device allows"),
    ],
)
def test_arguments_are_checked_against_the_interface(arguments, message):
    assert message in run(FIXED, *arguments, status=1).stderr


@pytest.mark.parametrize(
    "options", [["--groups", "0"], ["--local", "1,1,1,1"], ["-o", "x.npy"], ["--repeat", "many"]]
)
def test_a_bad_option_is_a_bad_command_line(options):
    assert options[0] in run(FIXED, "zeros", "zeros", *options, status=2).stderr


def test_a_module_for_the_other_api_is_refused(copy):
    assert "this module is for --api vulkan" in run(copy, "1", api="opencl", status=1).stderr


def test_devices_are_listed_and_chosen_by_name(api):
    require_driver(api)
    name = re.match(rf"{api} 0: (.{{5}})", spirula("run", "--list-devices", "--api", api).stdout)[1]
    assert run(FIXED, "1,2,3,4", "zeros", "--device", name, api=api).stdout.endswith("1 2 3 4\n")


def test_without_a_driver_the_message_says_what_to_install(api, monkeypatch, tmp_path):
    require_driver(api)
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "none.json"))
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    assert "device; install a driver" in run(FIXED, "zeros", "zeros", api=api, status=1).stderr


def test_a_feature_that_the_device_lacks_is_named():
    source = """gpu.module @m {
      gpu.func @add(%x: memref<f64>, %v: f64) kernel {
        %old = memref.atomic_rmw addf %v, %x[] : (f64, memref<f64>) -> f64
        gpu.return
      }
    }"""
    errors = run(source, "0", "1", "--ext", "all", "--device", "llvmpipe", status=1).stderr
    assert "lacks the feature shaderBufferFloat64AtomicAdd, for OpAtomicFAddEXT" in errors


def test_a_crash_of_the_driver_is_an_error(tmp_path, monkeypatch):
    launcher = tmp_path / "launcher"
    launcher.write_text("#!/bin/sh\nkill -SEGV $$\n")
    launcher.chmod(0o755)
    monkeypatch.setenv("SPIRULA_LAUNCHER", str(launcher))
    errors = run(FIXED, "zeros", "zeros", "-o", f"1={tmp_path}/y.npy", status=1).stderr
    assert "the Vulkan driver crashed" in errors and not (tmp_path / "y.npy").exists()


@pytest.fixture
def validation_layers(monkeypatch):
    """Makes each run fail if the layers are not loaded, or if they say anything."""
    enable_validation(monkeypatch)
    monkeypatch.setenv("VK_LOADER_DEBUG", "layer")

    def run_cleanly(*arguments):
        done = execute(SPIRULA, "run", *arguments)
        assert 'Insert instance layer "VK_LAYER_KHRONOS_validation"' in done.stderr
        output = done.stdout + done.stderr
        assert not re.search("Validation (Error|Warning)|VUID", output), output

    return run_cleanly


def test_descriptors_and_constants_are_clean_under_validation(validation_layers, foreign):
    validation_layers(foreign, "30", "zeros", "7", "--spec", "k=1", "--repeat", "2")


def test_a_required_subgroup_size_is_clean_under_validation(validation_layers):
    source = """target triple = "spir64"
    declare spir_func i32 @_Z18get_sub_group_sizev()
    define spir_kernel void @k(ptr addrspace(1) %x) !intel_reqd_sub_group_size !0 {
      %size = call spir_func i32 @_Z18get_sub_group_sizev()
      %value = uitofp i32 %size to float
      store float %value, ptr addrspace(1) %x
      ret void
    }
    !0 = !{i32 8}"""
    for target in ("vulkan1.1", "vulkan"):
        validation_layers(compile_text(source, target, suffix=".ll").path, "0", "--local", "12")


def test_an_array_may_go_back_to_its_own_file(tmp_path):
    file = saved(tmp_path, np.arange(2, dtype=np.int32))
    run("kernel void k(global int *x) { x[0] = 5; }", file, "-o", f"0={file}")
    assert np.load(file).tolist() == [5, 1]


# Only the features that `info` lists are enabled, so this also shows that the list is whole.
@pytest.mark.parametrize(
    "name, options",
    [
        ("dot_int8", []),
        ("dot_int8", ["--without", NARROW_AND_WIDE]),
        ("f16_storage", []),
        ("stencil_f64", []),
        ("subgroup_ops", []),
        ("scatter_add", ["--ext", "all"]),
    ],
)
def test_features_are_clean_under_validation(name, options, validation_layers, tmp_path):
    (case,) = [case for case in CASES if (case.kernel_set, case.entry) == ("mlir", name)]
    launch = case.launch()
    files = [saved(tmp_path, x.initial, f"{index}.npy") for index, x in enumerate(launch.buffers)]
    module = compile_file(ROOT / case.file, "vulkan", *options)
    validation_layers(module.path, *files, "--local", ",".join(map(str, launch.local)))
