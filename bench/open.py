#!/usr/bin/env python3
"""Times whole `nexa` commands on an Open Program: python3 bench/open.py build/nexa"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

CASES = 100
IMPLEMENTATIONS = {
    "nexa": 'nexa "fn solve(i) { return i.get(\\"n\\", 0) * 2; }"',
    "python": "python \"def solve(i): return i.get('n', 0) * 2\" capabilities [sandbox.exec]",
}


def write_files(folder: Path) -> None:
    for kind, implementation in IMPLEMENTATIONS.items():
        goal = (
            f'goal twice() -> Int {{ intent "Double n" ensure checks.twice implementation {implementation} }}'
        )
        (folder / f"{kind}.nx").write_text(f'language "3.0" program Twice {{ {goal} }}')
    cases = [{"input_json": json.dumps({"n": n}), "expected_json": str(2 * n)} for n in range(CASES)]
    (folder / "env.json").write_text(json.dumps({"checks": [{"name": "checks.twice", "cases": cases}]}))


def milliseconds(command: list[str], folder: Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - began) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nexa", type=Path, required=True)
    parser.add_argument("--repeat", type=int, default=21)
    options = parser.parse_args()
    build = ["build", "nexa.nx", "--environment", "env.json"]
    # What is timed, its words, how often, and its target in milliseconds. `{}` is the number of the try.
    rows: list[tuple[str, list[str], int, int | None]] = [
        ("--version", ["--version"], options.repeat, None),
        ("check, Nexa body", ["check", "nexa.nx"], options.repeat, 10),
        ("check, Python body", ["check", "python.nx"], options.repeat, 10),
        (f"build, {CASES} Nexa cases", build, options.repeat, 50),
        ("the same in a new store", [*build, "--state", "new/{}.sqlite3"], options.repeat, 50),
        ("build --locked", [*build, "--locked"], options.repeat, None),
        (f"build, {CASES} Python cases", ["build", "python.nx", "--environment", "env.json"], 1, None),
    ]

    print("| Command | Median ms | Least ms | Target |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder)
        for label, words, repeat, target in rows:
            commands = ([str(options.nexa.resolve()), *(w.format(n) for w in words)] for n in range(repeat))
            times = [milliseconds(command, folder) for command in commands]
            median = statistics.median(times)
            verdict = "" if target is None else f"{target}, {'met' if median < target else 'missed'}"
            print(f"| {label} | {median:.1f} | {min(times):.1f} | {verdict} |")


if __name__ == "__main__":
    main()
