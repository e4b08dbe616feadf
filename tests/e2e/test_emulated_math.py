"""OpenCL's floating-point functions on Vulkan, against the C library in long double.

`pytest -s` prints the largest error of each function, as docs/emulation.md gives it.
"""

import ctypes
import ctypes.util
import functools
import itertools
import math
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from harness import NARROW_AND_WIDE, clang_bitcode, compile_file, require_new_tools, unavailable
from loose_device import on_loose_device

COUNT = 4096
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
DTYPES = {"float": np.float32, "double": np.float64}
PI = 4 * np.arctan(np.longdouble(1))


def libm(name, arity=1):
    function = getattr(LIBM, f"{name}l")
    function.argtypes, function.restype = [ctypes.c_longdouble] * arity, ctypes.c_longdouble
    return lambda x, y, n: np.array([function(*row[:arity]) for row in zip(x, y)])


def sinpi(x):
    within = np.fmod(np.longdouble(x), 2)
    halves = np.rint(within)
    value = np.sin((within - halves) * PI) * (1 - 2 * np.abs(np.fmod(halves, 2)))
    return np.where(value == 0, np.copysign(0, x), value)


def cospi(x):
    return sinpi(0.5 - np.abs(np.fmod(np.longdouble(x), 2))) + 0.0


def rootn(x, n):
    size = np.abs(np.longdouble(x)) ** (1 / np.longdouble(n))
    undefined = (n == 0) | ((x < 0) & (n % 2 == 0))
    return np.where(undefined, np.nan, np.where(n % 2 == 1, np.copysign(size, x), size))


def powr(x, y):
    indefinite = ((y == 0) & ((x == 0) | np.isinf(x))) | ((x == 1) & np.isinf(y))
    undefined = indefinite | (x < 0) | np.isnan(x) | np.isnan(y)
    return np.where(undefined, np.nan, np.abs(np.longdouble(x)) ** y)


def fract(x):
    below_one = np.nextafter(x.dtype.type(1), x.dtype.type(0))
    return np.where(
        np.isinf(x) | (x == 0), np.copysign(0, x), np.minimum(x - np.floor(x), below_one)
    )


def quotient_bits(x, y):
    def bits(a, b):
        if not math.isfinite(a) or not math.isfinite(b) or b == 0:
            return 0
        quotient = round(Fraction(float(a)) / Fraction(float(b)))
        return abs(quotient) % 128 * (1 if quotient >= 0 else -1)

    return np.array([bits(a, b) for a, b in zip(x, y)])


def ilogb(x):
    return np.where(x == 0, -(2**31), np.where(np.isfinite(x), np.frexp(x)[1] - 1, 2**31 - 1))


# An expression in x, y and n; the largest error in units in the last place; and the reference.
CASES = {
    **{
        f"{name}(x)": (ulps, libm(name))
        for ulps, names in {
            0: "ceil floor trunc rint round fabs logb",
            2: "cbrt log1p",
            3: "exp exp2 exp10 expm1 log log2 log10 sqrt",
            4: "sin cos sinh cosh asinh acosh asin acos",
            5: "tan tanh atanh atan",
            16: "erf erfc tgamma",
        }.items()
        for name in names.split()
    },
    **{
        f"{name}(x, y)": (ulps, libm(name, 2))
        for ulps, names in {
            0: "fmod remainder copysign",
            1: "fdim",
            4: "hypot",
            6: "atan2",
            16: "pow",
        }.items()
        for name in names.split()
    },
    "x / y": (2.5, lambda x, y, n: np.longdouble(x) / y),
    "rsqrt(x)": (2, lambda x, y, n: 1 / np.sqrt(np.longdouble(x))),
    "fmin(x, y) + 0": (0, lambda x, y, n: np.fmin(x, y)),
    "fmax(x, y) + 0": (0, lambda x, y, n: np.fmax(x, y)),
    "nextafter(x, y)": (0, lambda x, y, n: np.nextafter(x, y)),
    "ldexp(x, n)": (0, lambda x, y, n: np.ldexp(x, n)),
    "pown(x, n)": (16, lambda x, y, n: np.longdouble(x) ** n),
    "rootn(x, n)": (16, lambda x, y, n: rootn(x, n)),
    "powr(x, y)": (16, lambda x, y, n: powr(x, y)),
    "sinpi(x)": (4, lambda x, y, n: sinpi(x)),
    "cospi(x)": (4, lambda x, y, n: cospi(x)),
    "tanpi(x)": (6, lambda x, y, n: sinpi(x) / cospi(x)),
    "asinpi(x)": (5, lambda x, y, n: np.arcsin(np.longdouble(x)) / PI),
    "acospi(x)": (5, lambda x, y, n: np.arccos(np.longdouble(x)) / PI),
    "atanpi(x)": (5, lambda x, y, n: np.arctan(np.longdouble(x)) / PI),
    "atan2pi(x, y)": (6, lambda x, y, n: np.arctan2(np.longdouble(x), y) / PI),
    "degrees(x)": (2, lambda x, y, n: np.longdouble(x) * (180 / PI)),
    "sign(x)": (0, lambda x, y, n: np.where(np.isnan(x), 0, np.copysign(np.sign(x), x))),
    "fract(x, &t)": (0, lambda x, y, n: fract(x)),
    "modf(x, &t)": (0, lambda x, y, n: np.modf(x)[0]),
    "(modf(x, &t), t)": (0, lambda x, y, n: np.modf(x)[1]),
    "frexp(x, &e)": (0, lambda x, y, n: np.frexp(x)[0]),
    "(frexp(x, &e), e)": (0, lambda x, y, n: np.frexp(x)[1]),
    "(remquo(x, y, &e), e)": (0, lambda x, y, n: quotient_bits(x, y)),
    "ilogb(x)": (0, lambda x, y, n: ilogb(x).astype(x.dtype)),
    "length((T2)(x, y))": (
        4,
        lambda x, y, n: np.sqrt(np.longdouble(x) ** 2 + np.longdouble(y) ** 2),
    ),
    "isordered(x, y) + 2 * islessgreater(x, y)": (
        0,
        lambda x, y, n: ((x == x) & (y == y)) + 2 * ((x < y) | (x > y)),
    ),
    "isnormal(x) + 2 * isfinite(x) + 4 * signbit(x)": (
        0,
        lambda x, y, n: (
            np.isfinite(x) * (2 + (np.abs(x) >= np.finfo(x.dtype).tiny)) + 4 * np.signbit(x)
        ),
    ),
}
# These are the device's own where it bounds them, and its steps double past a power of two.
LOOSE_CASES = CASES | {text: (4.5, CASES[text][1]) for text in ("x / y", "rsqrt(x)")}


@functools.cache
def operands(dtype):
    """All pairs of edge values, then random ones of many sizes. None is subnormal."""
    info, random = np.finfo(dtype), np.random.default_rng(5)
    sizes = [0, 0.5, 1, 1 - info.epsneg, 1 + info.eps, 1.5, 2, 2.5, 3, 10, 88.5, 709.5, 2**23 + 1]
    sizes += [1e-20, 1e30, info.tiny * 2**30, info.max / 8, info.max, np.inf]
    edges = [sign * size for size in sizes for sign in (1, -1)] + [np.nan, -0.0]
    pairs = np.array(list(itertools.product(edges, edges))).T
    share = -(-(COUNT - pairs.shape[1]) // 6)
    signs = random.choice([-1, 1], (2, share))
    parts = [random.uniform(-limit, limit, (2, share)) for limit in (1, 3, 30, 180)]
    parts += [
        signs * 2 ** random.uniform(-limit, limit, (2, share)) for limit in (20, info.maxexp - 30)
    ]
    x, y = np.concatenate([pairs, *parts], axis=1)[:, :COUNT].astype(dtype)
    n = np.where(
        random.random(COUNT) < 0.7,
        random.integers(-9, 10, COUNT),
        random.integers(-300, 300, COUNT),
    )
    return x, y, n.astype(np.int32)


def subnormal_operands(dtype):
    info = np.finfo(dtype)
    small = [info.smallest_subnormal, *(info.tiny * dtype(part) for part in (0.003, 0.99, 1.25))]
    sizes = [*small, 0, 0.5, 1, 3, 1e30, np.inf]
    edges = [sign * dtype(size) for size in sizes for sign in (1, -1)]
    x, y = np.resize(np.array(list(itertools.product(edges, edges)), dtype), (448, 2)).T
    return x, y, np.resize(np.int32([-3, -2, -1, 0, 1, 2, 30]), len(x))


def compile_all(expressions, scalar, *options):
    lines = [f"out[{row} * count + i] = {text};" for row, text in enumerate(expressions)]
    source = f"""typedef {scalar} T; typedef {scalar}2 T2;
        kernel __attribute__((reqd_work_group_size(64, 1, 1)))
        void test(global T *xs, global T *ys, global int *ns, global T *out) {{
          int i = get_global_id(0), count = get_global_size(0), n = ns[i], e;
          T x = xs[i], y = ys[i], t;
          {" ".join(lines)}
        }}"""
    return compile_file(clang_bitcode(source), "vulkan", *options)


def results_of(module, rows, x, y, n):
    return module.run(x, y, n, np.zeros((rows, len(x)), x.dtype), groups=len(x) // 64)[3]


def evaluate(expressions, scalar, *options):
    module = compile_all(expressions, scalar, *options)
    return results_of(module, len(expressions), *operands(DTYPES[scalar]))


def errors_in_ulps(actual, exact, signed_zeros=True, may_flush=True):
    """Infinite for a wrong special value."""
    info = np.finfo(actual.dtype)
    exact = np.longdouble(exact)
    rounded = exact.astype(actual.dtype)
    ulp = np.spacing(np.minimum(np.abs(rounded), info.max / 1.5))
    # An overflow stands for the first number past the finite ones.
    past = np.longdouble(2) ** info.maxexp
    difference = np.clip(np.longdouble(actual), -past, past) - np.clip(exact, -past, past)
    errors = np.nan_to_num(np.abs(difference) / ulp, nan=np.inf, posinf=np.inf)
    if may_flush:
        errors[(np.abs(exact) < info.tiny) & (np.abs(actual) <= info.tiny)] = 0
    errors[np.isinf(exact) & (actual != exact)] = np.inf
    errors[(np.isinf(rounded) & (actual == rounded)) | (np.isnan(actual) & np.isnan(exact))] = 0
    if signed_zeros:
        errors[(exact == 0) & (np.signbit(actual) != np.signbit(exact))] = np.inf
    return errors


def check_bounds(module, cases, inputs, measure):
    """`measure` gives the errors of a case's results."""
    failures = []
    results = results_of(module, len(cases), *inputs)
    for (text, (limit, reference)), actual in zip(cases.items(), results):
        errors = measure(text, reference, actual)
        at = errors.argmax()
        print(f"{actual.dtype} {text}: {errors[at]:.1f}")
        if errors[at] > limit:
            given = ", ".join(str(each[at]) for each in inputs)
            failures.append(f"{text} at {given}: {actual[at]}, not {reference(*inputs)[at]}")
    assert not failures, "\n".join(failures)


def against(inputs, may_flush=True):
    return lambda text, reference, actual: errors_in_ulps(
        actual, reference(*inputs), not text.endswith("+ 0"), may_flush
    )


@functools.cache
def all_functions(scalar):
    require_new_tools()
    return compile_all(list(CASES), scalar)


@pytest.mark.parametrize("scalar", DTYPES)
@np.errstate(all="ignore")
def test_functions_meet_opencl_accuracy(scalar):
    inputs = operands(DTYPES[scalar])
    check_bounds(all_functions(scalar), CASES, inputs, against(inputs))


@pytest.mark.parametrize("direction", [1, -1])
@np.errstate(all="ignore")
def test_accuracy_holds_on_the_loosest_device(direction):
    module, inputs = all_functions("float"), operands(np.float32)
    assert not re.search(r" (Sin|Cos|Tan|Exp|Log|Pow|A(sin|cos|tan)) %", module.disassemble())
    check_bounds(on_loose_device(module, direction), LOOSE_CASES, inputs, against(inputs))


@pytest.mark.parametrize("scalar", DTYPES)
@np.errstate(all="ignore")
def test_subnormals_are_kept_or_flushed(scalar):
    x, y, n = inputs = subnormal_operands(DTYPES[scalar])

    def readings(value):
        is_subnormal = (np.abs(value) < np.finfo(value.dtype).tiny) & (value != 0)
        return [value] + [np.where(is_subnormal, value.dtype.type(z), value) for z in (0.0, -0.0)]

    def least_errors(text, reference, actual):
        pairs = itertools.product(readings(x), readings(y))
        return np.min([errors_in_ulps(actual, reference(a, b, n), False) for a, b in pairs], axis=0)

    # Adding zero would flush the result.
    cases = {text.removesuffix(" + 0"): case for text, case in CASES.items()}
    require_new_tools()
    check_bounds(compile_all(list(cases), scalar), cases, inputs, least_errors)


@pytest.mark.parametrize("scalar", DTYPES)
@np.errstate(all="ignore")
def test_subnormals_are_preserved_on_request(scalar, monkeypatch):
    require_new_tools()
    drivers = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if not drivers:
        unavailable("needs Debian's lavapipe, which keeps subnormal numbers")
    monkeypatch.setenv("VK_DRIVER_FILES", str(drivers[0]))
    # That driver loses the quotient's last bit where some invocations leave the loop early.
    cases = {text: case for text, case in LOOSE_CASES.items() if "remquo" not in text}
    module = on_loose_device(compile_all(list(cases), scalar, "--denormals", "preserve"), 1)
    inputs = subnormal_operands(DTYPES[scalar])
    check_bounds(module, cases, inputs, against(inputs, may_flush=False))


@np.errstate(all="ignore")
def test_angles_next_to_right_angles():
    """Where reduction cancels most: near the first 4,096 right angles, and the worst huge ones."""
    require_new_tools()
    near = (np.arange(1, 4097) * PI / 2).astype(np.float32)
    worst = np.float32([7.729179e28, 2.1999385e10, 1.522789e12, 4095.9998, 4096])
    x = np.resize(np.concatenate([worst, near, np.nextafter(near, np.float32(0))]), 129 * 64)
    inputs = x, x, np.zeros(len(x), np.int32)
    cases = {text: CASES[text] for text in ("sin(x)", "cos(x)", "tan(x)")}
    module = compile_all(list(cases), "float")
    assert not module.capabilities() & {"Int64", "Float64"}
    for each in module, on_loose_device(module, 1):
        check_bounds(each, cases, inputs, against(inputs))


@pytest.mark.parametrize("scalar", DTYPES)
@np.errstate(all="ignore")
def test_lgamma_has_a_small_absolute_error(scalar):
    require_new_tools()
    x, y, n = operands(DTYPES[scalar])
    logarithm, sign = evaluate(["lgamma(x)", "(lgamma_r(x, &e), e)"], scalar)
    tolerance = 32 * np.finfo(x.dtype).eps
    exact = libm("lgamma")(x, y, n).astype(x.dtype)
    np.testing.assert_allclose(logarithm, exact, rtol=tolerance, atol=tolerance)
    between_poles = np.isfinite(x) & (x != np.floor(x))
    expected = np.where((x < 0) & (np.floor(x) % 2 == 1), -1, 1)
    np.testing.assert_array_equal(sign[between_poles], expected[between_poles])
    assert not sign[np.isfinite(x) & (x <= 0) & ~between_poles].any()


@np.errstate(all="ignore")
def test_f64_needs_no_64_bit_integers():
    require_new_tools()
    x, y, n = operands(np.float64)
    cases = {text: CASES[text] for text in ("sin(x)", "log(x)", "fmod(x, y)")}
    results = evaluate(list(cases), "double", "--without", NARROW_AND_WIDE)
    for (limit, reference), actual in zip(cases.values(), results):
        assert errors_in_ulps(actual, reference(x, y, n)).max() <= limit
