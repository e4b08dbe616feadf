"""Inputs for the speed benchmarks, and the cost of one process."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
SPIRULA = os.environ.get("SPIRULA", str(BENCH.parent / "build/bin/spirula"))
CACHE = Path(tempfile.gettempdir()) / "spirula-bench"
# For the profile and the order of functions: not a seed that is measured.
TRAINING_SEED = 1009

PIPELINE = (
    "builtin.module(gpu.module(gpu.func(convert-math-to-spirv)),convert-gpu-to-spirv,"
    "spirv.module(spirv-lower-abi-attrs,spirv-update-vce))"
)
LOWER = f"mlir-opt-22 --mlir-disable-threading --pass-pipeline={PIPELINE} gpu.mlir -o lowered.mlir"
SERIALIZE = "mlir-translate-22 --no-implicit-module --serialize-spirv dialect.mlir -o shader.spv"
DESERIALIZE = "mlir-translate-22 --no-implicit-module --deserialize-spirv shader.spv -o peer.mlir"
TRANSLATE = "llvm-spirv-19 kernels.bc -o kernels.spv"
TRANSLATE_BACK = "llvm-spirv-19 -r kernels.spv -o peer.bc"
LLC = "llc-22 -O0 -mtriple=spirv64 -filetype=obj kernels.bc -o peer.spv"
# LLVM 19 bitcode is what every one of the tools reads.
CLANG = "clang-19 --target=spir64 -O2 -emit-llvm -c kernels.cl -o kernels.bc"


@dataclass(frozen=True)
class Race:
    title: str
    ours: str
    peer_name: str
    peer: tuple[str, ...]


FROM_LLVM = "compile kernels.bc --target opencl3.0 -o ours.spv"
FROM_MLIR = "compile gpu.mlir --target vulkan1.3 -o ours.spv"
RACES = {
    "llvm": Race("Bitcode to SPIR-V", FROM_LLVM, "llvm-spirv", (TRANSLATE,)),
    "llc": Race("Bitcode to SPIR-V", FROM_LLVM, "llc -O0", (LLC,)),
    "vulkan": Race(
        "Bitcode to Vulkan",
        "compile kernels.bc --target vulkan1.3 -o ours.spv",
        "llvm-spirv",
        (TRANSLATE,),
    ),
    "source": Race(
        "OpenCL C to SPIR-V",
        "compile kernels.cl --target opencl3.0 -o ours.spv",
        "clang -O2, llvm-spirv",
        (CLANG, TRANSLATE),
    ),
    "link": Race(
        "Two bitcode files to SPIR-V",
        "link kernels.bc others.bc --target opencl3.0 -o ours.spv",
        "llvm-link, llvm-spirv",
        ("llvm-link-19 kernels.bc others.bc -o linked.bc", "llvm-spirv-19 linked.bc -o peer.spv"),
    ),
    "mlir": Race(
        "MLIR kernels to SPIR-V", FROM_MLIR, "mlir-opt, mlir-translate", (LOWER, SERIALIZE)
    ),
    "dialect": Race(
        "Dialect text to binary", "compile dialect.mlir -o ours.spv", "mlir-translate", (SERIALIZE,)
    ),
    "lift": Race(
        "Binary to text", "lift shader.spv -o ours.mlir", "mlir-translate", (DESERIALIZE,)
    ),
    "to-llvm": Race(
        "Binary to bitcode",
        "lift kernels.spv --to llvm -o ours.bc",
        "llvm-spirv -r",
        (TRANSLATE_BACK,),
    ),
}


@dataclass(frozen=True)
class Cost:
    milliseconds: float  # Of CPU time: user and system, in all threads.
    mebibytes: float
    wall_milliseconds: float = 0


def run(command: Sequence[str], folder: Path, expected_status: int = 0) -> Cost:
    nowhere = subprocess.DEVNULL
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdin=nowhere, stdout=nowhere)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != expected_status:
        sys.exit(f"failed in {folder}: {' '.join(command)}")
    return Cost(1000 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024, 1000 * wall)


def succeeds(folder: Path, *command: str | Path) -> bool:
    """For an input that may be refused."""
    return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


def forget_command() -> None:
    """Has the command read from disk again, as an installed one is. A new file starts faster."""
    with open(SPIRULA, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def run_ours(arguments: str, folder: Path) -> Cost:
    return run([SPIRULA, *arguments.split()], folder)


def callgrind(arguments: str, folder: Path, *options: str, expected_status: int = 0) -> str:
    """Callgrind's record of one run of spirula."""
    valgrind = ["valgrind", "--quiet", "--tool=callgrind", "--callgrind-out-file=counts", *options]
    # Start-up reads every variable of the environment.
    command = ["env", "-i", "PATH=/usr/bin", *valgrind, SPIRULA, *arguments.split()]
    run(command, folder, expected_status)
    return (folder / "counts").read_text()


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.milliseconds for cost in costs),
        statistics.median(cost.mebibytes for cost in costs),
        statistics.median(cost.wall_milliseconds for cost in costs),
    )


def generate(kind: str, size: int, seed: int, path: Path) -> None:
    # In a process of its own, because a child starts with its parent's peak memory.
    command = [str(BENCH / "workloads.py"), kind, str(size), "--seed", str(seed), "-o", path.name]
    run([sys.executable, *command], path.parent)


def make_others(clang: str, folder: Path) -> None:
    """The same kernels under other names, to link with."""
    source = (folder / "kernels.cl").read_text()
    (folder / "others.cl").write_text(source.replace("kernel_", "other_"))
    run(clang.replace("kernels.", "others.").split(), folder)


def prepare(size: int, seed: int) -> Path:
    """A folder with the inputs of every race, for this many kernels."""
    folder = CACHE / f"{size}-{seed}"
    if not (folder / "shader.spv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        generate("opencl", size, seed, folder / "kernels.cl")
        generate("mlir", size, seed, folder / "gpu.mlir")
        for command in (CLANG, TRANSLATE, LOWER):
            run(command.split(), folder)
        make_others(CLANG, folder)
        run(["sed", "-n", "/^  spirv.module/,/^  }/w dialect.mlir", "lowered.mlir"], folder)
        run(SERIALIZE.split(), folder)
    return folder
