"""The installed product and the examples, used from outside the checkout."""

import os
import shutil
import sys

import numpy as np
import pytest
from harness import ROOT, SPIRULA, Module, execute, new_folder, require_driver, tool, validate

BUILD = SPIRULA.parents[1]
EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="module")
def prefix():
    """An installation that has been moved since it was made."""
    folder = new_folder()
    execute("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def python(prefix, *arguments):
    path = f"PYTHONPATH={prefix}/lib/python3/dist-packages"
    return execute("env", path, sys.executable, *arguments).stdout


def configure(name, prefix, folder):
    source = shutil.copytree(EXAMPLES / name, folder / "source")
    execute(
        "cmake",
        "-G",
        "Ninja",
        "-S",
        source,
        "-B",
        folder / "build",
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    return source, folder / "build"


def test_a_c_program_finds_the_package_and_runs_a_kernel(prefix, tmp_path):
    require_driver("opencl")
    _, build = configure("c", prefix, tmp_path)
    execute("cmake", "--build", build)
    assert execute(build / "run_on_opencl").stdout == "1 4 9 16\n"


def test_a_cpp_program_builds_a_shader_through_pkg_config(prefix, tmp_path):
    description = next(prefix.rglob("spirula.pc"))
    flags = execute(tool("pkg-config"), "--cflags", "--libs", description).stdout.split()
    program, shader = tmp_path / "build_shader", tmp_path / "square.spv"
    rpath = f"-Wl,-rpath,{description.parents[1]}"
    execute("c++", "-std=c++17", EXAMPLES / "cpp/build_shader.cpp", *flags, rpath, "-o", program)
    execute("sh", "-c", '"$0" > "$1"', program, shader)
    validate(shader, "vulkan")
    assert Module(shader, "vulkan").run(np.uint32([1, 2, 3, 4]))[0].tolist() == [1, 4, 9, 16]


def test_a_kernel_is_rebuilt_when_its_header_changes(prefix, tmp_path):
    source, build = configure("cmake", prefix, tmp_path)

    def result():
        execute("cmake", "--build", build)
        return Module(build / "scale.spv", "vulkan").run(np.zeros(4, np.int32), local=4)[0].tolist()

    assert result() == [0, 10, 20, 30]
    assert "no work to do" in execute("cmake", "--build", build).stdout
    (source / "factor.h").write_text("#define FACTOR 7\n")
    later = (build / "scale.spv").stat().st_mtime + 2
    os.utime(source / "factor.h", (later, later))
    assert result() == [0, 7, 14, 21]


def test_python_compiles_and_runs_a_kernel(prefix):
    require_driver("vulkan")
    assert "[ 1.  3.  5.  7.  9. 11. 13. 15.]" in python(prefix, EXAMPLES / "python/saxpy.py")


def test_python_raises_diagnostics_as_data(prefix):
    script = """
import spirula
try:
    spirula.compile("gpu.module @m {\\n  nonsense\\n}")
except spirula.Error as error:
    print(error.diagnostics[0].severity, error.diagnostics[0].line)
try:
    spirula.compile("", "metal")
except ValueError as error:
    print(error)
"""
    assert python(prefix, "-c", script).startswith("error 2\nthere is no target 'metal'")


def test_the_library_exports_only_its_interface(prefix):
    symbols = execute("nm", "-D", "--defined-only", next(prefix.rglob("libspirula.so"))).stdout
    names = [line.split()[-1] for line in symbols.splitlines()]
    assert len(names) > 10 and all(name.lower().startswith("spirula_") for name in names)


def test_the_library_lives_beside_another_llvm(prefix):
    tool("clang-19")
    script = f"""
import ctypes, pathlib
llvm = ctypes.CDLL("libLLVM.so.19.1", ctypes.RTLD_GLOBAL)
llvm.LLVMModuleCreateWithName.restype = ctypes.c_void_p
llvm.LLVMPrintModuleToString.restype = ctypes.c_char_p
module = ctypes.c_void_p(llvm.LLVMModuleCreateWithName(b"host"))
import spirula
for name in ("square.ll", "fft.mlir"):
    binary = spirula.compile(pathlib.Path({str(EXAMPLES)!r}) / name, "opencl")
    assert "spir_kernel" in spirula.lift(binary, "llvm")
print(llvm.LLVMPrintModuleToString(module).decode())
"""
    assert "ModuleID = 'host'" in python(prefix, "-c", script)


def test_the_manual_page_and_completions_are_installed(prefix):
    assert ".SS spirula compile" in (prefix / "share/man/man1/spirula.1").read_text()
    script = prefix / "share/bash-completion/completions/spirula"

    def complete(*words):
        command = (
            '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _spirula; echo "${COMPREPLY[@]}"'
        )
        return execute("bash", "-c", command, script, "spirula", *words).stdout.split()

    assert complete("li") == ["lift"]
    assert complete("compile", "--wi") == ["--without"]
    assert complete("check", "--target", "opencl3") == ["opencl3.0"]


def test_the_translator_shadows_nothing(prefix):
    assert [path.name for path in (prefix / "bin").iterdir()] == ["spirula"]
    assert "spirula" in execute(prefix / "libexec/spirula/compat/llvm-spirv", "--version").stdout
