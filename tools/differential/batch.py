"""The unit of work: the programs of one module, in all configurations."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .checker import Checker, Finding
from .csmith import CsmithChecker
from .families import FamilyChecker
from .generate import FAMILY_SIZE
from .trial import Bench, Configuration

LANGUAGES: dict[str, type[Checker[Any]]] = {
    "llvm": FamilyChecker, "mlir": FamilyChecker, "csmith": CsmithChecker}
DEFAULT_SIZE = 4


@dataclass(frozen=True)
class Settings:
    spirula: Path
    kept: Path
    configurations: list[Configuration]
    size: int = DEFAULT_SIZE
    reduces: bool = False


def batches(language: str, first: int, count: int) -> list[range]:
    """The seeds of each module."""
    # Each variable of a C program takes a descriptor, of which a device has few.
    size, end = 1 if language == "csmith" else FAMILY_SIZE, first + count
    return [range(max(start, first), min(start + size, end))
            for start in range(first - first % size, end, size)]


def check_batch(settings: Settings, language: str, seeds: range) -> list[Finding]:
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(settings.spirula, Path(scratch))
        kind = LANGUAGES[language]
        checker = kind(bench, language, settings.size, settings.kept, settings.reduces)
        return checker.check(seeds, settings.configurations)
