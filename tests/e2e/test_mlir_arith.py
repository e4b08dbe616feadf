"""The integer and float ops of arith, math and index, on edge values, against Python and numpy."""

import math
import operator

import numpy as np
import pytest

from harness import require_new_tools
from mlir_kernels import SETTINGS, are_close, pairs, report, run_cases

COMPARISONS = {"eq": operator.eq, "ne": operator.ne, "lt": operator.lt, "le": operator.le}
COMPARISONS |= {"gt": operator.gt, "ge": operator.ge}


def truncating_divide(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def integer_ops(width):
    """Rows of (arith name, index name, whether signed, reference). None means undefined."""
    lowest = -(2 ** (width - 1))

    def dividing(function):
        return lambda a, b: None if b == 0 or (a, b) == (lowest, -1) else function(a, b)

    def shifting(function):
        return lambda a, b: function(a, b) if 0 <= b < width else None

    def power(a, b):
        if b < 0:
            return None if a == 0 else pow(a, -b, 2**width) if abs(a) == 1 else 0
        return pow(a, b, 2**width)

    return [
        ("arith.addi", "add", False, operator.add),
        ("arith.subi", "sub", False, operator.sub),
        ("arith.muli", "mul", False, operator.mul),
        ("arith.andi", "and", False, operator.and_),
        ("arith.ori", "or", False, operator.or_),
        ("arith.xori", "xor", False, operator.xor),
        ("arith.divsi", "divs", True, dividing(truncating_divide)),
        ("arith.divui", "divu", False, dividing(operator.floordiv)),
        ("arith.remsi", "rems", True, dividing(lambda a, b: a - b * truncating_divide(a, b))),
        ("arith.remui", "remu", False, dividing(operator.mod)),
        ("arith.ceildivsi", "ceildivs", True, dividing(lambda a, b: -(-a // b))),
        ("arith.ceildivui", "ceildivu", False, dividing(lambda a, b: -(-a // b))),
        ("arith.floordivsi", "floordivs", True, dividing(operator.floordiv)),
        ("arith.shli", "shl", False, shifting(operator.lshift)),
        ("arith.shrsi", "shrs", True, shifting(operator.rshift)),
        ("arith.shrui", "shru", False, shifting(operator.rshift)),
        ("arith.minsi", "mins", True, min),
        ("arith.minui", "minu", False, min),
        ("arith.maxsi", "maxs", True, max),
        ("arith.maxui", "maxu", False, max),
        ("math.ipowi", None, True, power),
    ]


def comparisons():
    for name, function in COMPARISONS.items():
        for prefix in [""] if name in ("eq", "ne") else ["s", "u"]:
            yield prefix + name, prefix == "s", function


def divisor_for(name, signed):
    # On a CPU, an undefined division would stop the whole kernel.
    return ("%s" if signed else "%u") if "div" in name or "rem" in name else "%y"


def integer_cases(width):
    """Rows of (text, whether signed, reference), on %x and %y. The text defines `%tr`."""
    t = f"i{width}"
    for name, _, signed, function in integer_ops(width):
        yield f"%tr = {name} %x, {divisor_for(name, signed)} : {t}", t, signed, function
    for predicate, signed, function in comparisons():
        yield f"%tr = arith.cmpi {predicate}, %x, %y : {t}", "i1", signed, function
    yield f"%tr, %t = arith.addui_extended %x, %y : {t}, i1", t, False, operator.add
    carry = f"%t, %tr = arith.addui_extended %x, %y : {t}, i1"
    yield carry, "i1", False, lambda a, b: a + b >> width
    for name, signed in (("mulsi", True), ("mului", False)):
        product = f"arith.{name}_extended %x, %y : {t}"
        yield f"%tr, %t = {product}", t, signed, operator.mul
        yield f"%t, %tr = {product}", t, signed, lambda a, b: a * b >> width
    yield f"%tr = math.absi %x : {t}", t, True, lambda a, _: abs(a)
    yield f"%tr = math.ctpop %x : {t}", t, False, lambda a, _: a.bit_count()
    yield f"%tr = math.ctlz %x : {t}", t, False, lambda a, _: width - a.bit_length()
    trailing = f"%tr = math.cttz %x : {t}"
    yield trailing, t, False, lambda a, _: (a & -a).bit_length() - 1 if a else width
    chosen = f"%t = arith.cmpi ult, %x, %y : {t}\n%tr = arith.select %t, %y, %x : {t}"
    yield chosen, t, False, max
    if width < 64:
        yield f"%tr = arith.extsi %x : {t} to i64", "i64", True, lambda a, _: a
    for name, signed in (("sitofp", True), ("uitofp", False)):
        text = f"%t = arith.{name} %x : {t} to f32\n%tr = arith.bitcast %t : f32 to i32"
        yield text, "i32", signed, lambda a, _: int(np.array(a).astype(np.float32).view(np.uint32))


def index_cases(width):
    for _, name, signed, function in integer_ops(width):
        if name:
            yield f"%tr = index.{name} %x, {divisor_for(name, signed)}", "index", signed, function
    for predicate, signed, function in comparisons():
        yield f"%tr = index.cmp {predicate}(%x, %y)", "i1", signed, function
    yield "%tr = index.sizeof", "index", False, lambda a, b: width
    yield "%tr = index.constant -5", "index", False, lambda a, b: -5
    yield "%tr = index.bool.constant true", "i1", False, lambda a, b: 1
    for name, signed in (("index.casts", True), ("index.castu", False)):
        yield f"%tr = {name} %x : index to i64", "i64", signed, lambda a, _: a
    for name, signed in (("arith.index_cast", True), ("arith.index_castui", False)):
        yield f"%tr = {name} %x : index to i64", "i64", signed, lambda a, _: a
        text = f"%t = {name} %x : index to i8\n%tr = {name} %t : i8 to index"
        yield text, "index", False, lambda a, _, s=signed: (a + 128 * s) % 256 - 128 * s


def convert(name, value, source, target):
    if source == target:
        return f"{name} = arith.ori {value}, {value} : {source}"
    op = "index_castui" if "index" in (source, target) else "extui" if target == "i64" else "trunci"
    return f"{name} = arith.{op} {value} : {source} to {target}"


def check_integers(setting, t, width, rows, options=()):
    top = 2 ** (width - 1)
    edges = (0, 1, 2, 3, 7, width - 1, -1, -2, -7, top, top - 1, top + 1, 0x5A5A5A5A5A5A5A5A)
    a, b = pairs(sorted({value % 2**width for value in edges}), np.uint64)
    is_undefined = (b == 0) | ((a == top) & (b == 2**width - 1))
    inputs = {"a": a, "b": b, "c": np.where(is_undefined, np.uint64(1), b), "d": np.maximum(b, 1)}
    prelude = "\n".join(convert(f"%{n}", f"%{v}", "i64", t) for n, v in zip("xysu", inputs))
    cases = [f"{text}\n{convert('%r', '%tr', result, 'i64')}" for text, result, _, _ in rows]
    actual = run_cases(setting, cases, inputs, np.uint64, prelude, options).tolist()

    expected = []
    for _, result, signed, function in rows:
        size = 2 ** (width if result == "index" else int(result[1:]))
        operands = [[(v ^ top) - top if signed else v for v in x.tolist()] for x in (a, b)]
        expected.append([v if v is None else v % size for v in map(function, *operands)])
    is_right = [[w is None or g == w for g, w in zip(*row)] for row in zip(actual, expected)]
    report(cases, inputs, actual, expected, is_right)


@pytest.mark.parametrize(
    "setting, width",
    [("vulkan", 1), ("vulkan", 8), ("vulkan", 32), ("vulkan", 64), ("opencl", 13), ("opencl", 64)]
    + [("vulkan-32-bit", 16), ("vulkan-32-bit", 64)],
)
def test_integers(setting, width):
    rows = list(integer_cases(width))
    if width == 1:  # The only divisor is -1, and dividing by it overflows.
        require_new_tools()  # Debian's lavapipe turns false into -0.0.
        rows = [row for row in rows if "divsi" not in row[0] and "remsi" not in row[0]]
    check_integers(setting, f"i{width}", width, rows)


@pytest.mark.parametrize("setting, width", [("vulkan", 32), ("vulkan", 64), ("opencl", 64)])
def test_index(setting, width):
    check_integers(setting, "index", width, list(index_cases(width)), ["--index-bits", width])


def minimum(a, b):
    return np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))


def round_away(a):
    whole = np.trunc(a)
    return np.copysign(whole + np.sign(a) * (np.abs(a - whole) >= 0.5), a)


def elementwise(function):
    return lambda a: np.array([function(float(x)) for x in a])


# Results that must be exact, down to the sign of a zero.
EXACT = {
    "arith.negf %a": lambda a, b: -a,
    "arith.minimumf %a, %b": minimum,
    "arith.maximumf %a, %b": lambda a, b: -minimum(-a, -b),
    "math.clampf %a to [%minus_two, %three]": lambda a, b: np.clip(a, -2, 3),
    "math.absf %a": lambda a, b: np.abs(a),
    "math.copysign %a, %b": np.copysign,
}
ROUNDED = {
    "arith.addf %a, %b": np.add,
    "arith.subf %a, %b": np.subtract,
    "arith.mulf %a, %b": np.multiply,
    "arith.divf %a, %b": np.divide,
    "arith.remf %a, %b": np.fmod,
    "arith.minnumf %a, %b": np.fmin,
    "arith.maxnumf %a, %b": np.fmax,
    "math.powf %a, %b": np.power,
    "math.atan2 %a, %b": np.arctan2,
    "math.fma %a, %three, %b": lambda a, b: a * 3 + b,
}
UNARY = {
    "acos": np.arccos, "acosh": np.arccosh, "asin": np.arcsin, "asinh": np.arcsinh,
    "atan": np.arctan, "atanh": np.arctanh, "erf": elementwise(math.erf),
    "erfc": elementwise(math.erfc), "round": round_away, "roundeven": np.rint,
    "rsqrt": lambda a: 1 / np.sqrt(a),
}  # fmt: skip
for plain in "cbrt ceil cos cosh exp exp2 expm1 floor log log10 log1p log2 sin sinh".split():
    UNARY[plain] = getattr(np, plain)
UNARY |= {"sqrt": np.sqrt, "tan": np.tan, "tanh": np.tanh, "trunc": np.trunc}


def float_inputs(dtype):
    large, small = {2: (1000, 1e-3), 4: (1e30, 1e-30), 8: (1e300, 1e-300)}[np.dtype(dtype).itemsize]
    edges = [0.0, -0.0, 0.5, -0.75, 1, -1, 2.5, -2.5, 3, -8, 9.75, small, large, -large]
    return dict(zip("ab", pairs([*edges, np.inf, -np.inf, np.nan], dtype)))


@pytest.mark.parametrize(
    "setting, dtype",
    [("vulkan", "f4"), ("vulkan", "f8"), ("vulkan-32-bit", "f2"), ("opencl", "f4")],
)
def test_floats(setting, dtype):
    inputs, info = float_inputs(dtype), np.finfo(dtype)
    t = f"f{info.bits}"
    rows = [(f"%r = {text} : {t}", function) for text, function in (EXACT | ROUNDED).items()]
    rows += [(f"%r = math.{name} %a : {t}", lambda a, _, f=f: f(a)) for name, f in UNARY.items()]
    rows.append((f"%r, %t = math.sincos %a : {t}", lambda a, _: np.sin(a)))
    rows.append((f"%t, %r = math.sincos %a : {t}", lambda a, _: np.cos(a)))
    for n in (0, 5, -3):
        text = f"%t = arith.constant {n} : i32\n%r = math.fpowi %a, %t : {t}, i32"
        rows.append((text, lambda a, _, n=n: a**n))
    cases = [text for text, _ in rows]
    prelude = f"%three = arith.constant 3.0 : {t}\n%minus_two = arith.constant -2.0 : {t}"
    actual = run_cases(setting, cases, inputs, dtype, prelude)

    a, b = (values.astype(np.float64) for values in inputs.values())
    with np.errstate(all="ignore"):
        expected = np.array([function(a, b) for _, function in rows]).astype(dtype)
    is_right = are_close(actual, expected, (2 if dtype == "f2" else 64) * info.eps, info.tiny)
    exact = slice(len(EXACT))
    is_right[exact] &= np.isnan(expected[exact]) | (
        (actual[exact] == expected[exact]) & (np.signbit(actual) == np.signbit(expected))[exact]
    )
    for row, case in enumerate(cases):
        # Vulkan bounds the error of these only for small angles.
        if any(f"math.{name} " in case for name in ("sin", "cos", "tan", "sincos")):
            is_right[row] |= (np.abs(a) > 1e6) & np.isfinite(a)
    report(cases, inputs, actual, expected, is_right)


@pytest.mark.parametrize("setting", SETTINGS)
def test_float_predicates_and_conversions(setting):
    inputs = float_inputs("f4")
    a, b = inputs.values()
    unordered = np.isnan(a) | np.isnan(b)
    tests = {"arith.cmpf ord, %a, %b": ~unordered, "arith.cmpf uno, %a, %b": unordered}
    tests |= {"arith.cmpf false, %a, %b": a < a, "arith.cmpf true, %a, %b": ~(a < a)}
    for name, function in COMPARISONS.items():
        tests[f"arith.cmpf o{name}, %a, %b"] = function(a, b) & ~unordered
        tests[f"arith.cmpf u{name}, %a, %b"] = function(a, b) | unordered
    tests |= {f"math.{name} %a": getattr(np, name)(a) for name in ("isnan", "isinf", "isfinite")}
    tests["math.isnormal %a"] = np.isfinite(a) & (a != 0)
    rows = [(f"%t = {text} : f32\n%r = arith.extui %t : i1 to i32", v) for text, v in tests.items()]

    fits = np.abs(a) < 100
    for name, defined in (("fptosi", fits), ("fptoui", fits & (a > -1))):
        whole = np.ma.masked_array(np.trunc(np.where(defined, a, 0)), ~defined)
        rows.append((f"%r = arith.{name} %a : f32 to i32", whole))
    with np.errstate(all="ignore"):
        third = a * np.float32(0.3)
        nearest = third.astype(np.float16)
    down = np.where(nearest > third, np.nextafter(nearest, np.float16(-np.inf)), nearest)
    up = np.where(nearest < third, np.nextafter(nearest, np.float16(np.inf)), nearest)
    modes = {"to_nearest_even": nearest, "downward": down, "upward": up}
    for mode, halves in (modes | {"toward_zero": np.where(third < 0, up, down)}).items():
        text = f"""%t = arith.truncf %third {mode} : f32 to f16
            %tb = arith.bitcast %t : f16 to i16
            %r = arith.extui %tb : i16 to i32"""
        is_open = np.isnan(a) | (abs(a) < 1e-9)  # A device may flush what is subnormal.
        rows.append((text, np.ma.masked_array(halves.view(np.uint16), is_open)))

    cases = [text for text, _ in rows]
    prelude = "%factor = arith.constant 0.3 : f32\n%third = arith.mulf %a, %factor : f32"
    actual = run_cases(setting, cases, inputs, np.int32, prelude)
    is_right = [np.ma.filled(row == wanted, True) for row, (_, wanted) in zip(actual, rows)]
    report(cases, inputs, actual, [wanted for _, wanted in rows], is_right)


# Exponent bits, fraction bits, bias, and the codes that are not finite.
SMALL_FLOATS = {
    "f8E5M2": (5, 2, 15, lambda code: code & 0x7F >= 0x7C),
    "f8E3M4": (3, 4, 3, lambda code: code & 0x7F >= 0x70),
    "f8E4M3FN": (4, 3, 7, lambda code: code & 0x7F == 0x7F),
    "f8E4M3FNUZ": (4, 3, 8, lambda code: code == 0x80),
    "f6E3M2FN": (3, 2, 3, lambda code: code < 0),
    "f4E2M1FN": (2, 1, 1, lambda code: code < 0),
}


def small_float_values(name):
    """The value of each code, or NaN where it is not finite."""
    exponent_bits, fraction_bits, bias, is_special = SMALL_FLOATS[name]
    codes = np.arange(2 ** (1 + exponent_bits + fraction_bits))
    exponent = codes >> fraction_bits & 2**exponent_bits - 1
    significand = codes % 2**fraction_bits / 2**fraction_bits + (exponent > 0)
    values = significand * 2.0 ** (np.maximum(exponent, 1) - bias)
    return np.where(is_special(codes), np.nan, np.where(codes < len(codes) // 2, values, -values))


def test_small_floats():
    codes = np.arange(512, dtype=np.int32)
    ties = np.outer(2.0 ** np.arange(-18, 14), np.arange(16, 32) / 16).ravel()
    x = (ties * np.where(codes % 3 == 0, -1, 1)).astype(np.float32)
    cases, expected = [], []
    for name in SMALL_FLOATS:
        values, bits = small_float_values(name), f"i{name[1]}"
        decoded = values[codes % len(values)]
        decode = f"""%ti = arith.trunci %code : i32 to {bits}
            %t = arith.bitcast %ti : {bits} to {name}"""
        cases.append(f"{decode}\n%r = arith.extf %t : {name} to f32")
        cases.append(f"{decode}\n%r = arith.scaling_extf %t, %scale : {name}, f32 to f32")
        expected += [decoded, 4 * decoded]
        # The even codes come first, so that they win a tie.
        finite = np.concatenate([values[::2], values[1::2]])
        finite = finite[np.isfinite(finite)]
        roundings = {"truncf %x : f32": x, "scaling_truncf %x, %scale : f32, f32": x / 4}
        for text, exact in roundings.items():
            cases.append(f"%t = arith.{text} to {name}\n%r = arith.extf %t : {name} to f32")
            nearest = finite[np.abs(exact[:, None] - finite).argmin(axis=1)]
            expected.append(np.where(np.abs(exact) <= finite.max(), nearest, np.nan))
    inputs = {"code": codes, "x": x}
    actual = run_cases("vulkan", cases, inputs, np.float32, "%scale = arith.constant 4.0 : f32")
    report(cases, inputs, actual, expected, (actual == expected) | np.isnan(expected))
    for row, name in zip(actual[::4], SMALL_FLOATS):
        assert (np.isfinite(row) == np.resize(np.isfinite(small_float_values(name)), 512)).all()
