"""Integers, floats and vectors that a target lacks, against Python's integers and numpy."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

from harness import NARROW_AND_WIDE, compile_text

TARGETS = {
    "vulkan": ("vulkan",),
    "vulkan-32-bit": ("vulkan", "--without", NARROW_AND_WIDE),
    "opencl": ("opencl",),
}
HEADER = """
target triple = "spir64-unknown-unknown"
declare i64 @_Z13get_global_idj(i32)
"""


def words_of(width):
    return -(-width // 32)


def pack(values, width):
    size = 4 * words_of(width)
    return np.frombuffer(b"".join(value.to_bytes(size, "little") for value in values), np.uint32)


def unpack(words, width):
    return [int.from_bytes(row.tobytes(), "little") for row in words.reshape(-1, words_of(width))]


def run_cases(snippets, width, rows, target, *options, prelude=""):
    """Runs LLVM snippets on rows of integers, %a, %b and so on. Each gives `%r`, of their type.

    In a snippet, `$` is that type, and each `%.name` is its own.
    """
    words, names = words_of(width), "abcd"[: len(rows[0])]
    slot, whole = f"<{words} x i32>", f"i{32 * words}"
    shrink, grow = ("bitcast", "bitcast") if width % 32 == 0 else ("trunc", "zext")
    lines = ["%id = call i64 @_Z13get_global_idj(i32 0)"]

    def address(name, buffer, count, index):
        return [
            f"%{name}.row = getelementptr [{count * words} x i32],",
            f"ptr addrspace(1) %{buffer}, i64 %id",
            f"%{name}.at = getelementptr i32, ptr addrspace(1) %{name}.row, i32 {index * words}",
        ]

    for index, name in enumerate(names):
        lines += address(name, "in", len(names), index) + [
            f"%{name}.words = load {slot}, ptr addrspace(1) %{name}.at, align 4",
            f"%{name}.whole = bitcast {slot} %{name}.words to {whole}",
            f"%{name} = {shrink} {whole} %{name}.whole to $",
        ]
    for index, snippet in enumerate(snippets):
        name = f"case{index}"
        lines += snippet.replace("%.", f"%{name}.own.").replace("%r", f"%{name}").split(";")
        lines += address(name, "out", len(snippets), index) + [
            f"%{name}.whole = {grow} $ %{name} to {whole}",
            f"%{name}.words = bitcast {whole} %{name}.whole to {slot}",
            f"store {slot} %{name}.words, ptr addrspace(1) %{name}.at, align 4",
        ]
    body = "\n".join(lines)
    source = f"""{HEADER} {prelude}
        define spir_kernel void @test(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
        entry:
        {body}
        ret void
        }}""".replace("$", f"i{width}")
    module = compile_text(source, *TARGETS[target], *options, suffix=".ll")
    rows = rows + rows[: -len(rows) % 8]
    out = np.zeros(len(rows) * len(snippets) * words, np.uint32)
    given = pack(itertools.chain(*rows), width)
    results = unpack(module.run(given, out, groups=len(rows) // 8, local=8)[1], width)
    return [results[index :: len(snippets)] for index in range(len(snippets))]


def check_cases(cases, width, rows, target, *options, same=lambda a, b: a == b, prelude=""):
    """`cases` maps snippets to references, which give None where the result is undefined."""
    failures = []
    columns = run_cases(list(cases), width, rows, target, *options, prelude=prelude)
    for (snippet, reference), column in zip(cases.items(), columns):
        for row, actual in zip(rows, column):
            expected = reference(*row)
            if expected is not None and not same(actual, int(expected) % 2**width):
                operands = ", ".join(map(hex, row))
                failures.append(f"{snippet} of {operands}: {actual:#x}, not {int(expected):#x}")
                break
    assert not failures, "\n".join(failures)


def integer_rows(width):
    """Two operands and a shift amount."""
    generator, top = random.Random(width), 2 ** (width - 1)
    edges = {
        value % 2**width
        for value in (0, 1, 2, 7, -1, -2, -7, top, top - 1, top + 1, 2**32, 2**64 - 1)
    }
    pairs = list(itertools.product(sorted(edges), repeat=2))

    def draw():
        return (
            generator.getrandbits(generator.randint(1, width))
            * generator.choice([1, -1])
            % 2**width
        )

    pairs += [(draw(), draw()) for _ in range(240)]
    return [(a, b, index % width) for index, (a, b) in enumerate(pairs)]


def divide(a, b):
    return int(Fraction(a, b))


def integer_cases(width):
    top, full = 2 ** (width - 1), 2**width

    def signed(x):
        return x - full if x >= top else x

    def clamp(x, low, end):
        return min(max(x, low), end - 1)

    def divisor(a, b):
        return 1 if b == 0 or (a, b) == (top, full - 1) else b

    def call(name, *operands):
        return f"%r = call $ @llvm.{name}.$({', '.join(operands)})"

    safe = (
        f"%.zero = icmp eq $ %b, 0; %.least = icmp eq $ %a, {-top}; %.minus = icmp eq $ %b, -1;"
        "%.both = and i1 %.least, %.minus; %.bad = or i1 %.zero, %.both;"
        "%.b = select i1 %.bad, $ 1, $ %b;"
    )
    cases = {
        "%r = add $ %a, %b": lambda a, b, c: a + b,
        "%r = sub $ %a, %b": lambda a, b, c: a - b,
        "%r = mul $ %a, %b": lambda a, b, c: a * b,
        "%.sum = add $ %a, %b; %r = lshr $ %.sum, %c": lambda a, b, c: (a + b) % full >> c,
        "%r = shl $ %a, %c": lambda a, b, c: a << c,
        "%r = ashr $ %a, %c": lambda a, b, c: signed(a) >> c,
        f"%r = ashr $ %a, {width * 2 // 3}": lambda a, b, c: signed(a) >> width * 2 // 3,
        f"%r = shl $ %a, {width // 2}": lambda a, b, c: a << width // 2,
        safe + "%r = udiv $ %a, %.b": lambda a, b, c: a // divisor(a, b),
        safe + "%r = srem $ %a, %.b": lambda a, b, c: (
            signed(a) - signed(divisor(a, b)) * divide(signed(a), signed(divisor(a, b)))
        ),
        "%r = sdiv $ %a, 2": lambda a, b, c: divide(signed(a), 2),
        "%r = urem $ %a, 2": lambda a, b, c: a % 2,
        "%.low = trunc $ %a to i2; %r = sext i2 %.low to $": lambda a, b, c: (a + 2) % 4 - 2,
        call("ctpop", "$ %a"): lambda a, b, c: a.bit_count(),
        call("ctlz", "$ %a", "i1 0"): lambda a, b, c: width - a.bit_length(),
        call("cttz", "$ %a", "i1 0"): lambda a, b, c: (a & -a).bit_length() - 1 if a else width,
        call("bitreverse", "$ %a"): lambda a, b, c: int(f"{a:0{width}b}"[::-1], 2),
        call("abs", "$ %a", "i1 0"): lambda a, b, c: abs(signed(a)),
        call("fshl", "$ %a", "$ %b", "$ %c"): lambda a, b, c: (a << width | b) << c >> width,
        call("fshl", "$ %a", "$ %a", "$ %c"): lambda a, b, c: (a << width | a) << c >> width,
        call("fshr", "$ %a", "$ %b", "$ %c"): lambda a, b, c: (a << width | b) >> c,
    }
    if width % 16 == 0:
        cases[call("bswap", "$ %a")] = lambda a, b, c: int.from_bytes(
            a.to_bytes(width // 8, "big"), "little"
        )

    def add_signed_cases(letter, read, low, end):
        exact = {"add": lambda a, b: read(a) + read(b), "sub": lambda a, b: read(a) - read(b)}
        for name, value in exact.items():
            cases[call(f"{letter}{name}.sat", "$ %a", "$ %b")] = lambda a, b, c, value=value: clamp(
                value(a, b), low, end
            )
        for name, value in (exact | {"mul": lambda a, b: read(a) * read(b)}).items():
            snippet = f"%.pair = call {{$, i1}} @llvm.{letter}{name}.with.overflow.$($ %a, $ %b);"
            snippet += "%.bit = extractvalue {$, i1} %.pair, 1; %r = zext i1 %.bit to $"
            cases[snippet] = lambda a, b, c, value=value: not low <= value(a, b) < end
        cases[call(f"{letter}shl.sat", "$ %a", "$ %c")] = lambda a, b, c: clamp(
            read(a) << c, low, end
        )
        cases[call(f"{letter}min", "$ %a", "$ %b")] = lambda a, b, c: min(read(a), read(b))
        cases[call(f"{letter}cmp.$", "$ %a", "$ %b")] = lambda a, b, c: (
            (read(a) > read(b)) - (read(a) < read(b))
        )
        cases[f"%.is = icmp {letter}le $ %a, %b; %r = zext i1 %.is to $"] = lambda a, b, c: (
            read(a) <= read(b)
        )
        round_trip = f"%.real = {letter}itofp $ %a to float;"
        round_trip += f"%r = call $ @llvm.fpto{letter}i.sat.$.f32(float %.real)"
        cases[round_trip] = lambda a, b, c: clamp(round_to_bits(read(a), 24, 128), low, end)

    add_signed_cases("u", int, 0, full)
    add_signed_cases("s", signed, -top, top)
    return cases


def round_to_bits(value, bits, exponent_end):
    """The nearest float as an integer, or a huge one for an infinity."""
    unit = 2 ** max(abs(value).bit_length() - bits, 0)
    rounded = round(Fraction(value, unit)) * unit
    return rounded if abs(rounded) < 2**exponent_end else rounded << 1000


@pytest.mark.parametrize(
    "width, target, level",
    [(width, "vulkan-32-bit", "-O0") for width in (3, 8, 16, 32, 33, 64)]
    + [
        (96, "vulkan-32-bit", "-O1"),
        (16, "vulkan", "-O1"),
        (64, "vulkan", "-O1"),
        (128, "vulkan", "-O1"),
    ]
    + [(5, "opencl", "-O1"), (33, "opencl", "-O0"), (64, "opencl", "-O1"), (200, "opencl", "-O1")],
)
def test_integers(width, target, level):
    check_cases(integer_cases(width), width, integer_rows(width), target, level)


class Format:
    """A 16-bit float, decoded to a Python float and encoded with one rounding."""

    def __init__(self, name, fraction_bits):
        self.name, self.fraction_bits = name, fraction_bits
        self.bias = 2 ** (14 - fraction_bits) - 1
        self.infinity = 0x7FFF >> fraction_bits << fraction_bits

    def decode(self, bits):
        if self.name == "half":
            return np.float64(np.uint16(bits & 0xFFFF).view(np.float16))
        return np.float64(np.uint32(bits << 16 & 0xFFFFFFFF).view(np.float32))

    def encode(self, value):
        sign = 0x8000 if np.signbit(float(value)) else 0
        if not np.isfinite(float(value)):
            return 0x7FFF if np.isnan(value) else sign | self.infinity
        exponent = max(int(np.frexp(float(value))[1]) - 1 if value else -999, 1 - self.bias)
        steps = round(abs(Fraction(value)) / Fraction(2) ** (exponent - self.fraction_bits))
        return sign | min((exponent + self.bias - 1 << self.fraction_bits) + steps, self.infinity)

    def same(self, actual, expected):
        """All NaNs are one, and f32 arithmetic may flush what is subnormal in bf16."""
        if max(actual, expected) > 0xFFFF:
            return actual == expected
        sizes = actual & 0x7FFF, expected & 0x7FFF
        flushed = self.name == "bfloat" and sizes[0] == 0 and sizes[1] <= 0x80
        return actual == expected or min(sizes) > self.infinity or flushed


def narrow_float_cases(form):
    name, read = form.name, form.decode
    suffix = "f16" if name == "half" else "bf16"
    start = "".join(
        f"%.{x}16 = trunc $ %{x} to i16; %.{x} = bitcast i16 %.{x}16 to {name};" for x in "abc"
    )
    end = f"; %.bits = bitcast {name} %.x to i16; %r = zext i16 %.bits to $"

    def fused(a, b, c):
        rough = read(a) * read(b) + read(c)
        return (
            Fraction(read(a) * read(b)) + Fraction(read(c))
            if np.isfinite(rough) and rough
            else rough
        )

    def minimum(a, b):
        return read(a | b) if read(a) == read(b) else np.minimum(read(a), read(b))

    def single(bits):
        return np.float64(np.uint32(bits).view(np.float32))

    def call(function, count):
        operands = ", ".join(f"{name} %.{x}" for x in "abc"[:count])
        return f"%.x = call {name} @llvm.{function}.{suffix}({operands})"

    values = {
        f"%.x = fadd {name} %.a, %.b": lambda a, b, c, d: read(a) + read(b),
        f"%.x = fdiv {name} %.a, %.b": lambda a, b, c, d: read(a) / read(b),
        f"%.x = frem {name} %.a, %.b": lambda a, b, c, d: np.fmod(read(a), read(b)),
        f"%.x = fneg {name} %.a": lambda a, b, c, d: -read(a),
        f"%.p = fmul {name} %.a, %.b; %.x = fsub {name} %.p, %.c": lambda a, b, c, d: (
            read(form.encode(read(a) * read(b))) - read(c)
        ),
        f"%.is = fcmp olt {name} %.a, %.b; %.x = select i1 %.is, {name} %.c, {name} 1.0": (
            lambda a, b, c, d: read(c) if read(a) < read(b) else 1.0
        ),
        call("fma", 3): lambda a, b, c, d: fused(a, b, c),
        call("floor", 1): lambda a, b, c, d: np.floor(read(a)),
        call("copysign", 2): lambda a, b, c, d: np.copysign(read(a), -1 if b & 0x8000 else 1),
        call("minimum", 2): lambda a, b, c, d: minimum(a, b),
        f"%.x = sitofp $ %d to {name}": lambda a, b, c, d: float(d - (d >> 31 << 32)),
        f"%.f = bitcast $ %d to float; %.x = fptrunc float %.f to {name}": lambda a, b, c, d: (
            single(d)
        ),
    }
    cases = {
        start + snippet + end: lambda *row, value=value: form.encode(value(*row))
        for snippet, value in values.items()
    }
    cases[start + f"%r = call $ @llvm.fptosi.sat.i32.{suffix}({name} %.a)"] = lambda a, b, c, d: (
        int(np.clip(np.nan_to_num(read(a)), -(2**31), 2**31 - 1))
    )
    return cases


@pytest.mark.parametrize(
    "form, target, options",
    [
        (Format("half", 10), "vulkan-32-bit", ()),
        (Format("half", 10), "vulkan", ("--without", "Int16")),
        (Format("half", 10), "opencl", ()),
        (Format("half", 10), "opencl", ("--without", "Float16")),
        (Format("bfloat", 7), "vulkan", ()),
        (Format("bfloat", 7), "opencl", ()),
    ],
)
@np.errstate(all="ignore")
def test_narrow_floats_round_after_each_operation(form, target, options):
    generator = random.Random(1)
    one, normal = form.encode(1.0), 1 << form.fraction_bits
    sizes = [0, normal, one, one + 1, one - 1, form.infinity - 1, form.infinity, 0x7FFF]
    sizes += [1, normal - 1] if form.name == "half" else []
    edges = sizes + [size | 0x8000 for size in sizes]

    def draw():
        return one + generator.randint(-12 * normal, 12 * normal) | generator.getrandbits(1) << 15

    def near_tie():
        """A tie between two values of the format, or the f32 beside it."""
        bits = draw() if generator.random() < 0.8 else generator.choice(edges)
        middle = np.float32((form.decode(bits) + form.decode(bits + 1)) / 2)
        return (int(middle.view(np.uint32)) + generator.randint(-1, 1)) % 2**32

    pairs = list(itertools.product(edges, edges)) + [(draw(), draw()) for _ in range(600)]
    rows = [(a, b, draw(), near_tie()) for a, b in pairs]
    cases = narrow_float_cases(form)
    if options == ("--without", "Int16"):
        # Here the arithmetic is the device's, whose fma may round twice.
        cases = {snippet: value for snippet, value in cases.items() if "llvm.fma" not in snippet}
    check_cases(cases, 32, rows, target, *options, same=form.same)


def lanes_of(value, count, width):
    return [value >> lane * width & 2**width - 1 for lane in range(count)]


def from_lanes(lanes, width):
    return sum(value % 2**width << lane * width for lane, value in enumerate(lanes))


def vector_cases(count, width):
    """On integers that are read as vectors. %c is a lane's index."""
    vector, lane, mask = f"<{count} x i{width}>", f"i{width}", f"<{count} x i1>"
    start = f"%.a = bitcast $ %a to {vector}; %.b = bitcast $ %b to {vector};"
    start += f"%.first = extractelement {vector} %.b, i32 0;"
    order = [(5 * index + 1) % (2 * count) for index in range(count)]
    pair = f"{{i8, {vector}}}"
    lane_wise = {
        f"%.x = mul {vector} %.a, %.b": lambda a, b, c: [x * y for x, y in zip(a, b)],
        f"%.odd = or {vector} %.b, splat ({lane} 1); %.x = udiv {vector} %.a, %.odd": (
            lambda a, b, c: [x // (y | 1) for x, y in zip(a, b)]
        ),
        f"%.is = icmp ult {vector} %.a, %.b;%.x = select {mask} %.is, {vector} %.a, {vector} %.b": (
            lambda a, b, c: map(min, a, b)
        ),
        f"%.x = call {vector} @llvm.ctpop.v{count}{lane}({vector} %.a)": (
            lambda a, b, c: [x.bit_count() for x in a]
        ),
        f"%.x = shufflevector {vector} %.a, {vector} %.b, <{count} x i32>"
        f" <{', '.join(f'i32 {index}' for index in order)}>": lambda a, b, c: [
            (a + b)[i] for i in order
        ],
        f"%.x = insertelement {vector} %.a, {lane} %.first, $ %c": (
            lambda a, b, c: a[:c] + b[:1] + a[c + 1 :]
        ),
        f"%.p = insertvalue {pair} zeroinitializer, {vector} %.a, 1; %.is = trunc $ %c to i1;"
        f"%.q = select i1 %.is, {pair} %.p, {pair} {{i8 1, {vector} splat ({lane} 1)}};"
        f"%.x = extractvalue {pair} %.q, 1": lambda a, b, c: a if c % 2 else [1] * count,
        f"%.x = call {vector} @multiple({vector} %.a, $ %c)": lambda a, b, c: [
            x * (c + 1) for x in a
        ],
    }
    scalar = {
        f"%.x = extractelement {vector} %.a, $ %c; %r = zext {lane} %.x to $": lambda a, b, c: a[c],
        f"%.x = call {lane} @llvm.vector.reduce.umax.v{count}{lane}({vector} %.a);"
        f"%r = zext {lane} %.x to $": lambda a, b, c: max(a),
        f"%.is = icmp ult {vector} %.a, %.b; %.x = bitcast {mask} %.is to i{count};"
        f"%r = zext i{count} %.x to $": lambda a, b, c: from_lanes(map(int.__lt__, a, b), 1),
    }

    def on_lanes(function):
        return lambda a, b, c: function(lanes_of(a, count, width), lanes_of(b, count, width), c)

    cases = {start + snippet: on_lanes(value) for snippet, value in scalar.items()}
    for snippet, value in lane_wise.items():
        cases[f"{start}{snippet}; %r = bitcast {vector} %.x to $"] = on_lanes(
            lambda a, b, c, value=value: from_lanes(value(a, b, c), width)
        )
    prelude = f"""define internal {vector} @multiple({vector} %x, $ %last) noinline {{
        entry:
          br label %loop
        loop:
          %sum = phi {vector} [zeroinitializer, %entry], [%more, %loop]
          %index = phi $ [0, %entry], [%next, %loop]
          %more = add {vector} %sum, %x
          %next = add $ %index, 1
          %again = icmp ult $ %index, %last
          br i1 %again, label %loop, label %done
        done:
          ret {vector} %more
        }}"""
    return cases, prelude


@pytest.mark.parametrize(
    "count, width, target, level",
    [
        (5, 8, "vulkan-32-bit", "-O0"),
        (3, 64, "vulkan-32-bit", "-O1"),
        (8, 32, "vulkan", "-O1"),
        (19, 3, "vulkan", "-O0"),
        (2, 72, "opencl", "-O0"),
        (21, 16, "opencl", "-O1"),
    ],
)
def test_vectors(count, width, target, level):
    generator, bits = random.Random(count), count * width
    rows = [
        (generator.getrandbits(bits), generator.getrandbits(bits), i % count) for i in range(64)
    ]
    cases, prelude = vector_cases(count, width)
    check_cases(cases, bits, rows, target, level, prelude=prelude)


def test_a_wide_switch_compares_both_words():
    prelude = f"""define internal $ @choose($ %x) noinline {{
          switch $ %x, label %other [$ 1, label %one  $ {2**32}, label %high  $ -1, label %one]
        one:
          ret $ 10
        high:
          ret $ 20
        other:
          ret $ 30
        }}"""
    cases = {
        "%r = call $ @choose($ %a)": lambda a, b, c: {1: 10, 2**32: 20, 2**64 - 1: 10}.get(a, 30)
    }
    check_cases(cases, 64, integer_rows(64), "vulkan-32-bit", "-O0", prelude=prelude)


def test_storage_only_types_need_no_arithmetic():
    source = f"""{HEADER}
        define spir_kernel void @test(ptr addrspace(1) %bytes, ptr addrspace(1) %halves) {{
          %byte = load <2 x i8>, ptr addrspace(1) %bytes
          %half = load <2 x half>, ptr addrspace(1) %halves
          %real = sitofp <2 x i8> %byte to <2 x half>
          %sum = fadd <2 x half> %half, %real
          %bits = bitcast <2 x half> %half to <2 x i16>
          %low = trunc <2 x i16> %bits to <2 x i8>
          store <2 x half> %sum, ptr addrspace(1) %halves
          store <2 x i8> %low, ptr addrspace(1) %bytes
          ret void
        }}"""
    options = ("-O0", "-g", "--without", "Int8,Int16,Float16")
    module = compile_text(source, "vulkan", *options, suffix=".ll")
    assert "StorageBuffer16BitAccess" in module.capabilities()
    given, halves = np.array([-3, 1], np.int8), np.array([0.1, 2050], np.float16)
    low, sums = module.run(given, halves, local=1)
    np.testing.assert_array_equal(low, halves.view(np.int8)[::2])
    np.testing.assert_array_equal(sums, halves + given.astype(np.float16))


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_bytes_through_a_generic_pointer_without_bytes(level):
    source = """
        __attribute__((noinline)) void put(uchar *bytes, int at, int value) { bytes[at] = value; }
        kernel void test(global uint *out) {
          local uint shared;
          int i = get_local_id(0);
          uint own = 0x01010101;
          put((uchar *)&own, i, 7);
          put((uchar *)&shared, i, 16 + i);
          put((uchar *)out, i, 32 + i);
          barrier(CLK_LOCAL_MEM_FENCE);
          out[1] = shared;
          out[2 + i] = own;
        }"""
    options = (level, "-cl-std=CL2.0", "--without", "Int8,Int16")
    module = compile_text(source, "opencl2.0", *options, suffix=".cl")
    (out,) = module.run(np.zeros(6, np.uint32), local=4)
    assert list(out) == [0x23222120, 0x13121110, *(0x01010101 + (6 << 8 * i) for i in range(4))]
