"""spirula, a SPIR-V compiler for MLIR, LLVM IR and OpenCL C.

A source is text, bytes or a `pathlib.Path`, of any kind that the command reads. `flags` are further
flags of the command, such as `["-O0", "--without=Int64"]`. Bad input raises `Error`, and a bad flag
`ValueError`.
"""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._native import Diagnostic, Error

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["Diagnostic", "Error", "check", "compile", "info", "lift", "run", "version"]

_Source = str | bytes | os.PathLike[str]
_Extent = int | Sequence[int]


def _call(name: str, source: _Source, target: str | None, flags: Sequence[str]) -> list[bytes]:
    words = [f"--target={target}"] if target else []
    if isinstance(source, os.PathLike):
        words.append(f"--name={os.fspath(source)}")
        source = Path(source).read_bytes()
    data = source.encode() if isinstance(source, str) else bytes(source)
    outputs, diagnostics = _native.call(name, data, [*words, *flags])
    for diagnostic in diagnostics:
        if diagnostic.severity == "warning":
            warnings.warn(diagnostic.text.rstrip(), stacklevel=3)
    if len(outputs) > 1:
        raise Error(f"the input has {len(outputs)} modules; choose one with the flag --module=NAME")
    return outputs


def version() -> str:
    return str(_native.library().spirula_version().decode())


def compile(source: _Source, target: str | None = None, *, flags: Sequence[str] = ()) -> bytes:
    """A SPIR-V binary, for a target such as "vulkan" or "opencl"."""
    return _call("compile", source, target, flags)[0]


def lift(
    source: _Source, to: Literal["mlir", "llvm"] = "mlir", *, flags: Sequence[str] = ()
) -> str:
    """SPIR-V as text: MLIR's spirv dialect, or LLVM IR."""
    return _call("lift", source, None, [f"--to={to}", *flags])[0].decode(errors="replace")


def check(source: _Source, target: str | None = None, *, flags: Sequence[str] = ()) -> None:
    """Raises `Error` unless the source is valid."""
    _call("check", source, target, flags)


def info(
    source: _Source, target: str | None = None, *, flags: Sequence[str] = ()
) -> dict[str, Any]:
    """Entry points, arguments, layouts and device features, as in `spirula info --json`."""
    return dict(json.loads(_call("reflect", source, target, flags)[0]))


def _extent(size: _Extent) -> str:
    return ",".join(map(str, size)) if isinstance(size, Sequence) else str(size)


def run(
    source: _Source,
    *arguments: NDArray[Any] | int | float | str,
    groups: _Extent = 1,
    local: _Extent | None = None,
    entry: str | None = None,
    target: str | None = None,
    device: int | str | None = None,
    specialize: dict[int, int | float] | None = None,
    flags: Sequence[str] = (),
) -> None:
    """Runs a kernel, and updates the numpy arrays among its arguments in place.

    A number takes the type of its parameter. A string is an argument of `spirula run`, such as
    "local:256". The driver runs in a process of its own, so its crash is only an `Error`.
    """
    import numpy

    with tempfile.TemporaryDirectory(prefix="spirula-") as scratch:
        folder = Path(scratch)
        module = folder / "kernel.spv"
        module.write_bytes(compile(source, target, flags=flags))
        command = [_native.locate("command", "spirula"), "run", str(module)]
        command += ["--output-dir", scratch, "--groups", _extent(groups)]
        command += ["--local", _extent(local)] if local is not None else []
        command += ["--entry", entry] if entry is not None else []
        command += ["--device", str(device)] if device is not None else []
        command += [f"--spec={key}={value}" for key, value in (specialize or {}).items()]
        command.append("--")
        for index, argument in enumerate(arguments):
            if isinstance(argument, numpy.ndarray):
                command.append(str(folder / f"in{index}.npy"))
                numpy.save(command[-1], numpy.array(argument, order="C"))
            else:
                command.append(str(argument))

        done = subprocess.run(command, capture_output=True, errors="replace")
        if done.returncode != 0:
            raise Error(done.stderr.replace(scratch + os.sep, ""))
        if done.stderr:
            warnings.warn(done.stderr.replace(scratch + os.sep, "").rstrip(), stacklevel=2)
        print(done.stdout, end="")  # What the kernel printed.
        for index, argument in enumerate(arguments):
            result = folder / f"arg{index}.npy"
            if isinstance(argument, numpy.ndarray) and argument.flags.writeable and result.exists():
                argument[...] = numpy.load(result)
