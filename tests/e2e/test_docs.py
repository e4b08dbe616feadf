"""The manual is true: its commands run, its links lead somewhere, and nothing in it is stale."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, SPIRULA, require_driver, spirula, tool

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def shell(command, folder):
    path = os.pathsep.join(
        [str(SPIRULA.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    return subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env={**os.environ, "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def blocks(page, language):
    return "".join(
        re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    )


def test_the_readme_commands_run(tmp_path):
    require_driver("vulkan")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    commands = re.findall(r"^spirula .*", blocks(ROOT / "README.md", "sh"), re.MULTILINE)
    assert len(commands) > 3
    for command in commands:
        done = shell(command, tmp_path)
        assert done.returncode == 0, f"{command}\n{done.stdout}"


def test_the_tutorial_prints_what_it_shows(tmp_path):
    require_driver("vulkan")
    tool("dot")
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    steps = re.split(r"^\$ ", blocks(ROOT / "docs/tutorial.md", "console"), flags=re.MULTILINE)[1:]
    assert len(steps) > 5
    for step in steps:
        command, expected = step.split("\n", 1)
        assert shell(command, folder).stdout == expected, command


def test_the_command_reference_is_not_stale():
    assert spirula("manual", "--markdown").stdout == (ROOT / "docs/command-line.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for link in re.findall(r"\]\(([^)#:]+)[)#]", prose):
        assert (page.parent / link).exists(), link
