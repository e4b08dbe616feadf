"""Tries several programs in one module, and finds which of them are to blame for a failure."""

from __future__ import annotations

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from .trial import Bench, Configuration, Failure, Step, Trial, WrongResult

P = TypeVar("P")  # A program.


@dataclass
class Finding:
    language: str
    seeds: list[int]
    configuration: str
    problem: str
    folder: str
    # A driver on which the module is right even when it is made harsh. That points to the first.
    right_on: str | None

    def __str__(self) -> str:
        seeds = ", ".join(map(str, self.seeds))
        verdict = f", but right on {self.right_on}" if self.right_on else ""
        return (f"{self.language} seed {seeds}, {self.configuration}: {self.problem}{verdict} "
                f"(see {self.folder})")


@dataclass
class Checker(ABC, Generic[P]):
    bench: Bench
    language: str
    size: int = 0  # Of our own programs.
    kept: Path = Path()  # Gets a folder for each finding.
    reduces: bool = False

    @abstractmethod
    def generate(self, seed: int) -> P:
        ...

    @abstractmethod
    def make_trial(self, programs: list[P]) -> Trial:
        """Each program has a workgroup."""

    @abstractmethod
    def shrink(self, program: P, configuration: Configuration, failure: Failure) -> P:
        ...

    def fails(self, program: P, configuration: Configuration, gist: str) -> bool:
        failure = self.bench.attempt(self.make_trial([program]), configuration)
        return failure is not None and failure.gist == gist

    def check(self, seeds: range, configurations: list[Configuration]) -> list[Finding]:
        programs = {seed: self.generate(seed) for seed in seeds}
        trial = self.make_trial(list(programs.values()))
        return [finding for each in configurations
                for finding in self.narrow(programs, trial, each)]

    def narrow(self, programs: dict[int, P], trial: Trial,
               configuration: Configuration) -> Iterator[Finding]:
        """Blames single programs, or all if none fails on its own."""
        failure, seeds = self.bench.attempt(trial, configuration), list(programs)
        if not failure:
            return
        if len(seeds) > 1:
            groups = failure.groups if isinstance(failure, WrongResult) else range(len(seeds))
            findings: list[Finding] = []
            for seed in (seeds[group] for group in groups):
                alone = self.make_trial([programs[seed]])
                findings += self.narrow({seed: programs[seed]}, alone, configuration)
            if findings:
                yield from findings
                return
        elif self.reduces:
            trial = self.make_trial([self.shrink(programs[seeds[0]], configuration, failure)])
        if len(seeds) > 1 or self.reduces:
            self.bench.attempt(trial, configuration)  # For its files.
        yield self.report(seeds, trial, configuration, failure)

    def report(self, seeds: list[int], trial: Trial, configuration: Configuration,
               failure: Failure) -> Finding:
        """Keeps the files of the last attempt."""
        folder = self.kept / f"{self.language}-{seeds[0]}-{configuration.name}"
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.bench.folder, folder)
        has_module = failure.step in (Step.RUN, Step.COMPARE)
        other = self.bench.second_opinion(trial, configuration.driver) if has_module else None
        return Finding(self.language, seeds, configuration.name, str(failure), str(folder), other)
