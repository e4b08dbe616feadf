"""The verifier against spirv-val, on modules that each have one thing changed."""

import random

import pytest
from harness import new_folder, require_new_tools
from mutation import compare, kernel_seeds, stage_seeds


@pytest.mark.parametrize("seeds", [lambda: kernel_seeds(step=3), stage_seeds])
def test_the_verifier_agrees_with_the_validator(seeds):
    require_new_tools()
    verdicts = compare(seeds(), 1000, random.Random(1), new_folder())
    invalid = [verdict for verdict in verdicts if verdict.theirs]
    valid = [verdict for verdict in verdicts if not verdict.theirs]
    assert len(valid) > 50 and len(invalid) > 500
    assert not [(verdict.path, verdict.ours) for verdict in valid if verdict.ours]
    missed = [verdict.theirs for verdict in invalid if not verdict.ours]
    assert len(missed) <= 0.01 * len(invalid), missed
