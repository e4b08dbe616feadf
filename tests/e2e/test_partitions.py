"""A large module compiles in partitions, and a host cannot tell."""

import functools
import json
import re

import numpy as np
import pytest
from harness import (
    APIS, Module, clang_bitcode, new_folder, refusal, spirula, validate, write_source,
)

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
    # How a shader leaves one size open depends on all the others.
    assert is_divided == (sizes != "mixed" or target == "opencl") and not is_whole_divided
    validate(module.path, target)
    assert interface(module) == interface(whole)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("sizes", ["open", "fixed"])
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
    runs = [compiled(bitcode("open"), target, "-gline-tables-only", f"-j{n}") for n in (1, 2, 7)]
    assert all(is_divided for _, is_divided in runs)
    assert len({module.path.read_bytes() for module, _ in runs}) == 1


def test_an_error_in_a_late_partition_is_reported_once_in_its_place():
    source = bitcode("open", "missing();")
    done = spirula("compile", source, "--target", "vulkan", "-j3", "-o", "-", status=1)
    line = 3 + KERNELS * (STEPS + 5) - 1
    assert done.stderr.count("error:") == 1 and f"input.cl:{line}:" in done.stderr


def divided(source, target):
    module, is_divided = compiled(source, target, "--verify-each")
    assert is_divided
    validate(module.path, target)
    assert interface(module) == interface(compiled(source, target, "--print-after", "traps")[0])
    return module


def hashing_kernels(opening, endings):
    """Bitcode of kernels that only hash, but for those that `endings` gives a last statement."""
    lines = [opening]
    for k in range(KERNELS):
        lines += [f"kernel void k{k}(global uint *out) {{ uint i = get_global_id(0), x = i;"]
        lines += [f"x = (x ^ x >> 7) * {2 * (k + step) + 3}u;" for step in range(2 * STEPS)]
        lines += ["out[i] = x;", endings.get(k, ""), "}"]
    return clang_bitcode("\n".join(lines), level=0)


def test_a_partition_that_needs_a_later_version_raises_that_of_all():
    source = hashing_kernels("", {30: "out[i] = 0.5f * i;"})
    module = divided(source, "vulkan")
    assert module.path.read_bytes()[5] == 4
    result = module.run(np.zeros(8, np.uint32), entry="k30", groups=GROUPS, local=GROUP)[0]
    assert result.tolist() == [i // 2 for i in range(8)]


@pytest.mark.parametrize("target", APIS)
def test_a_variable_of_distant_kernels_exists_once(target):
    source = hashing_kernels("static global uint count;", {1: "count = 7;", 34: "*out = count;"})
    text = divided(source, target).disassemble()
    assert len(re.findall(r'OpName %\w+ "count"', text)) == 1


def test_each_function_is_exported_or_imported_once():
    opening = "uint thrice(uint x) { return 3 * x; } void unused(void) {} uint far(uint);"
    endings = {k: "out[i] = thrice(i);" for k in range(KERNELS)}
    module = divided(hashing_kernels(opening, endings | {0: "far(0);", 35: "far(1);"}), "opencl")
    text = module.disassemble()
    names = re.findall(r'OpName %\w+ "(thrice.*)"', text)
    assert len(set(names)) == len(names) > 1
    linked = re.findall(r'LinkageAttributes "(\w+)" (\w+)', text)
    assert sorted(linked) == [("far", "Import"), ("thrice", "Export"), ("unused", "Export")]


def test_distant_kernels_print_into_one_buffer():
    source = hashing_kernels("", {3: 'printf("early %u\\n", i);', 33: 'printf("late %u\\n", i);'})
    module = divided(source, "vulkan")
    assert "late 0" in spirula("run", module.path, "--entry", "k33", "u32:0").stdout


@pytest.mark.parametrize("target", APIS)
def test_a_kernel_may_call_a_distant_one(target):
    source = hashing_kernels("", {35: "k0(out);"})
    module, _ = compiled(source, target, "--verify-each")
    validate(module.path, target)
    zeros = np.zeros(GROUP * GROUPS, np.uint32)
    first, last = (module.run(zeros, entry=k, groups=GROUPS, local=GROUP)[0] for k in ("k0", "k35"))
    assert first.any() and first.tolist() == last.tolist()


MLIR_KERNELS, MLIR_STEPS = 40, 600
HELPER = """func.func private @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}"""
TABLE = 'memref.global "private" constant @table : memref<2xi32> = dense<[5, 6]>'
LOOK_UP = """%table = memref.get_global @table : memref<2xi32>
%result = memref.load %table[%zero] : memref<2xi32>"""


def mlir(opening=HELPER, endings=None, before=None, names=None):
    """Kernel k stores twice the sum of 0 to MLIR_STEPS - 1 and k, unless it has an ending."""
    lines = ["module attributes {gpu.container_module} {", "gpu.module @kernels {", opening]
    for k in range(MLIR_KERNELS):
        lines += [(before or {}).get(k, "")]
        lines += [f"  gpu.func @{(names or {}).get(k, f'k{k}')}(%out: memref<1xi32>) kernel {{"]
        lines += ["%zero = arith.constant 0 : index", f"%sum0 = arith.constant {k} : i32"]
        for step in range(MLIR_STEPS):
            lines += [f"%term{step} = arith.constant {step} : i32"]
            lines += [f"%sum{step + 1} = arith.addi %sum{step}, %term{step} : i32"]
        usual = f"%result = func.call @twice(%sum{MLIR_STEPS}) : (i32) -> i32"
        lines += [(endings or {}).get(k, usual)]
        lines += ["memref.store %result, %out[%zero] : memref<1xi32>", "gpu.return", "}"]
    return "\n".join([*lines, "}", "}"])


def stored_by(module, k):
    return module.run(np.zeros(1, np.int32), entry=f"k{k}", local=1)[0][0]


@pytest.mark.parametrize("target", APIS)
def test_mlir_text_is_divided_at_its_kernels(target):
    source = write_source(mlir(), ".mlir")
    module = divided(source, target)
    for k in (0, 39):
        assert stored_by(module, k) == 2 * (sum(range(MLIR_STEPS)) + k)
    assert compiled(source, target, "-j1")[0].path.read_bytes() == module.path.read_bytes()


def test_only_plain_memref_types_become_aliases():
    ending = """// Not a type: memref<MxN>
      gpu.printf "in memref<1xi32>"
      %plain = memref.alloca() : memref<2xi32, #gpu.address_space<private>>
      %named = memref.alloca() : memref<2x!word>
      %mapped = memref.alloca() : memref<2xi32, affine_map<(i) -> (i)>>
      memref.store %sum0, %plain[%zero] : memref<2xi32, #gpu.address_space<private>>
      %a = memref.load %plain[%zero] : memref<2xi32, #gpu.address_space<private>>// memref<
      memref.store %a, %named[%zero] : memref<2xi32>
      %b = memref.load %named[%zero] : memref<2x!word>
      memref.store %b, %mapped[%zero] : memref<2xi32>
      %result = memref.load %mapped[%zero] : memref<2xi32, affine_map<(i) -> (i)>>"""
    module = divided(write_source("!word = i32\n" + mlir(endings={39: ending}), ".mlir"), "vulkan")
    printed = spirula("run", module.path, "0", "--entry", "k39").stdout
    assert printed.startswith("in memref<1xi32>") and printed.endswith(" 39\n")


def test_debug_lines_of_mlir_are_those_of_the_whole_text():
    text = mlir()
    module, _ = compiled(write_source(text, ".mlir"), "vulkan", "-gline-tables-only")
    last_store = text.count("\n", 0, text.rindex("memref.store")) + 1
    assert re.search(rf"OpLine %\w+ {last_store} ", module.disassemble())


def test_an_mlir_global_of_several_partitions_exists_once():
    source = write_source(mlir(f"{HELPER}\n{TABLE}", {0: LOOK_UP, 39: LOOK_UP}), ".mlir")
    module, _ = compiled(source, "opencl", "--verify-each", "-O0")
    assert module.disassemble().count("OpVariable %_ptr_UniformConstant") == 1
    assert stored_by(module, 39) == 5


@pytest.mark.parametrize("between", [HELPER, f"}}\ngpu.module @others {{\n{HELPER}"])
def test_mlir_with_more_between_its_kernels_is_compiled_whole(between):
    opening = "" if between == HELPER else HELPER
    module, is_divided = compiled(write_source(mlir(opening, before={20: between})), "vulkan")
    assert not is_divided
    assert stored_by(module, 1) == 2 * (sum(range(MLIR_STEPS)) + 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"names": {39: "k0"}}, "redefinition of symbol"), ({"endings": {38: "%result"}}, "expected")],
)
def test_a_fault_in_mlir_has_its_line_in_the_whole_text(change, message):
    errors = refusal(mlir(**change), "vulkan")
    assert message in errors and int(re.search(r":(\d+):", errors)[1]) > 38 * 2 * MLIR_STEPS
