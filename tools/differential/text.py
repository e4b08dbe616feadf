"""What the two printers share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from .model import (INVOCATIONS, SLICE, Call, Copy, For, Graph, If, Load, Op, Program, Region,
                    Store, Value)

# The kernel calls its programs through functions that may not be inlined, with this many in each.
# Our inliner still has work to do, and PoCL, whose time grows faster than its kernel, has less.
GROUP_SIZE = 4


def groups_of(programs: Sequence[Program]) -> Iterator[list[tuple[Program, int]]]:
    """Each program comes with the index of its first element in the buffers."""
    placed = [(program, index * INVOCATIONS * SLICE) for index, program in enumerate(programs)]
    return (placed[start : start + GROUP_SIZE] for start in range(0, len(placed), GROUP_SIZE))


class Printer(ABC):
    """Collects functions, each a list of lines."""

    def __init__(self) -> None:
        self.functions: list[list[str]] = []
        self.lines: list[str] = []
        self.names = 0
        self.literals: dict[Value, tuple[int, ...]] = {}

    def fresh(self, prefix: str = "%t") -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def line(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def temporary(self, text: str) -> str:
        name = self.fresh()
        self.line(f"{name} = {text}")
        return name

    def begin_function(self, head: str) -> list[str]:
        """Returns the lines of the function that was being printed."""
        outer, self.lines = self.lines, [f"{head} {{"]
        self.functions.append(self.lines)
        return outer

    def end_function(self, last_line: str, outer: list[str]) -> None:
        self.line(last_line)
        self.lines.append("}\n")
        self.lines = outer

    def text(self) -> str:
        return "\n".join(line for function in self.functions for line in function)

    def statements(self, region: Region) -> None:
        for statement in region.body:
            match statement:
                case If():
                    self.branch(statement)
                case For():
                    self.loop(statement)
                case Call():
                    self.call(statement)
                case Graph():
                    self.graph(statement)
                case _:
                    self.instruction(statement)

    @abstractmethod
    def instruction(self, statement: Op | Load | Store | Copy) -> None:
        ...

    @abstractmethod
    def branch(self, statement: If) -> None:
        ...

    @abstractmethod
    def loop(self, loop: For) -> None:
        ...

    @abstractmethod
    def call(self, call: Call) -> None:
        ...

    @abstractmethod
    def graph(self, graph: Graph) -> None:
        ...
