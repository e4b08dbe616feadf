#!/usr/bin/python3
"""Compares what spirula's output computes on lavapipe and PoCL with a CPU reference, on seeded
random programs. A failure prints its seed, and keeps its input and the expected buffers."""

from __future__ import annotations

import argparse
import functools
import os
import sys
import tempfile
from multiprocessing import Pool
from pathlib import Path

from differential.campaign import CONFIGURATIONS, LANGUAGES, Campaign, Finding
from differential.generate import generate


# The drivers' optimisers take most of the time, and PoCL's gets some programs wrong: for one, it
# repeats a load from private memory where it should have kept the value.
PLAIN_DRIVERS = {
    "GALLIVM_PERF": "nopt",
    "LP_NATIVE_VECTOR_WIDTH": "128",
    "POCL_EXTRA_BUILD_FLAGS": "-cl-opt-disable",
    "POCL_PREGION_VALUE_REMAT": "0",
    "POCL_WORK_GROUP_METHOD": "loops",
}
NO_CACHES = {"MESA_SHADER_CACHE_DISABLE": "true", "POCL_KERNEL_CACHE": "0"}


def parse_arguments() -> argparse.Namespace:
    names = [str(configuration) for configuration in CONFIGURATIONS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--count", type=int, default=100, help="programs in each language")
    parser.add_argument("--language", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="CONFIGURATION",
                        help=f"some of: {', '.join(names)}")
    parser.add_argument("--size", type=int, default=9, help="outermost statements in a program")
    parser.add_argument("--batch", type=int, help="programs in one kernel; --size sets a default")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="batches to check at once")
    parser.add_argument("--keep", type=Path, default=Path("build/random-programs"),
                        help="the folder for inputs that fail")
    parser.add_argument("--optimizing-drivers", action="store_true",
                        help="leave the drivers' own optimisers on")
    parser.add_argument("--spirula", type=Path, default=Path("spirula"))
    parser.add_argument("-v", "--verbose", action="store_true", help="report after each batch")
    args = parser.parse_args()
    # PoCL takes a second to start, and lavapipe's time grows faster than its shader.
    args.batch = args.batch or max(400 // (args.size + 2), 1)
    return args


def check_batch(args: argparse.Namespace, language: str, seeds: range) -> list[Finding]:
    configurations = [each for each in CONFIGURATIONS if str(each) in args.only]
    programs = [generate(seed, language, args.size) for seed in seeds]
    with tempfile.TemporaryDirectory() as scratch:
        campaign = Campaign(args.spirula, language, Path(scratch), args.keep)
        return campaign.check(programs, configurations)


def main() -> int:
    args = parse_arguments()
    os.environ.update(NO_CACHES if args.optimizing_drivers else NO_CACHES | PLAIN_DRIVERS)
    seeds = range(args.seed, args.seed + args.count)
    batches = [seeds[start : start + args.batch] for start in range(0, args.count, args.batch)]
    status = 0
    with Pool(args.jobs) as pool:
        results = {language: pool.imap(functools.partial(check_batch, args, language), batches)
                   for language in args.language}
        for language, findings_by_batch in results.items():
            failed: set[int] = set()
            for batch, findings in zip(batches, findings_by_batch):
                for finding in findings:
                    print(language, finding, flush=True)
                    failed.update(finding.seeds)
                    status = 1
                if args.verbose:
                    print(f"{language}: done up to seed {batch[-1]}", flush=True)
            print(f"{language}: {args.count - len(failed)} of {args.count} programs from seed "
                  f"{args.seed} agree in {len(set(args.only))} configurations", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
