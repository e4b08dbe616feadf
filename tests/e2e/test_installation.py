"""The installed product and the examples, used from outside the checkout."""

import os
import re
import shutil
import sys

import numpy as np
import pytest
from harness import (
    ROOT,
    SPIRULA,
    Module,
    execute,
    new_folder,
    require_driver,
    spirula,
    tool,
    unavailable,
    validate,
)

BUILD = SPIRULA.parents[1]
EXAMPLES = ROOT / "examples"
EARLIER = ROOT / "tests/e2e/earlier_release"


@pytest.fixture(scope="module")
def prefix():
    """An installation that has been moved since it was made."""
    folder = new_folder()
    execute("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(params=[EXAMPLES, EARLIER / "examples"], ids=["today", "last release"])
def examples(request):
    return request.param


def python(prefix, *arguments):
    path = f"PYTHONPATH={prefix}/lib/python3/dist-packages"
    return execute("env", path, sys.executable, *arguments).stdout


def configure(example, prefix, folder):
    source = shutil.copytree(example, folder / "source")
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


def test_a_c_program_finds_the_package_and_runs_a_kernel(prefix, examples, tmp_path):
    require_driver("opencl")
    _, build = configure(examples / "c", prefix, tmp_path)
    execute("cmake", "--build", build)
    assert execute(build / "run_on_opencl").stdout == "1 4 9 16\n"


def test_a_cpp_program_builds_a_shader_through_pkg_config(prefix, examples, tmp_path):
    description = next(prefix.rglob("spirula.pc"))
    flags = execute(tool("pkg-config"), "--cflags", "--libs", description).stdout.split()
    program, shader = tmp_path / "build_shader", tmp_path / "square.spv"
    rpath = f"-Wl,-rpath,{description.parents[1]}"
    execute("c++", "-std=c++17", examples / "cpp/build_shader.cpp", *flags, rpath, "-o", program)
    execute("sh", "-c", '"$0" > "$1"', program, shader)
    validate(shader, "vulkan")
    assert Module(shader, "vulkan").run(np.uint32([1, 2, 3, 4]))[0].tolist() == [1, 4, 9, 16]


def test_a_kernel_is_rebuilt_when_its_header_changes(prefix, examples, tmp_path):
    source, build = configure(examples / "cmake", prefix, tmp_path)

    def result():
        execute("cmake", "--build", build)
        return Module(build / "scale.spv", "vulkan").run(np.zeros(4, np.int32), local=4)[0].tolist()

    assert result() == [0, 10, 20, 30]
    assert "no work to do" in execute("cmake", "--build", build).stdout
    (source / "factor.h").write_text("#define FACTOR 7\n")
    later = (build / "scale.spv").stat().st_mtime + 2
    os.utime(source / "factor.h", (later, later))
    assert result() == [0, 7, 14, 21]


def test_a_kernel_without_headers_is_built_once(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.25)
project(kernels NONE)
find_package(spirula 0.1 REQUIRED)
spirula_add_kernel(fft SOURCE "{EXAMPLES}/fft.mlir" OUTPUT kernels/fft.spv FLAGS -O0)
spirula_add_kernel(saxpy SOURCE "{EXAMPLES}/saxpy.cl")
""")
    build = tmp_path / "my build"
    execute("cmake", "-G", "Ninja", "-S", tmp_path, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    execute("cmake", "--build", build)
    validate(build / "kernels/fft.spv", "vulkan")
    validate(build / "saxpy.spv", "opencl")
    assert "no work to do" in execute("cmake", "--build", build).stdout


def test_a_project_that_fetches_the_sources_gets_the_targets_and_nothing_else(tmp_path):
    """Only the plan of the build is checked, since the build itself takes minutes."""
    fetch = ["-DSPIRULA_REPOSITORY=unused", f"-DFETCHCONTENT_SOURCE_DIR_SPIRULA={ROOT}"]
    execute("cmake", "-G", "Ninja", "-S", EXAMPLES / "cmake", "-B", tmp_path, *fetch)
    commands = execute("ninja", "-C", tmp_path, "-t", "commands", "all").stdout
    assert re.search(r"_deps/spirula-build/bin/spirula compile \S+/scale.cl", commands)
    assert "libspirula.so" in commands and "/tests/" not in commands


def test_python_compiles_and_runs_a_kernel(prefix, examples):
    require_driver("vulkan")
    assert "[ 1.  3.  5.  7.  9. 11. 13. 15.]" in python(prefix, examples / "python/saxpy.py")


def test_python_takes_arguments_as_people_pass_them(prefix):
    require_driver("vulkan")
    script = f"""
import numpy as np, pathlib, pytest, spirula
source = '''gpu.module @m {{
  gpu.func @add(%to: memref<2xf32>, %x: memref<2xf32>, %y: vector<2xf32>, %on: i1) kernel {{
    %i = gpu.global_id x
    %a = memref.load %x[%i] : memref<2xf32>
    %b = vector.extract %y[%i] : f32 from vector<2xf32>
    %sum = arith.addf %a, %b : f32
    %chosen = arith.select %on, %sum, %a : f32
    memref.store %chosen, %to[%i] : memref<2xf32>
    gpu.return
  }}
}}'''
x = np.float32([1, 0, 2])
spirula.run(source, x[::2], x[::2], (10, 20.5), True, groups=np.int64([2, 1]))
print(x.tolist())
spirula.run(source, x.view("u1"), np.zeros(1), (1, 1), False, flags=["--unchecked"])
print(x.tolist())
path = {str(EXAMPLES / "square.ll")!r}
assert spirula.lift(pathlib.Path(path), "bitcode").startswith(b"BC")
pytest.raises(spirula.Error, spirula.compile, path).match("pathlib.Path")
pytest.raises(ValueError, spirula.compile, source, flags="-O0").match("a list of words")
"""
    assert python(prefix, "-c", script) == "[11.0, 0.0, 22.5]\n[0.0, 0.0, 22.5]\n"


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

    assert complete("li") == ["link", "lift"]
    assert complete("compile", "--wi") == ["--without"]
    assert complete("check", "--target", "opencl3") == ["opencl3.0"]
    assert complete("run", "--api", "") == ["vulkan", "opencl"]


def test_the_translator_shadows_nothing(prefix):
    assert [path.name for path in (prefix / "bin").iterdir()] == ["spirula"]
    assert "spirula" in execute(prefix / "libexec/spirula/compat/llvm-spirv", "--version").stdout


def test_the_debian_package_holds_a_working_installation(prefix, tmp_path):
    require_driver("vulkan")
    tool("dpkg-shlibdeps")
    quickly = ["-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none"]
    execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, *quickly)
    (package,) = tmp_path.glob("spirula_*.deb")
    depends = execute("dpkg-deb", "--field", package, "Depends").stdout
    assert "libc6" in depends and "llvm" not in depends.lower()
    execute("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"

    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*") if path.suffix != ".pyc"}

    assert {path for path in files(prefix) if path.name != "__pycache__"} == files(usr)
    examples = usr / "share/doc/spirula/examples"
    done = execute(usr / "bin/spirula", "run", examples / "saxpy.cl", 2, "1,2", "5,5", "--local", 2)
    assert done.stdout.endswith("  7 9\n")
    assert "[ 1.  3.  5.  7.  9. 11. 13. 15.]" in python(usr, examples / "python/saxpy.py")


@pytest.fixture(scope="module")
def wheel():
    """Made from the finished build, by a pip that has the build back end."""
    pip = os.environ.get("SPIRULA_PIP") or unavailable("needs scikit-build-core, from conda-forge")
    folder = new_folder()
    offline = ["--no-build-isolation", "--no-deps", "--no-index"]
    execute("env", f"SPIRULA_BUILD={BUILD}", pip, "wheel", *offline, "-w", folder, ROOT)
    (made,) = folder.iterdir()
    return made


def test_the_wheel_needs_nothing_else_of_ours(wheel, tmp_path, monkeypatch):
    require_driver("vulkan")
    version = spirula("--version").stdout.split()[1]
    assert wheel.name == f"spirula-{version}-py3-none-linux_{os.uname().machine}.whl"
    # numpy is the system's.
    venv = tmp_path / "my venv"
    execute(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", venv)
    pip = [os.environ["SPIRULA_PIP"], "--python", venv / "bin/python"]
    execute(*pip, "install", "--no-index", wheel)
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples"))
    monkeypatch.setenv("PATH", str(venv / "bin"), prepend=os.pathsep)
    monkeypatch.delenv("PYTHONPATH", raising=False)

    assert (venv / "bin/spirula").read_bytes().startswith(b"\x7fELF")
    execute("spirula", "compile", "saxpy.cl", "--target", "vulkan", "-o", "saxpy.spv")
    validate("saxpy.spv", "vulkan")
    assert execute("spirula", "run", "saxpy.spv", 2, "1,2", "5,5", "--local", 2).stdout.endswith(
        "  7 9\n"
    )
    assert "[ 1.  3.  5.  7.  9. 11. 13. 15.]" in execute("python", "python/saxpy.py").stdout
    program = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = arith.mulf %x, %x : tensor<2xf32>
      return %y : tensor<2xf32>
    }"""
    assert execute("spirula", "run", "-", "2,3", stdin=program).stdout.endswith("  4 9\n")
    call = f"spirula.run_program({program!r}, numpy.float32([2, 3]))"
    script = f"import numpy, spirula; print(*{call})"
    assert execute("python", "-c", script).stdout == "[4. 9.]\n"
    plugin = f"--load-pass-plugin={venv}/libexec/spirula/libspirula_mlir_plugin.so"
    passes = "--pass-pipeline=builtin.module(spirula-compile{target=vulkan})"
    assert "gpu.binary" in execute(tool("mlir-opt"), plugin, passes, "fft.mlir").stdout
    for name in ("llvm-spirv", "clspv"):
        assert name in execute(venv / "libexec/spirula/compat" / name, "--help").stdout

    execute(*pip, "uninstall", "--yes", "spirula")
    assert not [path for path in venv.rglob("*spirula*") if path.is_file()]


def test_the_wheel_works_in_a_plain_folder(wheel, tmp_path):
    require_driver("vulkan")
    pip = os.environ["SPIRULA_PIP"]
    execute(pip, "install", "--no-index", "--no-deps", "--target", tmp_path, wheel)
    done = execute("env", f"PYTHONPATH={tmp_path}", sys.executable, EXAMPLES / "python/saxpy.py")
    assert "[ 1.  3.  5.  7.  9. 11. 13. 15.]" in done.stdout
