#!/usr/bin/env python3
"""Runs an instrumented $SPIRULA on typical inputs, and writes spirula.profdata from its counts."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path

from measure import BENCH, RACES, SPIRULA, TRAINING_SEED, prepare, run, run_ours

TESTS = BENCH.parent / "tests"


def try_ours(folder: Path, *arguments: str | Path) -> bool:
    """Some test inputs are there to be refused."""
    return subprocess.run([SPIRULA, *arguments], cwd=folder, capture_output=True).returncode == 0


def run_workloads() -> None:
    folder = prepare(100, TRAINING_SEED)
    for race in RACES.values():
        run_ours(race.ours, folder)
    run_ours("compile kernels.bc --target vulkan -o ours.spv", folder)
    run_ours("compile gpu.mlir --target opencl -o ours.spv", folder)
    run_ours("compile shader.spv -O1 -o ours.spv", folder)


def run_test_inputs(folder: Path) -> None:
    """Code that the profile never saw would be compiled for size."""
    for source in sorted(TESTS.rglob("*")):
        if source.suffix == ".cl":
            clang = ["clang-22", "-cl-std=CL3.0", "--target=spir64", "-O0", "-emit-llvm", "-c"]
            run([*clang, str(source), "-o", "input.bc"], folder)
            source = folder / "input.bc"
        elif source.suffix not in (".ll", ".mlir"):
            continue
        for target in ("opencl", "vulkan", "#spirv.vce<v1.3, [Shader], []>"):
            if try_ours(folder, "compile", source, "--target", target, "-o", "ours.spv"):
                try_ours(folder, "lift", "ours.spv", "-o", "ours.mlir")
                try_ours(folder, "check", "ours.mlir")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["LLVM_PROFILE_FILE"] = f"{scratch}/%m.profraw"
        run_workloads()
        run_test_inputs(folder)
        counts = [str(path) for path in folder.glob("*.profraw")]
        output = str(BENCH / "spirula.profdata")
        run(["llvm-profdata-22", "merge", "--sparse", *counts, "-o", output], folder)


if __name__ == "__main__":
    main()
