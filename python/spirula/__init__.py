"""spirula, a SPIR-V compiler for MLIR, LLVM IR and OpenCL C.

A source is text, bytes or a `pathlib.Path`, of any kind that the command reads; a `str` is the text
itself, never a file's name. `flags` are further flags of the command, such as
`["-O0", "--without=Int64"]`. Bad input raises `Error`, and a bad flag `ValueError`.
"""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from . import _native, _session
from ._native import Diagnostic, Error
from ._session import close

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = [
    "Diagnostic", "Error", "Image", "check", "close", "compile", "info", "lift", "link", "run",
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


def _flags(target: str | None, file: str | None, flags: Sequence[str]) -> list[str]:
    if isinstance(flags, str):
        raise ValueError(f"flags are a list of words, such as {flags.split()}")
    named = {"target": target, "name": file}
    return [*(f"--{name}={value}" for name, value in named.items() if value), *flags]


def _warn(diagnostics: Sequence[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        if diagnostic.severity == "warning":
            warnings.warn(diagnostic.text.rstrip(), stacklevel=4)


def _call(
    name: str, source: _Source | list[_Source], target: str | None, flags: Sequence[str]
) -> list[bytes]:
    if isinstance(source, list):
        files = _native.inputs(list(map(_read, source)))
        outputs, diagnostics = _native.call(name, files, _flags(target, None, flags))
    else:
        file, data = _read(source)
        outputs, diagnostics = _native.call(name, data, _flags(target, file, flags))
    _warn(diagnostics)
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


class Image(NamedTuple):
    """For `run`: an image's array, with a format that its shape and type do not tell."""

    texels: NDArray[Any]
    format: Literal["bgra", "srgba", "integer"]


def _word_for(value: object, call: _session.Call) -> str:
    """As an argument of `spirula run`."""
    import numpy

    if isinstance(value, Image):
        return f"{value.format}:{_word_for(value.texels, call)}"
    if isinstance(value, numpy.ndarray) or (call.is_program and isinstance(value, numpy.generic)):
        return call.share(value)
    return "null" if value is None else _numbers(value)


def _options(named: Mapping[str, object]) -> list[str]:
    return [f"--{name}={_numbers(value)}" for name, value in named.items() if value is not None]


def _perform(call: _session.Call, timeout: float | None) -> list[NDArray[Any]]:
    _session.perform(call, timeout)
    if call.printed:
        print(call.printed, end="")
    _warn(call.diagnostics)
    return call.results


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
    timeout: float | None = None,
) -> None:
    """Runs a kernel, and updates the numpy arrays that it is given in place.

    An array is a buffer or an image, and `None` a null pointer. A number, or a sequence of them,
    takes the type of its parameter. A string is an argument of `spirula run`, such as "local:256"
    or "sampler:clamp,linear". The target decides the API, and is as for `compile`. Among the flags
    may be "--unchecked".

    `addresses` puts the address of an array into an argument: a key is the argument's position and
    a byte offset. `variables` gives program-scope variables their values, by name.

    The driver runs in a process of its own, which keeps the device and the pipeline for later
    calls. Its crash is only an `Error`, and so is a run of over `timeout` seconds. It gets a copy
    of each array, so two that overlap here do not overlap there; "same:0" passes argument 0 again.
    """
    file, data = _read(source)
    all_flags = _flags(target, file, flags)
    call = _session.Call(data, [flag for flag in all_flags if flag != "--unchecked"])
    if any(argument is None for argument in arguments):  # A shader's buffer cannot be null.
        call.flags.insert(0, "--pointers=addresses")
    given = [_word_for(value, call) for value in arguments]
    words = [flag for flag in all_flags if flag == "--unchecked"]
    words += _options({"groups": groups, "global": global_size, "local": local, "offset": offset})
    words += _options({"entry": entry, "device": device})
    words += [f"--spec={key}={_numbers(value)}" for key, value in (specialize or {}).items()]
    for (position, byte), pointee in (addresses or {}).items():
        words.append(f"--address={position}+{byte}={_word_for(pointee, call)}")
    for name, array in (variables or {}).items():
        words.append(f"--variable={name}={_word_for(array, call)}")
    call.words = [*words, "--", *given]
    _perform(call, timeout)


def run_program(
    source: _Source,
    *arguments: NDArray[Any] | float,
    entry: str | None = None,
    target: str = "vulkan",
    device: int | str | None = None,
    flags: Sequence[str] = (),
    timeout: float | None = None,
) -> list[NDArray[Any]]:
    """Runs a function in linalg, tosa, scf or affine on a device, and returns its results.

    A number takes the type of its parameter, and an array must have it. The array for a memref is
    updated in place. This needs mlir-opt and mlir-runner. The rest is as for `run`.
    """
    file, data = _read(source)
    call = _session.Call(data, _flags(target, file, flags), is_program=True)
    given = [_word_for(value, call) for value in arguments]
    call.words = [*_options({"entry": entry, "device": device}), "--", *given]
    return _perform(call, timeout)
