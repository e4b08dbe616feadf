"""A shader's printf, against what C's would print."""

import numpy as np
import pytest
from harness import NARROW_AND_WIDE, compile_text, new_folder, refusal, spirula

# Each call, and its text for n = -3 and x = 1.5.
CALLS = [
    (r'"plain %% text"', "plain % text"),
    (r'"%d %5i|%-4d|%+03d", n, n, n, -n', "-3    -3|-3  |+03"),
    (r'"%u %#x %o", n, -n * 85, 8', "4294967293 0xff 10"),
    (r'"%hhd %hhu %hd %hx", n * 100, n, n, n', "-44 253 -3 fffd"),
    (r'"%ld %lx", (long)n << 33, (ulong)n', "-25769803776 fffffffffffffffd"),
    (r'"%f %.2e %g %a", x, x * 100, x / 8, x', "1.500000 1.50e+02 0.1875 0x1.8p+0"),
    (r'"%.12f", x / 7.0', "0.214285714286"),
    (r'"%v3hld|%v2hhx", (int3)(n, 1, 2), (uchar2)(n, 1)', "-3,1,2|fd,1"),
    (r'"%4.1v4hlf", (float4)(x, -x, 0, 10)', " 1.5,-1.5, 0.0,10.0"),
    (r'"%c%3c %s|%-6s|", 100 + n, 65, "50%", "ab"', "a  A 50%|ab    |"),
    (r'"%s", n < 0 ? "negative" : "other"', "negative"),
]


def printed(module, *arguments):
    return spirula("run", module.path, "--output-dir", new_folder(), *arguments).stdout


@pytest.mark.parametrize("options", [("-O1",), ("-O0",), ("--without", NARROW_AND_WIDE)])
def test_conversions(options):
    body = "".join(f'printf({call}); printf("\\n");\n' for call, _ in CALLS)
    source = f"kernel void test(int n, float x) {{\n{body}}}"
    module = compile_text(source, "vulkan", *options, suffix=".cl")
    assert printed(module, "--", "-3", "1.5").splitlines() == [text for _, text in CALLS]


def test_each_work_item_prints_whole_lines_from_a_helper(level):
    source = """
    __attribute__((noinline)) void say(constant char *what, int n) { printf("%s %d\\n", what, n); }
    kernel void test(void) {
      int i = get_global_id(0);
      if (i % 2) say("odd", i); else say("even", i);
    }"""
    module = compile_text(source, "vulkan1.0", level, suffix=".cl")
    lines = printed(module, "--global", "64", "--local", "16").splitlines()
    assert sorted(lines) == sorted(f"{'odd' if i % 2 else 'even'} {i}" for i in range(64))


def test_a_full_buffer_loses_whole_records_and_says_so():
    source = """
    kernel void test(global int *failures) {
      if (printf("%v16hld\\n", (int16)7) != 0) atomic_inc(failures);
    }"""
    path = new_folder() / "failures.npy"
    module = compile_text(source, "vulkan", suffix=".cl")
    done = spirula("run", module.path, "i32:0", "--global=16384", "--local=64", "-o", f"0={path}")
    room = ((1 << 18) - 1) // 17
    assert done.stdout == (",".join("7" * 16) + "\n") * room
    assert np.load(path).tolist() == [16384 - room] and "more than its buffer holds" in done.stderr


def test_a_string_from_a_buffer_is_refused():
    source = 'kernel void test(constant char *s) {\n printf("%s", s); }'
    assert ":2:2: error" in refusal(source, "vulkan", suffix=".cl")
