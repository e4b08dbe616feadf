"""Checks csmith's C programs against what the host's compiler makes of them. cvise shrinks those
that fail, and for that runs this file as a program."""

from __future__ import annotations

import itertools
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .checker import Checker
from .trial import Bench, Configuration, Failure, Trial

# A driver inlines every call, so its time grows steeply with the number of functions.
SHAPE = ["--no-argc", "--max-funcs", "3", "--max-block-depth", "3", "--max-array-dim", "2",
         "--max-array-len-per-dim", "4", "--concise"]
HOST_SECONDS = 1  # Many of csmith's programs never end.
# A shrunk program is no longer csmith's, so it must be shown to be defined.
DOUBTFUL = ("uninitialized", "conditional-uninitialized", "return-type", "unsequenced",
            "incompatible-pointer-types", "pointer-to-int-cast", "strict-prototypes")
SANITIZERS = ("address,undefined", "memory")
KERNEL = "uint checksum(void);\nkernel void test(global uint *out) { *out = checksum(); }\n"


@dataclass(frozen=True)
class CProgram:
    seed: int
    text: str
    checksum: int


def compile_c(compiler: str, text: str, *flags: str) -> str:
    command = [compiler, f"-I{Path(__file__).with_name('include')}", *flags, "-xc", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def run_on_host(compiler: str, text: str, *flags: str) -> int | None:
    with tempfile.TemporaryDirectory() as folder:
        try:
            compile_c(compiler, text, *flags, "-o", f"{folder}/program")
            return int(subprocess.run(f"{folder}/program", capture_output=True, check=True,
                                      timeout=HOST_SECONDS).stdout)
        except subprocess.SubprocessError:
            return None


def defined_checksum(text: str) -> int | None:
    flags = ["-fno-sanitize-recover=all", *(f"-Werror={name}" for name in DOUBTFUL)]
    checksum = run_on_host("gcc", text, "-w")
    agree = checksum is not None and all(
        run_on_host("clang-22", text, f"-fsanitize={each}", *flags) == checksum
        for each in SANITIZERS)
    return checksum if agree else None


class CsmithChecker(Checker[CProgram]):
    def generate(self, seed: int) -> CProgram:
        """Each seed gives a program that ends."""
        attempts = itertools.count(seed, 1_000_003)
        while True:
            with tempfile.TemporaryDirectory() as folder:  # csmith leaves a file behind.
                command = ["csmith", "--seed", str(next(attempts)), *SHAPE]
                text = subprocess.check_output(command, cwd=folder, text=True)
            if (checksum := run_on_host("gcc", text, "-w")) is not None:
                return CProgram(seed, text, checksum)

    def make_trial(self, programs: list[CProgram]) -> Trial:
        (program,) = programs
        flags = "--target=spir64", f"-O{program.seed % 3}", "-ffreestanding", "-w", "-emit-llvm"
        ir = compile_c("clang-22", program.text, *flags, "-S", "-o", "-")
        return Trial({"kernel.cl": KERNEL, "program.ll": ir}, {"out": np.zeros(1, np.uint32)},
                     {"out": program.checksum.to_bytes(4, "little")},
                     has_pointer_variables=True, origins={"program.c": program.text})

    def shrink(self, program: CProgram, configuration: Configuration, failure: Failure) -> CProgram:
        command = ["env", f"PYTHONPATH={Path(__file__).parents[1]}", sys.executable, "-m", __name__,
                   str(self.bench.spirula), str(program.seed), configuration.name, failure.gist]
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "program.c")
            source.write_text(program.text)
            subprocess.run(["cvise", "--n", "1", "--tidy", "--commands", shlex.join(command),
                            source.name], cwd=folder, capture_output=True)
            text = source.read_text()
        checksum = defined_checksum(text)
        return program if checksum is None else CProgram(program.seed, text, checksum)


def still_fails(spirula: str, seed: str, configuration: str, gist: str) -> bool:
    text = Path("program.c").read_text()
    if (checksum := defined_checksum(text)) is None:
        return False
    with tempfile.TemporaryDirectory() as folder:
        checker = CsmithChecker(Bench(Path(spirula), Path(folder)), "csmith")
        return checker.fails(CProgram(int(seed), text, checksum),
                             Configuration.parse(configuration), gist)


if __name__ == "__main__":
    sys.exit(not still_fails(*sys.argv[1:]))
