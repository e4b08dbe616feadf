"""The kernels of examples/languages, from each language's own compiler, on both APIs."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import APIS, ROOT, compile_file, execute, new_folder, unavailable
from producers import CUDA, HIP_AMD, SYCL, bitcode

EXAMPLES = ROOT / "examples/languages"
# Debian's, which has the source of its library.
RUSTC = Path("/usr/bin/rustc")
RUST_FLAGS = "--target", "nvptx64-nvidia-cuda", "--crate-type", "lib"

everywhere = pytest.mark.parametrize("api, level", [(api, n) for api in APIS for n in (0, 2)])


@everywhere
def test_cuda(api, level):
    module = compile_file(bitcode(EXAMPLES / "histogram.cu", CUDA, level), api)
    values = np.random.default_rng(0).random(1000, np.float32)
    bins = module.run(values, np.zeros(16, np.uint32), np.int32(1000), groups=4, local=64)[1]
    assert list(bins) == list(np.histogram(values, 16, (0, 1))[0])


@everywhere
def test_hip(api, level):
    module = compile_file(bitcode(EXAMPLES / "shapes.hip", HIP_AMD, level), api)
    sizes = np.arange(64, dtype=np.float32)
    (areas,) = module.run(sizes, groups=2, local=32)
    np.testing.assert_allclose(areas, np.tile([1 / 2, np.pi / 4], 32) * sizes**2, rtol=1e-6)


@everywhere
def test_sycl(api, level):
    module = compile_file(bitcode(EXAMPLES / "polynomial.cpp", SYCL, level), api)
    x, cubic = np.arange(64, dtype=np.float32), np.float32([2, -3, 0.5, 7])
    assert list(module.run(x, cubic, groups=2, local=32)[0]) == list(np.polyval(cubic, x))


def rustc(*arguments):
    return execute("env", "RUSTC_BOOTSTRAP=1", RUSTC, *arguments).stdout.strip()


@pytest.fixture(scope="module")
def rust_sysroot():
    """`core` for the GPU, which no distribution packages. It is built once, and kept."""
    library = RUSTC.exists() and Path(rustc("--print", "sysroot"), "lib/rustlib/src/rust/library")
    if not library or not library.exists():
        unavailable("needs the packages rustc-web and rust-web-src")
    tools = Path(os.environ.get("SPIRULA_CHECK_TOOLS", "~/.cache/spirula-check-tools"))
    sysroot = tools.expanduser() / f"rust-{rustc('--version').split()[1]}"
    if not sysroot.exists():
        work = new_folder()
        folder = work / "lib/rustlib/nvptx64-nvidia-cuda/lib"
        flags = *RUST_FLAGS, "--edition=2024", "--emit=metadata", "-Zalways-encode-mir", "-O"
        flags += "--cap-lints=allow", "--sysroot", work, "--out-dir", folder
        rustc(*flags, "--crate-name=core", library / "core/src/lib.rs")
        stub = work / "compiler_builtins.rs"
        stub.write_text("#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]")
        rustc(*flags, stub)
        shutil.copytree(work, sysroot, dirs_exist_ok=True)
    return sysroot


def test_rust(rust_sysroot):
    output = new_folder() / "gather.bc"
    flags = *RUST_FLAGS, "--sysroot", rust_sysroot, "--edition=2021", "-O", "--emit=llvm-bc"
    rustc(*flags, EXAMPLES / "gather.rs", "-o", output)
    rows = np.arange(40, dtype=np.float32).reshape(10, 4)
    picks = np.arange(64, dtype=np.uint32) % 12
    wanted = [(rows[pick] ** 2).sum() if pick < 10 else -1 for pick in picks]
    for api in APIS:
        arguments = rows, np.uint32(10), picks, np.full(64, -1, np.float32)
        assert list(compile_file(output, api).run(*arguments, groups=2, local=32)[3]) == wanted
