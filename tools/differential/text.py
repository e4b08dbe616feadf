"""What the two printers share."""

from __future__ import annotations

from .model import Value


class Printer:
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
