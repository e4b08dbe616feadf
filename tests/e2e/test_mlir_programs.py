"""Whole programs in linalg, tosa, scf and affine: compiled, run, and compared with numpy."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from harness import (
    APIS,
    ROOT,
    SPIRULA,
    execute,
    new_folder,
    refusal,
    require_driver,
    spirula,
    tool,
    validate,
    write_source,
)

RANDOM = np.random.default_rng(3)


def floats(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def kernels_of(text, api="vulkan"):
    """The names of the program's kernels, each of which is valid."""
    source, folder = write_source(text, ".mlir"), new_folder()
    spirula("compile", source, "--target", api, "--verify-each", "-o", f"{folder}/")
    for module in folder.iterdir():
        validate(module, api)
    everything = b"".join(module.read_bytes() for module in folder.iterdir())
    return sorted({name.decode() for name in re.findall(rb"main_\d+_\w+", everything)})


def run(text, api, *arguments, options=()):
    """Each array that the program gives, by name."""
    folder, inputs = new_folder(), new_folder()
    words = []
    for index, argument in enumerate(arguments):
        words.append(inputs / f"{index}.npy" if isinstance(argument, np.ndarray) else argument)
        if isinstance(argument, np.ndarray):
            np.save(words[-1], argument)
    source = write_source(text, ".mlir")
    spirula("run", source, "--api", api, *options, "--output-dir", folder, "--", *words)
    return {path.stem: np.load(path) for path in folder.iterdir()}


def lowered(text):
    """What the printed pipeline makes of the program."""
    command = spirula("compile", write_source(text, ".mlir"), "--print-pipeline").stdout
    return execute("sh", "-c", command).stdout


def unaliased_arguments(text):
    """For each kernel, whether each of its buffers is marked as overlapping no other."""
    kernels = re.findall(r"gpu\.func @(\w+)\((.*)\) kernel", lowered(text))
    return {
        name: ["llvm.noalias" in each for each in arguments.split("%") if "memref" in each]
        for name, arguments in kernels
    }


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


LAYER = """
!m = tensor<?x?xf32>
func.func @main(%a: !m, %b: !m, %scale: f32) -> (!m, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %a, %c0 : !m
  %columns = tensor.dim %b, %c1 : !m
  %room = tensor.empty(%rows, %columns) : !m
  %start = linalg.fill ins(%zero : f32) outs(%room : !m) -> !m
  %product = linalg.matmul ins(%a, %b : !m, !m) outs(%start : !m) -> !m
  %scales = linalg.fill ins(%scale : f32) outs(%room : !m) -> !m
  %scaled = linalg.mul ins(%product, %scales : !m, !m) outs(%room : !m) -> !m
  %bent = math.tanh %scaled : !m
  %result = linalg.exp ins(%bent : !m) outs(%room : !m) -> !m
  return %result, %columns : !m, index
}
"""


@pytest.mark.parametrize("api, rows", [("vulkan", 13), ("opencl", 13), ("vulkan", 0)])
def test_dynamic_shapes_with_partial_tiles(api, rows):
    a, b = floats(rows, 7), floats(7, 10)
    results = run(LAYER, api, a, b, "0.5")
    assert set(results) == {"result0", "result1"} and results["result1"] == 10
    assert_close(results["result0"], np.exp(np.tanh(0.5 * a @ b)))


def test_fills_and_elementwise_ops_fuse():
    assert kernels_of(LAYER) == ["main_0_matmul", "main_1_exp"]


SOFTMAX = """
!m = memref<5x11xf32>
func.func @main(%x: !m, %y: !m) {
  linalg.softmax dimension(1) ins(%x : !m) outs(%y : !m)
  return
}
"""


@pytest.mark.parametrize("api", APIS)
def test_softmax_on_memrefs(api):
    x = floats(5, 11)
    results = run(SOFTMAX, api, x, "zeros")
    assert (results["arg0"] == x).all()
    assert_close(results["arg1"], np.exp(x) / np.exp(x).sum(axis=1, keepdims=True))
    assert sum("softmax" in name for name in kernels_of(SOFTMAX, api)) >= 3


STEPS = """
!v = tensor<6xf32>
!m = tensor<6x6xf32>
func.func @main(%m: !m, %first: !v, %count: index) -> !v {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %last = scf.for %i = %c0 to %count step %c1 iter_args(%v = %first) -> !v {
    %room = tensor.empty() : !v
    %start = linalg.fill ins(%zero : f32) outs(%room : !v) -> !v
    %next = linalg.matvec ins(%m, %v : !m, !v) outs(%start : !v) -> !v
    scf.yield %next : !v
  }
  return %last : !v
}
"""


@pytest.mark.parametrize("api, count", [("vulkan", 200), ("opencl", 200), ("vulkan", 0)])
def test_a_loop_of_launches(api, count):
    m, v = np.roll(np.eye(6, dtype=np.float32), 1, axis=0), floats(6)
    assert (run(STEPS, api, m, v, count)["result0"] == np.roll(v, count)).all()


CHOICE = """
!v = tensor<6xf32>
func.func @main(%x: !v, %count: index) -> (!v, !v) {
  %c1 = arith.constant 1 : index
  %twice = arith.addf %x, %x : !v
  %more = arith.cmpi ugt, %count, %c1 : index
  %chosen = scf.if %more -> !v {
    %square = arith.mulf %x, %x : !v
    scf.yield %square : !v
  } else {
    scf.yield %twice : !v
  }
  return %chosen, %twice : !v, !v
}
"""
# It comes before the runtime library, and passes each call on.
MEMORY_LOG = """
#include <dlfcn.h>
#include <stdio.h>
static void *real(const char *name) { return dlsym(dlopen(RUNTIME, RTLD_NOW), name); }
void *mgpuMemAlloc(unsigned long size, void *stream, char shared) {
  void *(*allocate)(unsigned long, void *, char) = real("mgpuMemAlloc");
  void *memory = allocate(size, stream, shared);
  printf("allocated %p\\n", memory);
  return memory;
}
void mgpuMemFree(void *memory, void *stream) {
  void (*release)(void *, void *) = real("mgpuMemFree");
  printf("freed %p\\n", memory);
  release(memory, stream);
}
"""
LOOP_CALL = """%m = memref.alloca() : memref<6x6xf32>
  %r = func.call @main(%m, %v, %n) : (memref<6x6xf32>, memref<6xf32>, index) -> memref<6xf32>"""
CHOICE_CALL = """%r:2 = func.call @main(%v, %n)
    : (memref<6xf32>, index) -> (memref<6xf32>, memref<6xf32>)"""


@pytest.mark.parametrize("count", [0, 3])
@pytest.mark.parametrize("program, call", [(STEPS, LOOP_CALL), (CHOICE, CHOICE_CALL)], ids="ab")
def test_each_buffer_on_the_device_is_freed_once(program, call, count):
    require_driver("vulkan")
    folder, runtime = new_folder(), SPIRULA.parents[1] / "lib/libspirula_mlir_runtime.so"
    execute(tool("clang-22"), "-shared", "-fPIC", f'-DRUNTIME="{runtime}"', "-o", folder / "log.so",
            write_source(MEMORY_LOG, ".c"))
    caller = f"""func.func @once() {{
      %v = memref.alloca() : memref<6xf32>
      %n = arith.constant {count} : index
      {call}
      return
    }}
    func.func @main"""
    source = write_source(lowered(program).replace("func.func @main", caller), ".mlir")
    binaries = spirula("compile", source, "--emit", "gpu-binary").stdout
    passes = "func.func(gpu-async-region), expand-strided-metadata, lower-affine, "
    passes += "convert-scf-to-cf, gpu-to-llvm, convert-to-llvm, reconcile-unrealized-casts"
    host = execute(tool("mlir-opt"), f"--pass-pipeline=builtin.module({passes})", stdin=binaries)
    log = execute(tool("mlir-runner"), "-e", "once", "--entry-point-result=void",
                  f"--shared-libs={folder / 'log.so'},{runtime}", stdin=host.stdout).stdout
    allocated, freed = (sorted(re.findall(rf"{w} (\w+)", log)) for w in ("allocated", "freed"))
    assert len(allocated) >= 2 and freed == allocated


BESIDE = """
module attributes {gpu.container_module} {
  func.func @host(%x: memref<4xf32>, %one: index, %value: f32) {
    gpu.launch blocks(%i, %j, %k) in (%gx = %one, %gy = %one, %gz = %one)
               threads(%u, %v, %w) in (%bx = %one, %by = %one, %bz = %one) {
      memref.store %value, %x[%u] : memref<4xf32>
      gpu.terminator
    }
    return
  }
  gpu.module @given { gpu.func @idle() kernel { gpu.return } }
}
"""


def test_a_launch_beside_a_module_is_compiled_too():
    first = new_folder() / "out.spv"
    spirula("compile", write_source(BESIDE, ".mlir"), "--target", "vulkan", "-o", first)
    second = first.with_name("out.host_kernel.spv")
    validate(second, "vulkan")
    assert b"idle" in first.read_bytes() and b"host_kernel" in second.read_bytes()


def test_a_launch_that_cannot_be_outlined_gets_a_warning():
    source = write_source(BESIDE.replace("    return", "    toy.work\n    return"), ".mlir")
    output = new_folder() / "out.spv"
    messages = spirula("compile", source, "--target", "vulkan", "-o", output).stderr
    assert ":4:5: warning: no 'gpu.launch' is compiled" in messages and "toy" in messages
    assert b"idle" in output.read_bytes()


def test_a_buffer_that_a_loop_carries_may_be_any_earlier_one():
    assert unaliased_arguments(STEPS)["main_1_matvec"] == [False, False, True]


def test_buffers_stay_on_the_device():
    text = lowered(STEPS)
    loop = re.search(r"\n( +)\S+ = scf\.for .*?\n\1\}", text, re.DOTALL)[0]
    assert "gpu.launch_func" in loop and "gpu.alloc" in loop
    assert "memcpy" not in loop and "memref.alloc" not in loop
    # What the pipeline gives is an input too.
    m, v = 2 * np.eye(6, dtype=np.float32), floats(6)
    results = run(text, "vulkan", m, v, 3, options=["--entry", "main"])
    assert (results["result0"] == 8 * v).all()


LOOPS = """
!m = memref<9x5xi32>
!v = memref<9xi32>
func.func @main(%m: !m, %sums: !v) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 9 {
    affine.for %j = 0 to 5 {
      %x = affine.load %m[%i, %j] : !m
      %old = affine.load %sums[%i] : !v
      %new = arith.addi %old, %x : i32
      affine.store %new, %sums[%i] : !v
    }
  }
  // Each iteration needs the one before.
  %total = scf.for %i = %c0 to %c9 step %c1 iter_args(%sum = %zero) -> i32 {
    %x = memref.load %sums[%i] : !v
    %next = arith.addi %sum, %x : i32
    memref.store %next, %sums[%i] : !v
    scf.yield %next : i32
  }
  scf.parallel (%i) = (%c1) to (%c9) step (%c2) {
    memref.store %total, %m[%i, %c2] : !m
  }
  return %total : i32
}
"""


@pytest.mark.parametrize("api", APIS)
def test_affine_and_scf_loops(api):
    m = RANDOM.integers(-99, 99, (9, 5), dtype=np.int32)
    results = run(LOOPS, api, m, "zeros")
    assert results["result0"] == m.sum() and (results["arg1"] == m.sum(axis=1).cumsum()).all()
    m[1::2, 2] = m.sum()
    assert (results["arg0"] == m).all()
    assert kernels_of(LOOPS, api) == ["main_0_parallel", "main_1_for", "main_2_parallel"]


def test_a_loop_is_parallel_only_if_no_view_hides_a_dependence():
    text = """
    !all = memref<200xf32>
    !rest = memref<199xf32, strided<[1], offset: 1>>
    func.func @main(%x: !all, %y: !all) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %end = arith.constant 199 : index
      %rest = memref.subview %x[1] [199] [1] : !all to !rest
      scf.for %i = %c0 to %end step %c1 {
        %v = memref.load %rest[%i] : !rest
        memref.store %v, %y[%i] : !all
      }
      scf.for %i = %c0 to %end step %c1 {
        %v = memref.load %x[%i] : !all
        memref.store %v, %rest[%i] : !rest
      }
      return
    }"""
    x = floats(200)
    results = run(text, "vulkan", x, "zeros")
    assert (results["arg0"] == x[0]).all() and (results["arg1"][:-1] == x[1:]).all()
    assert kernels_of(text) == ["main_0_parallel", "main_1_for"]
    assert unaliased_arguments(text) == {"main_0_parallel": [True, True], "main_1_for": [False] * 2}


MOVES = """
func.func @main(%x: tensor<4x6xui8>) -> (tensor<3x8xui8>, tensor<4xi32>) {
  %turned = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<4x6xui8>) -> tensor<6x4xui8>
  %back = tosa.reverse %turned {axis = 0 : i32} : (tensor<6x4xui8>) -> tensor<6x4xui8>
  %both = tosa.concat %turned, %back {axis = 1 : i32}
      : (tensor<6x4xui8>, tensor<6x4xui8>) -> tensor<6x8xui8>
  %start = tosa.const_shape {values = dense<[2, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[3, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %part = tosa.slice %both, %start, %size
      : (tensor<6x8xui8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<3x8xui8>
  %table = arith.constant dense<[[1, 9, 2], [7, 3, 2], [0, 1, 5], [4, 8, 6]]> : tensor<4x3xi32>
  %best = tosa.argmax %table {axis = 1 : i32} : (tensor<4x3xi32>) -> tensor<4xi32>
  return %part, %best : tensor<3x8xui8>, tensor<4xi32>
}
"""


def test_moves_of_bytes_and_a_constant():
    x = RANDOM.integers(0, 256, (4, 6), dtype=np.uint8)
    results = run(MOVES, "vulkan", x)
    assert results["result0"].dtype == np.uint8 and results["result1"].tolist() == [1, 0, 2, 1]
    assert (results["result0"] == np.hstack([x.T, x.T[::-1]])[2:5]).all()


def test_more_workgroups_than_a_device_takes():
    text = """func.func @main(%x: tensor<?xi32>) -> tensor<?xi32> {
      %y = arith.addi %x, %x : tensor<?xi32>
      return %y : tensor<?xi32>
    }"""
    x = np.arange(64 * 65535 + 100, dtype=np.int32)
    assert (run(text, "vulkan", x)["result0"] == 2 * x).all()


def test_the_example_network_matches_numpy():
    for api in APIS:
        require_driver(api)
    done = subprocess.run(
        [sys.executable, ROOT / "examples/convnet.py"],
        env={**os.environ, "PYTHONPATH": str(SPIRULA.parents[1] / "python")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and done.stdout.count("from numpy") == 2, done.stderr + done.stdout


@pytest.mark.parametrize(
    "words, message",
    [
        (["zeros"], "the program takes 2 arguments, not 1"),
        (["zeros:5x11xf64", "zeros"], "argument 0: the program takes 5x11xf32, not 5x11xf64"),
        (["zeros", "zeros", "--entry", "other"], "no public function is named 'other'"),
        (["zeros", "zeros", "--entry", "a}, b{"], "may hold only letters"),
        (["zeros", "zeros", "--groups", "2"], "--groups is for one kernel"),
        (["zeros", "zeros", "--device", "absent"], "there is no device 'absent'"),
    ],
)
def test_wrong_requests(words, message):
    assert message in spirula("run", write_source(SOFTMAX, ".mlir"), *words, status=1).stderr


def test_errors_point_into_the_program():
    assert ".mlir:4:" in refusal(SOFTMAX.replace("(1)", "(2)"), "vulkan", suffix=".mlir")
    wide = refusal(LAYER.replace("f32", "f128"), "vulkan", suffix=".mlir")
    assert re.search(r"input.mlir:\d+:\d+: error: SPIR-V has no 'f128'", wide)


def test_bytecode():
    source = write_source(LAYER, ".mlir")
    bytecode = source.with_suffix(".mlirbc")
    execute(tool("mlir-opt"), source, "--emit-bytecode", "-o", bytecode)
    assert "main_1_exp" in spirula("info", bytecode, "--module", "main_1_exp").stdout


def test_only_programs_need_the_tools(tmp_path):
    def without_path(*words):
        environment = {**os.environ, "PATH": str(tmp_path)}
        return subprocess.run([SPIRULA, *words], env=environment, capture_output=True, text=True)

    program, kernels = write_source(SOFTMAX, ".mlir"), ROOT / "examples/fft.mlir"
    assert without_path("compile", kernels, "--emit", "gpu-binary").returncode == 0
    assert "needs mlir-opt-22 or mlir-opt" in without_path("check", program).stderr
    (tmp_path / "mlir-opt").symlink_to(tool("mlir-opt"))
    assert "needs mlir-runner-22 or" in without_path("run", program, "zeros", "zeros").stderr
