"""Each float operation rounds as its source says, unless its flags allow less."""

import itertools
import math
import re
from fractions import Fraction

import numpy as np
import pytest

from harness import NARROW_AND_WIDE, compile_text, require_new_tools
from loose_device import on_loose_device

LLVM_TYPES = {np.float16: "half", np.float32: "float", np.float64: "double"}
ROUNDINGS = ("tonearest", "towardzero", "upward", "downward", "tonearestaway")


def mapping(body, inputs, output, target, *options, declarations=()):
    """A kernel that makes each `%r` of its output from `%x0`, `%x1` and so on."""
    types = [*inputs, output]
    lines = ["%wide = call i64 @_Z13get_global_idj(i32 0)", "%i = trunc i64 %wide to i32"]
    for n, each in enumerate(types):
        lines.append(f"%at{n} = getelementptr {each}, ptr addrspace(1) %p{n}, i32 %i")
    lines += [f"%x{n} = load {each}, ptr addrspace(1) %at{n}" for n, each in enumerate(inputs)]
    lines += [body, f"store {output} %r, ptr addrspace(1) %at{len(inputs)}", "ret void"]
    params = ", ".join(f"ptr addrspace(1) %p{n}" for n in range(len(types)))
    text = "\n".join(
        ['target triple = "spir64"', "declare spir_func i64 @_Z13get_global_idj(i32)"]
        + [*declarations, f"define spir_kernel void @test({params}) {{", *lines, "}"]
    )
    return compile_text(text, target, *options, suffix=".ll")


def apply(module, dtype, *arrays, columns=1):
    count = len(arrays[0])
    out = np.zeros((count, columns) if columns > 1 else count, dtype)
    return module.run(*arrays, out, groups=count, local=1)[-1]


def rounded(exact, dtype, rounding="tonearest"):
    """A fraction that is not zero, as a float."""
    info, size = np.finfo(dtype), abs(exact)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    is_outward = rounding == ("upward" if exact > 0 else "downward")
    is_nearest = rounding.startswith("tonearest")
    if rounding == "tonearest":
        steps = round(size / unit)
    else:
        steps = math.floor(size / unit + Fraction(1, 2)) if is_nearest else size // unit
        steps += is_outward and size % unit != 0
    largest = Fraction(float(info.max))
    value = min(steps * unit, largest)
    overflows = steps * unit > largest and (is_nearest or is_outward)
    return dtype(math.inf if overflows else float(value)) * dtype(1 if exact > 0 else -1)


def assert_same(actual, expected, *inputs):
    """Bit for bit, but for the payload of a NaN."""
    expected = np.asarray(expected, actual.dtype)
    same = (actual == expected) & (np.signbit(actual) == np.signbit(expected))
    wrong = np.flatnonzero(~(same | (np.isnan(actual) & np.isnan(expected))))
    assert not wrong.size, [(*(x[i] for x in inputs), actual[i], expected[i]) for i in wrong[:4]]


@np.errstate(all="ignore")
def hard_triples(dtype):
    """Edges, any bits, sums that cancel, and products that lie halfway between two floats."""
    info, random = np.finfo(dtype), np.random.default_rng(7)
    edges = [0, -0.0, 1, -1.5, info.max, -info.max, info.tiny, np.inf, -np.inf, np.nan]
    parts = [np.array(list(itertools.product(edges, repeat=3)), dtype).T]
    parts.append(np.frombuffer(random.bytes(3 * 300 * info.bits // 8), dtype).reshape(3, -1))
    x, y = random.uniform(-4, 4, (2, 200)).astype(dtype)
    parts += [[x, y, -x * y], [x, y, x * dtype(2.0**-info.nmant)]]
    parts.append([x * info.tiny, y, y * info.tiny])
    odd = (1 + info.eps * np.arange(1, 200, 2)).astype(dtype) * dtype(2.0**12)
    parts.append([odd, np.full_like(odd, 1.5), np.resize([1, -1, -1], 100) * info.tiny])
    return np.concatenate([np.array(part, dtype) for part in parts], axis=1)


@np.errstate(all="ignore")
def fused(x, y, z, rounding="tonearest"):
    dtype = type(x)
    if not (np.isfinite(x) and np.isfinite(y)):
        return x * y + z
    if not np.isfinite(z):
        return z
    if exact := Fraction(float(x)) * Fraction(float(y)) + Fraction(float(z)):
        return rounded(exact, dtype, rounding)
    signs = np.signbit(x) != np.signbit(y), np.signbit(z)
    return dtype(-0.0 if (any(signs) if rounding == "downward" else all(signs)) else 0.0)


def is_subnormal(values):
    return (np.abs(values) < np.finfo(values.dtype).tiny) & (values != 0)


def fma_kernel(dtype, *options, flags=""):
    t = LLVM_TYPES[dtype]
    body = f"%r = call {flags} {t} @llvm.fma({t} %x0, {t} %x1, {t} %x2)"
    return mapping(body, [t] * 3, t, "vulkan", *options)


@pytest.mark.parametrize("dtype", LLVM_TYPES)
def test_fma_rounds_once(dtype):
    inputs = hard_triples(dtype)
    expected = np.array([fused(*row) for row in inputs.T])
    kept = ~is_subnormal(inputs).any(axis=0) & (np.abs(expected) != np.finfo(dtype).tiny)
    kept &= ~is_subnormal(expected)
    assert_same(apply(fma_kernel(dtype), dtype, *inputs)[kept], expected[kept], *inputs[:, kept])


def test_fma_rounds_once_on_a_device_that_does_not_fuse():
    module = fma_kernel(np.float32)
    assert not module.capabilities() & {"Int64", "Float64"}
    inputs = hard_triples(np.float32)
    inputs = inputs[:, ~is_subnormal(inputs).any(axis=0)]
    actual = apply(on_loose_device(module, 1), np.float32, *inputs)
    assert_same(actual, [fused(*row) for row in inputs.T], *inputs)


def test_fma_asks_the_device_once_outside_the_loop():
    source = """kernel void test(global float *x, int n) {
        float sum = 0;
        for (int i = 1; i <= n; i++) sum = fma(x[i], x[i], fma(x[i], 3.0f, sum));
        x[0] = sum; }"""
    module = compile_text(source, "vulkan", suffix=".cl")
    kernel = module.disassemble().split("%test = OpFunction")[1]
    assert kernel.count("OpFOrdGreaterThan") == 1
    assert kernel.index("OpFOrdGreaterThan") < kernel.index("OpLoopMerge")
    for each in module, on_loose_device(module, 1):
        assert each.run(np.float32([0, 1, 2, 3]), np.int32(3), local=1)[0][0] == 32


def test_fma_is_one_instruction_where_allowed():
    require_new_tools()
    text = fma_kernel(np.float32, "--ext", "SPV_KHR_fma").disassemble()
    assert text.count("OpFmaKHR") == 1 and "OpBranch" not in text
    for module in fma_kernel(np.float32, "--fast-math"), fma_kernel(np.float32, flags="afn"):
        assert module.disassemble().count(" Fma ") == 1 and "OpBranch" not in module.disassemble()


def constrained(name, t, operands, rounding):
    tail = f'metadata !"round.{rounding}", metadata !"fpexcept.ignore"'
    return f"call {t} @llvm.experimental.constrained.{name}({', '.join(operands)}, {tail})"


def gathered(t, calls):
    """Text that makes `%r` an array of the calls' results."""
    lines, last = [], "poison"
    for n, call in enumerate(calls):
        name = "%r" if n == len(calls) - 1 else f"%a{n}"
        lines += [f"%v{n} = {call}"]
        lines += [f"{name} = insertvalue [{len(calls)} x {t}] {last}, {t} %v{n}, {n}"]
        last = name
    return "\n".join(lines), f"[{len(calls)} x {t}]"


@np.errstate(all="ignore")
def quotient(x, y, rounding):
    if not (np.isfinite(x) and np.isfinite(y) and x and y):
        return x / y
    return rounded(Fraction(float(x)) / Fraction(float(y)), type(x), rounding)


@np.errstate(all="ignore")
def root(x, rounding):
    if not (np.isfinite(x) and x > 0):
        return np.sqrt(x)
    scaled = int(Fraction(float(x)) * 4**700)
    whole = math.isqrt(scaled)
    return rounded(Fraction(2 * whole + (whole**2 != scaled), 2**701), type(x), rounding)


@pytest.mark.parametrize("dtype", LLVM_TYPES)
@pytest.mark.parametrize("rounding", ROUNDINGS[1:])
def test_directed_arithmetic(dtype, rounding):
    api = "opencl" if rounding == "upward" else "vulkan"
    t, zero = LLVM_TYPES[dtype], dtype(0.0 if rounding == "downward" else -0.0)
    cases = {
        "fadd": (2, lambda x, y, z: fused(x, dtype(1), y, rounding)),
        "fmul": (2, lambda x, y, z: fused(x, y, zero, rounding)),
        "fma": (3, lambda x, y, z: fused(x, y, z, rounding)),
        "fdiv": (2, lambda x, y, z: quotient(x, y, rounding)),
        "sqrt": (1, lambda x, y, z: root(x, rounding)),
    }
    calls = [
        constrained(name, t, [f"{t} %x{n}" for n in range(arity)], rounding)
        for name, (arity, _) in cases.items()
    ]
    body, output = gathered(t, calls)
    inputs = hard_triples(dtype)[:, ::3]
    results = apply(mapping(body, [t] * 3, output, api), dtype, *inputs, columns=len(cases))
    for (_, reference), actual in zip(cases.values(), results.T):
        assert_same(actual, [reference(*row) for row in inputs.T], *inputs)


@np.errstate(all="ignore")
def around_halves(dtype):
    """Each side of the ties between neighbouring f16, at all sizes, and what overflows."""
    lower = np.arange(0, 0x7C00, 61, dtype=np.uint16)
    ties = (lower.view(np.float16).astype(dtype) + (lower + 1).view(np.float16)) / 2
    ties = np.concatenate([ties, dtype([65520, 65536, 1e30, np.finfo(dtype).max, 1e-30])])
    sizes = np.concatenate([ties, np.nextafter(ties, dtype(0)), np.nextafter(ties, dtype(np.inf))])
    return np.concatenate([sizes, -sizes, dtype([0, -0.0, np.nan])])


@pytest.mark.parametrize("options", [(), ("--without", "Float16")], ids=["native", "emulated"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
@np.errstate(all="ignore")
def test_conversions_to_half_round_to_nearest_even(dtype, options):
    """The result is widened again, which invites a driver to drop both conversions."""
    t = LLVM_TYPES.get(dtype, "i32")
    x = np.arange(-70000, 70000, 37, dtype=dtype) if t == "i32" else around_halves(dtype)
    body = f"""%h = {"sitofp" if t == "i32" else "fptrunc"} {t} %x0 to half
        %either = select i1 %x1, half %h, half 0.0
        %r = fpext half %either to float"""
    module = mapping("%x1 = icmp sge i32 %i, 0\n" + body, [t], "float", "vulkan", *options)
    assert_same(apply(module, np.float32, x), x.astype(np.float16), x)


def test_conversions_round_ties_away(api):
    calls = [
        constrained("fptrunc", "half", ["float %x0"], "tonearestaway"),
        constrained("sitofp", "half", ["i32 %x1"], "tonearestaway"),
    ]
    body, output = gathered("half", calls)
    x = np.float32([2049, -2049, 2051, 2048.5, 65520])
    n = np.int32([2049, -2049, 2051, 4097, 65520])
    actual = apply(mapping(body, ["float", "i32"], output, api), np.float16, x, n, columns=2)
    assert actual.T.tolist() == [[2050, -2050, 2052, size, np.inf] for size in (2048, 4096)]


@pytest.mark.parametrize("options", [(), ("--without", NARROW_AND_WIDE)], ids=["plain", "narrow"])
def test_eight_bit_floats_are_emulated(options):
    def mangled(name, parameter):
        return f"@_Z{len(name) + 16}__builtin_spirv_{name}{parameter}"

    to4, to5 = (mangled(f"ConvertFP16To{each}EXT", "Dh") for each in ("E4M3", "E5M2"))
    from4, from5 = (mangled(f"Convert{each}ToFP16EXT", "c") for each in ("E4M3", "E5M2"))
    clamp4 = mangled("ClampConvertFP16ToE4M3INTEL", "Dh")
    body, output = gathered(
        "half", [f"call half {back}(i8 %b{n})" for n, back in enumerate([from4, from4, from5])]
    )
    first = "".join(f"%b{n} = call i8 {to}(half %x0)\n" for n, to in enumerate([to4, clamp4, to5]))
    declared = [f"declare i8 {name}(half)" for name in (to4, clamp4, to5)]
    declared += [f"declare half {name}(i8)" for name in (from4, from5)]
    module = mapping(first + body, ["half"], output, "vulkan", *options, declarations=declared)
    x = np.float16([17, 19, -464, 480, np.inf, 3 * 2.0**-10, 61440, np.nan])
    plain, clamped, wide = apply(module, np.float16, x, columns=3).T
    assert_same(plain, [16, 20, -448, np.nan, np.nan, 2.0**-8, np.nan, np.nan])
    assert_same(clamped, [16, 20, -448, 448, 448, 2.0**-8, 448, np.nan])
    assert_same(wide, [16, 20, -448, 512, np.inf, 3 * 2.0**-10, np.inf, np.nan])


def test_division_by_a_huge_number():
    body = "%r = fdiv float %x0, %x1, !fpmath !{float 2.5}"
    module = mapping(body, ["float"] * 2, "float", "vulkan")
    x, y = np.float32([127.9, 3e38, -1e30]), np.float32([np.finfo(np.float32).max, 1e38, 2e38])
    np.testing.assert_allclose(apply(on_loose_device(module, 1), np.float32, x, y), x / y, 3e-7)


def test_contraction_does_not_allow_regrouping():
    body = """%product = fmul contract float %x0, %x0
        %up = fadd contract float %product, 12582912.0
        %r = fsub contract float %up, 12582912.0"""
    module = mapping(body, ["float"], "float", "vulkan")
    assert " Fma " in module.disassemble()
    assert apply(module, np.float32, np.float32([1.5, 2.6])).tolist() == [2, 7]


def test_opencl_does_not_fuse_strict_operations():
    body = "%product = fmul float %x0, %x0\n%r = fsub float %product, 16785408.0"
    module = mapping(body, ["float"], "float", "opencl")
    assert "ContractionOff" in module.disassemble()
    assert apply(module, np.float32, np.float32([4097])).tolist() == [0]
    fast = mapping(body, ["float"], "float", "opencl", "--fast-math").disassemble()
    assert "ContractionOff" not in fast and fast.count("FPFastMathMode") == 2


DEVICES_OWN = {
    "sin(x)": np.sin,
    "cos(x)": np.cos,
    "tan(x)": np.tan,
    "exp(x)": np.exp,
    "exp2(x)": np.exp2,
    "exp10(x)": lambda x: 10**x,
    "log(x)": np.log,
    "log2(x)": np.log2,
    "log10(x)": np.log10,
    "sqrt(x)": np.sqrt,
    "rsqrt(x)": lambda x: x**-0.5,
    "powr(x, x)": lambda x: x**x,
}
FAST_ONLY = {
    "pow(-x, n)": lambda x: -(x**3),
    "pown(-x, (int)n + 1)": lambda x: x**4,
    "tanh(x * 500)": np.ones_like,
    "hypot(x, n)": lambda x: np.hypot(x, 3),
    "atan2(x, n)": lambda x: np.arctan2(x, 3),
    "x / n": lambda x: x / 3,
}


@pytest.mark.parametrize("how", ["native_", "half_", "--fast-math"])
def test_the_devices_own_instructions(how):
    if how.startswith("--"):
        cases, options = DEVICES_OWN | FAST_ONLY, [how]
    else:
        cases = DEVICES_OWN | {"divide(x, n)": lambda x: x / 3, "recip(x)": np.reciprocal}
        cases, options = {how + text: each for text, each in cases.items()}, []
    stores = "".join(f"out[{row}] = {text};" for row, text in enumerate(cases))
    source = f"kernel void test(global float *out, float x, float n) {{ {stores} }}"
    module = compile_text(source, "vulkan", *options, suffix=".cl")
    text = module.disassemble()
    assert not re.search("OpFunctionCall|OpBranch|OpBitcast %uint", text)
    assert options == [] or "NoContraction" not in text
    out = module.run(np.zeros(len(cases), np.float32), np.float32(0.7), np.float32(3), local=1)[0]
    np.testing.assert_allclose(out, [each(0.7) for each in cases.values()], rtol=1e-3)


def test_fast_math_leaves_exact_functions_exact():
    source = "kernel void test(global double *x) { x[0] = rint(x[0]); x[1] = fmod(x[1], x[2]); }"
    module = compile_text(source, "vulkan", "--fast-math", suffix=".cl")
    assert module.run(np.float64([2.5, 1e22, 7]), local=1)[0].tolist() == [2, math.fmod(1e22, 7), 7]
