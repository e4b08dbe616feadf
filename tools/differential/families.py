"""Checks our own random programs, a family in each module."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .checker import Checker
from .generate import generate
from .llvm_text import print_llvm
from .mlir_text import print_mlir
from .model import BUFFERS, IMAGE, IMAGE_WIDTH, INVOCATIONS, Feature, Program
from .reduce import reduce
from .reference import expected_outputs
from .trial import Configuration, Failure, Trial

PRINTERS = {"llvm": (print_llvm, ".ll"), "mlir": (print_mlir, ".mlir")}


class FamilyChecker(Checker[Program]):
    def generate(self, seed: int) -> Program:
        return generate(seed, self.language, self.size)

    def make_trial(self, programs: list[Program]) -> Trial:
        printer, suffix = PRINTERS[self.language]
        features, count = programs[0].features, len(programs)
        sources = dict(zip((f"kernel{suffix}", f"library{suffix}"), printer(programs)))
        arguments: dict[str, NDArray[Any]] = {}
        for buffer in BUFFERS:
            contents = b"".join(program.inputs[buffer.name] for program in programs)
            arguments[buffer.name] = np.frombuffer(contents, f"<u{buffer.element.size}")
        if Feature.IMAGES in features:
            arguments["image"] = np.frombuffer(IMAGE, np.uint8).reshape(-1, IMAGE_WIDTH, 4)
            arguments["texels"] = np.zeros((count, INVOCATIONS, 4), np.uint8)
        if Feature.ADDRESSES in features and self.language == "llvm":
            arguments["pointers"] = np.zeros(count * INVOCATIONS, np.uint64)
        outputs = [expected_outputs(program) for program in programs]
        expected = {name: b"".join(each[name] for each in outputs) for name in outputs[0]}
        return Trial(sources, arguments, expected, count, INVOCATIONS,
                     options=["--pointers", "addresses"] * (Feature.ADDRESSES in features))

    def shrink(self, program: Program, configuration: Configuration, failure: Failure) -> Program:
        return reduce(program, lambda candidate: self.fails(candidate, configuration, failure.gist))
