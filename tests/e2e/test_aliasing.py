"""What a shader says of a buffer must hold when the host passes one buffer for two arguments."""

import json
import re

import numpy as np

from harness import compile_text, spirula


def decorations(source, suffix=".cl"):
    """The module, and for each binding what it says of its memory."""
    module = compile_text(source, "vulkan", suffix=suffix)
    text = module.disassemble()
    found = re.findall(r"OpDecorate (%\w+) Binding (\d+)", text)
    bindings = sorted(found, key=lambda pair: pair[1])
    kinds = "NonWritable|Aliased|Coherent"
    return module, [set(re.findall(rf"OpDecorate {name} ({kinds})", text)) for name, _ in bindings]


COPY = """
    kernel void test(global int *{0} dst, global const int *{0} src, int step) {{
      int x = src[1];
      dst[1] = x + step;
      dst[2] = src[1];
    }}"""


def test_a_buffer_that_may_be_written_through_another_is_not_non_writable():
    module, found = decorations(COPY.format(""))
    assert found == [{"Aliased"}, {"Aliased"}, {"NonWritable"}]
    # Both loads of src[1], and that of the step.
    assert module.disassemble().count("OpLoad") == 3
    [kernel] = json.loads(spirula("info", "--json", module.path).stdout)["entryPoints"]
    assert [argument["readOnly"] for argument in kernel["arguments"]] == [False, True, True]


def test_restrict_keeps_non_writable():
    assert decorations(COPY.format("restrict"))[1] == [set(), {"NonWritable"}, {"NonWritable"}]


EXCHANGE = """
    kernel void test(global int *{0} dst, global const int *{0} src) {{
      dst[get_local_id(0)] = 1;
      barrier(CLK_GLOBAL_MEM_FENCE);
      dst[8 + get_local_id(0)] = src[7 - get_local_id(0)];
    }}"""


def test_a_barrier_carries_writes_from_one_argument_to_another():
    assert decorations(EXCHANGE.format(""))[1] == [{"Aliased", "Coherent"}] * 2


def test_buffers_that_are_apart_exchange_nothing():
    assert decorations(EXCHANGE.format("restrict"))[1] == [set(), {"NonWritable"}]


def test_constant_memory_is_never_written():
    source = """
        kernel void test(global int *dst, constant int *src) {
          dst[get_global_id(0)] = src[get_global_id(0)];
        }"""
    assert decorations(source)[1] == [set(), {"NonWritable"}]


def test_what_a_whole_workgroup_reads_is_never_written():
    source = """
        kernel __attribute__((reqd_work_group_size(8, 1, 1)))
        void test(global const int *n, global const int *step, global int *y) {
          int i = get_global_id(0);
          if (i < *n) y[i] += *step;
        }"""
    module, found = decorations(source)
    # With n = 1, only one invocation reads the step, which may be y[0].
    assert found == [{"NonWritable"}, {"Aliased"}, {"Aliased"}]
    *_, y = module.run(np.int32([3]), np.int32([10]), np.arange(8, dtype=np.int32))
    assert y.tolist() == [10, 11, 12, 3, 4, 5, 6, 7]


MLIR_COPY = """
    gpu.module @m {
      gpu.func @test(%dst: memref<8xi32>, %src: memref<8xi32> {llvm.noalias}) kernel {
        %i = gpu.thread_id x
        %x = memref.load %src[%i] : memref<8xi32>
        memref.store %x, %dst[%i] : memref<8xi32>
        gpu.return
      }
    }"""


def test_mlir_says_noalias_as_it_does_to_llvm():
    assert decorations(MLIR_COPY, ".mlir")[1] == [set(), {"NonWritable"}]
    assert decorations(MLIR_COPY.replace("{llvm.noalias}", ""), ".mlir")[1] == [{"Aliased"}] * 2
    assert "NoAlias" in compile_text(MLIR_COPY, "opencl", suffix=".mlir").disassemble()
