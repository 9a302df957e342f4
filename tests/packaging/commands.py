import json
import os
import subprocess
from pathlib import Path

from open_project import goal_with, program_with
from workspace import PATIENCE_SECONDS

EACH_PAID_ONCE = ["order", "A-101", "A-102", "A-104", "A-105", "A-107", "A-108"]
RUNTIMES = {"libc", "libgcc_s", "libm", "libstdc++"}


def start(*words, cwd):
    """Starts a command with none of the caller's keys or settings."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(words, cwd=cwd, env={"PATH": os.environ["PATH"]}, encoding="utf-8", **pipes)


def run(*words, cwd, code=0):
    """Gives all that a command printed."""
    with start(*words, cwd=cwd) as process:
        try:
            output, _ = process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
    assert process.returncode == code, output
    return output


def paid_orders(desk):
    ledger = desk / "ledger.csv"
    return [line.split(",")[0] for line in ledger.read_text().split()] if ledger.exists() else []


def libraries_from_outside(binary, folder):
    """The names of the shared libraries that the loader does not find in that folder."""
    lines = run("ldd", binary, cwd=folder).splitlines()
    found = [line.strip().split(" (0x")[0].split(" => ") for line in lines if " => " in line]
    return {name.split(".")[0] for name, place in found if not Path(place).is_relative_to(folder)}


def check_that_a_candidate_runs(command, folder):
    """An Open Program's `nexa` candidate runs in a second process of the same executable."""
    square = goal_with("nexa", 'fn solve(i) { return i["n"] * i["n"] }', "square(n: Int) -> Int")
    (folder / "open.nx").write_text(program_with(square))
    (folder / "input.json").write_text('{"n": 12}')
    (folder / "env.json").write_text("{}")
    options = ["--environment", "env.json", "--goal", "square", "--input", "input.json", "--json"]
    output = run(command, "run", "open.nx", *options, cwd=folder)
    assert json.loads(output)["result"]["output_json"] == "144"
