"""Sessions of src/api/session.h, which keep devices and pipelines between calls.

A call has a session to itself, so threads never wait for one another. The idle ones lie in a deque,
whose operations are atomic: a lock could be held by another thread when the process forks.
"""

from __future__ import annotations

import ast
import atexit
import collections
import contextlib
import ctypes
import functools
import math
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _native

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

MOST_IDLE = 8
# Python takes a signal only between two waits.
WAIT_MILLISECONDS = 50


class CArray(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("dictionary", ctypes.c_char_p),
        ("data", ctypes.c_void_p),
        ("size", ctypes.c_size_t),
    ]


@functools.cache
def library() -> ctypes.CDLL:
    loaded = _native.library()
    pointer, size, truth = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_bool
    signatures: dict[str, tuple[Any, list[Any]]] = {
        "open": (pointer, []),
        "close": (None, [pointer]),
        "start": (pointer, [pointer, truth, pointer, size, pointer, pointer, size, pointer, size]),
        "await": (truth, [pointer, ctypes.c_int]),
        "finish": (pointer, [pointer, pointer]),
    }
    for name, (result, parameters) in signatures.items():
        function = getattr(loaded, f"spirula_private_{name}")
        function.restype, function.argtypes = result, parameters
    return loaded


class Shared(NamedTuple):
    given: NDArray[Any] | numpy.generic
    plain: NDArray[Any]  # In C order, and little-endian.

    def to_c(self, name: str) -> CArray:
        plain, kind = self.plain, self.plain.dtype
        dictionary = repr({"descr": kind.descr if kind.names else kind.str, "shape": plain.shape})
        return CArray(name.encode(), dictionary.encode(), plain.ctypes.data, plain.nbytes)


@dataclass
class Call:
    """What to run, and then what came of it."""

    source: bytes
    flags: list[str]
    is_program: bool = False
    words: list[str] = field(default_factory=list)
    arrays: dict[str, Shared] = field(default_factory=dict)

    printed: str = ""
    diagnostics: list[_native.Diagnostic] = field(default_factory=list)
    results: list[NDArray[Any]] = field(default_factory=list)

    def share(self, array: NDArray[Any] | numpy.generic) -> str:
        """Returns the word that stands for the array."""
        import numpy

        name = f"<array {len(self.arrays)}>"
        plain = numpy.asarray(array, array.dtype.newbyteorder("<"), order="C")
        self.arrays[name] = Shared(array, plain)
        return name

    def take(self, output: _native.COutput) -> None:
        """An array that has changed, or a result."""
        import numpy

        name = output.name.decode()
        memory = memoryview((ctypes.c_char * output.size).from_address(output.data))
        if name not in self.arrays:
            header = ast.literal_eval(name)
            self.results.append(numpy.ndarray(header["shape"], header["descr"], memory).copy())
            return
        given, plain = self.arrays[name]
        if isinstance(given, numpy.ndarray) and given.flags.writeable:
            given[...] = numpy.ndarray(plain.shape, plain.dtype, memory)


class Session:
    def __init__(self, environment: object) -> None:
        self.environment = environment  # That of its processes.
        self.handle = library().spirula_private_open()
        self.is_running = False
        if not self.handle:
            raise MemoryError

    def close(self) -> None:
        library().spirula_private_close(self.handle)

    def perform(self, call: Call, timeout: float | None) -> None:
        count = len(call.arrays)
        arrays = (CArray * count)(*(each.to_c(name) for name, each in call.arrays.items()))
        started = library().spirula_private_start(
            self.handle, call.is_program, call.source, len(call.source),
            _native.strings(call.flags), _native.strings(call.words), len(call.words),
            arrays, count,
        )
        with _native.opened(started) as (_, diagnostics):
            self.is_running = True
            call.diagnostics += diagnostics
        self.wait(math.inf if timeout is None else timeout)
        names = _native.strings([flag for flag in call.flags if flag.startswith("--name=")])
        finished = library().spirula_private_finish(self.handle, names)
        self.is_running = False
        with _native.opened(finished) as (outputs, diagnostics):
            call.diagnostics += diagnostics
            printed = next(outputs)
            call.printed = ctypes.string_at(printed.data, printed.size).decode(errors="replace")
            for output in outputs:
                call.take(output)

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not library().spirula_private_await(self.handle, WAIT_MILLISECONDS):
            if time.monotonic() > deadline:
                raise _native.Error(f"the run was stopped after its timeout of {seconds:g} s")


idle: collections.deque[Session] = collections.deque()


def close_all_but(count: int) -> None:
    with contextlib.suppress(IndexError):
        while len(idle) > count:
            idle.popleft().close()


def close() -> None:
    """Releases the devices, pipelines and processes that finished runs have kept."""
    close_all_but(0)


def take_session() -> Session:
    environment = tuple(os.environb.items())
    with contextlib.suppress(IndexError):
        while (session := idle.pop()).environment != environment:
            session.close()
        return session
    return Session(environment)


@contextlib.contextmanager
def borrowed() -> Iterator[Session]:
    session = take_session()
    is_usable = False
    try:
        yield session
        is_usable = True
    except (_native.Error, ValueError):
        is_usable = not session.is_running
        raise
    finally:
        if is_usable:
            idle.append(session)
            close_all_but(MOST_IDLE)
        else:
            session.close()


def perform(call: Call, timeout: float | None) -> None:
    with borrowed() as session:
        session.perform(call, timeout)


atexit.register(close)
# The copy only closes its descriptors; the processes stay the parent's.
os.register_at_fork(after_in_child=close)
