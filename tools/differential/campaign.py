"""Compiles batches of programs in every configuration, runs them, and compares the buffers."""

from __future__ import annotations

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .llvm_text import print_llvm
from .mlir_text import print_mlir
from .model import BUFFERS, INVOCATIONS, Array, Program
from .reference import expected_buffers

LANGUAGES = {"llvm": (print_llvm, ".ll"), "mlir": (print_mlir, ".mlir")}
OPTIONAL = {
    "vulkan": "Int8,Int16,Int64,Float16,StorageBuffer8BitAccess,StorageBuffer16BitAccess,"
              "UniformAndStorageBuffer8BitAccess,UniformAndStorageBuffer16BitAccess",
    "opencl": "Int8,Int16,Float16,Vector16",
}
NOT_IN_DRIVER = {"vulkan": "", "opencl": "Float16"}
# The invocations share nothing but words of memory. On lavapipe they run as the lanes of one
# workgroup. PoCL miscompiles some of the loops that it makes of a workgroup, so each gets its own.
GRID_FLAG = {"vulkan": "--local", "opencl": "--groups"}
TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Configuration:
    api: str
    level: int
    is_bare: bool  # Without the optional capabilities.

    def __str__(self) -> str:
        return f"{self.api}-O{self.level}" + "-bare" * self.is_bare

    def options(self) -> list[str]:
        without = (OPTIONAL if self.is_bare else NOT_IN_DRIVER)[self.api]
        always = ["--target", self.api, f"-O{self.level}", "--verify-each"]
        return always + ["--without", without] * bool(without)


CONFIGURATIONS = [Configuration(api, level, is_bare)
                  for api in OPTIONAL for level in (0, 1) for is_bare in (False, True)]


@dataclass(frozen=True)
class Finding:
    seeds: tuple[int, ...]
    configuration: Configuration
    problem: str
    source: Path

    def __str__(self) -> str:
        seeds = str(self.seeds[0]) + f"-{self.seeds[-1]}" * (len(self.seeds) > 1)
        return f"seed {seeds}, {self.configuration}: {self.problem} (input: {self.source})"


class StepFailed(Exception):
    pass


def execute(*command: str | Path) -> None:
    step = " ".join(Path(word).name for word in command[:2])
    try:
        done = subprocess.run(
            command, capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as expired:
        raise StepFailed(f"{step} timed out") from expired
    if done.returncode != 0:
        lines = [line for line in done.stderr.splitlines() if "warning:" not in line] or [""]
        raise StepFailed(f"{step} ended with status {done.returncode}: {lines[0]}")


def save(path: Path, buffer: Array, contents: bytes) -> None:
    np.save(path, np.frombuffer(contents, f"<u{buffer.element.size}"))


class Campaign:
    def __init__(self, spirula: Path, language: str, scratch: Path, kept: Path) -> None:
        """The inputs that fail go to `kept`."""
        self.spirula, self.language, self.scratch, self.kept = spirula, language, scratch, kept
        self.printer, self.suffix = LANGUAGES[language]
        self.expected: dict[int, dict[str, bytes]] = {}
        # Many configurations give the same module, which then need not run again.
        self.outputs: dict[bytes, dict[str, bytes]] = {}

    def check(self, programs: list[Program], configurations: list[Configuration]) -> list[Finding]:
        """Runs the programs in one kernel, and those that fail again on their own."""
        self.expected = {program.seed: expected_buffers(program) for program in programs}
        return [finding for each in configurations for finding in self.narrow(programs, each)]

    def narrow(self, programs: list[Program], configuration: Configuration) -> list[Finding]:
        try:
            wrong = self.find_wrong(programs, configuration)
            if not wrong:
                return []
            seeds = " ".join(str(program.seed) for program in wrong)
            problem = "wrong result" + f" of {seeds}" * (len(programs) > 1)
            groups = [[program] for program in wrong]
        except StepFailed as failure:
            half = len(programs) // 2
            problem, groups = str(failure), [programs[:half], programs[half:]]
        if len(programs) > 1:
            findings = [found for group in groups for found in self.narrow(group, configuration)]
            if findings:
                return findings
        return [self.keep(programs, configuration, problem)]

    def keep(self, programs: list[Program], configuration: Configuration, problem: str) -> Finding:
        folder = self.kept / f"{self.language}-{programs[0].seed}-{len(programs)}"
        source = self.write_inputs(programs, folder)
        for buffer in BUFFERS:
            contents = b"".join(self.expected[program.seed][buffer.name] for program in programs)
            save(folder / f"expected-{buffer.name}.npy", buffer, contents)
        return Finding(tuple(program.seed for program in programs), configuration, problem, source)

    def write_inputs(self, programs: list[Program], folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        for buffer in BUFFERS:
            contents = b"".join(program.inputs[buffer.name] for program in programs)
            save(folder / f"{buffer.name}.npy", buffer, contents)
        source = folder / f"input{self.suffix}"
        source.write_text(self.printer(programs))
        return source

    def run(self, module: Path, api: str) -> dict[str, bytes]:
        # The validator's OpenCL environments stop at SPIR-V 1.2.
        execute("spirv-val", module, "--target-env", "vulkan1.3" if api == "vulkan" else "spv1.4")
        inputs = [self.scratch / f"{buffer.name}.npy" for buffer in BUFFERS]
        execute(self.spirula, "run", module, "--api", api, GRID_FLAG[api], str(INVOCATIONS),
                "--output-dir", self.scratch, "--", *inputs)
        return {buffer.name: np.load(self.scratch / f"arg{index}.npy").tobytes()
                for index, buffer in enumerate(BUFFERS)}

    def find_wrong(self, programs: list[Program], configuration: Configuration) -> list[Program]:
        source, module = self.write_inputs(programs, self.scratch), self.scratch / "module.spv"
        execute(self.spirula, "compile", source, *configuration.options(), "-o", module)
        key = module.read_bytes() + str([program.seed for program in programs]).encode()
        if key not in self.outputs:
            self.outputs[key] = self.run(module, configuration.api)
        return [
            program for index, program in enumerate(programs)
            if any(not self.outputs[key][name].startswith(contents, index * len(contents))
                   for name, contents in self.expected[program.seed].items())
        ]
