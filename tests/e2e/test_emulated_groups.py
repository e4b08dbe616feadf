"""Workgroup and subgroup operations, against numpy."""

import re

import numpy as np
import pytest

from harness import NARROW_AND_WIDE, clang_bitcode, compile_file, require_new_tools

TYPES = {"char": np.int8, "uint": np.uint32, "long": np.int64, "float": np.float32}
OPERATIONS = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "mul": np.multiply,
    "xor": np.bitwise_xor,
}


def run(name, expressions, values, local, target, *options, attribute=""):
    body = "".join(
        f"out[{row * values.size} + i] = {text};" for row, text in enumerate(expressions)
    )
    source = f"""kernel {attribute} void test(global {name} *in, global {name} *out) {{
          int i = get_global_id(0);
          {name} x = in[i];
          {body}
        }}"""
    module = compile_file(clang_bitcode(source), target, *options)
    out = np.zeros((len(expressions), *values.shape), values.dtype)
    return module.run(values, out, groups=values.size // local, local=local)[1]


def draw(name, shape):
    values = np.random.default_rng(3).integers(-100, 100, shape)
    return (values * (2**33 + 1 if name == "long" else 1)).astype(TYPES[name])


def collectives(prefix, operations, x):
    """For each row of x as a group."""
    least, most = (
        (-np.inf, np.inf) if x.dtype.kind == "f" else (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
    )
    cases = {}
    for name in operations:
        scan = OPERATIONS[name].accumulate(x, axis=1, dtype=x.dtype)
        first = np.full_like(x[:, :1], {"min": most, "max": least, "mul": 1}.get(name, 0))
        cases[f"{prefix}_reduce_{name}(x)"] = np.broadcast_to(scan[:, -1:], x.shape)
        cases[f"{prefix}_scan_inclusive_{name}(x)"] = scan
        cases[f"{prefix}_scan_exclusive_{name}(x)"] = np.hstack([first, scan[:, :-1]])
    return cases


def check(cases, results):
    for (text, expected), actual in zip(cases.items(), results):
        np.testing.assert_array_equal(actual, np.broadcast_to(expected, actual.shape), text)


@pytest.mark.parametrize(
    "name, size, is_fixed, target, options",
    [
        ("float", 64, True, "vulkan", ()),
        ("uint", 300, False, "vulkan", ()),
        ("long", 13, True, "vulkan", ("--without", NARROW_AND_WIDE)),
        ("uint", 1, False, "vulkan1.0", ()),
        ("uint", 24, True, "opencl", ("--without", "Groups")),
    ],
)
def test_workgroup_collectives(name, size, is_fixed, target, options):
    if size > 64:
        require_new_tools()  # lavapipe 22 gets groups of this size wrong.
    x = draw(name, (2, size))
    cases = collectives("work_group", ["add", "max"], x)
    cases[f"work_group_broadcast(x, {size // 2})"] = x[:, size // 2, None]
    cases["work_group_any(x == in[0]) != 0"] = (x == x[0, 0]).any(1, keepdims=True)
    cases["work_group_all(x != in[0]) != 0"] = (x != x[0, 0]).all(1, keepdims=True)
    attribute = f"__attribute__((reqd_work_group_size({size}, 1, 1)))" if is_fixed else ""
    check(cases, run(name, list(cases), x, size, target, *options, attribute=attribute))


# With workgroups of 8, both test drivers make one subgroup of each.
@pytest.mark.parametrize(
    "name, target, options",
    [
        ("char", "vulkan", ("--without", NARROW_AND_WIDE)),
        ("long", "vulkan", ("--without", NARROW_AND_WIDE)),
        ("uint", "vulkan", ("--without", "GroupNonUniformArithmetic,GroupNonUniformVote")),
        ("char", "opencl", ()),
    ],
)
def test_subgroup_collectives(name, target, options):
    require_new_tools()
    x = draw(name, (3, 8))
    cases = collectives("sub_group", ["min"], x)
    cases |= collectives("sub_group_non_uniform", ["add", "mul"], x)
    cases["sub_group_broadcast(x, get_group_id(0))"] = np.diagonal(x)[:, None]
    cases["sub_group_shuffle_xor(x, 1)"] = x[:, np.arange(8) ^ 1]
    cases["sub_group_elect()"] = np.arange(8) == 0
    cases["sub_group_broadcast_first(x)"] = x[:, :1]
    cases["sub_group_non_uniform_all_equal(get_group_id(0) ? x : 1) != 0"] = [[1], [0], [0]]
    cases["sub_group_shuffle_up(x, 2) * (i % 8 >= 2)"] = np.pad(x[:, :-2], [(0, 0), (2, 0)])
    cases["sub_group_rotate(x, 3)"] = np.roll(x, -3, axis=1)
    cases["sub_group_any(x == in[0]) != 0"] = (x == x[0, 0]).any(1, keepdims=True)
    fours = np.bitwise_xor.reduce(x.reshape(3, 2, 4), axis=2)
    cases["sub_group_clustered_reduce_xor(x, 4)"] = np.repeat(fours, 4, axis=1)
    if target == "vulkan":
        odd = x % 2 == 1
        cases["x & 1 ? sub_group_non_uniform_reduce_add(x) : 0"] = odd * (x * odd).sum(
            1, x.dtype, keepdims=True
        )
    check(cases, run(name, list(cases), x, 8, target, *options))


@pytest.mark.parametrize("level", [0, 2])
def test_async_copies(level):
    source = """kernel void test(global float8 *in, global float8 *out) {
          local float8 tile[21];
          event_t event = async_work_group_strided_copy(tile, in, 21, 2, 0);
          wait_group_events(1, &event);
          tile[get_local_id(0)] *= 2;
          barrier(CLK_LOCAL_MEM_FENCE);
          event = async_work_group_copy(out, tile, 21, 0);
          wait_group_events(1, &event);
        }"""
    x = np.arange(42 * 8, dtype=np.float32).reshape(42, 8)
    module = compile_file(clang_bitcode(source, level=level), "vulkan")
    out = module.run(x, np.zeros((21, 8), np.float32), local=8)[1]
    np.testing.assert_array_equal(out, x[::2] * np.where(np.arange(21) < 8, 2, 1)[:, None])


def test_barriers_get_vulkan_semantics():
    source = """kernel void test(global int *flags) {
          barrier(CLK_GLOBAL_MEM_FENCE);
          barrier(0);
          barrier(*flags);
          atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_relaxed, memory_scope_device);
          atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_release, memory_scope_device);
        }"""
    text = compile_file(clang_bitcode(source), "vulkan").disassemble()
    semantics = [int(word) for word in re.findall(r"Barrier .*_(\d+)$", text, re.M)]
    assert semantics == [0x48, 0, 0x948, 0x104]
