"""The C interface of libspirula, through ctypes."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import itertools
import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LIBRARY = "libspirula.so.0"
SEVERITIES = ("note", "warning", "error")
BAD_ARGUMENT = 2


@dataclass(frozen=True)
class Diagnostic:
    """A message about the input. `line` and `column` count from 1, and are 0 for a binary."""

    severity: str
    file: str
    line: int
    column: int
    context: str
    message: str
    text: str


class Error(Exception):
    """spirula refused the input, or could not run the kernel."""

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text.rstrip())
        self.diagnostics = list(diagnostics)


class CInput(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("data", ctypes.c_char_p), ("size", ctypes.c_size_t)]


class COutput(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("data", ctypes.c_void_p), ("size", ctypes.c_size_t)]


class CDiagnostic(ctypes.Structure):
    _fields_ = [
        ("severity", ctypes.c_int),
        ("file", ctypes.c_char_p),
        ("line", ctypes.c_uint32),
        ("column", ctypes.c_uint32),
        ("context", ctypes.c_char_p),
        ("message", ctypes.c_char_p),
        ("text", ctypes.c_char_p),
    ]


def locate_library() -> str:
    """Where the build or pip put it; else a name for the system to look up."""
    package = Path(__file__).resolve().parent
    locations = package / "locations.json"
    if locations.exists():
        return str(package / json.loads(locations.read_text())["library"])
    # A wheel's data goes beside the package with `pip install --target`, and else to the prefix,
    # as in PREFIX/lib/python3.12/site-packages. An editable package stays with its sources.
    is_in_site = package.parent.name in ("site-packages", "dist-packages")
    prefixes = [package.parent, *(package.parents[3:4] if is_in_site else ()), Path(sys.prefix)]
    places = (prefix / "libexec/spirula" / LIBRARY for prefix in prefixes)
    return str(next(filter(Path.exists, places), LIBRARY))


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(locate_library())
    for name in ("compile", "link", "lift", "check", "reflect"):
        getattr(loaded, f"spirula_{name}").restype = ctypes.c_void_p
    loaded.spirula_result_output.restype = ctypes.POINTER(COutput)
    loaded.spirula_result_diagnostic.restype = ctypes.POINTER(CDiagnostic)
    loaded.spirula_result_free.restype = None
    loaded.spirula_version.restype = ctypes.c_char_p
    return loaded


def items(getter: Any, result: ctypes.c_void_p) -> Iterator[Any]:
    pointers = (getter(result, ctypes.c_size_t(index)) for index in itertools.count())
    return (pointer.contents for pointer in itertools.takewhile(bool, pointers))


def to_diagnostic(raw: Any) -> Diagnostic:
    file, context, message, text = (
        field.decode(errors="replace") for field in (raw.file, raw.context, raw.message, raw.text)
    )
    return Diagnostic(SEVERITIES[raw.severity], file, raw.line, raw.column, context, message, text)


def inputs(files: Sequence[tuple[str | None, bytes]]) -> ctypes.Array[CInput]:
    """The first argument of `link`, from names and contents."""
    each = (CInput(os.fsencode(name) if name else None, data, len(data)) for name, data in files)
    return (CInput * len(files))(*each)


def strings(words: Sequence[str]) -> ctypes.Array[ctypes.c_char_p]:
    """With a null at the end."""
    encoded = list(map(os.fsencode, words))
    if any(b"\0" in word for word in encoded):
        raise ValueError("a flag or an argument holds a null character")
    return (ctypes.c_char_p * (len(words) + 1))(*encoded)


@contextlib.contextmanager
def opened(address: int | None) -> Iterator[tuple[Iterator[COutput], list[Diagnostic]]]:
    """The outputs and diagnostics of a call that has succeeded. It frees the result."""
    if not address:
        raise MemoryError
    loaded, result = library(), ctypes.c_void_p(address)
    try:
        diagnostics = list(map(to_diagnostic, items(loaded.spirula_result_diagnostic, result)))
        status = loaded.spirula_result_status(result)
        if status == BAD_ARGUMENT:
            raise ValueError(diagnostics[0].message)
        if status != 0:
            raise Error("".join(diagnostic.text for diagnostic in diagnostics), diagnostics)
        yield items(loaded.spirula_result_output, result), diagnostics
    finally:
        loaded.spirula_result_free(result)


def call(
    name: str, data: bytes | ctypes.Array[CInput], flags: Sequence[str]
) -> tuple[list[bytes], list[Diagnostic]]:
    function = getattr(library(), f"spirula_{name}")
    with opened(function(data, ctypes.c_size_t(len(data)), strings(flags))) as (outputs, said):
        return [ctypes.string_at(output.data, output.size) for output in outputs], said
