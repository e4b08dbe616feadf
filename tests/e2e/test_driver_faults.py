"""The reduced cases of docs/drivers.md: each module is valid, and right on another driver."""

from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, compile_file, require_new_tools
from judges.drivers import LAVAPIPE, OLD_LAVAPIPE, POCL, SCALAR_INTEL, SWIFTSHADER
from judges.swiftshader import avoid_faults

FOLDER = Path(__file__).with_name("driver_faults")
# Eight invocations get these numbers. Each case has its sound driver, and the first four results.
NUMBERS = np.int32([1, 2, 3, 4, 1, 1, 0, 0])
CASES = {
    "intel-generic-atomic.cl": (POCL, [9, 2, 3, 4]),
    "intel-vectorizer.ll": (SCALAR_INTEL, [2, 3, 4, 5]),
    "lavapipe-uniform-address.cl": (OLD_LAVAPIPE, [7, 2, 3, 4]),
    "pocl-pointer-variable.cl": (SCALAR_INTEL, [7, 2, 3, 4]),
    "pocl-repeated-load.cl": (SCALAR_INTEL, [2, 3, 4, 5]),
    "swiftshader-loop-exit.cl": (LAVAPIPE, [1, 2, 2, 2]),
    "swiftshader-signed-minimum.cl": (LAVAPIPE, [-25, 2, 3, 4]),
    "swiftshader-unsigned-to-float.cl": (LAVAPIPE, [1, 0x4F010001, 3, 4]),
}


def compile_case(name):
    require_new_tools()
    options = ["-cl-std=CL2.0"] if name.endswith(".cl") else ["-O0"]
    return compile_file(FOLDER / name, CASES[name][0].api, *options)


def first_results(module, driver):
    (results,) = module.run(NUMBERS, local=8, options=["--unchecked"], driver=driver)
    return results[:4].tolist()


@pytest.mark.parametrize("name", CASES)
def test_right_on_another_driver(name):
    driver, expected = CASES[name]
    assert first_results(compile_case(name), driver) == expected


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("swiftshader")])
def test_right_on_swiftshader_once_rewritten(name):
    assert first_results(compile_case(name).rewritten(avoid_faults), SWIFTSHADER) == CASES[name][1]


def test_the_manual_lists_each_case():
    page = (ROOT / "docs/drivers.md").read_text()
    assert sorted(path.name for path in FOLDER.iterdir()) == sorted(CASES)
    assert [name for name in CASES if name not in page] == []
