"""f64 on a target without Float64, bit for bit against the host."""

import itertools

import numpy as np
import pytest

from harness import compile_text, require_new_tools
from loose_device import on_loose_device
from test_emulated_math import CASES, against, check_bounds, compile_all, operands
from test_strict_floats import assert_same, fused, hard_triples

TARGETS = {
    "vulkan": ("vulkan", "--without", "Float64"),
    "vulkan-32-bit": ("vulkan", "--without", "Float64,Int64"),
    "opencl": ("opencl", "--without", "Float64"),
}


@pytest.fixture(params=TARGETS)
def target(request):
    return TARGETS[request.param]


def build(source, target):
    module = compile_text(source, *target, suffix=".cl")
    assert not module.capabilities() & set(target[2].split(","))
    return module


def mapping(expressions, result, target):
    stores = "".join(f"out[{n} * count + i] = {text};" for n, text in enumerate(expressions))
    source = f"""kernel void test(global double *xs, global double *ys, global double *zs,
                                  global {result} *out) {{
        int i = get_global_id(0), count = get_global_size(0);
        double x = xs[i], y = ys[i], z = zs[i];
        {stores} }}"""
    return build(source, target)


def check(module, cases, dtype, inputs):
    count = inputs.shape[1]
    out = module.run(*inputs, np.zeros((len(cases), count), dtype), groups=count, local=1)[3]
    for reference, actual in zip(cases.values(), out):
        assert_same(actual, reference(*inputs), *inputs)


@np.errstate(all="ignore")
def triples():
    """Also subnormal numbers, neighbours, ties, and exact or nearly exact quotients and roots."""
    random = np.random.default_rng(3)
    edges = [5e-324, 1e-310, 2.2250738585072014e-308, 0.5, 1.5, 2.5, 2**52 - 0.5, 2**53, 1e300, 0]
    edges += [1 - 2**-53, 2 - 2**-52, 4 - 2**-51, 0.49999999999999994]
    pairs = np.array(list(itertools.product([*edges, *np.negative(edges)], repeat=2))).T
    x, y = random.integers(1, 2**26, (2, 300)) * 2.0 ** random.integers(-40, 40, (2, 300))
    wide = random.uniform(-2, 2, (3, 600))
    parts = [hard_triples(np.float64), [*pairs, pairs[0]], wide, [x * y, y, x], [x * x, x, y]]
    parts += [[np.nextafter(x * x, 0), x, y], [wide[0], -np.nextafter(wide[0], 9), wide[2]]]
    parts += [wide * [[1e-300], [1e-15], [1e-310]], wide * 2.0 ** random.integers(0, 60, (3, 600))]
    return np.concatenate(parts, axis=1)


@np.errstate(all="ignore")
def test_arithmetic_is_correctly_rounded(target):
    cases = {
        "x + y": lambda x, y, z: x + y,
        "x - y": lambda x, y, z: x - y,
        "x * y": lambda x, y, z: x * y,
        "x / y": lambda x, y, z: x / y,
        "sqrt(x)": lambda x, y, z: np.sqrt(x),
        "fma(x, y, z)": lambda x, y, z: [fused(*row) for row in zip(x, y, z)],
        "floor(x)": lambda x, y, z: np.floor(x),
        "ceil(x)": lambda x, y, z: np.ceil(x),
        "trunc(x)": lambda x, y, z: np.trunc(x),
        "rint(x)": lambda x, y, z: np.rint(x),
        "round(x)": lambda x, y, z: np.copysign(np.trunc(abs(x)) + (np.modf(abs(x))[0] >= 0.5), x),
        "fmin(x, y) + 0": lambda x, y, z: np.fmin(x, y) + 0,
        "fmax(x, y) + 0": lambda x, y, z: np.fmax(x, y) + 0,
    }
    module = mapping(cases, "double", target)
    check(module, cases, np.float64, triples())
    if target == TARGETS["vulkan-32-bit"]:
        # Quotients and roots start from an estimate in f32.
        for direction in 1, -1:
            check(on_loose_device(module, direction), cases, np.float64, triples())


@np.errstate(all="ignore")
def test_comparisons(target):
    cases = {
        "x == y": lambda x, y, z: x == y,
        "x != y": lambda x, y, z: x != y,
        "x < y": lambda x, y, z: x < y,
        "x >= y": lambda x, y, z: x >= y,
        "!(x > y)": lambda x, y, z: ~(x > y),
        "!(x <= y)": lambda x, y, z: ~(x <= y),
        "isnan(x) + 2 * isinf(x)": lambda x, y, z: np.isnan(x) + 2 * np.isinf(x),
        "isunordered(x, y)": lambda x, y, z: np.isnan(x) | np.isnan(y),
    }
    check(mapping(cases, "int", target), cases, np.int32, triples())


@np.errstate(all="ignore")
def test_conversions(target):
    def low(x, dtype):
        return x.view(dtype)[::2]

    cases = {
        "as_uint((float)x)": lambda x, y, z: np.float32(x).view(np.uint32).astype(np.float64),
        "as_float(as_int2(x).x)": lambda x, y, z: low(x, np.float32),
        "as_float(as_int2(x).y)": lambda x, y, z: x.view(np.float32)[1::2],
        "as_int2(x).x": lambda x, y, z: low(x, np.int32),
        "as_long(x)": lambda x, y, z: x.view(np.int64),
        "as_ulong(x)": lambda x, y, z: x.view(np.uint64),
        "convert_int_sat_rte(x)": lambda x, y, z: np.clip(np.rint(x), -(2**31), 2**31 - 1) + 0,
        "convert_ulong_sat(x)": lambda x, y, z: np.clip(np.trunc(x), 0, 2.0**64) + 0,
    }
    inputs = triples()
    inputs = np.ascontiguousarray(inputs[:, ~np.isnan(inputs[0])])
    check(mapping(cases, "double", target), cases, np.float64, inputs)


def test_arguments_memory_and_vectors(target):
    source = """constant double weights[3] = {0.1, 0.2, 0.7};
        typedef struct { char tag; double3 v; } Item;
        kernel void test(global Item *items, double scale, global float *out) {
          local double shared[2];
          int i = get_local_id(0);
          shared[i] = dot(items[i].v, (double3)(weights[i], weights[i + 1], scale));
          barrier(CLK_LOCAL_MEM_FENCE);
          items[i].v = cross(items[i].v, (double3)(1, 2, 3)) * shared[1 - i];
          out[i] = clamp(shared[i], 0.0, 2.0);
        }"""
    items = np.arange(16.0).reshape(2, 8) / 7
    v, out = items[:, 4:7], np.zeros(2, np.float32)
    dots = (v * [[0.1, 0.2, 1 / 3], [0.2, 0.7, 1 / 3]]).sum(axis=1)
    actual, _, out = build(source, target).run(items, np.float64(1 / 3), out, local=2)
    np.testing.assert_array_equal(actual[:, 4:7], np.cross(v, [1, 2, 3]) * dots[::-1, None])
    np.testing.assert_array_equal(out, np.float32(np.clip(dots, 0, 2)))


def test_groups_and_atomics():
    require_new_tools()
    source = """target triple = "spir64"
        declare spir_func double @_Z21work_group_reduce_addd(double)
        define spir_kernel void @test(ptr addrspace(1) %p, double %x) {
          %sum = call double @_Z21work_group_reduce_addd(double %x)
          %old = atomicrmw fadd ptr addrspace(1) %p, double %sum monotonic
          ret void
        }"""
    module = compile_text(source, *TARGETS["vulkan"], suffix=".ll")
    step = np.float64(1 + 2**-40)
    assert module.run(np.zeros(1), step, local=4)[0].tolist() == [16 * step]


@pytest.mark.parametrize("text", ["exp(x)", "log(x)", "sin(x)", "atan2(x, y)", "remainder(x, y)"])
@np.errstate(all="ignore")
def test_functions_meet_opencl_accuracy(text):
    require_new_tools()
    module = compile_all([text], "double", *TARGETS["vulkan-32-bit"][1:])
    inputs = operands(np.float64)
    check_bounds(module, {text: CASES[text]}, inputs, against(inputs, may_flush=False))
