"""`index` has 64 bits unless a module says otherwise, and a shader pays only where it must."""

import operator
import random

import numpy as np
import pytest

from harness import compile_text, refusal, spirula
from mlir_kernels import SETTINGS, build, kernel, pairs, report, run_cases

WORDS = [0, 1, 2, 7, 33, -1, -2, -10, 2**31 - 1, 2**31 - 2, -(2**31), 1 - 2**31]


def wrap(value):
    return (value + 2**63) % 2**64 - 2**63


def unsigned(value):
    return value % 2**64


def divide(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


BINARY = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "minsi": min,
    "maxsi": max,
    "minui": lambda a, b: min(a, b, key=unsigned),
    "maxui": lambda a, b: max(a, b, key=unsigned),
}
DIVISIONS = {
    "divsi": divide,
    "remsi": lambda a, b: a - divide(a, b) * b,
    "divui": lambda a, b: unsigned(a) // unsigned(b),
    "remui": lambda a, b: unsigned(a) % unsigned(b),
    "floordivsi": operator.floordiv,
}
SHIFTS = {"shli": operator.lshift, "shrsi": operator.rshift, "shrui": lambda a, b: unsigned(a) >> b}
ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
PREDICATES = {"eq": operator.eq, "ne": operator.ne}
for name, order in ORDERS.items():
    PREDICATES[f"s{name}"] = order
    PREDICATES[f"u{name}"] = lambda a, b, order=order: order(unsigned(a), unsigned(b))


class Program:
    """Random arithmetic near the edges of 32 bits, as MLIR and as functions of an environment."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines = []
        self.count = 0

    def fresh(self):
        self.count += 1
        return f"%t{self.count}"

    def op(self, text, function):
        name = self.fresh()
        self.lines.append(f"{name} = {text}")
        return name, function

    def constant(self, value):
        return self.op(f"arith.constant {value} : index", lambda _: value)

    def arith(self, name, left, right):
        function = (BINARY | DIVISIONS | SHIFTS)[name]
        text = f"arith.{name} {left[0]}, {right[0]} : index"
        return self.op(text, lambda env: wrap(function(left[1](env), right[1](env))))

    def leaf(self, scope):
        kind, word = self.rng.randrange(6), self.rng.choice("ab")
        if kind == 0:
            return self.constant(self.rng.choice([*WORDS, 2**31, 2**32 - 1, 2**32]))
        if kind == 1 or (kind > 3 and not scope):
            return self.op(f"arith.index_cast %{word} : i32 to index", lambda env: env[word])
        if kind > 3:
            return self.rng.choice(scope)
        return self.op(f"arith.index_castui %{word} : i32 to index", lambda env: env[word] % 2**32)

    def branch(self, depth, scope):
        left, right = self.value(depth, scope), self.value(depth, scope)
        name, holds = self.rng.choice(list(PREDICATES.items()))
        condition, _ = self.op(f"arith.cmpi {name}, {left[0]}, {right[0]} : index", None)
        result, _ = self.op(f"scf.if {condition} -> index {{", None)
        then = self.value(depth, [left, right])
        self.lines.append(f"scf.yield {then[0]} : index }} else {{")
        other = self.value(depth, [left, right])
        self.lines.append(f"scf.yield {other[0]} : index }}")
        return result, lambda env: (then if holds(left[1](env), right[1](env)) else other)[1](env)

    def loop(self, depth, scope):
        first, lower = self.value(depth, scope), self.leaf([])
        step = self.constant(self.rng.choice([1, 3, 2**30]))
        limit = self.arith("addi", lower, self.constant(3 * step[1](None)))
        upper = self.arith("minsi", self.leaf([]), limit)
        counter, carried = self.fresh(), self.fresh()
        head = f"scf.for {counter} = {lower[0]} to {upper[0]} step {step[0]}"
        result, _ = self.op(f"{head} iter_args({carried} = {first[0]}) -> index {{", None)
        body = self.value(depth, [(name, operator.itemgetter(name)) for name in (counter, carried)])
        self.lines.append(f"scf.yield {body[0]} : index }}")

        def run(env):
            total = first[1](env)
            for i in range(lower[1](env), upper[1](env), step[1](env)):
                total = body[1](env | {counter: i, carried: total})
            return total

        return result, run

    def value(self, depth, scope):
        if depth == 0:
            return self.leaf(scope)
        kind = self.rng.randrange(8)
        if kind < 2:
            return (self.branch, self.loop)[kind](depth - 1, scope)
        left = self.value(self.rng.randrange(depth), scope)
        if kind < 4:
            # Odd, so not zero, and within 32 bits or so, so that no quotient overflows.
            divisor = self.arith("ori", self.leaf([]), self.constant(1))
            dividend = self.arith("maxsi", left, self.constant(1 - 2**63)) if depth > 1 else left
            return self.arith(self.rng.choice(list(DIVISIONS)), dividend, divisor)
        right = self.value(self.rng.randrange(depth), scope)
        if kind == 4:
            amount = self.arith("andi", right, self.constant(self.rng.choice([1, 31, 63])))
            return self.arith(self.rng.choice(list(SHIFTS)), left, amount)
        return self.arith(self.rng.choice(list(BINARY)), left, right)


def check_programs(seeds, level, result):
    a, b = pairs(WORDS, np.int32)
    cases, expected = [], []
    for seed in seeds:
        program = Program(seed)
        name, function = program.value(1 + seed % 3, [])
        program.lines.append(f"%r = arith.index_cast {name} : index to i{8 * result().itemsize}")
        cases.append("\n".join(program.lines))
        expected.append([function({"a": int(x), "b": int(y)}) for x, y in zip(a, b)])
    expected = np.array(expected, np.int64).astype(result)
    actual = run_cases("vulkan", cases, {"a": a, "b": b}, result, options=[level])
    report(cases, {"a": a, "b": b}, actual, expected, actual == expected)


@pytest.mark.parametrize("level", ["-O0", "-O1"])
@pytest.mark.parametrize("result", [np.int32, np.int64])
def test_random_arithmetic_is_that_of_64_bits(level, result):
    check_programs(range(150), level, result)


ORDINARY = {
    "position in groups of any size": """
        %group = gpu.block_id x
        %size = gpu.block_dim x
        %local = gpu.thread_id x
        %start = arith.muli %group, %size : index
        %at = arith.addi %start, %local : index
        %r = arith.remui %at, %c3 : index""",
    "row and column": """
        %row = arith.divsi %id, %n : index
        %column = arith.remsi %id, %n : index
        %r = arith.maxsi %row, %column : index""",
    "loop over the grid": """
        %r = scf.for %i = %id to %n step %c3 iter_args(%sum = %id) -> index {
          %more = arith.addi %sum, %i : index
          scf.yield %more : index
        }""",
    "partial tile": "%r = affine.min affine_map<(i)[n] -> (4, n - i * 4)>(%id)[%n]",
    "call": "%r = func.call @below(%id, %n) : (index, index) -> index",
}
REFERENCES = {
    "position in groups of any size": lambda i, n: i % 3,
    "row and column": lambda i, n: max(i // n, i % n),
    "loop over the grid": lambda i, n: i + sum(range(i, n, 3)),
    "partial tile": lambda i, n: min(4, n - 4 * i),
    "call": lambda i, n: min(i, n),
}


@pytest.mark.parametrize("level", ["-O0", "-O1"])
@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_kernel_needs_no_int64(name, level):
    source = f"""gpu.module @kernels {{
      func.func @below(%a: index, %b: index) -> index {{
        %less = arith.minsi %a, %b : index
        return %less : index
      }}
      gpu.func @test(%out: memref<16xi32>, %count: i32) kernel {{
        %c3 = arith.constant 3 : index
        %id = gpu.global_id x
        %n = arith.index_cast %count : i32 to index
        {ORDINARY[name]}
        %word = arith.index_cast %r : index to i32
        memref.store %word, %out[%id] : memref<16xi32>
        gpu.return
      }}
    }}"""
    module = build("vulkan", source, level)
    assert "Int64" not in module.capabilities()
    out, _ = module.run(np.zeros(16, np.int32), np.int32(7), groups=4, local=4)
    assert list(out) == [REFERENCES[name](i, 7) for i in range(16)]


def width_kernel(layout=""):
    body = """%c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %bits = index.sizeof
      %size = memref.dim %out, %c0 : memref<?xindex>
      %sum = arith.addi %x, %size : index
      memref.store %bits, %out[%c0] : memref<?xindex>
      memref.store %sum, %out[%c1] : memref<?xindex>"""
    inner = kernel({"out": "memref<?xindex>", "x": "index"}, body)
    return f"module attributes {{{layout}}} {{{inner}}}"


LAYOUT = "dlti.dl_spec = #dlti.dl_spec<{}>"
WIDTHS = [
    ("", (), 64),
    ("", ("--index-bits", "32"), 32),
    (LAYOUT.format("index = 32 : i64"), (), 32),
    (LAYOUT.format('"index" = 8, #dlti.dl_entry<index, 32 : i32>, !llvm.ptr = dense<64>'), (), 32),
    (LAYOUT.format("index = 32 : i64"), ("--index-bits", "64"), 64),
]


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("layout, options, bits", WIDTHS)
def test_the_width_holds_in_memory_and_for_arguments(setting, layout, options, bits):
    module = build(setting, width_kernel(layout), *options)
    index = np.dtype(f"int{bits}").type
    x = 2 ** (bits - 2)
    out = module.run(np.zeros(2, index), index(x), index(2))[0]
    assert list(out) == [bits, x + 2]
    assert f'"indexBits": {bits}' in spirula("info", module.path, "--json").stdout


def test_other_widths_and_constants_that_do_not_fit_are_refused():
    source = width_kernel(LAYOUT.format("index = 16"))
    assert "gives 'index' 16 bits" in refusal(source, "vulkan", suffix=".mlir")
    source = kernel({}, "%i = arith.constant 1099511627776 : index")
    compile_text(source, "vulkan", suffix=".mlir")
    assert "does not fit" in refusal(source, "vulkan", "--index-bits", "32", suffix=".mlir")
