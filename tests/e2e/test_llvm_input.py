"""Bitcode of each age, generated modules, and input that is damaged or too deep."""

import random
import re
import subprocess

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
