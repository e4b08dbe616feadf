"""Whole programs in MLIR, on numpy arrays."""

from __future__ import annotations

import os
import subprocess
import tempfile
import warnings
from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _run(words: Sequence[str], text: bytes, scratch: str) -> None:
    command = [_native.locate("command", "spirula"), "run", *words]
    done = subprocess.run(command, input=text, capture_output=True)
    messages = done.stderr.decode(errors="replace").replace(scratch + os.sep, "").rstrip()
    if done.returncode != 0:
        raise _native.Error(messages)
    if messages:
        warnings.warn(messages, stacklevel=3)
    print(done.stdout.decode(errors="replace"), end="")


def run_program(
    source: str | bytes | os.PathLike[str],
    *arguments: NDArray[Any] | float,
    entry: str | None = None,
    target: str = "vulkan",
    device: int | str | None = None,
    flags: Sequence[str] = (),
) -> list[NDArray[Any]]:
    """Runs a function in linalg, tosa, scf or affine on a device, and returns its results.

    A number takes the type of its parameter, and an array must have it. The array for a memref is
    updated in place. This needs mlir-opt and mlir-runner.
    """
    import numpy

    if isinstance(flags, str):
        raise ValueError(f"flags are a list of words, such as {flags.split()}")
    if isinstance(source, os.PathLike):
        path, text = os.fspath(source), b""
    else:
        path, text = "-", source.encode() if isinstance(source, str) else source
    options = {"target": target, "entry": entry, "device": device}
    words = [f"--{name}={value}" for name, value in options.items() if value is not None]
    with tempfile.TemporaryDirectory(prefix="spirula-") as scratch:
        folder = Path(scratch)
        words += [*flags, "--output-dir", scratch, "--", path]
        for index, argument in enumerate(arguments):
            if isinstance(argument, (numpy.ndarray, numpy.generic)):
                words.append(str(folder / f"in{index}.npy"))
                numpy.save(words[-1], argument)
            else:
                words.append(repr(argument).lower())
        _run(words, text, scratch)

        for index, argument in enumerate(arguments):
            after = folder / f"arg{index}.npy"
            if isinstance(argument, numpy.ndarray) and argument.flags.writeable and after.exists():
                argument[...] = numpy.load(after)
        results = takewhile(Path.exists, (folder / f"result{index}.npy" for index in count()))
        return [numpy.load(result) for result in results]
