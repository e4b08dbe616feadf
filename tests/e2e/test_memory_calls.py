"""A shader's calls with pointers stay calls, and its accesses through a choice stay short."""

import re

import numpy as np
import pytest
from harness import NARROW_AND_WIDE, clang_bitcode, compile_file, compile_text

KEPT = "#define KEPT __attribute__((noinline)) static\n"
HEADER = 'target triple = "spir64"\n'
BUFFER = "ptr addrspace(1)"


def compile_c(source, *options, target="vulkan", triple="spir64"):
    """From clang's front end alone."""
    bitcode = clang_bitcode(KEPT + source, "-Xclang", "-disable-llvm-passes", triple=triple)
    return compile_file(bitcode, target, *options)


def copies_of(module, name):
    return len(re.findall(rf'OpName \S+ "{name}"', module.disassemble()))


def words(*values):
    return np.array(values, dtype=np.uint32)


OBJECTS = """
constant uint table[4] = {1000, 2000, 3000, 4000};
KEPT uint sum(const uint *p, int n) {
  uint s = 0;
  for (const uint *end = p + n; p < end;) s += *p++;
  return s;
}
KEPT void scale(global uint *to, constant uint *by) { to[0] *= by[1]; }
KEPT void rotate3(uint *a, uint *b, uint *c) { uint t = *a; *a = *b; *b = *c; *c = t; }
KEPT uint orElse(const uint *p, uint otherwise) { return p ? p[1] : otherwise; }
KEPT uint onward(uint *p, uint *q, int which) { p[1] += 1; return orElse(which ? p : q, 7); }

kernel void test(global uint *a, global uint *b, global uint *out) {
  local uint shared[4];
  uint x[4] = {1, 2, 3, 4}, y[4] = {10, 20, 30, 40}, z[2] = {100, 200};
  const uint one = a[0];
  for (int i = 0; i < 4; ++i) shared[i] = 5 * i;
  out[0] = sum(x, 4) + sum(y + one, 3);
  out[1] = sum(a + 1, 2) + sum(b, 1) + sum(shared + one, 2);
  out[2] = sum(one ? z : x, 2) + sum(one ? (uint *)b : y, 2);
  rotate3(x, y + one, x + 2);
  rotate3(y, x, y + 3);
  out[3] = x[0] + 100 * x[2] + 10000 * y[0] + 1000000 * y[3];
  out[4] = orElse(0, 9) + orElse(one ? 0 : z, 90) + orElse(one ? z : 0, 1);
  out[5] = onward(x, y, one) + 100 * onward(y, x, one - 1) + 10000 * onward(x, 0, one - 1);
  out[6] = 3, out[7] = 5;
  scale(out + 6, table);
  scale(out + 6 + one, table + one);
}
"""


@pytest.mark.parametrize(
    "options, triple",
    [
        (("-O0",), "spir64"),
        ((), "spir64"),
        (("--without", NARROW_AND_WIDE), "spir"),
        (("--pointers", "addresses"), "spir64"),
    ],
)
def test_pointers_into_any_object(options, triple):
    module = compile_c(OBJECTS, *options, triple=triple)
    assert copies_of(module, "rotate3") == copies_of(module, "scale") == 1
    out = module.run(words(1, 2, 3), words(50, 60), np.zeros(8, np.uint32), local=1)[2]
    assert list(out) == [100, 70, 410, 10200140, 299, 70303, 6000, 15000]


def test_a_variable_has_the_shape_of_all_that_are_passed_with_it():
    source = """
    typedef union { float f[2]; uchar c[8]; ushort s[4]; } U;
    KEPT void poke(U *u, int i) { u->c[i] = 0x40; }
    kernel void test(global uint *io) {
      U a = {{1.0f, 2.0f}}, b = {{0, 0}};
      poke(&a, io[0]), poke(&b, io[1]);
      io[0] = a.f[0], io[1] = b.s[io[1] / 2];
    }"""
    module = compile_c(source)
    assert copies_of(module, "poke") == 1
    assert list(module.run(words(3, 5), local=1)[0]) == [4, 0x4000]


BY_VALUE = """
typedef struct { uint v[300]; } Big;
KEPT uint peek(Big big, uint i) { return big.v[i]; }
KEPT uint spoil(Big big, uint i) { return ++big.v[i]; }
KEPT uint race(Big big, Big *same, uint i) { same->v[i] = 77; return big.v[i]; }
kernel void test(global uint *io) {
  Big big = {{5, 6, 7}};
  const uint i = io[0];
  io[0] = spoil(big, i), io[1] = peek(big, i), io[2] = race(big, &big, i), io[3] = peek(big, i);
}
"""


@pytest.mark.parametrize("target", ["vulkan", "opencl"])
@pytest.mark.parametrize("kept", [True, False])
def test_an_argument_by_value_is_a_copy(target, kept):
    source = BY_VALUE if kept else BY_VALUE.replace("KEPT", "static")
    module = compile_c(source, target=target)
    assert list(module.run(words(1, 0, 0, 0), local=1)[0]) == [7, 6, 6, 77]


def test_pointers_in_a_struct_stay_known():
    source = """
    typedef struct { global uint *from, *to; uint count; } Job;
    KEPT void count(Job *job) { job->count = 2; }
    KEPT void work(Job *job) { job->to[0] = job->from[job->count]; }
    KEPT size_t address(uint *p) { return (size_t)p; }
    kernel void test(global uint *a, global uint *b) {
      Job job = {a, b};
      uint own[2];
      count(&job), work(&job);
      b[1] = address(own + 1) - (size_t)own;
    }"""
    module = compile_c(source)
    assert "PhysicalStorageBufferAddresses" not in module.capabilities()
    assert list(module.run(words(1, 2, 3), words(0, 0), local=1)[1]) == [3, 4]


def doubling(depth, space, attribute):
    """Each function adds one, and calls the next twice."""
    text = HEADER
    for i in range(depth):
        onward = f"call spir_func void @f{i + 1}({space} %p)\n" * (2 if i + 1 < depth else 0)
        text += f"""define internal spir_func void @f{i}({space} %p) {attribute} {{
          %x = load i32, {space} %p
          %y = add i32 %x, 1
          store i32 %y, {space} %p
          {onward} ret void
        }}\n"""
    pointer = "%v" if space == "ptr" else "%b"
    return f"""{text} define spir_kernel void @test({BUFFER} %b) {{
      %v = alloca i32
      store i32 0, ptr %v
      call spir_func void @f0({space} {pointer})
      %r = load i32, {space} {pointer}
      store i32 %r, {BUFFER} %b
      ret void
    }}"""


@pytest.mark.parametrize("space", ["ptr", BUFFER])
@pytest.mark.parametrize("attribute", ["", "noinline"])
def test_calls_that_double_at_each_level(space, attribute):
    deep = compile_text(doubling(40, space, attribute), "vulkan", suffix=".ll")
    assert deep.path.stat().st_size < 20_000
    shallow = compile_text(doubling(7, space, attribute), "vulkan", suffix=".ll")
    assert shallow.run(words(0), local=1)[0][0] == 127


def test_very_many_kernels_share_a_helper():
    steps = "".join(f"%x{i + 1} = mul i32 %x{i}, %x0\n" for i in range(400))
    text = f"""{HEADER} define internal spir_func i32 @power({BUFFER} %p) noinline {{
      %x0 = load i32, {BUFFER} %p
      {steps} ret i32 %x400
    }}\n"""
    for i in range(300):
        store = f"store i32 %r, {BUFFER} %out" if i % 2 else ""
        # A kernel that only wrapped the helper would share it from the start.
        store += f"\n%own = load volatile i32, {BUFFER} %in"
        text += f"""define spir_kernel void @k{i}({BUFFER} %in, {BUFFER} %out) {{
          %r = call spir_func i32 @power({BUFFER} %in)
          {store}
          ret void
        }}\n"""
    module = compile_text(text, "vulkan", suffix=".ll")
    assert copies_of(module, "power") < 200
    # The host may pass one buffer twice, so what one kernel may write is writable for all.
    assert "Aliased" in module.disassemble()
    assert module.run(words(3), words(0), entry="k299", local=1)[1][0] == pow(3, 401, 2**32)


MIX = "x = x * x + tile[x & 1] ^ x >> 7;"
WRAPPED = f"""
KEPT void work(global uint *in, global uint *out, local uint *tile, local uint *other, uint x) {{
  tile[0] = in[0], tile[1] = in[1];
  other[0] = 0;
  {MIX * 50}
  out[0] = x;
}}
#define WRAPPER(name, x) kernel void name(global uint *in, global uint *out) {{ \\
  local uint tile[2], other[2]; \\
  work(in, out, tile, other, x); \\
}}
WRAPPER(first, 1)
WRAPPER(second, 2)
kernel void twice(global uint *in, global uint *out) {{
  local uint a[2], b[2], c[2];
  work(in, out, a, b, 3);
  work(in + 1, out + 1, c, a, 4);
}}
kernel void overlapping(global uint *in, global uint *out) {{
  local uint tile[2];
  work(in, out, tile, tile, 5);
}}
kernel void meddling(global uint *in, global uint *out) {{
  local uint tile[2], other[2];
  work(in, out, tile, other, 6);
  out[1] = tile[1];
}}"""


@pytest.mark.parametrize("options", [(), ("-g",)])
def test_kernels_that_wrap_a_long_helper_share_it(options):
    def mixed(x, *tile):
        for _ in range(50):
            x = (x * x + tile[x & 1] ^ x >> 7) % 2**32
        return x

    module = compile_text(KEPT + WRAPPED, "vulkan", *options, suffix=".cl")
    # Both wrappers and the first call of `twice` have one copy.
    assert options or copies_of(module, "work") == 4
    expected = {
        "first": [mixed(1, 11, 13), 0],
        "second": [mixed(2, 11, 13), 0],
        "twice": [mixed(3, 11, 13), mixed(4, 13, 17)],
        "overlapping": [mixed(5, 0, 13), 0],
        "meddling": [mixed(6, 11, 13), 13],
    }
    for entry, values in expected.items():
        _, out = module.run(words(11, 13, 17), words(0, 0), entry=entry, local=1)
        assert out.tolist() == values


def test_accesses_through_a_wide_choice_share_their_switch():
    names = [f"b{i}" for i in range(7)]
    choice = "".join(f"x % 7 == {i} ? {name} : " for i, name in enumerate(names[:-1]))
    source = f"""
    #define STEP {{ global uint *p = {choice} b6; x = *p; *p += 3; }}
    kernel void test({", ".join(f"global uint *{name}" for name in names)}) {{
      uint x = b0[0];
      {"STEP " * 20}
    }}"""
    module = compile_c(source)
    assert module.disassemble().count("OpLoad") < 40
    expected = [3, 9, 4, 12, 6, 1, 14]
    results = module.run(*map(words, expected), local=1)
    x = expected[0]
    for _ in range(20):
        index = x % 7
        x = expected[index]
        expected[index] += 3
    assert [result[0] for result in results] == expected


def test_variables_that_would_need_too_many_phis_stay_in_memory():
    count = 600
    cases = "".join(f"case {i}: v{i} = v{(i + 1) % count} + {i}; break;\n" for i in range(count))
    source = f"""kernel void test(global uint *io) {{
      uint {", ".join(f"v{i} = {i}" for i in range(count))};
      for (uint i = 0; i < io[3]; ++i) switch (io[i]) {{ {cases} }}
      io[0] = v398;
    }}"""
    module = compile_c(source, target="opencl")
    assert module.path.stat().st_size < 6 * count * count  # An operand has 8 bytes.


def test_a_kernel_reads_its_struct_in_place():
    source = """
    typedef struct { uint v[64]; } Table;
    KEPT uint peek(const Table *table, uint i) { return table->v[i]; }
    kernel void test(global uint *io, Table table) { io[0] = peek(&table, io[0]) + table.v[io[1]]; }
    """
    module = compile_c(source)
    assert not re.search(r"OpVariable \S+ Function", module.disassemble())
    assert module.run(words(3, 9), 2 * np.arange(64, dtype=np.uint32), local=1)[0][0] == 24


def test_a_loop_over_private_memory_asks_to_be_unrolled():
    source = """
    KEPT uint mix(uint *w) { return w[3] * w[200]; }
    kernel void test(global uint *io) { uint w[240] = {0}; w[3] = io[0]; io[0] = mix(w) + 1; }
    """
    module = compile_c(source)
    assert re.search(r"OpLoopMerge .* Unroll", module.disassemble())
    assert module.run(words(5), local=1)[0][0] == 1


def test_a_table_that_is_only_read_is_not_copied():
    source = """
    KEPT uint peek(const uint *table, uint i) { return table[i]; }
    kernel void test(global uint *io) {
      const uint fixed[5] = {3, 1, 4, 1, 5};
      uint changed[6] = {9, 2, 6, 5, 3, 5};
      const uint i = io[0];
      for (uint round = 0; round < i; ++round) changed[round] += fixed[i];
      io[0] = peek(fixed, i) + 10 * peek(changed, i - 1);
    }"""
    module = compile_c(source)
    assert len(re.findall(r"OpVariable \S+ Function", module.disassemble())) == 1
    assert module.run(words(2), local=1)[0][0] == 64
