"""gpu.binary, the plugin for mlir-opt, and the runtime library for mlir-runner."""

import re
from pathlib import Path

import pytest
from harness import (
    APIS,
    ROOT,
    SPIRULA,
    execute,
    require_driver,
    spirula,
    tool,
    validate,
    write_source,
)

LIBRARIES = SPIRULA.parents[1] / "lib"
PLUGIN = f"--load-pass-plugin={LIBRARIES}/libspirula_mlir_plugin.so"

KERNELS = """
// A comment that stays, with gpu.module @scale { in it.
module attributes {gpu.container_module} {
  gpu.module @scale attributes {note = "}"} {
    gpu.func @scale(%x: memref<4xf32>) kernel {
      %i = gpu.thread_id x
      %old = memref.load %x[%i] : memref<4xf32>
      %new = arith.addf %old, %old : f32
      memref.store %new, %x[%i] : memref<4xf32>
      gpu.return
    }
  } loc("model.py":1:2)
  "gpu.module"() <{sym_name = "two words"}> ({
    gpu.func @nothing() kernel { gpu.return }
  }) : () -> ()
  func.func @host() { "toy.work"() : () -> () return }
}
"""


def with_plugin(text, pipeline, status=0):
    words = [PLUGIN, f"--pass-pipeline=builtin.module({pipeline})", write_source(text, ".mlir")]
    return execute(tool("mlir-opt"), *words, status=status)


def under_runner(text, api, lowering="", flags="", first="", status=0):
    require_driver(api)
    host = with_plugin(
        text,
        f"gpu-kernel-outlining, {first} spirula-compile{{target={api} {flags}}},"
        "expand-strided-metadata, lower-affine, convert-scf-to-cf,"
        f"gpu-to-llvm{{{lowering}}}, reconcile-unrealized-casts",
    ).stdout
    upstream = Path(tool("mlir-runner")).resolve().parents[1] / "lib"
    libraries = [LIBRARIES / "libspirula_mlir_runtime.so", upstream / "libmlir_runner_utils.so"]
    words = ["--entry-point-result=void", *(f"--shared-libs={path}" for path in libraries)]
    return execute(tool("mlir-runner"), *words, stdin=host, status=status)


@pytest.mark.parametrize("api", APIS)
def test_binaries_take_the_place_of_modules(api, tmp_path):
    output = tmp_path / "host.mlir"
    spirula("compile", write_source(KERNELS), "--target", api, "--emit", "gpu-binary", "-o", output)
    text = output.read_text()
    assert "// A comment that stays" in text and "toy.work" in text and "gpu.func" not in text
    for form in ["--mlir-print-op-generic", "--emit-bytecode"]:
        other = tmp_path / "other"
        execute(tool("mlir-opt"), "--allow-unregistered-dialect", output, form, "-o", other)
        assert "nothing" in spirula("info", other, "--module", "two words").stdout
    spirula("check", output, "--target", api)
    assert "spirv.FAdd" in spirula("lift", output, "--module", "scale").stdout
    spirula("compile", output, "--module", "scale", "-o", tmp_path / "scale.spv")
    validate(tmp_path / "scale.spv", api)


def test_a_binary_that_is_not_spirv():
    source = write_source('gpu.binary @other [#gpu.object<#nvvm.target, "\\7FELF">]')
    assert "no 'gpu.binary' here holds SPIR-V" in spirula("info", source, status=1).stderr


def test_bytes_that_the_host_lays_out_otherwise():
    source = write_source("gpu.module @m { gpu.func @k(%x: memref<4xi4>) kernel { gpu.return } }")
    assert "disagree" in spirula("compile", source, "--emit", "gpu-binary", status=1).stderr


def test_the_plugin_gives_mlir_diagnostics():
    text = """gpu.module @m {
      gpu.func @k() kernel {
        // expected-error @+1 {{SPIR-V has no clusters}}
        %id = gpu.cluster_id x
        gpu.return
      }
    }"""
    pipeline = "--pass-pipeline=builtin.module(spirula-compile)"
    execute(tool("mlir-opt"), PLUGIN, pipeline, "--verify-diagnostics", write_source(text))
    assert re.search(r":4:15: error: ", with_plugin(text, "spirula-compile", status=1).stderr)
    assert "nowhere" in with_plugin(text, "spirula-compile{target=nowhere}", status=1).stderr


BARE = "use-bare-pointers-for-kernels"


@pytest.mark.parametrize("lowering", ["", BARE, f"{BARE} intersperse-sizes-for-kernels"])
@pytest.mark.parametrize("api", APIS)
def test_the_example_under_each_convention(api, lowering):
    printed = under_runner((ROOT / "examples/launch.mlir").read_text(), api, lowering).stdout
    assert printed.splitlines()[-1].replace(" ", "") == f"[{','.join(['3.3'] * 8)}]"


@pytest.mark.parametrize("api", APIS)
def test_a_kernel_in_the_llvm_dialect(api):
    text = (ROOT / "examples/launch.mlir").read_text()
    first = "gpu.module(convert-gpu-to-llvm-spv{use-64bit-index}),"
    assert "must come from 'gpu.alloc'" in under_runner(text, api, first=first, status=1).stderr
    shared = text.replace("memref.alloc()", "gpu.alloc host_shared ()")
    assert under_runner(shared, api, first=first).stdout.count("3.3") == 8


DEVICE_MEMORY = """
!all = memref<?xi32>
!odd = memref<?xi32, strided<[?], offset: ?>>
!shared = memref<?xi8, #gpu.address_space<workgroup>>
!cell = memref<1xi32, #gpu.address_space<workgroup>>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %seven = arith.constant 7 : i32
  %bytes = arith.constant 16 : i32
  %t0 = gpu.wait async
  %device, %t1 = gpu.alloc async [%t0] (%c6) : !all
  %t2 = gpu.memset async [%t1] %device, %seven : !all, i32
  gpu.wait [%t2]
  %odd = memref.subview %device[%c1] [%c3] [%c2] : !all to !odd
  scf.for %round = %c1 to %c3 step %c1 {
    %amount = arith.index_cast %round : index to i32
    gpu.launch blocks(%i, %j, %k) in (%gx = %c3, %gy = %c1, %gz = %c1)
               threads(%u, %v, %w) in (%bx = %c1, %by = %c1, %bz = %c1)
               dynamic_shared_memory_size %bytes {
      %shared = gpu.dynamic_shared_memory : !shared
      %zero = arith.constant 0 : index
      %cell = memref.view %shared[%zero][] : !shared to !cell
      memref.store %amount, %cell[%u] : !cell
      %kept = memref.load %cell[%v] : !cell
      %old = memref.load %odd[%i] : !odd
      %new = arith.addi %old, %kept : i32
      memref.store %new, %odd[%i] : !odd
      gpu.terminator
    }
  }
  %host = gpu.alloc host_shared (%c6) : !all
  %t3 = gpu.wait async
  %t4 = gpu.memcpy async [%t3] %host, %device : !all, !all
  %t5 = gpu.dealloc async [%t4] %device : !all
  gpu.wait [%t5]
  gpu.launch blocks(%i, %j, %k) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%u, %v, %w) in (%bx = %c1, %by = %c1, %bz = %c1) {
    %x = memref.load %host[%c3] : !all
    gpu.printf "from the kernel: %d\\n", %x : i32
    gpu.terminator
  }
  %any = memref.cast %host : !all to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}
func.func private @printMemrefI32(memref<*xi32>)
"""


@pytest.mark.parametrize(
    "api, flags",
    [("opencl", ""), ("vulkan", ""), ("vulkan", "flags=--push-constants,--pointers=addresses")],
)
def test_device_memory_views_and_scalars(api, flags):
    printed = under_runner(DEVICE_MEMORY, api, flags=flags).stdout
    assert "from the kernel: 10" in printed and "[7,10,7,10,7,10]" in printed.replace(" ", "")


def test_memory_that_is_already_free():
    text = DEVICE_MEMORY.replace("memref.load %host[%c3]", "memref.load %device[%c3]")
    assert "outside all that 'gpu.alloc' has given" in under_runner(text, "vulkan", status=1).stderr
