"""The ```console blocks of the README and the tutorial are typed into a shell, and must show what they say.

`...` in a block stands for any text.
"""

import os
import re
import subprocess

import pytest
from workspace import BINARY, IS_SANITIZED, REPOSITORY

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="the pages kill after a time that suits a real build")

FENCE = re.compile(r"^```(\w+)[^\n]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def blocks(page, language):
    return [text for kind, text in FENCE.findall((REPOSITORY / page).read_text()) if kind == language]


def follow(nexa, page):
    environment = nexa.environment | {"PATH": os.path.dirname(BINARY) + os.pathsep + os.environ["PATH"]}
    steps = COMMAND.findall("".join(blocks(page, "console")))
    assert steps
    for command, expected in steps:
        shown = subprocess.run(
            ["bash", "-c", command],
            cwd=nexa.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        ).stdout
        pattern = ".*".join(map(re.escape, expected.replace("...\n", "...").split("...")))
        assert re.fullmatch(pattern, shown, re.DOTALL), f"$ {command}\n{shown}"


def test_the_tutorial_goes_as_it_says(nexa):
    nexa.write("payouts.nx", blocks("docs/tutorial.md", "nexa")[0])
    nexa.write("replies.json", blocks("docs/tutorial.md", "json")[0])
    follow(nexa, "docs/tutorial.md")


def test_the_readme_shows_the_real_example_and_its_real_output(nexa):
    example = (REPOSITORY / "examples/refund_desk/desk.nx").read_text()
    assert all(line in example for line in blocks("README.md", "nexa")[0].splitlines())

    (nexa.folder / "examples").symlink_to(REPOSITORY / "examples")
    (nexa.folder / "build").symlink_to(os.path.dirname(BINARY))
    follow(nexa, "README.md")
