"""Inputs that would overflow the stack of MLIR's parser, or fill the memory, are refused."""

import numpy as np
import pytest

from harness import compile_text, refusal
from mlir_kernels import kernel

DEEP = 100_000


def aliases(count, definition):
    lines = [f"!t{i + 1} = {definition.replace('T', f'!t{i}')}" for i in range(count)]
    return "\n".join(["!t0 = i32", *lines]) + kernel({"x": f"!t{count}"}, "")


def applying(expression):
    return kernel({"x": "index"}, f"%y = affine.apply affine_map<(d) -> ({expression})>(%x)")


def nested_ifs(depth):
    return kernel({"c": "i1"}, "scf.if %c {\n" * depth + "gpu.barrier\n" + "}\n" * depth)


INPUTS = {
    "types": (lambda: kernel({"x": "tuple<" * DEEP + ">" * DEEP}, ""), "nests more than"),
    "regions": (lambda: nested_ifs(DEEP), "nests more than"),
    "sums": (lambda: applying("d" + " + d floordiv 2" * DEEP), "nests more than"),
    "divisions": (lambda: applying("d" + " mod 7 ceildiv 2" * DEEP), "nests more than"),
    "negations": (lambda: applying("- " * DEEP + "d"), "nests more than"),
    "alias chain": (lambda: aliases(DEEP, "tuple<T>"), "nests more than"),
    "alias tree": (lambda: aliases(200, "tuple<T, T>"), "stand for more than"),
    "vector": (lambda: kernel({}, "%v = ub.poison : vector<65536x65536xf32>"), "than 16777216"),
    "memref": (lambda: kernel({}, "%m = memref.alloca() : memref<65536x65536xf32>"), "too large"),
}


@pytest.mark.parametrize("name", INPUTS)
def test_refusal(name):
    source, message = INPUTS[name]
    assert message in refusal(source(), "vulkan", suffix=".mlir")


def test_what_is_within_the_limits_compiles():
    assert "OpControlBarrier" in compile_text(nested_ifs(1000), "opencl").disassemble()
    constants = "".join(f"%c{i} = arith.constant -1.0e-3 : f32\n" for i in range(2000))
    assert "OpEntryPoint" in compile_text(kernel({}, constants), "vulkan").disassemble()


def test_a_table_may_be_longer_than_an_instruction():
    table = np.random.default_rng(5).integers(1, 1000, 70001, np.int32)
    indices = np.array([0, 35000, 35001, 65536, 70000], np.int32)
    source = kernel(
        {"io": indices},
        """%id = gpu.global_id x
        %given = memref.load %io[%id] : memref<5xi32>
        %index = arith.index_cast %given : i32 to index
        %table = memref.get_global @table : memref<70001xi32>
        %value = memref.load %table[%index] : memref<70001xi32>
        memref.store %value, %io[%id] : memref<5xi32>""",
        before=f"memref.global constant @table : memref<70001xi32> = dense<{table.tolist()}>",
    )
    for api in ("opencl", "vulkan"):
        module = compile_text(source, api, suffix=".mlir")
        assert list(module.run(indices, groups=len(indices))[0]) == list(table[indices])
