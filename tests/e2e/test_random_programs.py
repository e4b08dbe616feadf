"""A short run of tools/random_programs.py, and proof that its parts can fail and can shrink."""

import functools
import operator
import shlex
import signal
import subprocess
import sys
import time

import pytest
from harness import ROOT, SPIRULA, execute, require_driver, require_new_tools, tool

from differential.generate import ONLY_IN_LLVM, features_of, generate
from differential.model import Feature, Op, statements_in
from differential.reduce import reduce
from differential.reference import expected_outputs

# Between them, these families have every feature.
SEEDS = {"llvm": (0, 32, 64), "mlir": (0, 24)}
CONFIGURATIONS = {
    "vulkan": ("lavapipe-O1-harsh", "lavapipe-O0-bare-harsh", "lavapipe-O1-bare"),
    "opencl": ("pocl-O1", "intel_scalar-O0-bare"),
}


@pytest.fixture(autouse=True)
def tools(monkeypatch):
    monkeypatch.setenv("POCL_PREGION_VALUE_REMAT", "0")  # See docs/drivers.md.
    require_driver("vulkan")
    require_new_tools()


def random_programs(*arguments, spirula=SPIRULA, status=0):
    script = ROOT / "tools/random_programs.py"
    return execute(sys.executable, script, "--spirula", spirula, *arguments, status=status).stdout


@pytest.mark.parametrize("language, seed", [(x, seed) for x in SEEDS for seed in SEEDS[x]])
def test_random_programs_agree_with_the_reference(language, seed, api):
    require_driver(api)
    report = random_programs(
        "--language", language, "--seed", seed, "--count", 4, "--only", *CONFIGURATIONS[api],
        "--keep", SPIRULA.parents[1] / "random-programs",
    )
    assert f"{language}: 4 of 4 programs" in report


@pytest.mark.parametrize("language, lacking", [("llvm", Feature(0)), ("mlir", ONLY_IN_LLVM)])
def test_the_short_run_has_every_feature(language, lacking):
    features = [features_of(seed, language) for seed in SEEDS[language]]
    assert functools.reduce(operator.or_, features) == ~lacking


def test_csmith_agrees_with_the_host():
    tool("csmith")
    report = random_programs("--language", "csmith", "--seed", 1, "--count", 2,
                             "--only", "intel_scalar-O1")
    assert "csmith: 2 of 2 programs" in report


def test_a_miscompilation_is_found(tmp_path):
    faulty = tmp_path / "faulty"
    faulty.write_text(f"""#!/bin/sh
        [ "$1" = run ] || sed -i 's/arith.muli %v/arith.addi %v/' kernel.mlir
        exec {shlex.quote(str(SPIRULA))} "$@"
    """)
    faulty.chmod(0o755)
    report = random_programs("--language", "mlir", "--seed", 32, "--count", 1, "--keep", tmp_path,
                             "--only", "lavapipe-O1", spirula=faulty, status=1)
    assert "mlir seed 32, lavapipe-O1: wrong result (see" in report
    assert (tmp_path / "mlir-32-lavapipe-O1/kernel.mlir").exists()


def test_the_reducer_keeps_only_what_a_failure_needs():
    def divides(program):
        return any(isinstance(each, Op) and each.name == "urem"
                   for each in statements_in(program.region))

    program = generate(2, "llvm", 4)
    small = reduce(program, divides)
    assert len(list(statements_in(program.region))) > 100
    assert len(list(statements_in(small.region))) < 15
    assert divides(small) and expected_outputs(small)


def test_a_campaign_goes_on_where_it_was_stopped(tmp_path):
    command = [sys.executable, ROOT / "tools/campaign.py", "--parts", "fuzz", "-j", "1",
               "--folder", tmp_path, "--fuzz-build", tmp_path]
    # A script stands in for each fuzzer, and one of them finds a fault.
    (tmp_path / "bin").mkdir()
    for source in (ROOT / "fuzz").glob("*.cpp"):
        fuzzer = tmp_path / "bin" / f"fuzz-{source.stem}"
        fuzzer.write_text(f"#!/bin/sh\nsleep 0.05; test {source.stem} != archive")
        fuzzer.chmod(0o755)
    journal = tmp_path / "journal.jsonl"

    def run_until(count):
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            while not journal.exists() or len(journal.read_text().splitlines()) < count:
                assert process.poll() is None
                time.sleep(0.02)
            process.send_signal(signal.SIGTERM)
            return process.stdout.read()

    assert "Stopped" in run_until(2)
    first = journal.read_text().splitlines()
    report = run_until(len(first) + 2)
    lines = journal.read_text().splitlines()
    assert lines[: len(first)] == first and len(set(lines)) == len(lines)
    assert "fuzz archive, 0: failed" in report
