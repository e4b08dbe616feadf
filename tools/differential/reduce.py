"""Shrinks a program while it keeps failing, and stays free of undefined behaviour."""

from __future__ import annotations

import copy
import dataclasses
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .model import (Call, For, Graph, If, Load, Op, Program, ReadTexel, Region, Statement,
                    Undefined, Value, regions_of, statements_in)
from .reference import Lanes, run_workgroup


@dataclass
class Edit:
    """Puts other statements in the place of one, and other values in the place of some."""

    old: Statement
    new: list[Statement]
    renamed: list[tuple[Value, Value]] = field(default_factory=list)


def results_of(statement: Statement) -> list[Value]:
    if isinstance(statement, If | For | Call | Graph):
        return statement.results
    return [statement.result] if hasattr(statement, "result") else []


def values_in(part: Any) -> Iterator[Value]:
    if isinstance(part, Value):
        yield part
    elif isinstance(part, list | tuple):
        for item in part:
            yield from values_in(item)
    elif dataclasses.is_dataclass(part) and not isinstance(part, Region):
        yield from values_in(list(vars(part).values()))


def all_regions(program: Program) -> list[Region]:
    inner = [region for each in statements_in(program.region) for region in regions_of(each)]
    return list({id(region): region for region in [program.region, *inner]}.values())


def drop_dead_code(program: Program) -> None:
    while True:
        mentions = Counter(values_in([(each.body, each.results) for each in all_regions(program)]))
        dead = {id(each) for each in statements_in(program.region)
                if isinstance(each, Op | Load | ReadTexel) and mentions[each.result] == 1}
        if not dead:
            return
        for region in all_regions(program):
            region.body = [each for each in region.body if id(each) not in dead]


def apply(program: Program, edits: list[Edit]) -> Program:
    replacements = {id(edit.old): edit.new for edit in edits}
    # What `deepcopy` finds in its memo, it takes for the copy.
    memo: dict[int, Any] = {id(old): new for edit in edits for old, new in edit.renamed}
    bodies = [region.body for region in all_regions(program)]
    memo |= {id(body): [] for body in bodies}
    for body in bodies:
        statements = [new for old in body for new in replacements.get(id(old), [old])]
        memo[id(body)] += copy.deepcopy(statements, memo)
    result = copy.deepcopy(program, memo)
    drop_dead_code(result)
    return result


def removals(program: Program) -> list[Edit]:
    """Each result becomes a constant: a value that it had, so that the same paths are taken."""
    seen: dict[int, Lanes] = {}
    for invocation in run_workgroup(program):
        seen |= invocation.values
    return [
        Edit(each, [Op("const", value, literals=seen.get(value.number, (0,) * value.type.count))
                    for value in results_of(each)])
        for region in all_regions(program) for each in reversed(region.body)
        if not (isinstance(each, Op) and each.name == "const")
    ]


def shortcuts(program: Program) -> Iterator[Edit]:
    """An operation becomes an operand, and a branch one of its arms."""
    for each in statements_in(program.region):
        if isinstance(each, Op):
            for operand in each.operands:
                if operand.type == each.result.type:
                    yield Edit(each, [], [(each.result, operand)])
        elif isinstance(each, If):
            for arm in regions_of(each):
                yield Edit(each, arm.body, list(zip(each.results, arm.results)))


def size_of(program: Program) -> int:
    return len(removals(program))


class Reducer:
    def __init__(self, program: Program, fails: Callable[[Program], bool]) -> None:
        self.program, self.fails = program, fails

    def tries(self, edits: list[Edit]) -> bool:
        candidate = apply(self.program, edits)
        try:
            run_workgroup(candidate)
        except Undefined:
            return False
        if not self.fails(candidate):
            return False
        self.program = candidate
        return True

    def sweep(self, find: Callable[[Program], list[Edit]], chunk: int) -> None:
        start, edits = 0, find(self.program)
        while start < len(edits):
            if self.tries(edits[start : start + chunk]):
                edits = find(self.program)
            else:
                start += chunk


def reduce(program: Program, fails: Callable[[Program], bool]) -> Program:
    reducer = Reducer(program, fails)
    while True:
        size = chunk = size_of(reducer.program)
        while chunk := chunk // 2:
            reducer.sweep(removals, chunk)
        reducer.sweep(lambda current: list(shortcuts(current)), 1)
        if size_of(reducer.program) == size:
            return reducer.program
