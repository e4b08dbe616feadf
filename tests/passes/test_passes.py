"""Text tests: each file of a pass's folder is IR, then a marker, then what the pass makes of it.

The file opens with a comment that says what it shows. Its `spirula.ir` line has the options. A
comment `// passes: A,B` runs those instead of the folder's pass alone. If the pass refuses, the
expectation is its message. With SPIRULA_UPDATE=1, as under `./dev expect`, expectations are
rewritten.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
SPIRULA = Path(os.environ.get("SPIRULA", HERE.parents[1] / "build/bin/spirula")).resolve()
MARKER = "// ---- becomes ----\n"
FILES = sorted(HERE.glob("*/*.ir"))
# These show what `opt` reads, writes and checks without any pass.
OTHER_FOLDERS = {"syntax", "ir-rules"}
FEWEST_TESTS = 3


def opt(*arguments, stdin=""):
    command = [SPIRULA, "opt", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=60)


def outcome(given, passes):
    done = opt("-", "--pass", passes, stdin=given)
    assert done.returncode in (0, 1) and "internal error" not in done.stderr, done.stderr
    # Without the quoted lines of the input, and without the options.
    messages = re.findall(r"^<stdin>:(.*\n)", done.stderr, re.MULTILINE)
    return "".join(line.lstrip() for line in messages) + done.stdout.partition("\n")[2]


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_pass(path):
    given, _, expected = path.read_text().partition(MARKER)
    assert given.startswith("// "), "say what the test shows"
    named = re.search(r"^// passes: (\S+)", given, re.MULTILINE)
    own = "" if path.parent.name in OTHER_FOLDERS else path.parent.name
    actual = outcome(given, named[1] if named else own)
    if os.environ.get("SPIRULA_UPDATE") == "1":
        path.write_text(f"{given.rstrip()}\n\n{MARKER}{actual}")
    else:
        assert actual == expected


def test_every_pass_has_tests():
    passes = {line.split()[0] for line in opt("--list-passes").stdout.splitlines()}
    folders = [path.parent.name for path in FILES]
    assert set(folders) - OTHER_FOLDERS == passes
    assert not [name for name in passes if folders.count(name) < FEWEST_TESTS]
