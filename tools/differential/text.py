"""What the two printers share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from .model import Call, For, Function, Graph, If, Instruction, Region, Value


@dataclass
class File:
    functions: list[list[str]] = field(default_factory=list)  # The lines of each.
    declarations: dict[str, None] = field(default_factory=dict)

    def __str__(self) -> str:
        lines = [line for function in self.functions for line in function]
        return "\n".join([*self.declarations, "", *lines])


class Printer(ABC):
    """Fills the kernel's file, and a library with the external functions."""

    def __init__(self) -> None:
        self.file, self.library = File(), File()
        self.lines: list[str] = []
        self.names = 0
        self.literals: dict[Value, tuple[int, ...]] = {}
        self.symbols: dict[int, str] = {}  # By the identity of their functions.

    def files(self) -> list[File]:
        return [file for file in (self.file, self.library) if file.functions]

    def declare(self, text: str) -> None:
        self.file.declarations[text] = None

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
        self.file.functions.append(self.lines)
        return outer

    def end_function(self, last_line: str, outer: list[str]) -> None:
        self.line(last_line)
        self.lines.append("}\n")
        self.lines = outer

    def symbol(self, function: Function) -> str:
        if id(function) not in self.symbols:
            name, outer = self.fresh("@helper"), self.file
            self.symbols[id(function)] = name
            self.file = self.library if function.is_external else outer
            declaration = self.function(function, name)
            if self.file is not outer:
                outer.declarations[declaration] = None
            self.file = outer
        return self.symbols[id(function)]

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
    def function(self, function: Function, name: str) -> str:
        """Prints its definition, and returns its declaration."""

    @abstractmethod
    def instruction(self, statement: Instruction) -> None:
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
