"""spirula, a SPIR-V compiler for MLIR, LLVM IR and OpenCL C.

A source is text, bytes or a `pathlib.Path`, of any kind that the command reads; a `str` is the text
itself, never a file's name. `flags` are further flags of the command, such as
`["-O0", "--without=Int64"]`. Bad input raises `Error`, and a bad flag `ValueError`.
"""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _native
from ._native import Diagnostic, Error

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["Diagnostic", "Error", "check", "compile", "info", "lift", "run", "version"]

_Source = str | bytes | os.PathLike[str]
_Extent = int | Sequence[int]


def _call(name: str, source: _Source, target: str | None, flags: Sequence[str]) -> list[bytes]:
    if isinstance(flags, str):
        raise ValueError(f"flags are a list of words, such as {flags.split()}")
    if isinstance(source, str) and "\n" not in source and os.path.isfile(source):
        raise Error(f"a str is the source itself; for a file, pass pathlib.Path({source!r})")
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


@overload
def lift(
    source: _Source, to: Literal["mlir", "llvm"] = ..., *, flags: Sequence[str] = ...
) -> str:
    ...


@overload
def lift(source: _Source, to: Literal["bitcode"], *, flags: Sequence[str] = ...) -> bytes:
    ...


def lift(source: _Source, to: str = "mlir", *, flags: Sequence[str] = ()) -> str | bytes:
    """SPIR-V as MLIR's spirv dialect, or as LLVM IR in text or bitcode."""
    words = flags if isinstance(flags, str) else [f"--to={to}", *flags]
    output = _call("lift", source, None, words)[0]
    return output if to == "bitcode" else output.decode(errors="replace")


def check(source: _Source, target: str | None = None, *, flags: Sequence[str] = ()) -> None:
    """Raises `Error` unless the source is valid."""
    _call("check", source, target, flags)


def info(
    source: _Source, target: str | None = None, *, flags: Sequence[str] = ()
) -> dict[str, Any]:
    """Entry points, arguments, layouts and device features, as in `spirula info --json`."""
    return dict(json.loads(_call("reflect", source, target, flags)[0]))


def _numbers(value: object) -> str:
    """One number or several, as the command spells them."""
    if isinstance(value, str):
        return value
    return ",".join(map(_numbers, value)) if isinstance(value, Iterable) else str(value).lower()


def _run_command(words: Sequence[str], scratch: str) -> None:
    command = [_native.locate("command", "spirula"), "run", *words]
    done = subprocess.run(command, capture_output=True, errors="replace")
    messages = done.stderr.replace(scratch + os.sep, "").rstrip()
    if done.returncode != 0:
        raise Error(messages)
    if messages:
        warnings.warn(messages, stacklevel=3)
    print(done.stdout, end="")  # What the kernel printed.


def run(
    source: _Source,
    *arguments: NDArray[Any] | float | Sequence[float] | str,
    groups: _Extent = 1,
    local: _Extent | None = None,
    entry: str | None = None,
    target: str | None = None,
    device: int | str | None = None,
    specialize: Mapping[int, float] | Mapping[str, float] | None = None,
    flags: Sequence[str] = (),
) -> None:
    """Runs a kernel, and updates the numpy arrays among its arguments in place.

    A number, or a sequence of them, takes the type of its parameter. A string is an argument of
    `spirula run`, such as "local:256". The target decides the API, and is as for `compile`. Among
    the flags may be "--unchecked".

    The driver runs in a process of its own, so its crash is only an `Error`. It gets a copy of each
    array, so two that overlap here do not overlap there.
    """
    import numpy

    words = [f"--groups={_numbers(groups)}"]
    for name, value in {"local": local, "entry": entry, "device": device}.items():
        words += [f"--{name}={_numbers(value)}"] if value is not None else []
    words += [f"--spec={key}={_numbers(value)}" for key, value in (specialize or {}).items()]
    if not isinstance(flags, str) and "--unchecked" in flags:
        words.append("--unchecked")
        flags = [flag for flag in flags if flag != "--unchecked"]

    with tempfile.TemporaryDirectory(prefix="spirula-") as scratch:
        folder = Path(scratch)
        (folder / "kernel.spv").write_bytes(compile(source, target, flags=flags))
        words += ["--output-dir", scratch, "--", str(folder / "kernel.spv")]
        arrays = {}
        for index, argument in enumerate(arguments):
            if isinstance(argument, numpy.ndarray):
                arrays[index] = argument, numpy.array(argument, order="C")
                words.append(str(folder / f"in{index}.npy"))
                numpy.save(words[-1], arrays[index][1])
            else:
                words.append(_numbers(argument))
        _run_command(words, scratch)

        for index, (array, before) in arrays.items():
            path = folder / f"arg{index}.npy"
            if array.flags.writeable and path.exists():
                after = numpy.load(path)
                # An array that is passed twice must not get its old contents back.
                if after.tobytes() != before.astype(after.dtype, copy=False).tobytes():
                    array[...] = after
