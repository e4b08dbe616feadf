"""The llvm-spirv command, as scripts and compilers call it."""

import os
import re
import subprocess

import numpy as np
import pytest
from harness import (
    SPIRULA,
    Module,
    clang_bitcode,
    compile_file,
    execute,
    new_folder,
    tool,
    validate,
    write_source,
)
from test_kernels import check, each_kernel

PROGRAM = SPIRULA.parents[1] / "compat/llvm-spirv"
KERNEL = "kernel void k(global uint* x) { atomic_max(x, 7u); x[1] = get_global_size(0); }"
CONSTANTS = """
target triple = "spir64"
declare i64 @_Z20__spirv_SpecConstantix(i32, i64)
declare float @_Z20__spirv_SpecConstantif(i32, float)
declare i1 @_Z20__spirv_SpecConstantib(i32, i1)
declare void @use(i64, float, i1)
define spir_kernel void @k() {
  %a = call i64 @_Z20__spirv_SpecConstantix(i32 7, i64 5)
  %b = call float @_Z20__spirv_SpecConstantif(i32 2, float 1.0)
  %c = call i1 @_Z20__spirv_SpecConstantib(i32 3, i1 true)
  call void @use(i64 %a, float %b, i1 %c)
  ret void
}
"""


def translate(*arguments, status=0):
    return execute(PROGRAM, *arguments, status=status)


def binary_of(text, *options):
    source = write_source(text, ".ll")
    translate(source, *options)
    return source.with_suffix(".spv")


@pytest.fixture(scope="module")
def bitcode():
    return clang_bitcode(KERNEL)


@pytest.fixture(scope="module")
def binary(bitcode):
    output = new_folder() / "k.spv"
    translate(bitcode, "-o", output)
    return output


def test_it_shadows_nothing():
    assert PROGRAM.exists() and not (SPIRULA.parent / "llvm-spirv").exists()


def test_output_names_follow_the_input(bitcode):
    source = new_folder() / "a.b.bc"
    source.write_bytes(bitcode.read_bytes())
    assert translate(source).stderr == ""
    validate(source.with_name("a.b.spv"))
    source.unlink()
    translate("-r", source.with_name("a.b.spv"))
    execute(tool("opt"), "-passes=verify", "-disable-output", source)


def test_standard_streams(bitcode, binary):
    for words in ([], ["-"], ["-", "-o=-"]):
        done = subprocess.run([PROGRAM, *words], input=bitcode.read_bytes(), capture_output=True)
        assert done.stdout == binary.read_bytes()


@pytest.mark.parametrize(
    "words, name",
    [
        ([], "_Z10atomic_maxPU3AS1Vjj"),
        (["-spirv-target-env=CL2.0"], "_Z25atomic_fetch_max_explicitPU3AS4VU7_Atomicjj12memory_o"),
        (["--spirv-target-env", "SPV-IR"], "_Z18__spirv_AtomicUMaxPU3AS1jiij"),
    ],
)
def test_target_environments(binary, words, name):
    assert f"@{name}" in translate("-r", "-S", binary, *words, "-o", "-").stdout


def test_extensions_accumulate():
    text = 'target triple = "spir64"\ndefine linkonce_odr spir_func void @f() { ret void }'
    name = "SPV_KHR_linkonce_odr"

    def uses_it(*lists):
        return name.encode() in binary_of(text, *[f"--spirv-ext={x}" for x in lists]).read_bytes()

    assert not uses_it()
    assert uses_it("+all") and uses_it(f"-all,+{name}", "+SPV_KHR_bit_instructions")
    assert not uses_it("+all", f"-{name}")
    translate("-r", binary_of(text, "--spirv-ext=+all"), "--spirv-ext=-all", status=11)


def test_the_version_is_bounded():
    source = clang_bitcode("kernel void k(global int* x) { *x = sub_group_shuffle(*x, 1u); }")
    translate(source, "--spirv-max-version=1.3")
    assert source.with_suffix(".spv").read_bytes()[5] == 3
    translate("-r", source.with_suffix(".spv"), "--spirv-max-version=1.2", status=11)


def test_specialization_constants():
    binary = binary_of(CONSTANTS)
    assert translate("--spec-const-info", binary).stdout == (
        "Number of scalar specialization constants in the module = 3\n"
        "Spec const id = 7, size in bytes = 8, type = i64\n"
        "Spec const id = 2, size in bytes = 4, type = f32\n"
        "Spec const id = 3, size in bytes = 1, type = i1\n"
    )
    reverse = ("-r", "-S", "-o", "-", binary)
    assert "@use(i64 5, float 1.000000e+00, i1 true)" in translate(*reverse).stdout
    given = translate(*reverse, "--spec-const=7:i64:8589934592 2:f32:0x40000000 3:i8:0").stdout
    assert "@use(i64 8589934592, float 2.000000e+00, i1 false)" in given
    for wrong in ("7:i32:1", "9:i32:1", "7:i64:x", "7", "2:q32:1", "3:i1:2"):
        assert wrong in translate(*reverse, "--spec-const", wrong, status=255).stderr


def test_unknown_intrinsics_need_permission():
    source = write_source(
        'target triple = "spir64"\ndeclare void @llvm.genx.f()\n'
        "define spir_kernel void @k() { call void @llvm.genx.f()\n ret void }",
        ".ll",
    )
    option = "--spirv-allow-unknown-intrinsics"
    assert option in translate(source, status=1).stderr
    translate(source, f"{option}=llvm.other.", status=1)
    assert not source.with_suffix(".spv").exists()
    translate(source, f"{option}=llvm.other.,llvm.genx.")
    translate(option, source)
    assert b"llvm.genx.f" in source.with_suffix(".spv").read_bytes()


def test_assembly(bitcode):
    tool("spirv-dis")
    assert "OpAtomicUMax" in translate(bitcode, "--spirv-tools-dis", "-o", "-").stdout


def test_options_without_effect_say_so(bitcode):
    ignored = [
        "--spirv-allow-extra-diexpressions",
        "--spirv-preserve-auxdata",
        "--spirv-target-env=CL2.0",
    ]
    unpublished = "--spirv-ext=-all,+SPV_INTEL_token_type"
    notes = translate(bitcode, "--spirv-lower-const-expr", unpublished, *ignored).stderr
    assert len(notes.splitlines()) == len(ignored) + 1 and "SPV_INTEL_token_type" in notes
    assert all(f"{option.lstrip('-').split('=')[0]} has no effect" in notes for option in ignored)


def test_exit_statuses(bitcode, binary):
    assert "LLVM version 22" in translate("--version").stdout
    assert "--spirv-ext" in translate("-help").stdout
    for words, status in [
        (["--unheard-of"], 1),
        (["-o"], 1),
        ([bitcode, bitcode], 1),
        ([bitcode, "--spirv-max-version=1.7"], 1),
        ([new_folder() / "missing.bc"], 1),
        ([binary], 1),
        (["-r", bitcode, "-o", "-"], 11),
        (["-r", bitcode], 1),  # The output would be the input.
        ([write_source("", ".bc")], 255),
        ([bitcode, "--spirv-ext=+SPV_KHR_unheard_of"], 255),
        ([bitcode, "--spirv-ext=SPV_KHR_linkonce_odr"], 255),
    ]:
        assert "error" in translate(*words, status=status).stderr


def test_clang_calls_it(monkeypatch):
    """Clang looks for a translator with its own version first."""
    clang, folder = tool("clang-19"), new_folder()
    (folder / "llvm-spirv-19").symlink_to(PROGRAM)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    source = write_source(KERNEL, ".cl")
    done = execute(clang, "-v", "--target=spirv64", "-c", source, "-o", folder / "k.spv")
    assert str(folder / "llvm-spirv-19") in done.stderr
    validate(folder / "k.spv", "opencl")
    result = Module(folder / "k.spv", "opencl").run(np.array([3, 0], np.uint32), groups=2, local=3)
    assert list(result[0]) == [7, 6]


@pytest.fixture
def pocl_uses_it(monkeypatch):
    """Gives a file that exists once PoCL has called the stand-in."""
    folder = new_folder()
    script = folder / "llvm-spirv"
    script.write_text(f"#!/bin/sh\n: > '{folder}/called'\nexec '{PROGRAM}' \"$@\"\n")
    script.chmod(0o755)
    monkeypatch.setenv("POCL_PATH_LLVM_SPIRV", str(script))
    monkeypatch.setenv("POCL_CACHE_DIR", str(folder))
    return folder / "called"


@each_kernel("opencl")
def test_pocl_calls_it(case, pocl_uses_it):
    check(case, compile_file(clang_bitcode(case.file), "opencl"))
    assert pocl_uses_it.exists()


def test_its_name_gives_the_version_of_llvm():
    source = clang_bitcode("kernel void k(sampler_t s) {}")
    translate(source)
    named = new_folder() / "llvm-spirv-19"
    named.symlink_to(PROGRAM)
    for program, parameter in [(PROGRAM, "ptr addrspace(2)"), (named, 'target("spirv.Sampler")')]:
        execute(program, "-r", "--spirv-target-env=SPV-IR", source.with_suffix(".spv"))
        assert f"@k({parameter}" in execute(tool("llvm-dis-19"), source, "-o=-").stdout


ARITHMETIC = """
kernel void fused(global float* x) { x[0] = x[0] * x[1] + x[2]; }
kernel void apart(global float* x) { float y = x[0] * x[1]; x[0] = y + x[2]; }
"""


def translated(source, *options):
    output = new_folder() / "k.spv"
    assert translate(source, *options, "-o", output).stderr == ""
    validate(output, "opencl")
    return Module(output, "opencl")


def test_contraction():
    source = clang_bitcode(ARITHMETIC)
    for mode, strict in [("on", ["apart"]), ("off", ["apart", "fused"]), ("fast", [])]:
        text = translated(source, f"--spirv-fp-contract={mode}").disassemble()
        assert sorted(re.findall(r"%(\w+) ContractionOff", text)) == strict
    assert "on, off or fast" in translate(source, "--spirv-fp-contract=x", status=1).stderr


def test_fmuladd():
    source, option = clang_bitcode(ARITHMETIC), "--spirv-replace-fmuladd-with-ocl-mad"
    for words, has_mad in [([], True), ([option], True), ([f"{option}=false"], False)]:
        module = translated(source, *words)
        assert (" mad " in module.disassemble()) == has_mad
    assert module.run(np.float32([2, 3, 4]), entry="fused", local=1)[0][0] == 10


def test_argument_types_survive_a_round_trip():
    source = clang_bitcode("typedef uint T; kernel void k(global const T* restrict x, T n) {}")
    assert "kernel_arg_type" not in translated(source).disassemble()
    module = translated(source, "--preserve-ocl-kernel-arg-type-metadata-through-string")
    assert '"kernel_arg_type.k.T*,T,"' in module.disassemble()
    text = translate("-r", "-S", module.path, "-o", "-").stdout
    assert '!{!"T*", !"T"}' in text and '!{!"restrict const", !""}' in text


def test_response_files(bitcode, binary):
    output = new_folder() / "with space.spv"
    inner = write_source(f'-o "{output}"\n')
    translate(f"@{write_source(f'{bitcode} @{inner}')}")
    assert output.read_bytes() == binary.read_bytes()
    inner.write_text(f"@{inner}")
    assert "recursive" in translate(f"@{inner}", status=1).stderr


@pytest.mark.parametrize(
    "version, name",
    [("ocl-100", "OpenCL.DebugInfo.100"), ("nonsemantic-shader-100", "NonSemantic.Shader.Debug")],
)
def test_versions_of_debug_information(version, name):
    source, output = clang_bitcode(KERNEL, "-g", level=0), new_folder() / "k.spv"
    assert "DebugInfo" not in translated(source).disassemble()
    translate(source, f"--spirv-debug-info-version={version}", "-o", output)
    validate(output)
    text = Module(output, "opencl").disassemble()
    assert name in text and "DebugDeclare" in text
