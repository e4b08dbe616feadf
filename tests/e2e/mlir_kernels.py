"""Builds MLIR kernels around many cases at once, and compares their results."""

import numpy as np

from harness import NARROW_AND_WIDE, compile_text

# Each is a target and its options.
SETTINGS = {
    "vulkan": ("vulkan",),
    "opencl": ("opencl",),
    "vulkan-32-bit": ("vulkan", "--without", NARROW_AND_WIDE),
}


def mlir_type(dtype):
    dtype = np.dtype(dtype)
    bits = 8 * dtype.itemsize
    if dtype.kind == "c":
        return f"complex<f{bits // 2}>"
    return {"b": "i1", "f": f"f{bits}"}.get(dtype.kind, f"i{bits}")


def memref_type(array):
    return f"memref<{''.join(f'{size}x' for size in array.shape)}{mlir_type(array.dtype)}>"


def kernel(arguments, body, *, size=1, before=""):
    """`arguments` maps each name to an array, or to the text of a type."""
    typed = [
        f"%{name}: {value if isinstance(value, str) else memref_type(value)}"
        for name, value in arguments.items()
    ]
    return f"""
gpu.module @kernels {{
{before}
  gpu.func @test({", ".join(typed)}) kernel
      attributes {{known_block_size = array<i32: {size}, 1, 1>}} {{
{body}
    gpu.return
  }}
}}
"""


def build(setting, source, *options):
    target, *flags = SETTINGS[setting]
    return compile_text(source, target, *flags, *options, suffix=".mlir")


def run_cases(setting, cases, inputs, result_type, prelude="", options=()):
    """Runs each case on each element of the inputs, and returns a row of results for each case.

    The inputs are loaded as values of their names. A case is lines of MLIR that define `%r`; its
    other values have names that start with `%t`.
    """
    count = len(next(iter(inputs.values())))
    out = np.zeros((len(cases), count), result_type)
    lines = ["%id = gpu.global_id x"]
    lines += [f"%{n} = memref.load %in_{n}[%id] : {memref_type(v)}" for n, v in inputs.items()]
    lines.append(prelude)
    for row, case in enumerate(cases):
        lines.append(f"""scf.execute_region {{
          {case}
          %row = arith.constant {row} : index
          memref.store %r, %out[%row, %id] : {memref_type(out)}
          scf.yield
        }}""")
    arguments = {f"in_{name}": values for name, values in inputs.items()} | {"out": out}
    module = build(setting, kernel(arguments, "\n".join(lines)), *options)
    return module.run(*arguments.values(), groups=count)[-1]


def pairs(values, dtype):
    """All pairs of the values, as two arrays."""
    values = np.array(values, dtype)
    return np.repeat(values, len(values)), np.tile(values, len(values))


def report(cases, inputs, actual, expected, is_right):
    """Fails with the first wrong element of each case. `is_right` has a row for each case."""
    problems = []
    for case, got, wanted, right in zip(cases, actual, expected, is_right):
        for i in np.flatnonzero(~np.asarray(right))[:2]:
            given = ", ".join(f"{name} = {values[i]}" for name, values in inputs.items())
            problems.append(f"{' '.join(case.split())}\n  {given}: {got[i]}, not {wanted[i]}")
    assert not problems, "\n" + "\n".join(problems)


def are_close(actual, expected, relative, absolute=0.0):
    with np.errstate(all="ignore"):
        error = np.abs(actual.astype(np.longdouble) - expected)
        is_near = np.isfinite(expected) & (error <= relative * np.abs(expected) + absolute)
    return is_near | (actual == expected) | (np.isnan(actual) & np.isnan(expected))
