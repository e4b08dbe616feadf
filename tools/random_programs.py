#!/usr/bin/python3
"""Compares what spirula's output computes on the CPU drivers with a reference, on seeded random
programs. A failure prints its seed, and keeps its files and the commands that were run."""

from __future__ import annotations

import argparse
import functools
import shutil
import sys
from multiprocessing import Pool
from pathlib import Path

from differential.batch import DEFAULT_SIZE, LANGUAGES, Settings, batches, check_batch
from differential.trial import CONFIGURATIONS, Configuration


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--count", type=int, default=32, help="programs in each language")
    parser.add_argument("--language", nargs="+", choices=LANGUAGES, default=["llvm", "mlir"])
    parser.add_argument("--only", nargs="+", type=Configuration.parse, default=CONFIGURATIONS,
                        metavar="DRIVER-O{0,1}[-bare][-harsh][-amd]",
                        help="by default " + ", ".join(each.name for each in CONFIGURATIONS))
    parser.add_argument("--size", type=int, default=DEFAULT_SIZE,
                        help="outermost statements in a program of ours")
    parser.add_argument("--reduce", action="store_true", help="shrink each program that fails")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="modules to check at once")
    parser.add_argument("--keep", type=Path, default=Path("build/random-programs"),
                        help="the folder for what fails")
    parser.add_argument("--spirula", type=shutil.which, default="spirula")
    args = parser.parse_args()
    if not args.spirula:
        parser.error("cannot find spirula")
    if missing := [each.driver.name for each in args.only if not each.driver.is_installed]:
        parser.error(f"the driver {missing[0]} is not installed; ./dev test installs it")
    return args


def main() -> int:
    args = parse_arguments()
    settings = Settings(Path(args.spirula).resolve(), args.keep, args.only, args.size, args.reduce)
    status = 0
    with Pool(args.jobs) as pool:
        for language in args.language:
            failed: set[int] = set()
            check = functools.partial(check_batch, settings, language)
            for findings in pool.imap(check, batches(language, args.seed, args.count)):
                for finding in findings:
                    print(finding, flush=True)
                    failed.update(finding.seeds)
                    status = 1
            print(f"{language}: {args.count - len(failed)} of {args.count} programs from seed "
                  f"{args.seed} agree in {len(args.only)} configurations", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
