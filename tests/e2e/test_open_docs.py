"""The worked examples of Open Programs, as a reader would type them."""

import os
import subprocess

from open_project import proposal
from test_docs import FENCE
from workspace import BINARY, PATIENCE_SECONDS, REPOSITORY

FLAT = "fn solve(i) { return 300; }"
RIGHT = 'fn solve(i) { return 300 + 100 * max(0, divmod(i.get("grams", 0) - 1, 500)[0]); }'


def follow(project, page_name, file):
    page = (REPOSITORY / page_name).read_text()
    example = page.partition("## A worked example")[2].partition("\n## ")[0]
    program, environment, *sessions = (fence[3] for fence in FENCE.finditer(example))
    project.nexa.write(file, program)
    project.nexa.write("env.json", environment)

    lines = "".join(sessions).splitlines(keepends=True)
    script = "".join(line.removeprefix("$ ") for line in lines if line.startswith("$ "))
    ran = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=project.folder,
        env=project.nexa.environment | {"PATH": f"{os.path.dirname(BINARY)}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )

    assert (ran.returncode, ran.stderr) == (0, "")
    assert ran.stdout == "".join(line for line in lines if not line.startswith("$ "))


def test_the_worked_example_prints_what_the_page_says(project):
    project.reply(proposal(FLAT, "nexa"), proposal(RIGHT, "nexa"))
    follow(project, "docs/open-programs.md", "shop.nx")
    assert len(project.server.requests) == 2


def test_the_example_of_a_patch_prints_what_its_page_says(project):
    follow(project, "docs/open-patches.md", "shout.nx")
