#!/usr/bin/env python3
"""Runs an instrumented $SPIRULA on typical inputs, and writes a profile from its counts.

It is a step of the release build, so it needs nothing but clang and llvm-profdata. It never sees an
input that is measured.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

from measure import (
    BENCH,
    RACES,
    SPIRULA,
    TRAINING_SEED,
    generate,
    make_others,
    run,
    run_ours,
    succeeds,
)

TESTS = BENCH.parent / "tests"
# For the same counts each time, which several threads would not give.
ONE_THREAD = "-j1"


def clang(source: str | Path, output: str) -> list[str]:
    flags = ["-cl-std=CL3.0", "--target=spir64", "-O2", "-emit-llvm", "-c"]
    return ["clang-22", *flags, str(source), "-o", output]


def written_kernels() -> list[Path]:
    folders = (BENCH, BENCH.parent / "examples", TESTS / "e2e/kernels")
    return [source for folder in folders for source in sorted(folder.rglob("*.cl"))]


def run_generated(folder: Path) -> None:
    generate("opencl", 100, TRAINING_SEED, folder / "kernels.cl")
    generate("mlir", 100, TRAINING_SEED, folder / "gpu.mlir")
    run(clang("kernels.cl", "kernels.bc"), folder)
    make_others(" ".join(clang("kernels.cl", "kernels.bc")), folder)
    # The benchmarks have these from the peers.
    run_ours("compile kernels.bc --target opencl -O0 -o kernels.spv", folder)
    run_ours("compile gpu.mlir --target vulkan1.1 -O0 -o shader.spv", folder)
    run_ours("lift shader.spv --plain -o dialect.mlir", folder)

    commands = [race.ours for race in RACES.values()]
    commands += [
        "compile gpu.mlir --target opencl -o ours.spv",
        "compile shader.spv -O1 -o ours.spv",
        "compile kernels.cl --target vulkan -o ours.spv",
        "link kernels.bc others.bc --target vulkan -o ours.spv",
    ]
    for command in commands:
        run_ours(f"{command} {ONE_THREAD}", folder)


def run_partitioned(folder: Path) -> None:
    generate("opencl", 250, TRAINING_SEED, folder / "large.cl")
    generate("mlir", 250, TRAINING_SEED, folder / "large.mlir")
    run(clang("large.cl", "large.bc"), folder)
    for each in ("large.bc --target opencl", "large.bc --target vulkan", "large.mlir"):
        run_ours(f"compile {each} -o ours.spv {ONE_THREAD}", folder)


def run_written(folder: Path) -> None:
    for source in written_kernels():
        run(clang(source, "input.bc"), folder)
        for form in (source, folder / "input.bc"):
            for target in ("opencl", "vulkan"):
                succeeds(folder, SPIRULA, "compile", form, "--target", target, "-o", "ours.spv")


def run_tests(folder: Path) -> None:
    """Code that the profile never saw would be compiled for size."""
    for source in sorted(TESTS.rglob("*")):
        if source.suffix not in (".cl", ".ll", ".mlir"):
            continue
        for target in ("opencl", "vulkan", "#spirv.vce<v1.3, [Shader], []>"):
            command = ("compile", source, ONE_THREAD, "--target", target, "-o", "ours.spv")
            if succeeds(folder, SPIRULA, *command):
                succeeds(folder, SPIRULA, "lift", "ours.spv", "-o", "ours.mlir")
                succeeds(folder, SPIRULA, "check", "ours.mlir")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        counts: list[str] = []
        # Written kernels are few and short, but most input is like them.
        parts = ((run_generated, 1), (run_partitioned, 1), (run_written, 24), (run_tests, 2))
        for train, weight in parts:
            os.environ["LLVM_PROFILE_FILE"] = f"{scratch}/{train.__name__}-%m.profraw"
            train(folder)
            raw = folder.glob(f"{train.__name__}-*.profraw")
            counts += [f"--weighted-input={weight},{each}" for each in raw]
        run(["llvm-profdata-22", "merge", "--sparse", *counts, "-o", str(output)], folder)


if __name__ == "__main__":
    main()
