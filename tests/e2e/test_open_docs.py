"""The worked example of docs/open-programs.md, as a reader would type it."""

import os
import subprocess

from open_project import proposal
from test_docs import FENCE
from workspace import BINARY, PATIENCE_SECONDS, REPOSITORY

FLAT = "fn solve(i) { return 300; }"
RIGHT = 'fn solve(i) { return 300 + 100 * max(0, divmod(i.get("grams", 0) - 1, 500)[0]); }'


def test_the_worked_example_prints_what_the_page_says(project):
    page = (REPOSITORY / "docs/open-programs.md").read_text()
    example = page.partition("## A worked example")[2].partition("\n## ")[0]
    program, environment, *sessions = (fence[3] for fence in FENCE.finditer(example))
    project.nexa.write("shop.nx", program)
    project.nexa.write("env.json", environment)
    project.reply(proposal(FLAT, "nexa"), proposal(RIGHT, "nexa"))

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
    assert len(project.server.requests) == 2
