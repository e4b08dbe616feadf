#!/usr/bin/env python3
"""Measures every figure of docs/performance.md, and with --write puts them into that page."""

from __future__ import annotations

import argparse
import math
import re
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import measure
import real_programs
from measure import CACHE, RACES, SPIRULA, Cost, generate, median, prepare, run, run_ours, succeeds

DOCS = measure.BENCH.parent / "docs"
ROUNDS = {1: 31, 100: 21, 1000: 3}

Results = dict[str, dict[int, tuple[Cost, Cost]]]  # For each race and size: ours, and the peer's.


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])


def race_all(seed: int) -> Results:
    results: Results = {}
    for name, race in RACES.items():
        for size, rounds in ROUNDS.items():
            folder = prepare(size, seed)
            ours, theirs = [], []
            for _ in range(rounds):
                ours.append(run_ours(race.ours, folder))
                steps = [run(command.split(), folder) for command in race.peer]
                time = sum(step.milliseconds for step in steps)
                theirs.append(Cost(time, max(step.mebibytes for step in steps)))
            if race.ours.endswith(".spv"):
                run(["spirv-val", "ours.spv"], folder)
            results.setdefault(name, {})[size] = median(ours), median(theirs)
    return results


def speedup(pair: tuple[Cost, Cost]) -> float:
    return pair[1].milliseconds / pair[0].milliseconds


def race_table(results: Results) -> str:
    def row(name: str) -> list[str]:
        pairs = results[name].values()
        times = [f"**{speedup(pair):.1f}×** ({pair[0].milliseconds:.1f} ms)" for pair in pairs]
        ours, theirs = results[name][1000]
        memory = f"{ours.mebibytes:.0f} against {theirs.mebibytes:.0f} MiB"
        return [RACES[name].title, f"`{RACES[name].peer_name}`", *times, memory]

    return table(["Path", "Peer", "1 kernel", "100", "1,000", "Memory at 1,000"], map(row, results))


def chart(results: Results) -> str:
    """Bars on a logarithmic axis from 1 to 100."""
    colours = dict(zip(ROUNDS, ("#9ecae1", "#4292c6", "#08519c")))
    bottom = 30 + 54 * len(results)

    def x(ratio: float) -> float:
        return round(200 + 230 * math.log10(max(ratio, 1)), 1)

    parts = [f'<rect width="720" height="{bottom + 24}" fill="white"/>']
    for tick in (1, 3, 10, 30, 100):
        parts.append(f'<path d="M{x(tick)} 26V{bottom}" stroke="#ddd"/>')
        parts.append(f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}×</text>')
    for column, (size, colour) in enumerate(colours.items()):
        parts.append(
            f'<rect x="{200 + 120 * column}" y="6" width="12" height="12" fill="{colour}"/>'
        )
        parts.append(
            f'<text x="{217 + 120 * column}" y="16">{size:,} kernel{"s" * (size > 1)}</text>'
        )
    for index, (name, by_size) in enumerate(results.items()):
        top = 32 + 54 * index
        parts.append(f'<text x="6" y="{top + 18}" font-weight="bold">{RACES[name].title}</text>')
        parts.append(f'<text x="6" y="{top + 34}">against {RACES[name].peer_name}</text>')
        for line, (size, pair) in enumerate(by_size.items()):
            y, end = top + 15 * line, x(speedup(pair))
            parts.append(f'<path d="M200 {y}H{end}v13H200z" fill="{colours[size]}"/>')
            parts.append(f'<text x="{end + 4}" y="{y + 11}">{speedup(pair):.0f}×</text>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {bottom + 24}"'
    return "\n".join([f'{head} font-family="sans-serif" font-size="12">', *parts, "</svg>\n"])


def huge_function(language: str, size: int, path: Path) -> None:
    if language == "mlir":
        generate("mlir-huge", size, 1, path)
        return
    generate("opencl-huge", size, 1, path.with_suffix(".cl"))
    # Clang's own optimiser is far from linear on one function of this size.
    clang = f"clang-19 --target=spir64 -O0 -emit-llvm -c {path.name}.cl -o {path.name}"
    run(clang.split(), path.parent)


def many(line: str, use: str) -> Callable[[int, Path], None]:
    """LLVM IR with `line` at module level and `use` in a kernel, once for each number."""

    def write(size: int, path: Path) -> None:
        with open(path.with_suffix(".ll"), "w") as text:
            text.write('target triple = "spir64"\n')
            text.writelines(line.format(n=n) + "\n" for n in range(1, size))
            text.write("define spir_kernel void @k(ptr addrspace(1) %p) {\n")
            text.writelines(use.format(n=n) + "\n" for n in range(1, size))
            text.write("ret void\n}\n")
        run(["llvm-as-22", f"{path.name}.ll", "-o", path.name], path.parent)

    return write


STORE = "store volatile i32 {}, ptr addrspace(1) %p"
GROWING: dict[str, Callable[[int, Path], None]] = {
    "Blocks in one MLIR function": lambda size, path: huge_function("mlir", size, path),
    "Blocks in one OpenCL C function": lambda size, path: huge_function("opencl", size, path),
    "Constants": many("", STORE.format("{n}")),
    "Globals": many(
        "@g{n} = internal addrspace(3) global i32 undef",
        "store volatile i32 1, ptr addrspace(3) @g{n}",
    ),
    "Types": many(
        "@g{n} = internal addrspace(2) constant {{i32, [{n} x i32]}} zeroinitializer",
        "%v{n} = load volatile i32, ptr addrspace(2) @g{n}\n" + STORE.format("%v{n}"),
    ),
}


def growth_table() -> str:
    folder = CACHE / "growth"
    folder.mkdir(parents=True, exist_ok=True)

    def growth(stem: str, target: str) -> str:
        command = f"compile {stem}-{{}} --target {target} -o ours.spv"
        small, large = (
            median([run_ours(command.format(size), folder) for _ in range(5)])
            for size in (2000, 20000)
        )
        return (
            f"{large.milliseconds / small.milliseconds:.1f}× time ({large.milliseconds:.0f} ms), "
            f"{large.mebibytes / small.mebibytes:.1f}× memory"
        )

    rows = []
    for title, write in GROWING.items():
        stem = title.replace(" ", "-")
        for size in (2000, 20000):
            if not (folder / f"{stem}-{size}").exists():
                write(size, folder / f"{stem}-{size}")
        rows.append([title, growth(stem, "vulkan"), growth(stem, "opencl")])
    return table(["From 2,000 to 20,000", "For Vulkan", "For OpenCL"], rows)


def library_table(seed: int) -> str:
    program = Path(SPIRULA).with_name("spirula-in-process")

    def row(name: str) -> list[str]:
        words = RACES[name].ours.split()[1:-2]
        time = subprocess.check_output([str(program), *words], cwd=prepare(1, seed), text=True)
        return [RACES[name].title, f"{time.strip()} µs"]

    return table(["Path", "One kernel"], map(row, ("llvm", "mlir", "dialect")))


def threads_table(seed: int) -> str:
    folder = prepare(1000, seed)

    def row(name: str) -> list[str]:
        command = RACES[name].ours.replace("ours.spv", "/dev/null")
        rounds = [[run_ours(f"{command} -j{n}", folder) for n in (1, 2)] for _ in range(15)]
        one, two = (median(costs).wall_milliseconds for costs in zip(*rounds))
        return [RACES[name].title, f"{one:.0f} ms", f"{two:.0f} ms", f"{two / one:.2f}"]

    rows = map(row, ("vulkan", "llvm", "mlir"))
    return table(["Wall time for 1,000 kernels", "One thread", "Two", "Ratio"], rows)


def real_table() -> str:
    folder = CACHE / "real"
    folder.mkdir(parents=True, exist_ok=True)
    translate = ["llvm-spirv-19", "-o", "peer.spv"]
    speedups: dict[str, list[float]] = {"opencl": [], "vulkan": []}
    for program in real_programs.programs():
        bitcode = str(program.bitcode("clang-19", "-O2"))
        commands = [[*translate, bitcode]]
        for api in speedups:
            commands.append([SPIRULA, "compile", bitcode, "--target", api, "-o", "ours.spv"])
        if not all(succeeds(folder, *command) for command in commands):
            continue
        rounds = [[run(command, folder) for command in commands] for _ in range(3)]
        peer, *ours = (median(costs).milliseconds for costs in zip(*rounds))
        for ratios, time in zip(speedups.values(), ours):
            ratios.append(peer / time)
    rows = [
        [title, f"**{statistics.geometric_mean(ratios):.1f}×**", f"{min(ratios):.1f}×"]
        for title, ratios in zip(("For OpenCL", "For Vulkan"), speedups.values())
    ]
    head = f"{len(speedups['opencl'])} files, against `llvm-spirv`"
    return table([head, "Geometric mean", "Worst file"], rows)


def floor_table(seed: int) -> str:
    folder = prepare(1, seed)
    (folder / "empty.c").write_text("int main(void) { return 0; }\n")
    run("cc -O2 -static empty.c -o empty".split(), folder)
    commands = {
        "An empty static C program": ["./empty"],
        "`spirula --version`": [SPIRULA, "--version"],
    }
    rows = [
        [title, f"{median([run(command, folder) for _ in range(31)]).milliseconds:.2f} ms"]
        for title, command in commands.items()
    ]
    return table(["Process", "CPU time"], rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()

    measure.forget_command()
    results = race_all(options.seed)
    tables = {
        "races": race_table(results),
        "threads": threads_table(options.seed),
        "floor": floor_table(options.seed),
        "growth": growth_table(),
        "library": library_table(options.seed),
        # Last, since it makes this process large, and a child inherits its parent's peak memory.
        "real": real_table(),
    }
    print(*tables.values(), sep="\n")
    if options.write:
        page = (DOCS / "performance.md").read_text()
        for name, text in tables.items():
            page = re.sub(rf"(<!-- {name} -->\n)(\|.*\n)*", rf"\g<1>{text}", page)
        (DOCS / "performance.md").write_text(page)
        (DOCS / "performance.svg").write_text(chart(results))
    return 0


if __name__ == "__main__":
    sys.exit(main())
