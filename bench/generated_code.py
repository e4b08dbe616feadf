#!/usr/bin/python3
"""Compares the code that spirula generates with its peers': module size, the driver's time to
compile it, and the kernel's run time.

Each figure is spirula's over the best peer's for the same kernel and API, so lower is better.
A peer counts only where spirv-val accepts its module and, if it runs, the result is spirula's.
"""

from __future__ import annotations

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
SUITE = HERE.parent / "tests/e2e/kernels"
SPIRULA = os.environ.get("SPIRULA", "spirula")
WORKGROUP = 64
# One thread and no caches, for steady figures.
DRIVER_SETTINGS = {
    "LP_NUM_THREADS": "1",
    "MESA_SHADER_CACHE_DISABLE": "true",
    "POCL_CPU_MAX_CU_COUNT": "1",
    "POCL_KERNEL_CACHE": "0",
}
# OpSourceContinued to OpLine, and OpModuleProcessed.
DEBUG_OPCODES = {2, 3, 4, 5, 6, 7, 8, 330}


@dataclass(frozen=True)
class Problem:
    invocations: int
    lengths: tuple[int, ...]  # Of the buffers.
    dtype: str = "float32"


PROBLEMS = {
    "activation": Problem(1 << 18, (1 << 18,)),
    "blur": Problem(1 << 16, (260 * 260, 1 << 16)),
    "collatz": Problem(1 << 14, (1 << 14,), "uint32"),
    "matmul": Problem(1 << 14, (1 << 14,) * 3),
    "saxpy": Problem(1 << 21, (1 << 21,) * 2),
}


def execute(*command: str | Path, stdin: bytes = b"") -> bytes:
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


def front_end(source: Path) -> bytes:
    """MLIR as it is, and OpenCL C as LLVM 19 bitcode, which every tool here reads."""
    if source.suffix == ".mlir":
        return source.read_bytes()
    return execute("clang-19", "--target=spir64", "-cl-std=CL3.0", "-O2", "-emit-llvm", "-c",
                   source, "-o", "-")


def spirula(source: bytes, api: str) -> bytes:
    return execute(SPIRULA, "compile", "-", "--target", api, "-o", "-", stdin=source)


def translator(source: bytes, api: str) -> bytes:
    return execute("llvm-spirv-19", "--spirv-max-version=1.4", "-", "-o", "-", stdin=source)


def llc(source: bytes, api: str) -> bytes:
    return execute("llc-22", "-O2", "-mtriple=spirv64", "-filetype=obj", "-o", "-", stdin=source)


def upstream_mlir(source: bytes, api: str) -> bytes:
    features, client = "Int8, Int16, Int64, Float16, Float64], [", "OpenCL"
    if api == "vulkan":
        features, client = f"Shader, {features}SPV_KHR_storage_buffer_storage_class", "Vulkan"
    else:
        features = f"Kernel, Addresses, {features}"
    target = (f"spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [{features}]>, "
              f"api={client}, #spirv.resource_limits<>>").encode()
    lowered = execute(
        "mlir-opt-22", "--lower-affine", "--convert-complex-to-standard", "--canonicalize", "--cse",
        f"--map-memref-spirv-storage-class=client-api={api}", "--convert-math-to-spirv",
        f"--convert-gpu-to-spirv=use-64bit-index={api == 'opencl'}",
        stdin=source.replace(b"gpu.container_module", b"gpu.container_module, " + target))

    def spirv_module(text: bytes) -> bytes:
        found = re.search(rb"^( +)spirv\.module.*?^\1\}", text, re.MULTILINE | re.DOTALL)
        return found[0] if found else b""

    finished = execute("mlir-opt-22", "--spirv-lower-abi-attrs", "--canonicalize", "--cse",
                       "--spirv-update-vce",
                       stdin=b"module attributes {%s} {\n%s\n}" % (target, spirv_module(lowered)))
    return execute("mlir-translate-22", "--no-implicit-module", "--serialize-spirv",
                   stdin=spirv_module(finished))


def upstream_mlir_tuned(source: bytes, api: str) -> bytes:
    """A longer pipeline, which takes more kernels but does not always make less of them."""
    return execute(HERE / "upstream_mlir.sh", "-", "-", api, stdin=source)


Compiler = Callable[[bytes, str], bytes]
ROUTES: dict[tuple[str, str], tuple[Compiler, ...]] = {
    (".mlir", "vulkan"): (upstream_mlir, upstream_mlir_tuned),
    (".mlir", "opencl"): (upstream_mlir, upstream_mlir_tuned),
    (".cl", "opencl"): (translator, llc),
}


def build_modules(source: Path, api: str) -> dict[str, bytes]:
    """The valid ones, with spirula's first."""
    code, modules = front_end(source), {}
    for compiler in (spirula, *ROUTES[source.suffix, api]):
        try:
            module = compiler(code, api)
            environment = "vulkan1.3" if api == "vulkan" else "spv1.4"
            execute("spirv-val", "--target-env", environment, "-", stdin=module)
            modules[compiler.__name__] = module
        except subprocess.CalledProcessError:
            if compiler is spirula:
                raise
    return modules


def size_without_names(module: bytes) -> int:
    words = np.frombuffer(module, "<u4").tolist()
    size = position = 5
    while position < len(words):
        count, opcode = divmod(words[position], 1 << 16)
        size += count * (opcode not in DEBUG_OPCODES)
        position += count
    return 4 * size


@dataclass
class Timing:
    compile_ms: float
    run_us: float
    buffers: list[np.typing.NDArray[np.generic]]


def time_module(module: bytes, api: str, problem: Problem, repeat: int) -> Timing:
    with tempfile.TemporaryDirectory() as scratch:
        folder, rng = Path(scratch), np.random.RandomState(1)
        (folder / "module.spv").write_bytes(module)
        inputs = [folder / f"in{index}.npy" for index in range(len(problem.lengths))]
        low, high = (-2, 2) if problem.dtype == "float32" else (1, 100_000)
        for path, length in zip(inputs, problem.lengths):
            np.save(path, rng.uniform(low, high, length).astype(problem.dtype))
        command = [SPIRULA, "run", "module.spv", "--api", api, "--local", str(WORKGROUP),
                   "--groups", str(problem.invocations // WORKGROUP), "--repeat", str(repeat),
                   "--output-dir", ".", "--", *map(str, inputs)]
        report = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        return Timing(float(re.findall(r"compilation: ([\d.]+) ms", report.stderr)[0]),
                      float(re.findall(r"fastest ([\d.]+) us", report.stderr)[0]),
                      [np.load(path) for path in sorted(folder.glob("arg*.npy"))])


def time_in_turn(modules: dict[str, bytes], api: str, problem: Problem,
                 options: argparse.Namespace) -> dict[str, Timing]:
    """The best of several rounds, for the modules whose results are spirula's."""
    best: dict[str, Timing] = {}
    for _ in range(options.rounds):
        for name, module in modules.items():
            timing = time_module(module, api, problem, options.repeat)
            known = best.setdefault(name, timing)
            known.compile_ms = min(known.compile_ms, timing.compile_ms)
            known.run_us = min(known.run_us, timing.run_us)
    return {
        name: timing for name, timing in best.items()
        if all(np.allclose(theirs, ours, rtol=1e-3, atol=1e-3)
               for theirs, ours in zip(timing.buffers, best["spirula"].buffers))
    }


class Ratios:
    def __init__(self, title: str, unit: str, verbose: bool) -> None:
        self.title, self.unit, self.verbose = title, unit, verbose
        self.ratios: list[float] = []

    def add(self, kernel: str, figures: dict[str, float]) -> None:
        if self.verbose:
            listed = ", ".join(f"{name} {figure:.0f}" for name, figure in figures.items())
            print(f"  {kernel}, {self.title} in {self.unit}: {listed}", flush=True)
        if peers := [figure for name, figure in figures.items() if name != "spirula"]:
            self.ratios.append(figures["spirula"] / min(peers))

    def __str__(self) -> str:
        if not self.ratios:
            return f"{self.title}: not measured"
        return (f"{self.title} {statistics.geometric_mean(self.ratios):.2f} "
                f"(worst {max(self.ratios):.2f} of {len(self.ratios)})")


def measure(suffix: str, api: str, options: argparse.Namespace) -> None:
    sizes = Ratios("size", "bytes", options.verbose)
    compiling = Ratios("driver compile time", "ms", options.verbose)
    running = Ratios("run time", "us", options.verbose)
    timed = sorted((HERE / "kernels").glob(f"*{suffix}"))
    for source in [*timed, *sorted(SUITE.rglob(f"*{suffix}"))]:
        modules = build_modules(source, api)
        sizes.add(source.stem, {name: size_without_names(each) for name, each in modules.items()})
        if source in timed and options.rounds > 0:
            timings = time_in_turn(modules, api, PROBLEMS[source.stem], options)
            compiling.add(source.stem, {name: each.compile_ms for name, each in timings.items()})
            running.add(source.stem, {name: each.run_us for name, each in timings.items()})
    print(f"{suffix[1:]} to {api}: {sizes}, {compiling}, {running}", flush=True)


def main() -> int:
    routes = {f"{suffix[1:]}-{api}": (suffix, api) for suffix, api in ROUTES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=routes, default=list(routes))
    parser.add_argument("--rounds", type=int, default=7, help="0 measures only sizes")
    parser.add_argument("--repeat", type=int, default=30, help="launches in a round")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each kernel")
    options = parser.parse_args()
    os.environ.update(DRIVER_SETTINGS)
    for route in options.only:
        measure(*routes[route], options)
    return 0


if __name__ == "__main__":
    sys.exit(main())
