"""Bitcode of each age, generated modules, and input that is damaged or too deep."""

import random
import re
import subprocess
from fractions import Fraction

import numpy as np
import pytest

import harness

KERNEL = """
typedef struct { char tag; float4 position; } Body;
constant short kWeights[] = {3, -1, 4, -1};
static float weigh(Body body, int i) { return body.position.y * kWeights[i & 3] + body.tag; }

kernel void test(global float* out, global int* total) {
  int i = get_global_id(0);
  Body body = {i, (float4)(1, i, 3, 4)};
  for (int k = 0; k < i; ++k) out[i] += weigh(body, k);
  switch (i) { case 1: atomic_add(total, 10); break; case 2: break; default: atomic_inc(total); }
}
"""


def check_kernel(bitcode):
    module = harness.compile_file(bitcode, "opencl")
    out, total = module.run(np.zeros(6, np.float32), np.zeros(1, np.int32), groups=6, local=1)
    weights = [3, -1, 4, -1] * 2
    assert list(out) == [i * sum(weights[:i]) + i * i for i in range(6)]
    assert total[0] == 14


@pytest.mark.parametrize("version, level", [(14, 0), (14, 2), (19, 2), (22, 0)])
def test_bitcode_of_any_version(version, level):
    """LLVM 14 writes typed pointers."""
    source = harness.write_source(KERNEL, ".cl")
    bitcode = source.with_suffix(".bc")
    flags = ["--target=spir64", f"-O{level}", "-g", "-emit-llvm", "-c"]
    harness.execute(harness.tool(f"clang-{version}"), *flags, source, "-o", bitcode)
    check_kernel(bitcode)


def test_wrapped_bitcode():
    path = harness.clang_bitcode(KERNEL)
    bitcode = path.read_bytes()
    path.write_bytes(np.array([0x0B17C0DE, 0, 20, len(bitcode), 0], "<u4").tobytes() + bitcode)
    check_kernel(path)


def compiles_or_is_refused(source, target):
    """Whether there is a valid module. The only other outcome allowed is a refusal."""
    output = source.with_suffix(".spv")
    output.unlink(missing_ok=True)
    command = [harness.SPIRULA, "compile", source, "--target", target, "-o", output]
    done = subprocess.run(command, capture_output=True, errors="replace", timeout=60)
    if done.returncode == 0:
        harness.validate(output, target)
        return True
    assert done.returncode == 1 and "error" in done.stderr, f"{source}: {done.stderr}"
    assert "internal error" not in done.stderr and not output.exists(), f"{source}: {done.stderr}"
    return False


def test_damaged_bitcode():
    path = harness.clang_bitcode(KERNEL)
    original = path.read_bytes()
    generator = random.Random(4)
    outcomes = []
    for _ in range(200):
        damaged = bytearray(original)
        if generator.random() < 0.1:
            del damaged[generator.randrange(4, len(damaged)):]
        else:
            damaged[generator.randrange(4, len(damaged))] ^= 1 << generator.randrange(8)
        path.write_bytes(damaged)
        outcomes.append(compiles_or_is_refused(path, "opencl"))
    assert any(outcomes) and not all(outcomes)


def stress_module(seed):
    """A function from llvm-stress, with a kernel that calls it."""
    text = harness.execute(harness.tool("llvm-stress"), f"-seed={seed}", "-size=100").stdout
    name = re.search(r"define void (@\w+)", text)[1]
    kernel = f"""
        define spir_kernel void @test(i32 %a, i64 %b, i8 %c) {{
          %p = alloca [64 x i64], align 128
          %q = alloca [64 x i64], align 128
          %r = alloca [64 x i64], align 128
          call void {name}(ptr %p, ptr %q, ptr %r, i32 %a, i64 %b, i8 %c)
          ret void
        }}"""
    return harness.write_source(f'target triple = "spir64"\n{text}{kernel}', ".ll")


@pytest.mark.parametrize("seed", range(20))
def test_generated_module(seed):
    assert compiles_or_is_refused(stress_module(seed), "opencl")


DEEP = 100_000


@pytest.mark.parametrize(
    "text",
    [
        f"@deep = global {'[1 x ' * DEEP}i8{']' * DEEP} zeroinitializer",
        "".join(f"%t{i} = type {{%t{i + 1}}}\n" for i in range(DEEP))
        + f"%t{DEEP} = type {{i8}}\n@deep = global %t0 zeroinitializer",
        f"@deep = global i8{'*' * DEEP} null\n@deeper = global {'{' * 300}i8{'}' * 300} poison",
        "".join(f"@a{i + 1} = alias i8, ptr @a{i}\n" for i in range(DEEP)) + "@a0 = global i8 0",
    ],
    ids=["brackets", "named types", "moderate", "aliases"],
)
def test_deep_nesting(text):
    assert "nested more than" in harness.refusal('target triple = "spir64"\n' + text, "opencl")


def test_long_chain_of_metadata():
    chain = "".join(f"!{i} = !{{!{i + 1}}}\n" for i in range(DEEP)) + f"!{DEEP} = !{{}}\n"
    text = "define spir_kernel void @test() { ret void }\n!chain = !{!0}\n" + chain
    assert "OpEntryPoint Kernel" in harness.compile_text(text, "opencl").disassemble()


def test_rounding_modes(api):
    modes = ["tonearest", "tonearestaway", "towardzero", "upward", "downward"]
    body = "".join(
        f"""%y{i} = call float @llvm.fptrunc.round(double %x, metadata !"round.{mode}")
            %p{i} = getelementptr [5 x float], ptr addrspace(1) %out, i64 %row, i64 {i}
            store float %y{i}, ptr addrspace(1) %p{i}\n"""
        for i, mode in enumerate(modes)
    )
    text = f"""
        declare i64 @_Z13get_global_idj(i32)
        define spir_kernel void @test(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
          %row = call i64 @_Z13get_global_idj(i32 0)
          %at = getelementptr double, ptr addrspace(1) %in, i64 %row
          %x = load double, ptr addrspace(1) %at
          {body}
          ret void
        }}"""
    # From here on, floats are two apart.
    base = 2**24
    inputs = np.array([base + 1, -base - 1, base + 0.5, base + 2], np.float64)
    module = harness.compile_text(text, api)
    _, out = module.run(inputs, np.zeros((4, 5), np.float32), groups=4, local=1)
    expected = [[0, 2, 0, 2, 0], [0, 2, 0, 0, 2], [0, 0, 0, 2, 0], [2] * 5]
    assert (abs(out) - base).tolist() == expected


def round_exactly(value, mode):
    """A Fraction as a float32."""
    nearest = np.float32(float(value))
    near = [np.nextafter(nearest, np.float32(end)) for end in (-np.inf, np.inf)] + [nearest]
    below = max(x for x in near if Fraction(float(x)) <= value)
    above = min(x for x in near if Fraction(float(x)) >= value)
    inner, outer = (below, above) if value > 0 else (above, below)
    if mode == "tonearestaway":
        return min(outer, inner, key=lambda x: abs(Fraction(float(x)) - value))
    return {"towardzero": inner, "upward": above, "downward": below}[mode]


def test_directed_arithmetic():
    operations = {
        "fadd": lambda a, b: a + b,
        "fsub": lambda a, b: a - b,
        "fmul": lambda a, b: a * b,
        "fdiv": lambda a, b: a / b,
        "fma": lambda a, b, c: a * b + c,
    }
    modes = ["towardzero", "upward", "downward", "tonearestaway"]
    cases = [(name, f, mode) for name, f in operations.items() for mode in modes]
    body = ""
    for i in range(3):
        body += f"""%at{i} = getelementptr [3 x float], ptr addrspace(1) %in, i64 %row, i64 {i}
            %x{i} = load float, ptr addrspace(1) %at{i}\n"""
    for i, (name, f, mode) in enumerate(cases):
        operands = "".join(f"float %x{k}, " for k in range(f.__code__.co_argcount))
        body += f"""%y{i} = call float @llvm.experimental.constrained.{name}({operands}
                metadata !"round.{mode}", metadata !"fpexcept.ignore")
            %p{i} = getelementptr [{len(cases)} x float], ptr addrspace(1) %out, i64 %row, i64 {i}
            store float %y{i}, ptr addrspace(1) %p{i}\n"""
    text = f"""
        declare i64 @_Z13get_global_idj(i32)
        define spir_kernel void @test(ptr addrspace(1) %in, ptr addrspace(1) %out) strictfp {{
          %row = call i64 @_Z13get_global_idj(i32 0)
          {body}
          ret void
        }}"""
    generator = np.random.default_rng(4)
    inputs = generator.normal(size=(40, 3)) * 2.0 ** generator.integers(-40, 40, (40, 3))
    # Terms that cancel, a tie, and terms that even a double would lose.
    inputs[:4] = [[3, -3, 9], [2**24, 1, 1], [1, 2.0**-90, 1], [1, 1, -(2.0**-90)]]
    inputs = inputs.astype(np.float32)
    out = np.zeros((len(inputs), len(cases)), np.float32)
    _, out = harness.compile_text(text, "opencl").run(inputs, out, groups=len(inputs), local=1)
    for row, actual in zip(inputs, out):
        exact = [Fraction(float(x)) for x in row]
        expected = [round_exactly(f(*exact[: f.__code__.co_argcount]), m) for _, f, m in cases]
        assert list(actual) == expected, row
    assert list(np.signbit(out[0, :4])) == [False, False, True, False]


def test_directed_root_and_rint():
    text = """
        define spir_kernel void @test(ptr addrspace(1) %io) strictfp {
          %x = load <2 x float>, ptr addrspace(1) %io
          %root = call <2 x float> @llvm.experimental.constrained.sqrt(
              <2 x float> %x, metadata !"round.upward", metadata !"fpexcept.ignore")
          %whole = call <2 x float> @llvm.experimental.constrained.rint(
              <2 x float> %root, metadata !"round.upward", metadata !"fpexcept.ignore")
          %both = shufflevector <2 x float> %root, <2 x float> %whole,
              <4 x i32> <i32 0, i32 1, i32 2, i32 3>
          store <4 x float> %both, ptr addrspace(1) %io
          ret void
        }"""
    (out,) = harness.compile_text(text, "opencl").run(np.array([2, 9, 0, 0], np.float32), local=1)
    assert list(out) == [round_exactly(Fraction(2**0.5), "upward"), 3, 2, 3]


def test_matrices(api):
    text = """
        define spir_kernel void @test(ptr addrspace(1) %a, ptr addrspace(1) %b,
                                      ptr addrspace(1) %out) {
          %private = alloca [15 x i32]
          call void @llvm.memcpy(ptr %private, ptr addrspace(1) %a, i64 60, i1 false)
          %x = call <6 x i32> @llvm.matrix.column.major.load(
              ptr %private, i64 5, i1 false, i32 2, i32 3)
          %y = load <12 x i32>, ptr addrspace(1) %b, align 4
          %z = call <8 x i32> @llvm.matrix.multiply(
              <6 x i32> %x, <12 x i32> %y, i32 2, i32 3, i32 4)
          %t = call <8 x i32> @llvm.matrix.transpose(<8 x i32> %z, i32 2, i32 4)
          call void @llvm.memset(ptr %private, i8 0, i64 48, i1 false)
          call void @llvm.matrix.column.major.store(
              <8 x i32> %t, ptr %private, i64 6, i1 false, i32 4, i32 2)
          call void @llvm.memcpy(ptr addrspace(1) %out, ptr %private, i64 48, i1 false)
          ret void
        }"""
    # A row of an array is a column of a matrix.
    a = np.arange(15, dtype=np.int32).reshape(3, 5) ** 2
    b = np.arange(12, dtype=np.int32).reshape(4, 3) - 5
    expected = np.zeros((2, 6), np.int32)
    *_, out = harness.compile_text(text, api).run(a, b, expected, local=1)
    expected[:, :4] = a[:, :2].T @ b.T
    assert out.tolist() == expected.tolist()


def test_table_longer_than_an_instruction():
    table = np.random.default_rng(5).integers(1, 256, 70001, np.uint8)
    source = f"""
        constant struct {{ int count; uchar table[{len(table)}]; }} kData = {{
          7, {{{",".join(map(str, table))}}}}};
        kernel void test(global int* io) {{
          io[get_global_id(0)] = kData.table[io[get_global_id(0)]];
        }}"""
    indices = np.array([0, 35000, 35001, 65536, 70000], np.int32)
    module = harness.compile_file(harness.clang_bitcode(source), "opencl")
    assert list(module.run(indices, groups=len(indices), local=1)[0]) == list(table[indices])
