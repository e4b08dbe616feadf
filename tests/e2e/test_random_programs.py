"""A short run of tools/random_programs.py."""

import sys

import pytest

from harness import ROOT, SPIRULA, execute, require_driver, require_new_tools


@pytest.mark.parametrize("language", ["llvm", "mlir"])
def test_random_programs_agree_with_the_reference(language, api):
    require_driver(api)
    require_new_tools()
    configurations = [f"{api}-O{level}{bare}" for level in (0, 1) for bare in ("", "-bare")]
    done = execute(
        sys.executable, ROOT / "tools/random_programs.py", "--spirula", SPIRULA, "--count", 12,
        "--language", language, "--only", *configurations,
        "--keep", SPIRULA.parents[1] / "random-programs",
    )
    assert f"{language}: 12 of 12 programs" in done.stdout
