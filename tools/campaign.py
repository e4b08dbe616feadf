#!/usr/bin/python3
"""Runs the long tests: random programs, the fuzzers, and all end-to-end tests before more judges.

Stop it at any time. The next run goes on from there, until the folder of its journal is deleted.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from multiprocessing import Pool
from pathlib import Path

from differential.batch import Settings, batches, check_batch
from differential.trial import CONFIGURATIONS

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = {"llvm": 20_000, "mlir": 20_000, "csmith": 1_000}
PARTS = (*PROGRAMS, "fuzz", "tests")
FUZZ_SECONDS, FUZZ_STEP = 3600, 30  # For each target.


@dataclass(frozen=True)
class Task:
    part: str  # For fuzzing, with the target after a space.
    key: str  # The first seed, the second at which fuzzing goes on, or a file of tests.
    amount: int  # Of programs, seconds or files.


@dataclass
class Outcome:
    part: str
    key: str
    amount: int
    faults: list[str] = field(default_factory=list)
    # Those in which another driver ran the same module right.
    disputes: list[str] = field(default_factory=list)


def tasks_of(part: str) -> Iterator[Task]:
    if part in PROGRAMS:
        for seeds in batches(part, 0, PROGRAMS[part]):
            yield Task(part, str(seeds[0]), len(seeds))
    elif part == "fuzz":
        sources = sorted((ROOT / "fuzz").glob("*.cpp"))
        targets = [path.stem for path in sources if "tryInput(const" in path.read_text()]
        for start, target in itertools.product(range(0, FUZZ_SECONDS, FUZZ_STEP), targets):
            yield Task(f"fuzz {target}", str(start), FUZZ_STEP)
    else:
        for path in sorted((ROOT / "tests/e2e").glob("test_*.py")):
            yield Task(part, path.name, 1)


def plan(parts: list[str]) -> list[Task]:
    """All parts advance at the same pace."""
    lists = [list(tasks_of(part)) for part in parts]
    placed = [(index / len(tasks), task) for tasks in lists for index, task in enumerate(tasks)]
    return [task for _, task in sorted(placed, key=lambda pair: pair[0])]


@dataclass(frozen=True)
class Campaign:
    spirula: Path
    folder: Path
    fuzz_build: Path
    deadline: float

    def perform(self, task: Task) -> Outcome | None:
        if time.time() > self.deadline:
            return None
        outcome = Outcome(task.part, task.key, task.amount)
        if task.part in PROGRAMS:
            settings = Settings(self.spirula, self.folder / "findings", CONFIGURATIONS)
            seeds = range(int(task.key), int(task.key) + task.amount)
            for finding in check_batch(settings, task.part, seeds):
                (outcome.disputes if finding.right_on else outcome.faults).append(str(finding))
        elif task.part == "tests":
            command = [sys.executable, "-m", "pytest", "-q", f"{ROOT}/tests/e2e/{task.key}"]
            outcome.faults = self.run(task, command, SPIRULA=str(self.spirula),
                                      SPIRULA_JUDGES="amd,harsh")
        else:
            outcome.faults = self.fuzz(task, task.part.split()[1])
        return outcome

    def fuzz(self, task: Task, target: str) -> list[str]:
        corpus = self.folder / "corpus" / target
        corpus.mkdir(parents=True, exist_ok=True)
        return self.run(task, [
            f"{self.fuzz_build}/bin/fuzz-{target}", f"-max_total_time={task.amount}", "-timeout=20",
            f"-artifact_prefix={self.folder}/findings/{target}-",
            str(corpus), f"{self.fuzz_build}/seeds/{target}"])

    def run(self, task: Task, command: list[str], **variables: str) -> list[str]:
        done = subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)
        if done.returncode == 0:
            return []
        log = self.folder / "findings" / f"{task.part}-{task.key}.log".replace(" ", "-")
        log.write_bytes(done.stdout)
        return [f"{task.part}, {task.key}: failed (see {log})"]


def read_journal(path: Path) -> list[Outcome]:
    lines = path.read_text().splitlines() if path.exists() else []
    return [Outcome(**json.loads(line)) for line in lines]


def print_report(tasks: list[Task], outcomes: list[Outcome]) -> None:
    print(f"{'':16}{'done':>7}{'of':>7}{'':9}{'faults':>8}{'disputed':>10}")
    for part in sorted({task.part for task in tasks}):
        own = [outcome for outcome in outcomes if outcome.part == part]
        unit = "programs" if part in PROGRAMS else "files" if part == "tests" else "seconds"
        print(f"{part:16}{sum(each.amount for each in own):7}"
              f"{sum(task.amount for task in tasks if task.part == part):7} {unit:8}"
              f"{sum(len(each.faults) for each in own):8}"
              f"{sum(len(each.disputes) for each in own):10}")
    for outcome in outcomes:
        for line in outcome.faults + outcome.disputes:
            print(line)


def advance(campaign: Campaign, tasks: list[Task], journal: Path, jobs: int) -> None:
    (campaign.folder / "findings").mkdir(parents=True, exist_ok=True)
    with Pool(jobs) as pool, journal.open("a") as file:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        for outcome in filter(None, pool.imap_unordered(campaign.perform, tasks)):
            print(json.dumps(asdict(outcome)), file=file, flush=True)
            for line in outcome.faults:
                print(line, flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--minutes", type=float, default=float("inf"),
                        help="start nothing new after that long; with 0, only report")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--folder", type=Path, default=ROOT / "build/campaign",
                        help="for the journal, the findings and the fuzzers' inputs")
    parser.add_argument("--spirula", type=Path,
                        default=os.environ.get("SPIRULA", ROOT / "build/bin/spirula"))
    parser.add_argument("--fuzz-build", type=Path,
                        help="take the fuzzers and their seeds from here, and do not build them")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    tasks, journal = plan(args.parts), args.folder / "journal.jsonl"
    done = {(outcome.part, outcome.key) for outcome in read_journal(journal)}
    left = [task for task in tasks if (task.part, task.key) not in done]
    try:
        if args.minutes > 0:
            if "fuzz" in args.parts and not args.fuzz_build:
                subprocess.run(ROOT / "fuzz/run", env=os.environ | {"CXXFLAGS": "-O1"}, check=True)
            campaign = Campaign(args.spirula.resolve(), args.folder.resolve(),
                                args.fuzz_build or ROOT / "build-fuzz",
                                time.time() + 60 * args.minutes)
            advance(campaign, left, journal, args.jobs)
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.")
    outcomes = [each for each in read_journal(journal) if each.part.split()[0] in args.parts]
    print_report(tasks, outcomes)
    return any(outcome.faults for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main())
