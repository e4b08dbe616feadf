"""OpenCL's integer, conversion, vector and geometric functions where the target lacks them."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from harness import NARROW_AND_WIDE, clang_bitcode, compile_file, refusal, require_new_tools

WITHOUT = ("--without", NARROW_AND_WIDE)
TYPES = {
    "char": np.int8,
    "uchar": np.uint8,
    "short": np.int16,
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
    "float": np.float32,
    "double": np.float64,
}
MODES = {"rte": round, "rtz": math.trunc, "rtp": math.ceil, "rtn": math.floor}


def run(parameters, body, arguments, count, target="vulkan", *options):
    source = f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void test({parameters}) {{ int i = get_global_id(0); {body} }}"""
    module = compile_file(clang_bitcode(source), target, *options)
    return module.run(*arguments, groups=count, local=1)


def evaluate(expressions, given, result, operands, *options, lanes=""):
    """One row for each expression in x, y and z."""
    count = len(operands[0]) // int(lanes or 1)
    body = "".join(f"{given}{lanes} {x} = {x}s[i];" for x in "xyz"[: len(operands)])
    body += "".join(f"out[{row * count} + i] = {text};" for row, text in enumerate(expressions))
    parameters = "".join(f"global {given}{lanes} *{x}s, " for x in "xyz"[: len(operands)])
    out = np.zeros((len(expressions), len(operands[0])), TYPES[result])
    arrays = [np.array(operand, TYPES[given]) for operand in operands]
    parameters += f"global {result}{lanes} *out"
    return run(parameters, body, [*arrays, out], count, "vulkan", *options)[-1]


def clamp(value, name):
    info = np.iinfo(TYPES[name])
    return min(max(value, int(info.min)), int(info.max))


def edges_of(name):
    info = np.iinfo(TYPES[name])
    values = (0, 1, 5, 100, -1, -77, 300, -40000, 2**24 + 1, -(2**24) - 3, 2**53 + 1)
    return sorted({clamp(value, name) for value in values} | {info.min, info.max, info.max - 1})


@pytest.mark.parametrize(
    "name, options",
    [("char", ()), ("short", WITHOUT), ("uint", ()), ("long", WITHOUT), ("ulong", ())],
)
def test_integer_functions(name, options):
    width = np.iinfo(TYPES[name]).bits
    full = 2**width
    cases = {
        "abs_diff(x, y)": lambda x, y, z: abs(x - y),
        "hadd(x, y)": lambda x, y, z: (x + y) >> 1,
        "rhadd(x, y)": lambda x, y, z: (x + y + 1) >> 1,
        "mad_hi(x, y, z)": lambda x, y, z: (x * y >> width) + z,
        "mad_sat(x, y, z)": lambda x, y, z: clamp(x * y + z, name),
        "clamp(x, min(y, z), max(y, z))": lambda x, y, z: sorted([x, y, z])[1],
        "rotate(x, y)": lambda x, y, z: x % full * (full + 1) << y % width >> width,
        "bitselect(x, y, z)": lambda x, y, z: x & ~z | y & z,
        "select(x, y, z)": lambda x, y, z: y if z % full >= full // 2 else x,
    }
    rows = list(itertools.product(edges_of(name), repeat=3))
    rows += rows[: -len(rows) % 8]
    texts = [f"as_{name}8({text})" for text in cases]
    results = evaluate(texts, name, name, list(zip(*rows)), *options, lanes="8")
    for (text, reference), actual in zip(cases.items(), results):
        expected = [reference(*row) % full for row in rows]
        assert [value % full for value in actual.tolist()] == expected, text


@pytest.mark.parametrize(
    "given, options", [("float", WITHOUT), ("double", ()), ("long", WITHOUT), ("uint", ())]
)
def test_saturating_conversions(given, options):
    results = ["char", "uchar", "short", "int", "uint", "long", "ulong"]
    if given in ("float", "double"):
        sizes = [
            0,
            0.5,
            1.5,
            2.5,
            126.7,
            127.5,
            255.5,
            2**31,
            2**32,
            2**40 + 2**17,
            2**63,
            2**64,
            1e30,
        ]
        values = [sign * size for size in sizes + [np.inf] for sign in (1, -1)] + [np.nan]
        values, modes = np.array(values, TYPES[given]).tolist(), MODES
    else:
        values, modes = edges_of(given), {"rtz": int}
    cases = list(itertools.product(results, modes))
    texts = [f"convert_{name}_sat_{mode}(x)" for name, mode in cases]
    for (name, mode), actual in zip(cases, evaluate(texts, given, "ulong", [values], *options)):
        whole = [0 if x != x else x if math.isinf(x) else modes[mode](x) for x in values]
        assert actual.tolist() == [clamp(x, name) % 2**64 for x in whole], (name, mode)


def rounded(value, dtype, mode):
    info = np.finfo(dtype)
    if not math.isfinite(value) or value == 0:
        return dtype(value)
    exponent = math.floor(math.log2(abs(value))) + 1
    while 2 ** Fraction(exponent) > abs(Fraction(value)):
        exponent -= 1
    unit = 2 ** Fraction(max(exponent, info.minexp) - info.nmant)
    result = abs(MODES[mode](Fraction(value) / unit) * unit)
    if result > float(info.max):
        result = np.inf if mode in ("rte", "rtp" if value > 0 else "rtn") else info.max
    return dtype(math.copysign(result, value))


@pytest.mark.parametrize(
    "given, result", [("int", "float"), ("ulong", "float"), ("long", "double"), ("double", "float")]
)
def test_conversions_round_as_asked(given, result):
    if given == "double":
        sizes = [0, 1 / 3, 1 + 2**-24, 1 + 3 * 2**-24, 1e-60, 3.4028235e38, 1e39, np.inf]
        values = [sign * size for size in sizes for sign in (1.0, -1.0)] + [np.nan]
    else:
        values = edges_of(given)
    texts = [f"convert_{result}_{mode}(x)" for mode in MODES]
    for mode, actual in zip(MODES, evaluate(texts, given, result, [values], *WITHOUT)):
        expected = [rounded(value, TYPES[result], mode) for value in values]
        np.testing.assert_array_equal(actual, expected, mode)


@pytest.mark.parametrize(
    "target, options",
    [("vulkan", ()), ("vulkan", WITHOUT), ("vulkan", ("--without", "Float16,Int16"))],
)
@np.errstate(all="ignore")
def test_half_storage(target, options):
    halves = np.arange(0, 2**16, 61, dtype=np.uint16)[:1072].view(np.float16)
    values = np.nan_to_num(halves.astype(np.float32) * np.float32(1.0004), nan=1e9)
    body = "vstore8(vload_half8(i, halves), i, floats);" + "".join(
        f"vstore_half8_{mode}(vload8(i, values), {row * 134} + i, out);"
        for row, mode in enumerate(MODES)
    )
    arguments = [halves, np.zeros(1072, np.float32), values, np.zeros((4, 1072), np.float16)]
    parameters = "global half *halves, global float *floats, global float *values, global half *out"
    _, floats, _, out = run(parameters, body, arguments, 134, target, *options)
    np.testing.assert_array_equal(floats, halves)
    for mode, actual in zip(MODES, out):
        np.testing.assert_array_equal(
            actual, [rounded(x, np.float16, mode) for x in values.tolist()], mode
        )


def test_shuffles_and_long_vectors_in_memory():
    body = """struct Record { char tag; int8 lanes; short tail; };
        constant struct Record table[2] = {
            {1, (int8)(0, 1, 2, 3, 4, 5, 6, 7), 2}, {3, (int8)(9), 4}};
        int8 own[2] = {x[i].lo, x[i].hi};
        own[i & 1] += table[i >> 1].lanes * table[i >> 1].tail;
        out[i] = shuffle2(own[0], own[1], as_uint16(x[i])) + shuffle(own[1].lo, as_uint16(x[i]));"""
    x = np.random.default_rng(2).integers(0, 1000, (4, 16), dtype=np.int32)
    own = x.reshape(4, 2, 8).copy()
    for i in range(4):
        own[i, i & 1] += [np.arange(8) * 2, 36][i >> 1]
    own = own.reshape(4, 16)
    expected = np.take_along_axis(own, x % 16, 1) + np.take_along_axis(own, 8 + x % 4, 1)
    out = run("global int16 *x, global int16 *out", body, [x, np.zeros_like(x)], 4)[1]
    np.testing.assert_array_equal(out, expected)


@np.errstate(all="ignore")
def test_geometric_functions_do_not_overflow():
    x = np.array([[1, 2, 2, 4], [3e30, -4e30, 0, 1], [3e-30, 0, -4e-30, 0], [0, 0, 0, 0]])
    y = np.array([[2, -1, 0.5, 1]] * 4)
    size = np.linalg.norm(x, axis=1, keepdims=True)
    cases = {
        "length(x)": size + 0 * x,
        "distance(x, y)": np.linalg.norm(x - y, axis=1, keepdims=True) + 0 * x,
        "normalize(x)": np.nan_to_num(x / size),
        "normalize(y * (float4)(INFINITY, INFINITY, 1, 1))": np.array([[1, -1, 0, 0]] * 4)
        / np.sqrt(2),
        "cross(x, y)": np.pad(np.cross(x[:, :3], y[:, :3]), [(0, 0), (0, 1)]),
    }
    results = evaluate(list(cases), "float", "float", [x.ravel(), y.ravel()], lanes="4")
    for (text, expected), actual in zip(cases.items(), results):
        np.testing.assert_allclose(actual, expected.ravel(), rtol=1e-6, atol=1e-37, err_msg=text)


@pytest.mark.parametrize("api", ["vulkan", "opencl"])
def test_half_functions_link_and_round(api):
    require_new_tools()
    x = np.linspace(0.25, 3, 16).astype(np.float16)
    wide = x.astype(np.float64)
    cases = {
        "fmax(x, 1.5h)": np.fmax(wide, 1.5),
        "mad(x, 2.0h, x)": 3 * wide,
        "fma(x, x, x)": wide * wide + wide,
        "sqrt(fabs(-x))": np.sqrt(wide),
        "exp(x)": np.exp(wide),
        "pow(x, x)": wide**wide,
        "copysign(round(x), -x)": -np.floor(wide + 0.5),
        "nextafter(x, 9.0h)": np.nextafter(x, np.float16(9)),
        "frexp(x, &e)": np.frexp(wide)[0],
    }
    body = "half x = xs[i]; int e;" + "".join(
        f"out[{16 * row} + i] = {text};" for row, text in enumerate(cases)
    )
    out = np.zeros((len(cases), 16), np.float16)
    out = run("global half *xs, global half *out", body, [x, out], 16, api)[1]
    np.testing.assert_allclose(out, list(cases.values()), rtol=2**-10)


PRINTS = """kernel void test(global float2 *x) {
  printf("%s %hhd%% %5.2f %v2hlf\\n", "100%", (char)x[0].x, x[0].y, x[1]);
}"""


def test_printf_becomes_debug_printf():
    module = compile_file(clang_bitcode(PRINTS), "vulkan", "--printf", "debug")
    assert 'OpString "100%% %d%% %5.2f %f,%f\n"' in module.disassemble()
    assert "Float64" not in module.capabilities()


def test_debug_printf_needs_an_extension_before_vulkan_1_3():
    messages = refusal(PRINTS, "vulkan1.1", "--printf", "debug", suffix=".cl")
    assert "--ext SPV_KHR_non_semantic_info" in messages
