"""The complex dialect, on large and small values, against numpy in extended precision."""

import numpy as np
import pytest

from mlir_kernels import mlir_type, pairs, report, run_cases


def log1p(z):
    x, y = z.real, z.imag
    real = np.where(abs(z) < 0.5, np.log1p(x * (2 + x) + y * y) / 2, np.log(abs(1 + z)))
    return real + 1j * np.arctan2(y, 1 + x)


def expm1(z):
    return np.where(abs(z) < 1, 2 * np.exp(z / 2) * np.sinh(z / 2), np.exp(z) - 1)


def atan2(y, x):
    return -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y))


UNARY = {
    "neg": np.negative, "conj": np.conj, "sqrt": np.sqrt, "rsqrt": lambda z: 1 / np.sqrt(z),
    "sign": lambda z: np.where(z == 0, z, z / abs(z)), "log": np.log, "log1p": log1p,
    "exp": np.exp, "expm1": expm1, "sin": np.sin, "cos": np.cos, "tan": np.tan, "tanh": np.tanh,
}  # fmt: skip
PERIODIC_IN = {"exp": "imag", "expm1": "imag", "tanh": "imag", "sin": "real", "cos": "real"}
PERIODIC_IN |= {"tan": "real"}
PARTS = {"abs": np.abs, "angle": np.angle, "re": np.real, "im": np.imag}
SETTINGS = [("vulkan", "c8"), ("vulkan", "c16"), ("opencl", "c8")]


def complexes(real, imaginary, dtype):
    z = np.zeros(len(real), dtype)
    z.real, z.imag = real, imaginary
    return z


def check(setting, dtype, inputs, rows, tolerance):
    """A row is (text, expected, where it counts). Each part may be off by a share of the whole."""
    cases = [text for text, _, _ in rows]
    actual = run_cases(setting, cases, inputs, dtype)
    info, is_right = np.finfo(dtype), []
    for got, (_, wanted, counts) in zip(actual, rows):
        with np.errstate(all="ignore"):
            fits = np.maximum(abs(wanted.real), abs(wanted.imag)) < info.max
            is_near = abs(got - wanted) <= tolerance * info.eps * abs(wanted) + 4 * info.tiny
        assert np.count_nonzero(fits & counts) > len(got) // 8
        is_right.append(is_near | ~fits | ~counts)
    report(cases, inputs, actual, [wanted for _, wanted, _ in rows], is_right)


def extremes(dtype):
    info = np.finfo(dtype)
    return [info.max * 0.7, -info.max**0.75, info.tiny * 16, -info.tiny**0.75]


@pytest.mark.parametrize("setting, dtype", SETTINGS)
def test_functions_of_one_number(setting, dtype):
    t, info = mlir_type(dtype), np.finfo(dtype)
    overflow = np.log(info.max) + 0.2  # e to this does not fit, but its product with a sine may.
    edges = [0, 1e-9, -1e-4, 0.6, 0.8, 1, -1, -2.5, 30, overflow, -overflow, *extremes(dtype)]
    z = complexes(*pairs(edges, info.dtype), dtype)
    wide, everywhere = z.astype(np.clongdouble), np.ones(len(z), bool)
    rows = []
    with np.errstate(all="ignore"):
        for name, function in UNARY.items():
            counts = abs(getattr(z, PERIODIC_IN[name])) < 50 if name in PERIODIC_IN else everywhere
            rows.append((f"%r = complex.{name} %z : {t}", function(wide), counts))
        for name, function in PARTS.items():
            text = f"%t = complex.{name} %z : {t}\n%r = complex.create %t, %t : {t}"
            rows.append((text, function(wide) * (1 + 1j), everywhere))
        for n in (0, 1, 5, -3):
            text = f"%t = arith.constant {n} : i32\n%r = complex.powi %z, %t : {t}, i32"
            rows.append((text, wide**n, everywhere))
    bits = f"i{2 * info.bits}"
    text = f"%t = complex.bitcast %z : {t} to {bits}\n%r = complex.bitcast %t : {bits} to {t}"
    rows.append((text, wide, everywhere))
    part = f"f{info.bits}"
    text = f"%r = complex.constant [1.5 : {part}, -2.0 : {part}] : {t}"
    rows.append((text, np.full(len(z), 1.5 - 2j), everywhere))
    check(setting, dtype, {"z": z}, rows, tolerance=128)


@pytest.mark.parametrize("setting, dtype", SETTINGS)
def test_functions_of_two_numbers(setting, dtype):
    t = mlir_type(dtype)
    huge, large, tiny, small = extremes(dtype)
    real = [0, 1, 0, -2.5, 0.3, 1.5, huge, large, tiny, small, large, 2]
    imaginary = [0, 0, -1.25, 0.5, -0.4, 2, -huge, large / 3, tiny, -small * 7, 1, small]
    x, y = pairs(complexes(real, imaginary, dtype), dtype)
    a, b = x.astype(np.clongdouble), y.astype(np.clongdouble)
    everywhere, is_modest = np.ones(len(a), bool), (abs(a) < 9) & (abs(b) < 9)
    with np.errstate(all="ignore"):
        table = {
            "add": (a + b, everywhere),
            "sub": (a - b, everywhere),
            "mul": (a * b, everywhere),
            "div": (a / b, everywhere),
            "pow": (a**b, is_modest & ((abs(a) > 0.1) | (a == 0))),
            # The formula itself cancels where the result is small, and has cuts on the axes.
            "atan2": (atan2(a, b), (abs(atan2(a, b)) > 0.1) & (a.real * b.real != 0)),
        }
    rows = [(f"%r = complex.{name} %x, %y : {t}", *row) for name, row in table.items()]
    for name, holds in (("eq", a == b), ("neq", a != b)):
        text = f"%t = complex.{name} %x, %y : {t}\n%r = arith.select %t, %x, %y : {t}"
        rows.append((text, np.where(holds, a, b), everywhere))
    check(setting, dtype, {"x": x, "y": y}, rows, tolerance=128)


def test_infinities_zeros_and_nans(api):
    inf, nan = np.inf, np.nan
    table = {
        "div %x, %y": [((1, 2), (0, 0), (inf, inf)), ((1, 2), (inf, -inf), (0, 0))],
        "sqrt %x": [((-4, -0.0), None, (0, -2)), ((nan, inf), None, (inf, inf))],
        "exp %x": [((-inf, 1), None, (0, 0)), ((inf, 0), None, (inf, 0))],
        "log %x": [((0, 0), None, (-inf, 0)), ((inf, nan), None, (inf, nan))],
        "tanh %x": [((inf, 1), None, (1, 0)), ((nan, 1), None, (nan, nan))],
        "rsqrt %x": [((inf, 1), None, (0, 0))],
        "pow %x, %y": [((0, 0), (0, 0), (1, 0)), ((nan, 1), (0, 0), (1, 0))],
        "sign %x": [((0, 0), None, (0, 0))],
    }
    entries = [(row, *entry) for row, group in enumerate(table.values()) for entry in group]
    rows, x, y, wanted = zip(*entries)
    y = [given or (1, 0) for given in y]
    inputs = {"x": complexes(*zip(*x), "c8"), "y": complexes(*zip(*y), "c8")}
    cases = [f"%r = complex.{text} : complex<f32>" for text in table]
    actual = run_cases(api, cases, inputs, "c8")[rows, range(len(rows))]
    np.testing.assert_allclose(np.stack([actual.real, actual.imag], axis=1), wanted, rtol=1e-6)
