"""A large module compiles in partitions, and a host cannot tell."""

import functools
import json

import numpy as np
import pytest
from harness import APIS, Module, clang_bitcode, new_folder, spirula, validate

KERNELS, STEPS = 36, 320
GROUP, GROUPS = 4, 2

# What each kind of kernel adds to its hash, in OpenCL C and from the global id.
KINDS = [
    ("get_global_offset(0) + 1", lambda i: 1),
    ("twice(i)", lambda i: 2 * i),
    ("get_num_groups(0) + get_group_id(0)", lambda i: GROUPS + i // GROUP),
    ("(uint)round(exp((float)(i % 4)))", lambda i: round(np.exp(i % 4))),
    ("get_work_dim()", lambda i: 1),
]
# Only a few kernels have these, so only some partitions do.
RARE = {
    2: ("table[i % 4]", lambda i: 10 + i % 4),
    20: ("get_global_size(0)", lambda i: GROUP * GROUPS),
    25: ("(tile[i % 4] = i, barrier(CLK_LOCAL_MEM_FENCE), tile[(i + 1) % 4] % 4)",
         lambda i: (i + 1) % 4),
    33: ("table[3 - i % 4]", lambda i: 13 - i % 4),
}
FIXED = f"__attribute__((reqd_work_group_size({GROUP}, 1, 1)))"
SIZES = {"open": lambda k: "", "fixed": lambda k: FIXED, "mixed": lambda k: FIXED * (k % 12 != 7)}


def kind_of(k):
    return RARE.get(k, KINDS[k % len(KINDS)])


@functools.cache
def bitcode(sizes, last=""):
    lines = ["constant uint table[] = {10, 11, 12, 13};", "void missing(void);"]
    lines += ["static __attribute__((noinline)) uint twice(uint x) { return 2 * x; }"]
    for k in range(KERNELS):
        tile = ", local uint *tile" * ("tile" in kind_of(k)[0])
        lines += [f"kernel {SIZES[sizes](k)} void k{k}(global uint *out{tile}) {{"]
        lines += ["uint i = get_global_id(0), x = i;"]
        lines += [f"x = (x ^ x >> 7) * {2 * (k + step) + 3}u;" for step in range(STEPS)]
        lines += [f"out[i] = x + {kind_of(k)[0]};", last * (k == KERNELS - 1), "}"]
    return clang_bitcode("\n".join(lines), "-gline-tables-only", level=0)


def expected(k):
    x = np.arange(GROUP * GROUPS, dtype=np.uint32)
    for step in range(STEPS):
        x = (x ^ x >> np.uint32(7)) * np.uint32(2 * (k + step) + 3)
    return x + np.array([kind_of(k)[1](i) for i in range(len(x))], np.uint32)


def compiled(source, target, *options):
    """The module, and whether it was made in partitions."""
    path = new_folder() / "output.spv"
    done = spirula("compile", source, "--target", target, "--time-passes", *options, "-o", path)
    return Module(path, target), "\njoin " in done.stderr


def interface(module):
    info = json.loads(spirula("info", module.path, "--json").stdout)
    return {key: value for key, value in info.items() if key not in ("bound", "words", "size")}


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("target", ["vulkan1.1", "vulkan1.3", "opencl"])
def test_the_interface_is_that_of_the_whole_module(target, sizes):
    module, is_divided = compiled(bitcode(sizes), target, "--verify-each")
    whole, is_whole_divided = compiled(bitcode(sizes), target, "--print-after", "traps")
    assert is_divided and not is_whole_divided
    validate(module.path, target)
    assert interface(module) == interface(whole)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("sizes", ["open", "mixed"])
def test_kernels_of_each_partition_run(api, sizes):
    module, is_divided = compiled(bitcode(sizes), api)
    assert is_divided
    validate(module.path, api)
    for k in (7, 13, 25, 33, 34) if api == "vulkan" else (33,):
        arguments = [np.zeros(GROUP * GROUPS, np.uint32)] + ["local:16"] * (k == 25)
        result = module.run(*arguments, entry=f"k{k}", groups=GROUPS, local=GROUP)[0]
        assert result.tolist() == expected(k).tolist(), k


@pytest.mark.parametrize("target", APIS)
def test_any_number_of_threads_gives_the_same_bytes(target):
    runs = [compiled(bitcode("mixed"), target, "-gline-tables-only", f"-j{n}") for n in (1, 2, 7)]
    assert all(is_divided for _, is_divided in runs)
    assert len({module.path.read_bytes() for module, _ in runs}) == 1


def test_an_error_in_a_late_partition_is_reported_once_in_its_place():
    source = bitcode("open", "missing();")
    done = spirula("compile", source, "--target", "vulkan", "-j3", "-o", "-", status=1)
    line = 3 + KERNELS * (STEPS + 5) - 1
    assert done.stderr.count("error:") == 1 and f"input.cl:{line}:" in done.stderr
