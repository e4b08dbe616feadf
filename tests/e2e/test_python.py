"""Python's `run` and `run_program`, which keep their processes between calls."""

import os
import signal
import sys
import tempfile
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from harness import SPIRULA, execute, require_driver, require_new_tools, tool

PACKAGES = SPIRULA.parents[1] / "python"
sys.path.insert(0, str(PACKAGES))
import spirula  # noqa: E402

ADD = "kernel void add(global int* x, int n) { x[get_global_id(0)] += n; }"
SPIN = "kernel void spin(volatile global int* x) { while (x[0] == 0) x[1]++; }"
# It counts its calls in a global, and spins on the host if `n` is zero.
PROGRAM = """
memref.global "private" @calls : memref<i32> = dense<0>
func.func @main(%x: memref<?xi32>, %n: i32) -> (memref<?xi32>, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %calls = memref.get_global @calls : memref<i32>
  %before = memref.atomic_rmw addi %one, %calls[] : (i32, memref<i32>) -> i32
  %isValid = arith.cmpi sge, %n, %zero : i32
  cf.assert %isValid, "n is negative"
  scf.while : () -> () {
    %spins = arith.cmpi eq, %n, %zero : i32
    scf.condition(%spins)
  } do {
    %old = memref.atomic_rmw addi %one, %calls[] : (i32, memref<i32>) -> i32
    scf.yield
  }
  %size = memref.dim %x, %c0 : memref<?xi32>
  %y = memref.alloc(%size) : memref<?xi32>
  gpu.launch blocks(%i, %j, %k) in (%gx = %size, %gy = %c1, %gz = %c1)
             threads(%a, %b, %c) in (%lx = %c1, %ly = %c1, %lz = %c1) {
    %v = memref.load %x[%i] : memref<?xi32>
    %sum = arith.addi %v, %n : i32
    %product = arith.muli %v, %n : i32
    memref.store %sum, %x[%i] : memref<?xi32>
    memref.store %product, %y[%i] : memref<?xi32>
    gpu.terminator
  }
  return %y, %before : memref<?xi32>, i32
}"""
STRANGERS = set()  # Processes that other tests have left.


@pytest.fixture(autouse=True)
def nothing_kept():
    require_driver("vulkan")
    STRANGERS.update(descendants())
    yield
    spirula.close()


@pytest.fixture
def target(api):
    require_driver(api)
    return api


def status(process):
    """Its state and its parent."""
    try:
        state, parent = Path(f"/proc/{process}/stat").read_text().rsplit(")")[-1].split()[:2]
    except OSError:
        return "Z", 0
    return state, int(parent)


def descendants():
    parents = {int(name): status(name)[1] for name in os.listdir("/proc") if name.isdigit()}
    found = [os.getpid()]
    for process in found:
        found += sorted(child for child, parent in parents.items() if parent == process)
    return [process for process in found[1:] if process not in STRANGERS]


def await_end(processes):
    deadline = time.monotonic() + 60
    while any(status(process)[0] != "Z" for process in processes):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def footprint():
    """The open files and the resident megabytes of this process and its descendants."""
    folders = [Path(f"/proc/{process}") for process in ["self", *descendants()]]
    pages = sum(int((folder / "statm").read_text().split()[1]) for folder in folders)
    files = sum(len(os.listdir(folder / "fd")) for folder in folders)
    return files, pages * os.sysconf("SC_PAGE_SIZE") >> 20


def check_kernel(target="vulkan", n=5, size=4):
    x = np.arange(size, dtype=np.int32)
    spirula.run(ADD, x, n, groups=size // 4, local=4, target=target)
    assert np.array_equal(x, np.arange(size) + n)


def check_program(target="vulkan", n=5, size=4):
    x = np.arange(size, dtype=np.int32)
    y, calls = spirula.run_program(PROGRAM, x, n, entry="main", target=target)
    assert np.array_equal(x, np.arange(size) + n) and np.array_equal(y, np.arange(size) * n)
    assert calls == 0


def python(script):
    path = f"PYTHONPATH={Path(__file__).parent}"
    return execute("env", path, sys.executable, "-c", f"from test_python import *{script}").stdout


@pytest.mark.parametrize("check", [check_kernel, check_program])
def test_later_calls_need_no_process_file_or_memory(check, target, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    for n in range(1, 6):
        check(target, n, 60_000)
    processes, (files, megabytes) = descendants(), footprint()
    for n in range(1, 100):
        check(target, n, 60_000)
    assert descendants() == processes != []
    # One array left behind by each call would be 23 MB.
    assert footprint()[0] == files and footprint()[1] < megabytes + 10
    spirula.close()
    await_end(processes)
    assert descendants() == []


def test_the_driver_builds_a_kernel_once(monkeypatch):
    require_driver("opencl")
    monkeypatch.setenv("POCL_DEBUG", "llvm")
    with pytest.warns(UserWarning, match="building program"):
        check_kernel("opencl")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_kernel("opencl", 7)


def test_a_source_is_compiled_once_unless_it_includes_a_file(monkeypatch, tmp_path):
    clang = tmp_path / "clang"
    clang.write_text(f'#!/bin/sh\necho >> "$0.log"\nexec {tool("clang-22")} "$@"\n')
    clang.chmod(0o755)
    monkeypatch.setenv("SPIRULA_CLANG", str(clang))
    x, source = np.zeros(1, np.int32), "kernel void k(global int* x) { *x = N; }"
    for n in (1, 2, 1, 2):
        spirula.run(source, x, target="vulkan", flags=[f"-DN={n}"])
        assert x[0] == n
    assert (tmp_path / "clang.log").read_text() == "\n" * 2
    (tmp_path / "k.cl").write_text(f'#include "n.h"\n{source}')
    for n in (3, 4):
        (tmp_path / "n.h").write_text(f"#define N {n}")
        spirula.run(tmp_path / "k.cl", x, target="vulkan")
        assert x[0] == n


def test_each_call_has_fresh_variables_and_its_own_text_and_warnings(target, capsys):
    source = """#warning mind this
    global int total = 10;
    kernel void k(global int* x) { *x = total += *x; printf("%d\\n", *x); }"""
    for n in (1, 2):
        with pytest.warns(UserWarning, match="mind this") as caught:
            spirula.run(source, np.int32([n]), target=target)
        assert [warning.filename for warning in caught] == [__file__]
        assert capsys.readouterr().out == f"{10 + n}\n"


def test_kept_pipelines_follow_the_launch(target):
    source = """kernel void size(global int* x, local int* y) { *x = get_local_size(0); }
    kernel void axes(global int* x, local int* y) { *x = 10 * get_work_dim(); }"""
    x = np.zeros(1, np.int32)
    for entry, local, expected in [("size", 2, 2), ("size", 3, 3), ("axes", (2, 1), 20)] * 2:
        spirula.run(source, x, "local:16", entry=entry, local=local, target=target)
        assert x[0] == expected


def test_what_is_kept_is_bounded():
    """The programs differ only in a name, so that the driver's cache makes this cheap."""
    binary = spirula.compile(ADD.replace("add", "k000"), "vulkan")

    def run_new(numbers):
        for number in numbers:
            x = np.zeros(1, np.int32)
            spirula.run(binary.replace(b"k000", b"k%03x" % number), x, number)
            assert x[0] == number
        return footprint()[1]

    start, full = run_new(range(20)), run_new(range(20, 150))
    assert run_new(range(150, 280)) - full < (full - start) / 2


def test_arrays_of_any_layout_are_updated_in_place(tmp_path):
    base = np.arange(8, dtype=np.int32)
    records = np.array([(1, 2), (3, 4)], dtype=[("a", ">i4"), ("é", "<i4")])
    arrays = [base[::-2], np.asfortranarray(base.reshape(2, 4)[:, :2]), base[:4].astype(">i4")]
    for array in arrays:
        expected = array + 9
        spirula.run(ADD, array, np.int32(9), local=4, target="vulkan")
        assert np.array_equal(array, expected)
    np.save(tmp_path / "n.npy", np.int32(9))
    spirula.run(ADD, records, str(tmp_path / "n.npy"), local=4, target="vulkan")
    assert records.tolist() == [(10, 11), (12, 13)]
    frozen = np.frombuffer(bytes(16), np.int32)
    spirula.run(ADD, frozen, 9, local=4, target="vulkan")
    assert not frozen.any()
    y, _ = spirula.run_program(PROGRAM, base[:0], np.int32(1), entry="main")
    assert y.shape == (0,) and y.dtype == np.int32


@pytest.mark.parametrize(
    "arguments, options, message",
    [
        ([np.array([None]), 1], {}, "which no kernel takes"),
        ([np.int32([0])], {}, "takes 2 arguments, not 1"),
        ([np.int32([0]), 1], {"groups": 0}, "from 1 up"),
        ([np.int32([0]), 1], {"local": 1 << 20}, "the device allows"),
        ([np.int32([0]), 1], {"device": "none such"}, "there is no device"),
    ],
)
def test_a_call_works_after_one_is_refused(arguments, options, message):
    with pytest.raises(spirula.Error, match=message):
        spirula.run(ADD, *arguments, target="vulkan", **options)
    check_kernel()


def test_a_call_works_after_a_crash():
    require_driver("opencl")
    source, x = "kernel void k(global int* x, long at) { x[at] = 1; }", np.zeros(2, np.int32)
    with pytest.raises(spirula.Error, match="the OpenCL driver crashed"):
        spirula.run(source, x, 1 << 50)
    spirula.run(source, x, 1)
    assert x.tolist() == [0, 1]


def test_a_call_works_after_a_hang(target):
    require_new_tools()  # Debian's lavapipe ends each loop by itself.
    x = np.int32([1, 0])
    spirula.run(SPIN, x, target=target)
    processes = descendants()
    with pytest.raises(spirula.Error, match="timeout of 0.1 s"):
        spirula.run(SPIN, x - 1, target=target, timeout=0.1)
    await_end(processes)
    spirula.run(SPIN, x, target=target)


def test_a_program_works_after_a_crash_and_a_hang():
    x = np.int32([1])
    with pytest.raises(spirula.Error, match="(?s)the program has crashed.*n is negative"):
        spirula.run_program(PROGRAM, x, -1, entry="main")
    check_program()
    processes = descendants()
    with pytest.raises(spirula.Error, match="timeout"):
        spirula.run_program(PROGRAM, x, 0, entry="main", timeout=0.1)
    await_end(processes)
    check_program()


@pytest.mark.parametrize("check", [check_kernel, check_program])
def test_a_call_works_after_the_idle_processes_are_killed(check):
    check()
    processes = descendants()
    os.kill(processes[0], signal.SIGKILL)
    os.waitid(os.P_PID, processes[0], os.WEXITED | os.WNOWAIT)
    await_end(processes)
    check()


def test_a_changed_environment_reaches_the_driver(monkeypatch, tmp_path):
    check_kernel()
    monkeypatch.setenv("VK_DRIVER_FILES", str(tmp_path / "none.json"))
    with pytest.raises(spirula.Error, match="there is no Vulkan device"):
        check_kernel()


def test_threads_run_side_by_side_and_hand_on_their_devices():
    barrier = threading.Barrier(3)

    def work(first):
        barrier.wait()
        for n in range(first, first + 30):
            check_kernel(n=n)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, (0, 100, 200)))
    processes = descendants()
    check_kernel()
    assert 1 <= len(processes) <= 3 and sorted(descendants()) == sorted(processes)


def test_a_forked_child_and_its_parent_both_go_on():
    script = """
check_kernel()
processes = descendants()
child = os.fork()
for n in range(30):
    check_kernel(n=n if child else -n)
if child:
    print(os.waitpid(child, 0)[1])
    check_kernel()
    print(descendants() == processes)
"""
    assert python(script) == "0\nTrue\n"


def test_a_run_can_be_interrupted_and_never_outlives_its_user():
    require_new_tools()
    script = """
def later(action):
    spirula.run(SPIN, np.int32([1, 0]), target="vulkan")
    print(*descendants(), flush=True)
    threading.Timer(0.2, action).start()
    spirula.run(SPIN, np.int32([0, 0]), target="vulkan")

signal.signal(signal.SIGINT, signal.default_int_handler)
pytest.raises(KeyboardInterrupt, later, lambda: os.kill(os.getpid(), signal.SIGINT))
later(lambda: os._exit(0))
"""
    processes = python(script).split()
    assert len(processes) == 2
    await_end(processes)
