#!/usr/bin/python3
"""Runs convnet.mlir with random weights, and compares it with the same network in numpy.

    convnet.py [TARGET...]      by default, vulkan and opencl
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import spirula

SHAPES = [(5, 12, 12, 3), (8, 3, 3, 3), (8,), (10, 6, 6, 8), (10,)]
TOLERANCE = 1e-5


def in_numpy(*arrays: NDArray[Any]) -> Any:
    images, filters, shifts, weights, biases = arrays
    padded = np.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.stack([padded[:, y : y + 12, x : x + 12] for y, x in np.ndindex(3, 3)], axis=3)
    sums = np.einsum("nyxwc,fwc->nyxf", windows, filters.reshape(8, 9, 3))
    features = np.maximum(sums + shifts, 0)
    pooled = features.reshape(-1, 6, 2, 6, 2, 8).max(axis=(2, 4))
    powers = np.exp(np.einsum("nyxc,fyxc->nf", pooled, weights) + biases)
    return powers / powers.sum(axis=1, keepdims=True)


def main() -> int:
    random = np.random.default_rng(0)
    arrays = [random.normal(0, 0.3, shape).astype(np.float32) for shape in SHAPES]
    expected = in_numpy(*arrays)
    worst = 0.0
    for target in sys.argv[1:] or ["vulkan", "opencl"]:
        (scores,) = spirula.run_program(Path(__file__).with_suffix(".mlir"), *arrays, target=target)
        error = np.abs(scores[:, 0, 0] - expected).max()
        print(f"{target}: classes {scores.argmax(axis=3).ravel()}, at most {error:.1e} from numpy")
        worst = np.maximum(worst, error)
    print(f"The results {'agree' if worst < TOLERANCE else 'DIFFER'}.")
    return 0 if worst < TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
