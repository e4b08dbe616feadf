"""Kernels that take their buffers as device addresses, against values worked out by hand.

lavapipe 26 makes a load whose address is the same for all invocations even where none is active.
So a load that must not happen has an address here that depends on the invocation.
"""

import json

import numpy as np
import pytest
from harness import NARROW_AND_WIDE, compile_text, new_folder, refusal, spirula, write_source

ADDRESSES = ("--pointers", "addresses")
# Ways to pass an address, and to compute with one.
VARIANTS = [("-O1",), ("-O0",), ("--push-constants",), ("--without", NARROW_AND_WIDE)]
variants = pytest.mark.parametrize("options", VARIANTS, ids=lambda options: options[0])


def compiled(source, *options):
    return compile_text(source, "vulkan", *options, suffix=".cl")


def arguments_of(module):
    info = json.loads(spirula("info", module.path, "--json").stdout)
    return {entry["name"]: entry["arguments"] for entry in info["entryPoints"]}


def ints(count):
    return np.zeros(count, np.int32)


@variants
def test_a_list_is_linked_in_a_buffer_and_followed(options):
    source = """
    typedef struct Node { global struct Node *next; int value; char tag; } Node;
    kernel void test(global Node *nodes, global const int *order, global int *out) {
      global Node *head = 0;
      nodes += get_local_id(0) * 4, out += get_local_id(0) * 5;
      for (int i = 0; i < 4; ++i) {
        global Node *node = nodes + order[i];
        node->next = head, node->value = order[i] * 10, node->tag = -i;
        head = node;
      }
      for (; head; head = head->next) *out++ = head->value + head->tag;
    }"""
    order = np.array([2, 0, 3, 1], np.int32)
    out = compiled(source, *options).run(np.zeros(16, np.int64), order, ints(10), local=2)[2]
    assert out.tolist() == [7, 28, -1, 20, 0] * 2


@variants
def test_pointers_in_a_struct_by_value(options):
    source = """
    typedef struct { int n; global const short *from; global float *to[2]; } Job;
    kernel void test(Job job) {
      size_t i = get_global_id(0);
      if (i < job.n) job.to[i % 2][i / 2] = job.from[i] * 0.5f;
    }"""
    folder = new_folder()
    pointees = ["0+8=i16:2,-4,6,8", "0+16=zeros:2xf32", "0+24=zeros:2xf32"]
    spirula(
        "run", compiled(source, *options).path, "i64:3,0,0,0", "--global", "4", "--unchecked",
        *(f"--address={each}" for each in pointees), "--output-dir", folder,
    )  # fmt: skip
    assert np.load(folder / "arg0+16.npy").tolist() == [1, 3]
    assert np.load(folder / "arg0+24.npy").tolist() == [-2, 0]


@variants
def test_pointers_become_integers_and_come_back(options):
    source = """
    kernel void test(global int *data, global ulong *slot) {
      volatile global ulong *kept = slot;
      *kept = (ulong)(data + 1) | 1;
      global int *again = (global int *)((*kept & ~3ul) + 8);
      *again = again - data;
      atomic_add(again + 1, 5);
      *kept -= (ulong)data;
    }"""
    data, slot = compiled(source, *options).run(ints(5), np.zeros(1, np.uint64))
    assert data.tolist() == [0, 0, 0, 3, 5] and slot.tolist() == [5]


@variants
def test_arguments_are_compared_and_may_be_null(options):
    source = """
    kernel void test(global int *out, global int *a, global int *b, global int *optional) {
      size_t i = get_local_id(0);
      out[0] = a == b, out[1] = a + 1 > b, out[2 + i] = optional ? optional[i] : -1;
    }"""
    module = compiled(source, *ADDRESSES, *options)
    assert module.run(ints(4), ints(2), "same:1", "null", local=2)[0].tolist() == [1, 1, -1, -1]
    out = module.run(ints(4), ints(2), ints(2), ints(2) + 9, local=2)[0]
    assert out[[0, 2, 3]].tolist() == [0, 9, 9]


@variants
def test_offsets_past_4_gib_keep_their_high_bits(options):
    # The two far steps cancel, so a small buffer will do; either alone would lose its high bits.
    source = """
    kernel void test(global int *data, long far, global long *out) {
      volatile global long *kept = out;
      *kept = (long)(data - far);
      global int *before = (global int *)*kept;
      before[far + 1] = 7;
      *kept = (global char *)data - (global char *)before;
    }"""
    far = (3 << 32) + (1 << 30) + 5
    data, _, out = compiled(source, *options).run(ints(2), np.int64(far), np.zeros(1, np.int64))
    assert data.tolist() == [0, 7] and out.tolist() == [4 * far]


def test_a_generic_pointer_may_be_an_address_or_not(level):
    source = """
    kernel void test(global int *out) {
      local int shared[1];
      int own = 0;
      int *places[] = {out + 3, shared, &own};
      for (int i = 0; i < 3; ++i) *places[(i + out[4]) % 3] = i + 1;
      out[0] = shared[0], out[1] = own, out[2] = to_global(places[out[4] - 1]) == out + 3;
    }"""
    out = compiled(source, *ADDRESSES, level).run(np.array([0, 0, 0, 0, 1], np.int32))[0]
    assert out.tolist() == [1, 2, 1, 3, 1]


TWO_KERNELS = """
kernel void plain(global int *a) { *a = 1; }
kernel void keeps(global ulong *a, global float *b) { *(global ulong *global *)a = a + (int)*b; }
"""


def test_only_the_kernel_that_needs_addresses_gets_them():
    source = write_source(TWO_KERNELS, ".cl")
    notes = spirula("compile", source, "--target", "vulkan", "-o", new_folder() / "a.spv").stderr
    assert ":3:" in notes and "'keeps' takes its buffers as device addresses" in notes
    module = compiled(TWO_KERNELS)
    arguments = arguments_of(module)
    assert [each.get("address", False) for each in arguments["plain"]] == [False]
    assert [each["readOnly"] for each in arguments["keeps"] if each["address"]] == [False, True]
    assert module.run(ints(1), entry="plain")[0].tolist() == [1]


def test_addresses_can_be_ruled_out():
    assert ":3:" in refusal(TWO_KERNELS, "vulkan", "--pointers", "logical", suffix=".cl")
    assert "SPV_KHR_physical_storage_buffer" in refusal(TWO_KERNELS, "vulkan1.1", suffix=".cl")
