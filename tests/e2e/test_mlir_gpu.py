"""Invocations that work together: ids, workgroup memory, atomics, shuffles and reductions."""

import functools

import numpy as np
import pytest

from harness import require_new_tools
from mlir_kernels import SETTINGS, build, kernel, report

INTEGER_KINDS = {
    "add": np.add, "mul": np.multiply, "and": np.bitwise_and, "or": np.bitwise_or,
    "xor": np.bitwise_xor, "minsi": np.minimum, "maxsi": np.maximum,
    "minui": lambda a, b: np.minimum(a.view("u4"), b.view("u4")).view("i4"),
    "maxui": lambda a, b: np.maximum(a.view("u4"), b.view("u4")).view("i4"),
}  # fmt: skip
FLOAT_EXTREMES = {"minnumf": np.fmin, "maxnumf": np.fmax}
FLOAT_EXTREMES |= {"minimumf": np.minimum, "maximumf": np.maximum}
FLOAT_KINDS = {"add": np.add} | FLOAT_EXTREMES


def fold(function, values, size, stride=1):
    """Gives each element the total of its cluster."""
    clusters = values.reshape(-1, size, stride).swapaxes(0, 1)
    totals = functools.reduce(function, clusters)
    return np.broadcast_to(totals, clusters.shape).swapaxes(0, 1).ravel()


def run_together(setting, cases, size, groups=2):
    """Each case gives `%r`, an i32, from the invocation's `%x` (i32) and `%f` (f32)."""
    rng = np.random.default_rng(3)
    x = rng.integers(-(2**31), 2**31, size * groups).astype("i4") | 0x11
    f = rng.integers(-9, 9, size * groups).astype("f4")
    f[5] = np.nan
    out = np.zeros((len(cases), len(x)), "i4")
    lines = [
        f"""%id = gpu.global_id x
        %x = memref.load %xs[%id] : memref<{len(x)}xi32>
        %f = memref.load %fs[%id] : memref<{len(x)}xf32>"""
    ]
    lines += [f"%i{n} = arith.constant {n} : i32" for n in range(5)]
    for row, case in enumerate(cases):
        lines.append(f"""scf.execute_region {{
          {case}
          %row = index.constant {row}
          memref.store %r, %out[%row, %id] : memref<{len(cases)}x{len(x)}xi32>
          scf.yield
        }}""")
    source = kernel({"xs": x, "fs": f, "out": out}, "\n".join(lines), size=size)
    return x, f, build(setting, source).run(x, f, out, groups=groups)[2]


def check(cases, x, actual, expected):
    """Where the expected value is a float, the result holds its bits."""
    actual = [a.view("f4") if b.dtype == "f4" else a for a, b in zip(actual, expected)]
    is_right = [(a == b) | (np.isnan(a) & np.isnan(b)) for a, b in zip(actual, expected)]
    report(cases, {"x": x}, actual, expected, is_right)


def reductions(op, suffix=""):
    """Rows of (text, function, whether it is on floats)."""
    for kind, function in INTEGER_KINDS.items():
        yield f"%r = {op} {kind} %x {suffix} : (i32) -> i32", function, False
    for kind, function in FLOAT_KINDS.items():
        text = f"%t = {op} {kind} %f {suffix} : (f32) -> f32\n%r = arith.bitcast %t : f32 to i32"
        yield text, function, True


def test_ids(api):
    names = [f"{name} {axis}" for name in ("thread_id", "block_id") for axis in "xyz"]
    names += [f"{name} {axis}" for name in ("block_dim", "grid_dim") for axis in "xyz"]
    out = np.zeros((len(names), 2, 6, 12), "i8")
    body = "".join(f"%{axis} = gpu.global_id {axis}\n" for axis in "xyz")
    for row, name in enumerate(names):
        body += f"""%v{row} = gpu.{name}
            %row{row} = index.constant {row}
            memref.store %v{row}, %out[%row{row}, %z, %y, %x] : memref<12x2x6x12xindex>\n"""
    source = f"""gpu.module @m {{ gpu.func @ids(%out: memref<12x2x6x12xindex>) kernel {{
        {body} gpu.return }} }}"""
    local, groups = (4, 3, 1), (3, 2, 2)
    (actual,) = build(api, source).run(out, groups=groups, local=local)
    ids = np.indices((2, 6, 12))[::-1]
    expected = [ids[i] % local[i] for i in range(3)] + [ids[i] // local[i] for i in range(3)]
    expected += [np.full_like(ids[0], n) for n in local + groups]
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("setting", SETTINGS)
def test_workgroup_reductions(setting):
    require_new_tools()
    rows = list(reductions("gpu.all_reduce", "uniform {}"))
    custom = """%r = gpu.all_reduce %x {
        ^combine(%a: i32, %b: i32):
          %is_less = arith.cmpi slt, %a, %b : i32
          cf.cond_br %is_less, ^first, ^second
        ^first:
          gpu.yield %a : i32
        ^second:
          gpu.yield %b : i32
        } : (i32) -> i32"""
    rows.append((custom, np.minimum, False))
    cases = [text for text, _, _ in rows]
    x, f, actual = run_together(setting, cases, size=44)
    check(cases, x, actual, [fold(function, f if on_f else x, 44) for _, function, on_f in rows])


def test_subgroups(api):
    require_new_tools()
    queries = ("subgroup_size", "lane_id", "subgroup_id", "num_subgroups")
    cases = [f"%t = gpu.{name} : index\n%r = index.casts %t : index to i32" for name in queries]
    cases[1] = cases[1].replace(" : index\n", "\n")
    for mode in ("xor", "up", "down", "idx"):
        text = f"%t, %valid = gpu.shuffle {mode} %x, %i1, %i4 : i32"
        cases.append(f"{text}\n%r = arith.select %valid, %t, %i0 : i32")
    cases += [
        "%r, %valid = gpu.rotate %x, 3, 4 : i32",
        "%r = gpu.subgroup_broadcast %x, first_active_lane : i32",
        "%r = gpu.subgroup_broadcast %x, specific_lane %i2 : i32",
        "%r = gpu.subgroup_reduce add %x cluster(size = 2, stride = 2) : (i32) -> i32",
        "%r = gpu.subgroup_reduce maxsi %x cluster(size = 4) : (i32) -> i32",
    ]
    rows = [*reductions("gpu.subgroup_reduce"), *reductions("gpu.subgroup_reduce", "uniform")]
    cases += [text for text, _, _ in rows]
    x, f, actual = run_together(api, cases, size=32)

    size, own = actual[0, 0], np.arange(len(x))
    lane = own % size
    expected = [np.full_like(own, size), lane, own % 32 // size, np.full_like(own, 32 // size)]
    for source in (lane ^ 1, lane - 1, lane + 1, np.ones_like(lane)):
        is_valid = (source >= 0) & (source < 4)
        expected.append(np.where(is_valid, x[(own - lane + source) % len(x)], 0))
    expected += [x[own & ~3 | own + 3 & 3], x[own - lane], x[own - lane + 2]]
    expected += [fold(np.add, x, 2, stride=2), fold(np.maximum, x, 4)]
    expected += [fold(function, f if on_f else x, size) for _, function, on_f in rows]
    check(cases, x, actual, expected)


ATOMICS = {
    "i": {
        "addi": np.add, "muli": np.multiply, "andi": np.bitwise_and, "ori": np.bitwise_or,
        "xori": np.bitwise_xor, "mins": np.minimum, "maxs": np.maximum,
        "minu": lambda a, b: np.where((a < b) == ((a < 0) == (b < 0)), a, b),
        "maxu": lambda a, b: np.where((a < b) == ((a < 0) == (b < 0)), b, a),
    },
    "f": {"addf": np.add, "mulf": np.multiply} | FLOAT_EXTREMES,
}  # fmt: skip


@pytest.mark.parametrize(
    "setting, dtype",
    [("vulkan", "i4"), ("vulkan", "f4"), ("vulkan", "i8"), ("opencl", "i2"), ("opencl", "f4")]
    + [("vulkan-32-bit", "i1"), ("vulkan-32-bit", "f2")],
)
def test_atomics(setting, dtype):
    """Twelve invocations update each of four neighbouring cells, in each way."""
    kinds, rng = ATOMICS[dtype[0]], np.random.default_rng(8)
    x = (rng.integers(-60, 60, 48) | 1).astype(dtype)
    if dtype[0] == "f":  # Sums and products of these are exact in any order.
        x = rng.choice([-2, 0.5, 1], 48).astype(dtype)
        x[6] = np.nan
    t, rows = f"{dtype[0]}{8 * x.itemsize}", len(kinds) + 2
    cells, old = np.full((rows, 4), 3, dtype), np.zeros_like(x)
    both = f"memref<{rows}x4x{t}>"
    body = f"""%id = gpu.global_id x
        %x = memref.load %xs[%id] : memref<48x{t}>
        %cell = affine.apply affine_map<(i) -> (i mod 4)>(%id)\n"""
    body += "".join(f"%row{row} = index.constant {row}\n" for row in range(rows))
    for row, kind in enumerate([*kinds, "assign"]):
        body += f"%{kind} = memref.atomic_rmw {kind} %x, %cells[%row{row}, %cell]"
        body += f" : ({t}, {both}) -> {t}\n"
    body += f"""memref.store %assign, %old[%id] : memref<48x{t}>
        memref.generic_atomic_rmw %cells[%row{rows - 1}, %cell] : {both} {{
        ^update(%current: {t}):
          %next = arith.sub{dtype[0]} %current, %x : {t}
          memref.atomic_yield %next : {t}
        }}"""
    module = build(setting, kernel({"xs": x, "cells": cells, "old": old}, body, size=16))
    _, actual, old = module.run(x, cells, old, groups=3)

    updates = x.reshape(-1, 4)
    expected = [functools.reduce(f, updates, cells[0]) for f in [*kinds.values(), np.subtract]]
    np.testing.assert_array_equal(np.delete(actual, -2, axis=0), expected)
    # Each value that a cell held was either replaced by somebody, or is still there.
    seen, written = np.vstack([old.reshape(-1, 4), actual[-2]]), np.vstack([updates, cells[0]])
    np.testing.assert_array_equal(np.sort(seen, axis=0), np.sort(written, axis=0))


def test_workgroup_and_private_memory(api):
    source = """
    !shared = memref<8xi32, #gpu.address_space<workgroup>>
    !bytes = memref<?xi8, #gpu.address_space<workgroup>>
    gpu.module @kernels {
      memref.global "private" @declared : memref<8xi32, 3> = uninitialized
      gpu.func @pass_round(%x: memref<16xi32>) workgroup(%first: !shared)
          private(%own: memref<1xi32, #gpu.address_space<private>>) kernel
          attributes {known_block_size = array<i32: 8, 1, 1>} {
        %c0 = index.constant 0
        %id = gpu.global_id x
        %lane = gpu.thread_id x
        %next = affine.apply affine_map<(i) -> ((i + 1) mod 8)>(%lane)
        %second = memref.get_global @declared : memref<8xi32, 3>
        %bytes = gpu.dynamic_shared_memory : !bytes
        %third = memref.view %bytes[%c0][] : !bytes to !shared
        %plain = memref.memory_space_cast %third : !shared to memref<8xi32>
        %a = memref.load %x[%id] : memref<16xi32>
        memref.store %a, %first[%lane] : !shared
        gpu.barrier
        %b = memref.load %first[%next] : !shared
        memref.store %b, %second[%lane] : memref<8xi32, 3>
        gpu.barrier
        %c = memref.load %second[%next] : memref<8xi32, 3>
        memref.store %c, %plain[%lane] : memref<8xi32>
        gpu.barrier
        %d = memref.load %third[%next] : !shared
        memref.store %d, %own[%c0] : memref<1xi32, #gpu.address_space<private>>
        %e = memref.load %own[%c0] : memref<1xi32, #gpu.address_space<private>>
        memref.store %e, %x[%id] : memref<16xi32>
        gpu.return
      }
    }"""
    x = np.arange(16, dtype="i4") ** 2
    actual = build(api, source).run(x, "local:32", groups=2)[0]
    np.testing.assert_array_equal(actual, np.roll(x.reshape(2, 8), -3, axis=1).ravel())
