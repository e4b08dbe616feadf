"""Program-scope variables, large tables and workgroup memory that the launch sizes."""

import json

import numpy as np
import pytest
from harness import NARROW_AND_WIDE, compile_text, new_folder, spirula

TRIPLE = 'target triple = "spir64"\n'


def compiled(source, *options):
    return compile_text(source, "vulkan", *options, suffix=".cl")


def resources_of(module):
    info = json.loads(spirula("info", module.path, "--json").stdout)
    return {each["name"]: each for each in info.get("resources", [])}


def ints(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize("options", [("-O1",), ("-O0",), ("--without", NARROW_AND_WIDE)])
def test_written_variables_start_with_their_initializers(options):
    source = """
    global struct { char tag; long big; short steps[3]; } state = {-1, 1l << 40, {1, 2, 3}};
    global int hits, unwritten = 4;
    void count(void) { atomic_inc(&hits); }
    kernel void test(global int *out) {
      count();
      barrier(CLK_GLOBAL_MEM_FENCE);
      if (get_local_id(0) != 0) return;
      state.steps[out[0]] += unwritten;
      out[0] = hits, out[1] = state.tag, out[2] = state.big >> 38, out[3] = state.steps[2];
    }"""
    module = compiled(source, *options)
    assert {name: each["kind"] for name, each in resources_of(module).items()} == {
        "state": "variable",
        "hits": "variable",
    }
    assert module.run(ints(2, 0, 0, 0), local=8)[0].tolist() == [8, -1, 4, 7]


def test_a_variable_that_only_the_host_reads_is_written(level):
    module = compiled("global int last; kernel void test(int n) { last = n; }", level)
    path = new_folder() / "last.npy"
    spirula("run", module.path, "6", "--variable", "last=i32:0", "-o", f"last={path}")
    assert np.load(path).tolist() == [6]


def test_initializers_hold_pointers(level):
    source = """
    global int a[3] = {1, 2, 3}, b = 4;
    global int *global chosen[2] = {a + 2, &b};
    kernel void test(global int *out) {
      size_t i = get_local_id(0);
      *chosen[i] += 10;
      chosen[i] = out + 2 + i;
      barrier(CLK_GLOBAL_MEM_FENCE);
      *chosen[1 - i] = 5 + i;
      out[i] = i ? b : a[2];
    }"""
    assert compiled(source, level).run(ints(0, 0, 0, 0), local=2)[0].tolist() == [13, 14, 6, 5]


def test_a_constant_may_point_to_itself(level):
    source = """
    typedef struct Ring { constant struct Ring *next; int value; } Ring;
    constant Ring ring[3] = {{ring + 2, 1}, {ring, 2}, {ring + 1, 3}};
    kernel void test(global int *out) {
      constant Ring *at = ring + out[0];
      for (int i = 0; i < 4; ++i, at = at->next) out[i] = at->value;
    }"""
    module = compiled(source, level)
    assert not resources_of(module)
    assert module.run(ints(1, 0, 0, 0))[0].tolist() == [2, 1, 3, 2]


def test_a_variable_whose_address_is_left_in_a_buffer_is_provided():
    source = """
    global int cell = 3;
    kernel void leave(global ulong *slot) { *(global int *global *)slot = &cell; }
    kernel void use(global ulong *slot) { **(global int *global *)slot += 1; }
    """
    assert resources_of(compiled(source))["cell"]["kind"] == "variable"


def table_kernel(length, extra=""):
    return f"""
    constant int table[{length}] = {{5, 6, [{length} - 1] = 7}};
    {extra}
    kernel void test(global int *i) {{ i[0] = table[i[0]], i[1] = table[i[1]]; EXTRA; }}"""


@pytest.mark.parametrize(
    "length, options, is_provided",
    [
        (65532, ("-DEXTRA=",), False),
        (65533, ("-DEXTRA=",), True),
        (16, ("-DEXTRA=", "--constant-buffers", "64"), True),
        (1024, ("-DEXTRA=++calls",), True),
        (1023, ("-DEXTRA=++calls",), False),
    ],
)
def test_large_tables(length, options, is_provided):
    module = compiled(table_kernel(length, "global int calls;"), *options)
    assert ("table" in resources_of(module)) == is_provided
    if is_provided:
        assert module.run(ints(1, length - 1))[0].tolist() == [6, 7]


def test_an_externally_initialized_constant_is_not_frozen(level):
    source = f"""{TRIPLE}
    @scale = addrspace(1) externally_initialized constant [2 x i32] [i32 1, i32 2]
    define spir_kernel void @test(ptr addrspace(1) %out) {{
      %n = load i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @scale, i64 1)
      store i32 %n, ptr addrspace(1) %out
      ret void
    }}"""
    module = compile_text(source, "vulkan1.0", level, suffix=".ll")
    assert resources_of(module)["scale"]["externallyInitialized"]
    assert module.run(ints(0))[0].tolist() == [2]
    assert module.run(ints(0), options=["--variable", "scale=i32:8,9"])[0].tolist() == [9]


@pytest.mark.parametrize("size", ["", "__attribute__((reqd_work_group_size(2, 1, 1)))"])
def test_constructors_run_first(size):
    source = f"""
    struct Counter {{ int n; Counter(int start) : n(start * 2) {{}} }};
    Counter first(3), second(first.n + 1);
    kernel {size} void test(global int *out) {{ out[get_local_id(0)] = second.n; }}"""
    module = compile_text(source, "vulkan1.1", "-cl-std=CLC++", suffix=".cl")
    assert module.run(ints(0, 0), local=2)[0].tolist() == [14, 14]


def test_workgroup_memory_that_the_launch_sizes(api, level):
    source = f"""{TRIPLE}
    @words = external addrspace(3) global [0 x i32]
    @bytes = external addrspace(3) global [0 x i8]
    define internal i32 @peek(i32 %i) noinline {{
      %second = getelementptr i8, ptr addrspace(3) @bytes, i64 1
      %at = getelementptr i8, ptr addrspace(3) %second, i32 %i
      %byte = load volatile i8, ptr addrspace(3) %at
      %n = zext i8 %byte to i32
      ret i32 %n
    }}
    define spir_kernel void @test(ptr addrspace(1) %io) {{
      %i = load i32, ptr addrspace(1) %io
      %at = getelementptr i32, ptr addrspace(3) @words, i32 %i
      store volatile i32 1792, ptr addrspace(3) %at
      %first = mul i32 %i, 4
      %n = call i32 @peek(i32 %first)
      store i32 %n, ptr addrspace(1) %io
      ret void
    }}"""
    module = compile_text(source, api, level, suffix=".ll")
    assert module.run(ints(3), local=1)[0].tolist() == [7]
    assert module.run(ints(7000), "local:28004", local=1)[0].tolist() == [7]
