"""OpenCL C's builtins give the right values: as compiled, and after a trip through LLVM IR."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from harness import clang_bitcode, compile_file, new_folder, spirula

INTEGERS = {
    "char": np.int8,
    "uchar": np.uint8,
    "short": np.int16,
    "ushort": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
}
ROUNDINGS = {
    "": math.trunc,
    "_rte": round,
    "_rtz": math.trunc,
    "_rtp": math.ceil,
    "_rtn": math.floor,
}


@pytest.fixture(params=["vulkan", "opencl", "lifted-cl1.2", "lifted-cl2.0", "lifted-spv-ir"])
def build(request):
    """Compiles OpenCL C. A lifted module goes to Vulkan, whose driver is quick to start."""

    def compiled(source):
        bitcode = clang_bitcode(source)
        if not request.param.startswith("lifted-"):
            return compile_file(bitcode, request.param)
        lifted = new_folder() / "lifted.bc"
        options = ("--to", "llvm", "--builtins", request.param.removeprefix("lifted-"))
        spirula("lift", compile_file(bitcode, "opencl").path, *options, "-o", lifted)
        return compile_file(lifted, "vulkan")

    return compiled


def check(build, parameters, inputs, cases, prologue=""):
    """Each case is an integer expression and its value. One work-item computes them all."""
    body = "".join(f"out[{i}] = (long)({code});\n" for i, (code, _) in enumerate(cases))
    module = build(f"kernel void k(global long* out, {parameters}) {{\n{prologue}\n{body}}}")
    actual = module.run(np.zeros(len(cases), np.int64), *inputs, local=1)[0]
    results = [(code, int(got), want) for (code, want), got in zip(cases, actual)]
    assert [(code, got, want) for code, got, want in results if (got - want) % 2**64] == []


def saturated(value, name):
    limits = np.iinfo(INTEGERS[name])
    return min(max(value, int(limits.min)), int(limits.max))


def wrapped(value, name):
    limits = np.iinfo(INTEGERS[name])
    return (value - int(limits.min)) % 2**limits.bits + int(limits.min)


def test_integer_conversions_follow_the_mangled_signs(build):
    values = [-(2**62) - 129, 200]
    cases = []
    for source, target, (i, value) in itertools.product(INTEGERS, INTEGERS, enumerate(values)):
        value = wrapped(value, source)
        cases.append((f"convert_{target}(({source})x[{i}])", wrapped(value, target)))
        cases.append((f"convert_{target}_sat(({source})x[{i}])", saturated(value, target)))
    check(build, "global long* x", [np.array(values, np.int64)], cases)


def float_bits(value):
    return int(np.float32(value).view(np.uint32))


def test_float_conversions_round_and_saturate(build):
    floats = np.array([2.5, -2.5, 3.5, -0.75, 1e10, -1e10], np.float32)
    cases = [("convert_int_sat(x[0] * NAN)", 0)]
    for (suffix, rounded), (i, value) in itertools.product(ROUNDINGS.items(), enumerate(floats)):
        for target in ("uchar", "int"):
            exact = rounded(Fraction(float(value)))
            cases.append((f"convert_{target}_sat{suffix}(x[{i}])", saturated(exact, target)))
        if abs(value) < 100:
            cases.append((f"convert_int2{suffix}((float2)x[{i}]).y", rounded(float(value))))
    # Floats between 2**24 and 2**25 are the even integers.
    odd = 2**24 + 3
    for suffix in ("_rte", "_rtz", "_rtp", "_rtn"):
        for sign in (1, -1):
            nearest = 2 * ROUNDINGS[suffix](Fraction(sign * odd, 2))
            cases.append((f"as_uint(convert_float{suffix}({sign} * n))", float_bits(nearest)))
    check(build, "global float* x, int n", [floats, np.int32(odd)], cases)


def test_relations_signs_and_lanes(build):
    prologue = """
        float4 f = vload4(0, x);
        int4 s = vload4(0, n);
        uint4 u = as_uint4(s);
    """
    cases = [
        ("isnan(f.x)", 1),
        ("isnan(f).x", -1),
        ("isnan(f).y", 0),
        ("isinf(f).y", -1),
        ("isfinite(f).z", -1),
        ("signbit(f.z)", 1),
        ("isnormal(f.w)", 1),
        ("isnotequal(f.x, f.x)", 1),
        ("islessgreater(f.x, f.w)", 0),
        ("isunordered(f, f.wzyx).x", -1),
        ("isless(f.z, f.w)", 1),
        ("any(s)", 1),
        ("all(s)", 0),
        ("any(s.y)", 0),
        ("max(s, 1).x", 1),
        ("max(u, 1u).x", 2**32 - 7),
        ("clamp(s, -2, 2).x", -2),
        ("abs(s.x)", 7),
        ("abs(u.x)", 2**32 - 7),
        ("mul_hi(s.x, s.y)", -1),
        ("mul_hi(u.x, u.y)", 2),
        ("upsample((char)s.x, (uchar)s.y)", -7 * 256 + 3),
        ("select(s, s.wzyx, s).x", 9),
        ("select(s.x, s.y, s.w)", 3),
        ("shuffle(s, u.yz).x", 9),
        ("ldexp(f, 3).w", 16),
        ("dot(f.zw, f.zw)", 5),
        ("dot(f.w, f.w)", 4),
        ("step(0.0f, f).w", 1),
        ("vload3(1, n).y", 11),
        ("get_global_size(7)", 1),
        ("get_global_id(s.y)", 0),
        ("get_local_size(s.y)", 1),
        ("get_num_groups(s.z)", 1),
    ]
    floats = np.array([np.nan, np.inf, -1, 2], np.float32)
    ints = np.array([-7, 3, 0, 9, 11, 13], np.int32)
    check(build, "global float* x, global int* n", [floats, ints], cases, prologue)


def test_both_families_of_atomics(build):
    prologue = """
        global uint* u = (global uint*)n;
        global atomic_int* a = (global atomic_int*)n + 1;
        global atomic_uint* b = (global atomic_uint*)n + 1;
        global atomic_flag* flag = (global atomic_flag*)n + 2;
        int expected = 0;
    """
    explicit = "memory_order_relaxed, memory_scope_device"
    cases = [
        ("atomic_add(n, 3)", 5),
        ("atomic_inc(n)", 8),
        ("atomic_min(n, -1)", 9),
        ("atomic_min(u, 6u)", 2**32 - 1),
        ("atomic_cmpxchg(n, 5, 100)", 6),
        ("atom_cmpxchg(n, 6, 20)", 6),
        ("atomic_xchg(n, 1)", 20),
        ("atomic_dec(n)", 1),
        ("atomic_fetch_sub(a, 12)", 10),
        (f"atomic_fetch_max_explicit(b, 7u, {explicit})", 2**32 - 2),
        (f"atomic_fetch_max_explicit(a, 7, {explicit})", -2),
        ("atomic_compare_exchange_strong(a, &expected, 30)", 0),
        ("expected", 7),
        ("atomic_compare_exchange_strong(a, &expected, 30)", 1),
        ("atomic_load_explicit(a, memory_order_acquire)", 30),
        ("(atomic_store(a, 4), atomic_exchange(a, 0))", 4),
        ("atomic_flag_test_and_set(flag)", 0),
        ("atomic_flag_test_and_set(flag)", 1),
        ("(atomic_flag_clear(flag), atomic_flag_test_and_set(flag))", 0),
    ]
    check(build, "global int* n", [np.array([5, 10, 0], np.int32)], cases, prologue)


def test_work_group_functions_and_copies(build):
    module = build(
        """
        kernel __attribute__((reqd_work_group_size(8, 1, 1)))
        void k(global int* out, global const int* in) {
          local int shared[8];
          event_t copied = async_work_group_copy(shared, in, 8, 0);
          wait_group_events(1, &copied);
          size_t i = get_local_id(0);
          int x = shared[7 - i];
          out[i] = work_group_reduce_min(x);
          out[8 + i] = work_group_reduce_min((uint)x);
          out[16 + i] = work_group_scan_exclusive_add(x);
          out[24 + i] = work_group_broadcast(x, 2);
          out[32 + i] = work_group_any(x < -2) + 2 * work_group_all(x > 0);
        }
        """
    )
    values = np.array([4, -3, 8, 2, 7, 6, -1, 5], np.int32)
    out = module.run(np.zeros(40, np.int32), values, local=8)[0].reshape(5, 8)
    x = values[::-1]
    expected = [[-3] * 8, [2] * 8, np.cumsum(x) - x, [x[2]] * 8, [1] * 8]
    np.testing.assert_array_equal(out, expected)
