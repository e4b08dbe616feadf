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
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from . import _native
from ._native import Diagnostic, Error
from ._program import run_program

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = [
    "Diagnostic", "Error", "Image", "check", "compile", "info", "lift", "link", "run",
    "run_program", "version",
]

_Source = str | bytes | os.PathLike[str]
_Extent = int | Sequence[int]


def _read(source: _Source) -> tuple[str | None, bytes]:
    """The name, if it is a file, and the contents."""
    if isinstance(source, str) and "\n" not in source and os.path.isfile(source):
        raise Error(f"a str is the source itself; for a file, pass pathlib.Path({source!r})")
    if isinstance(source, os.PathLike):
        return os.fspath(source), Path(source).read_bytes()
    return None, source.encode() if isinstance(source, str) else bytes(source)


def _call(
    name: str, source: _Source | list[_Source], target: str | None, flags: Sequence[str]
) -> list[bytes]:
    if isinstance(flags, str):
        raise ValueError(f"flags are a list of words, such as {flags.split()}")
    words = [f"--target={target}"] if target else []
    if isinstance(source, list):
        files = _native.inputs(list(map(_read, source)))
        outputs, diagnostics = _native.call(name, files, [*words, *flags])
    else:
        file, data = _read(source)
        words += [f"--name={file}"] if file else []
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


def link(
    sources: Iterable[_Source], target: str | None = None, *, flags: Sequence[str] = ()
) -> bytes:
    """One SPIR-V binary from several sources, which may also be `ar` archives."""
    if isinstance(sources, (str, bytes, os.PathLike)):
        raise ValueError("link takes a list of sources")
    return _call("link", list(sources), target, flags)[0]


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


class Image(NamedTuple):
    """For `run`: an image's array, with a format that its shape and type do not tell."""

    texels: NDArray[Any]
    format: Literal["bgra", "srgba", "integer"]


class _Arrays:
    """Takes arrays to the command and back, through files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sent: list[tuple[NDArray[Any], NDArray[Any], Path]] = []

    def word_for(self, value: object, result: str) -> str:
        """`result` is the name of the file that the command writes it to."""
        import numpy

        if isinstance(value, Image):
            return f"{value.format}:{self.word_for(value.texels, result)}"
        if not isinstance(value, numpy.ndarray):
            return "null" if value is None else _numbers(value)
        path, before = self.folder / f"in{len(self.sent)}.npy", numpy.array(value, order="C")
        numpy.save(path, before)
        self.sent.append((value, before, self.folder / f"{result}.npy"))
        return str(path)

    def update(self) -> None:
        import numpy

        for array, before, path in self.sent:
            if array.flags.writeable and path.exists():
                after = numpy.load(path).ravel()[: before.size].reshape(before.shape)
                # An array that is passed twice must not get its old contents back.
                if after.tobytes() != before.astype(after.dtype, copy=False).tobytes():
                    array[...] = after


def run(
    source: _Source,
    *arguments: NDArray[Any] | Image | float | Sequence[float] | str | None,
    groups: _Extent | None = None,
    local: _Extent | None = None,
    global_size: _Extent | None = None,
    offset: _Extent | None = None,
    entry: str | None = None,
    target: str | None = None,
    device: int | str | None = None,
    specialize: Mapping[int, float] | Mapping[str, float] | None = None,
    addresses: Mapping[tuple[int, int], NDArray[Any] | str | None] | None = None,
    variables: Mapping[str, NDArray[Any]] | None = None,
    flags: Sequence[str] = (),
) -> None:
    """Runs a kernel, and updates the numpy arrays that it is given in place.

    An array is a buffer or an image, and `None` a null pointer. A number, or a sequence of them,
    takes the type of its parameter. A string is an argument of `spirula run`, such as "local:256"
    or "sampler:clamp,linear". The target decides the API, and is as for `compile`. Among the flags
    may be "--unchecked".

    `addresses` puts the address of an array into an argument: a key is the argument's position and
    a byte offset. `variables` gives program-scope variables their values, by name.

    The driver runs in a process of its own, so its crash is only an `Error`. It gets a copy of each
    array, so two that overlap here do not overlap there; "same:0" passes argument 0 again.
    """
    grid = [("groups", groups), ("global", global_size), ("local", local), ("offset", offset)]
    named: list[tuple[str, object]] = [*grid, ("entry", entry), ("device", device)]
    words = [f"--{name}={_numbers(value)}" for name, value in named if value is not None]
    words += [f"--spec={key}={_numbers(value)}" for key, value in (specialize or {}).items()]
    if not isinstance(flags, str):
        words += [flag for flag in flags if flag == "--unchecked"]
        flags = [flag for flag in flags if flag != "--unchecked"]
        if any(argument is None for argument in arguments):  # A shader's buffer cannot be null.
            flags = ["--pointers=addresses", *flags]

    with tempfile.TemporaryDirectory(prefix="spirula-") as scratch:
        module, arrays = Path(scratch) / "kernel.spv", _Arrays(Path(scratch))
        module.write_bytes(compile(source, target, flags=flags))
        given = [arrays.word_for(value, f"arg{index}") for index, value in enumerate(arguments)]
        for (position, byte), pointee in (addresses or {}).items():
            place = f"{position}+{byte}"
            words.append(f"--address={place}={arrays.word_for(pointee, f'arg{place}')}")
        for index, (name, array) in enumerate((variables or {}).items()):
            words.append(f"--variable={name}={arrays.word_for(array, f'variable{index}')}")
            words.append(f"--output={name}={scratch}/variable{index}.npy")
        _run_command([*words, "--output-dir", scratch, "--", str(module), *given], scratch)
        arrays.update()
