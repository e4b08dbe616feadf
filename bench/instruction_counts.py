#!/usr/bin/env python3
"""Guards speed without a clock: counts the machine instructions of each path with callgrind.

It fails if a count is too far above the one in instruction_counts.json, or if ten times the
input takes more than twelve times the instructions. `--update` records the present counts.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path

from measure import BENCH, RACES, callgrind, prepare

RECORD = BENCH / "instruction_counts.json"
SIZES = (1, 10, 100)
# A loss of 3% must show. Much of a short run is the C library's start, which varies with the host.
ALLOWANCE = {"1": 1.05, "10": 1.05, "100": 1.025}
GROWTH_LIMIT = 12


def count(arguments: str, folder: Path, expected_status: int = 0) -> int:
    record = callgrind(arguments, folder, expected_status=expected_status)
    found = re.search(r"^summary: (\d+)", record, re.MULTILINE)
    assert found
    return int(found[1])


def count_refusal(folder: Path) -> int:
    """An error unwinds the stack, whose cost depends on how the program was linked."""
    (folder / "cut.spv").write_bytes((folder / "shader.spv").read_bytes()[:-4])
    return count("check cut.spv", folder, expected_status=1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true")
    update = parser.parse_args().update

    counts = {
        name: {str(size): count(race.ours, prepare(size, 1)) for size in SIZES}
        for name, race in RACES.items()
        if name != "llc"  # The same command as "llvm".
    }
    counts["refusal"] = {str(size): count_refusal(prepare(size, 1)) for size in SIZES}
    if update:
        RECORD.write_text(json.dumps(counts, indent=2) + "\n")
    recorded = json.loads(RECORD.read_text())

    holds = True
    for name, by_size in counts.items():
        for size, instructions in by_size.items():
            ratio = instructions / recorded[name][size]
            print(f"{name:8} {size:>3} kernels: {instructions:13,} ({ratio:.1%} of the record)")
            holds &= ratio <= ALLOWANCE[size]
        if by_size["100"] > GROWTH_LIMIT * by_size["10"]:
            print(f"{name} grows faster than its input")
            holds = False
    if not holds:
        print("error: spirula has become slower; find out why before you pass --update")
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
