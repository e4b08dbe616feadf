#!/usr/bin/python3
"""Compiles fft.mlir for Vulkan, runs it, and shows the spectrum beside numpy's.

$SPIRULA names the program; by default it is found on PATH.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

POINTS = 16
TOLERANCE = 1e-3


def spirula(folder: Path, arguments: str) -> None:
    print(f"$ spirula {arguments}", flush=True)
    program = os.environ.get("SPIRULA", "spirula")
    if subprocess.run([program, *arguments.split()], cwd=folder).returncode != 0:
        sys.exit(1)


def show(value: complex) -> str:
    return f"{round(value.real, 4) + 0.0:9.4f} {round(value.imag, 4) + 0.0:+9.4f}i"


def main() -> int:
    turns = 2j * np.pi * np.arange(POINTS) / POINTS
    signal = (np.exp(3 * turns) + 0.5j * np.exp(5.5 * turns)).astype(np.complex64)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(Path(__file__).with_suffix(".mlir"), folder)
        np.save(folder / "signal.npy", signal)
        np.save(folder / "zeros.npy", np.zeros_like(signal))
        spirula(folder, "compile fft.mlir --target vulkan -o fft.spv")
        spirula(folder, "run fft.spv signal.npy zeros.npy -o 1=spectrum.npy")
        spectrum = np.load(folder / "spectrum.npy")

    expected = np.fft.fft(signal)
    print(f"\nbin {'spirula':>20}   {'numpy':>20}")
    for index, (ours, theirs) in enumerate(zip(spectrum.tolist(), expected.tolist())):
        print(f"{index:3} {show(ours)}   {show(theirs)}")
    error = np.abs(spectrum - expected).max()
    agrees = error < TOLERANCE
    print(f"\nThey differ by at most {error:.1e}: the results {'agree' if agrees else 'DIFFER'}.")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
