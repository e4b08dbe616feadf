"""Vectors too large to unroll become loops, whose code is small and whose results are right."""

import numpy as np
import pytest
from harness import APIS, refusal, require_new_tools
from mlir_kernels import build, kernel, memref_type

RANDOM = np.random.default_rng(7)
PRELUDE = """%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c3 = arith.constant 3 : index
%pad = arith.constant -1.0 : f32
"""
MATMUL = """{indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
    affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}"""


def whole(*shape):
    """Small whole numbers, whose sums are exact in any order."""
    return RANDOM.integers(-4, 5, shape).astype(np.float32)


def vector_type(array):
    return memref_type(array).replace("memref", "vector")


def run(api, arrays, body, before="", options=()):
    """Reads each array x as %x, and writes %r to the last. !x and !m_x are the types of both forms.

    lavapipe takes minutes to compile large private arrays, so each module is made and validated
    for both APIs, but run on one.
    """
    require_new_tools()
    last = list(arrays)[-1]
    aliases, reads = "", ""
    for name, array in arrays.items():
        aliases += f"!{name} = {vector_type(array)}\n!m_{name} = {memref_type(array)}\n"
        origin = f"%m_{name}[{', '.join(['%c0'] * array.ndim)}]"
        if f"%{name}" in body:
            reads += f"%{name} = vector.load {origin} : !m_{name}, !{name}\n"
    body = f"{PRELUDE}{reads}{body}\nvector.store %r, {origin} : !m_{last}, !{last}"
    source = aliases + kernel({f"m_{n}": a for n, a in arrays.items()}, body, before=before)
    modules = {each: build(each, source, *options) for each in APIS}
    assert all(module.path.stat().st_size < 20_000 for module in modules.values())
    return modules[api].run(*arrays.values())[-1]


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_a_contraction_of_128_by_128(level):
    a, b, c = whole(128, 128), whole(128, 128), whole(128, 128)
    body = f"%r = vector.contract {MATMUL} %a, %b, %c : !a, !b into !c"
    assert (run("opencl", {"a": a, "b": b, "c": c}, body, options=[level]) == a @ b + c).all()


def test_an_accumulator_that_a_loop_carries():
    a, b = whole(64, 70).astype(np.float16), whole(70, 48).astype(np.float16)
    body = f"""%step = arith.constant 32 : index
    %end = arith.constant 70 : index
    %none = arith.constant 0.0 : f16
    %zero = arith.constant dense<0.0> : !out
    %r = scf.for %k = %c0 to %end step %step iter_args(%sum = %zero) -> !out {{
      %x = vector.transfer_read %m_a[%c0, %k], %none : !m_a, vector<64x32xf16>
      %y = vector.transfer_read %m_b[%k, %c0], %none : !m_b, vector<32x48xf16>
      %next = vector.contract {MATMUL} %x, %y, %sum : vector<64x32xf16>, vector<32x48xf16> into !out
      scf.yield %next : !out
    }}"""
    assert (run("opencl", {"a": a, "b": b, "out": whole(64, 48)}, body) == a @ b).all()


X, Y, ROW = whole(32, 32), whole(32, 32), whole(32)
COLUMNS = np.arange(32)
CORNER = "%mask = vector.create_mask %c3, %c1 : vector<32x32xi1>\n"


def replaced(array, place, part):
    array = array.copy()
    array[place] = part
    return array


CASES = {
    "elementwise": (
        """%t = vector.transpose %y, [1, 0] : !y to !y
        %wide = vector.broadcast %row : !row to !x
        %less = arith.cmpf olt, %x, %t : !x
        %size = math.absf %x : !x
        %sum = vector.fma %size, %size, %wide : !x
        %r = arith.select %less, %sum, %t : vector<32x32xi1>, !x""",
        np.where(X < Y.T, X * X + ROW, Y.T),
    ),
    "a long chain": (
        "%v0 = arith.negf %x : !x\n"
        + "".join(f"%v{i + 1} = arith.addf %v{i}, %v{i} : !x\n" for i in range(12))
        + "%r = arith.subf %v12, %y : !x",
        -4096 * X - Y,
    ),
    "a table": (f"%r = arith.constant dense<{Y.tolist()}> : !x", Y),
    "shapes": (
        """%cube = vector.shape_cast %x : !x to vector<2x64x8xf32>
        %turned = vector.transpose %cube, [2, 0, 1] : vector<2x64x8xf32> to vector<8x2x64xf32>
        %line = vector.shape_cast %turned : vector<8x2x64xf32> to vector<1024xf32>
        %steps = vector.step : vector<1024xindex>
        %ints = arith.index_cast %steps : vector<1024xindex> to vector<1024xi32>
        %floats = arith.sitofp %ints : vector<1024xi32> to vector<1024xf32>
        %r = arith.addf %line, %floats : vector<1024xf32>""",
        X.reshape(2, 64, 8).transpose(2, 0, 1).ravel() + np.arange(1024, dtype=np.float32),
    ),
    "parts": (
        """%id = gpu.thread_id x
        %at = arith.addi %id, %c3 : index
        %one = vector.extract %y[%at, 5] : f32 from !y
        %part = vector.extract_strided_slice %y
            {offsets = [2, 4], sizes = [25, 24], strides = [1, 1]} : !y to vector<25x24xf32>
        %first = vector.insert_strided_slice %part, %x {offsets = [6, 1], strides = [1, 1]}
            : vector<25x24xf32> into !x
        %second = vector.insert %row, %first[%at] : !row into !x
        %r = vector.insert %one, %second[0, 1] : f32 into !x""",
        replaced(replaced(replaced(X, np.s_[6:31, 1:25], Y[2:27, 4:28]), 3, ROW), (0, 1), Y[3, 5]),
    ),
    "reductions": (
        """%most = vector.multi_reduction <maximumf>, %x, %row [0] : !x to !row
        %line = vector.shape_cast %y : !y to vector<1024xf32>
        %total = vector.reduction <add>, %line : vector<1024xf32> into f32
        %wide = vector.broadcast %total : f32 to !x
        %r = vector.outerproduct %most, %row, %wide : !row, !row""",
        np.outer(np.maximum(X.max(0), ROW), ROW) + Y.sum(),
    ),
    "a masked contraction": (
        f"""%mask = vector.constant_mask [32, 5, 7] : vector<32x32x32xi1>
        %r = vector.mask %mask {{ vector.contract {MATMUL} %x, %y, %x : !x, !y into !x }}
            : vector<32x32x32xi1> -> !x""",
        X + np.where(COLUMNS < 5, X[:, :7] @ Y[:7], 0),
    ),
    "a permuted and masked read": (
        CORNER + """%r = vector.transfer_read %m_x[%c1, %c0], %pad, %mask
            {permutation_map = affine_map<(i, j) -> (j, i)>} : !m_x, !x""",
        replaced(np.full_like(X, -1), np.s_[0, :3], X[1:4, 0]),
    ),
    "masked writes": (
        CORNER + """vector.mask %mask { vector.transfer_write %y, %m_x[%c3, %c3] : !y, !m_x }
            : vector<32x32xi1>
        %r = vector.maskedload %m_x[%c3, %c3], %mask, %x : !m_x, vector<32x32xi1>, !x into !x""",
        replaced(X, np.s_[:3, 0], Y[:3, 0]),
    ),
    "memory that changes after the read": (
        """%old = vector.load %m_y[%c0, %c0] : !m_y, !y
        %t = vector.transpose %old, [1, 0] : !y to !y
        vector.transfer_write %t, %m_y[%c0, %c0] : !y, !m_y
        %r = vector.load %m_y[%c0, %c0] : !m_y, !y""",
        Y.T,
    ),
    "values that a loop swaps": (
        """%p, %q = scf.for %i = %c0 to %c3 step %c1 iter_args(%u = %x, %v = %y) -> (!x, !y) {
          %t = vector.transpose %u, [1, 0] : !x to !x
          scf.yield %v, %t : !y, !x
        }
        %r = arith.subf %p, %q : !x""",
        Y.T - X,
    ),
    "branches and calls": (
        "%r = func.call @turn(%x, %c3) : (!x, index) -> !x",
        X.T,
    ),
    "small floats": (
        f"""%p = arith.truncf %x : !x to vector<32x32xf8E4M3FN>
        %q = arith.addf %p, %p : vector<32x32xf8E4M3FN>
        %r = vector.contract {MATMUL} %p, %q, %y
            : vector<32x32xf8E4M3FN>, vector<32x32xf8E4M3FN> into !y""",
        2 * X @ X + Y,
    ),
}
TURN = """func.func @turn(%first: !x, %count: index) -> !x {
  %c1 = arith.constant 1 : index
  cf.br ^again(%first, %count : !x, index)
^again(%v: !x, %left: index):
  %t = vector.transpose %v, [1, 0] : !x to !x
  %more = arith.cmpi ugt, %left, %c1 : index
  %less = arith.subi %left, %c1 : index
  cf.cond_br %more, ^again(%t, %less : !x, index), ^done(%t : !x)
^done(%last: !x):
  return %last : !x
}"""


@pytest.mark.parametrize(
    "name, api", [*((name, "opencl") for name in CASES), ("a permuted and masked read", "vulkan")]
)
def test_an_op(name, api):
    body, expected = CASES[name]
    arrays = {"x": X, "y": Y, "row": ROW, "out": np.zeros(expected.shape, np.float32)}
    assert (run(api, arrays, body, TURN) == expected).all()


def shuffling(rows):
    return f"""%all = vector.load %m[%c0, %c0] : memref<{rows}x32xf32>, vector<{rows}x32xf32>
    %r = vector.shuffle %all, %all [3] : vector<{rows}x32xf32>, vector<{rows}x32xf32>
    vector.store %r, %m[%c0, %c0] : memref<{rows}x32xf32>, vector<1x32xf32>"""


def test_an_op_without_loops_takes_the_vector_whole():
    module = build("vulkan", kernel({"m": X}, PRELUDE + shuffling(32)))
    assert (module.run(X)[0] == replaced(X, 0, X[3])).all()
    source = kernel({"m": whole(256, 32)}, PRELUDE + shuffling(256))
    assert "4096 elements at most" in refusal(source, "vulkan", suffix=".mlir")
