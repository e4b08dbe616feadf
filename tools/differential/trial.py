"""Compiles sources in some configuration, runs the module, and compares its outputs."""

from __future__ import annotations

import contextlib
import enum
import os
import re
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from judges import amd
from judges.assembly import Assembly
from judges.drivers import DRIVERS, LAVAPIPE, OPTIONAL_TYPES, POCL, SWIFTSHADER, Driver
from judges.harsh import make_harsh
from judges.swiftshader import avoid_faults
from numpy.typing import NDArray

TIMEOUT_SECONDS = 120
LARGEST_FOR_SWIFTSHADER = 64 << 10  # Bytes. It takes minutes to compile twice that.
DRIVER_VARIABLES = {
    "MESA_SHADER_CACHE_DISABLE": "true", "POCL_KERNEL_CACHE": "0",
    "LP_NATIVE_VECTOR_WIDTH": "128",  # Two subgroups, so that barriers matter.
}


@dataclass(frozen=True)
class Configuration:
    """Its name is like lavapipe-O1-bare-harsh-amd, of which the last three words are optional."""

    name: str
    driver: Driver
    level: str
    is_bare: bool  # Without the optional types.
    is_harsh: bool
    asks_amd: bool

    @staticmethod
    def parse(name: str) -> Configuration:
        found = re.fullmatch(f"({'|'.join(DRIVERS)})(-O[01])(-bare)?(-harsh)?(-amd)?", name)
        if not found:
            raise ValueError(name)
        return Configuration(name, DRIVERS[found[1]], found[2], *map(bool, found.groups()[2:]))

    def options(self) -> list[str]:
        api = self.driver.api
        without = ["--without", OPTIONAL_TYPES[api]] * self.is_bare
        return ["--target", api, self.level, "--verify-each", *self.driver.options, *without]


CONFIGURATIONS = [Configuration.parse(name) for name in (
    "lavapipe-O1-harsh", "lavapipe-O1-bare-amd", "lavapipe-O0-bare-harsh",
    "swiftshader-O1-harsh", "swiftshader-O0", "pocl-O1-bare", "intel-O1",
    "intel_scalar-O0-harsh")]


class Step(enum.Enum):
    COMPILE = "not compiled"
    VALIDATE = "invalid"
    AMD = "refused by AMD's compiler"
    RUN = "not run"
    COMPARE = "wrong result"


class Failure(Exception):
    def __init__(self, step: Step, detail: str = "") -> None:
        super().__init__(f"{step.value}: {detail}" if detail else step.value)
        self.step = step

    @property
    def gist(self) -> str:
        """Without names and numbers. Failures that agree in it are likely to have one cause."""
        return re.sub(r"\S*[\d%'/]\S*", "", str(self))


class WrongResult(Failure):
    def __init__(self, groups: list[int]) -> None:
        super().__init__(Step.COMPARE)
        self.groups = groups


@dataclass
class Trial:
    sources: dict[str, str]  # By the names of their files, like the arrays.
    arguments: dict[str, NDArray[Any]]
    expected: dict[str, bytes]  # Of some arguments, with an equal part for each workgroup.
    groups: int = 1
    invocations: int = 1
    has_pointer_variables: bool = False  # At program scope.
    options: list[str] = field(default_factory=list)
    origins: dict[str, str] = field(default_factory=dict)  # What the sources were made from.


class Bench:
    """Has a folder of its own, where each attempt leaves its files and, in `log`, its commands."""

    def __init__(self, spirula: Path, folder: Path) -> None:
        self.spirula, self.folder = spirula, folder

    def execute(self, step: Step, *command: str | Path, **variables: str) -> None:
        words = [*map("=".join, variables.items()), *map(str, command)]
        with (self.folder / "log").open("a") as log:
            print(shlex.join(["env", *words] if variables else words), file=log)
        try:
            done = subprocess.run(command, cwd=self.folder, env=os.environ | variables,
                                  capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise Failure(step, "no end") from None
        if done.returncode != 0:
            errors = [line for line in done.stderr.splitlines() if "error" in line]
            raise Failure(step, [*errors, f"status {done.returncode}"][0].partition(";")[0])

    def compile(self, trial: Trial, configuration: Configuration) -> None:
        for stale in self.folder.iterdir():
            stale.unlink()
        for name, text in (trial.sources | trial.origins).items():
            (self.folder / name).write_text(text)
        command = "link" if len(trial.sources) > 1 else "compile"
        self.execute(Step.COMPILE, self.spirula, command, *trial.sources, *trial.options,
                     *configuration.options(), "-o", "module.spv")
        # The validator's OpenCL environments stop at SPIR-V 1.2.
        environment = "vulkan1.3" if configuration.driver.api == "vulkan" else "spv1.4"
        self.execute(Step.VALIDATE, "spirv-val", "--target-env", environment, "module.spv")
        if configuration.asks_amd:
            try:
                amd.compile_for_amd(self.spirula, self.folder / "module.spv")
            except amd.Refused as refusal:
                raise Failure(Step.AMD, str(refusal)) from None

    def can_run(self, trial: Trial, driver: Driver) -> bool:
        """Whether the last module is clear of the faults that docs/drivers.md lists."""
        module = self.folder / "module.spv"
        if driver == LAVAPIPE and trial.has_pointer_variables:
            return not Assembly(module).has_capability("PhysicalStorageBufferAddresses")
        if driver == SWIFTSHADER and module.stat().st_size > LARGEST_FOR_SWIFTSHADER:
            return False
        return driver.is_installed and not (driver == POCL and trial.has_pointer_variables)

    def wrong_groups(self, trial: Trial, driver: Driver, is_harsh: bool) -> list[int]:
        module = self.folder / "module.spv"
        for applies, rewrite in (is_harsh, make_harsh), (driver == SWIFTSHADER, avoid_faults):
            if applies:
                source, module = module, self.folder / f"{rewrite.__name__}.spv"
                rewrite(source, module)
        for name, array in trial.arguments.items():
            np.save(self.folder / name, array)
        self.execute(Step.RUN, self.spirula, "run", module.name, "--unchecked",
                     "--groups", str(trial.groups), "--local", str(trial.invocations),
                     "--output-dir", ".", *(f"{name}.npy" for name in trial.arguments),
                     **(DRIVER_VARIABLES | driver.variables))
        is_wrong = np.zeros(trial.groups, bool)
        for index, name in enumerate(trial.arguments):
            if name in trial.expected:
                actual = np.load(self.folder / f"arg{index}.npy")
                expected = np.frombuffer(trial.expected[name], actual.dtype)
                np.save(self.folder / f"expected{index}", expected.reshape(actual.shape))
                is_wrong |= (actual.ravel() != expected).reshape(trial.groups, -1).any(axis=1)
        return [int(group) for group in np.flatnonzero(is_wrong)]

    def attempt(self, trial: Trial, configuration: Configuration) -> Failure | None:
        try:
            self.compile(trial, configuration)
            if not self.can_run(trial, configuration.driver):
                return None
            wrong = self.wrong_groups(trial, configuration.driver, configuration.is_harsh)
        except Failure as failure:
            return failure
        return WrongResult(wrong) if wrong else None

    def second_opinion(self, trial: Trial, first: Driver) -> str | None:
        """Another driver that computes the right outputs with the last module, made harsh."""
        for driver in DRIVERS.values():
            if driver != first and driver.api == first.api and self.can_run(trial, driver):
                with contextlib.suppress(Failure):
                    if not self.wrong_groups(trial, driver, is_harsh=True):
                        return driver.name
        return None
