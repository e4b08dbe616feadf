#!/usr/bin/env python3
"""Lifts SPIR-V binaries, and counts the ops that are printed at each level of the text format.

Usage: text_levels.py FILE.spv...   ($SPIRULA names the program)
"""

import os
import re
import subprocess
import sys
from collections import Counter

OP = re.compile(r'^\s*(?:%[^=]+= )?("?)spirv\.([\w.]+)(.*)', re.MULTILINE)
DEBUG = re.compile(r"Op(Source|Line|NoLine|Name|MemberName|String|ModuleProcessed)")


def level(quote: str, name: str, rest: str) -> str:
    if not quote:
        return "1"
    if name.startswith("OpType"):
        return "3"
    if name in ("OpSelectionMerge", "OpLoopMerge", "OpLabel"):
        return "4"
    is_debug = DEBUG.match(name) or re.search(r'set = "[^"]*DebugInfo', rest)
    return "2, debug" if is_debug else "2"


def main() -> None:
    counts: Counter[str] = Counter()
    for path in sys.argv[1:]:
        command = [os.environ.get("SPIRULA", "spirula"), "lift", path]
        text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
        counts.update(level(*op) for op in OP.findall(text) if op[1] != "mlir.exact")
    total = sum(counts.values())
    for name, count in sorted(counts.items()):
        print(f"level {name}: {count} of {total}, {100 * count / total:.1f}%")


if __name__ == "__main__":
    main()
