#!/usr/bin/env python3
"""Times the programs of wide/ beside their CPython twins, at their usual size and at ten times that."""

import argparse
import os
import sys
import tempfile
import zipfile
from pathlib import Path

from measure import KIT, Failure, measure

SCALES = (1, 10)
THROUGH_PYTHON = "import nexa, sys; nexa.load(sys.argv[1]).main(int(sys.argv[2]))"
HEADINGS = ("CPython", "nexa run", "nexa.load")


def commands(program: Path, scale: int, nexa: str) -> list[list[str]]:
    """In the order of HEADINGS."""
    return [
        [sys.executable, str(program.with_suffix(".py")), str(scale)],
        [nexa, "run", str(program), "--input", f"scale={scale}"],
        [sys.executable, "-c", THROUGH_PYTHON, str(program), str(scale)],
    ]


def cpu_times_s(program: Path, scale: int, options: argparse.Namespace) -> list[float]:
    """The least time of each contender. They take turns, so that a slow moment is shared out."""
    # Top-level statements see no input through `nexa.load`, so they read SCALE.
    variables = {"SCALE": str(scale), "PYTHONPATH": options.package}
    rounds = [
        [measure(command, variables, options.limit) for command in commands(program, scale, options.nexa)]
        for _ in range(options.repeat)
    ]
    expected = rounds[0][0][1]
    for results in rounds:
        for heading, (_, output) in zip(HEADINGS, results, strict=True):
            if output != expected:
                raise Failure(f"{heading} printed {output[:80]!r}, but CPython printed {expected[:80]!r}")
    return [min(sample.cpu_s for sample, _ in results) for results in zip(*rounds, strict=True)]


def row(program: Path, options: argparse.Namespace) -> str:
    start_up = cpu_times_s(program, 0, options)
    cells = []
    for scale in SCALES:
        totals = cpu_times_s(program, scale, options)
        python, *others = (max(total - idle, 1e-4) for total, idle in zip(totals, start_up, strict=True))
        cells += [f"{python * 1e3:.0f}", *(f"{time * 1e3:.0f} ({python / time:.1f}x)" for time in others)]
    return "".join(f"{cell:>14}" for cell in cells)


def print_table(programs: list[Path], options: argparse.Namespace) -> int:
    print(f"{'CPU ms':16}" + "".join(f"{f'at {scale} times the size':>42}" for scale in SCALES))
    print(" " * 16 + "".join(f"{heading:>14}" for heading in HEADINGS) * len(SCALES))
    status = 0
    for program in programs:
        try:
            print(f"{program.stem:16}{row(program, options)}", flush=True)
        except Failure as failure:
            print(f"{program.stem:16}FAILED: {failure}", flush=True)
            status = 1
    return status


def main() -> int:
    known = sorted(path.stem for path in (KIT / "wide").glob("*.nx"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=known, metavar="PROGRAM", help=", ".join(known))
    parser.add_argument("--nexa", type=os.path.abspath, required=True, metavar="PATH", help="the executable")
    parser.add_argument(
        "--wheel",
        dest="package",
        type=os.path.abspath,
        required=True,
        metavar="PATH",
        help="nexa's wheel, or a folder that holds the package, such as build/python",
    )
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="report the least of N runs")
    parser.add_argument("--limit", type=float, default=60, metavar="SECONDS", help="time limit for one run")
    options = parser.parse_args()
    if unknown := set(options.programs) - set(known):
        parser.error(f"unknown program: {', '.join(sorted(unknown))}")
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")

    with tempfile.TemporaryDirectory() as unpacked:
        if options.package.endswith(".whl"):
            with zipfile.ZipFile(options.package) as wheel:
                wheel.extractall(unpacked)
            options.package = unpacked
        return print_table([KIT / "wide" / f"{name}.nx" for name in options.programs], options)


if __name__ == "__main__":
    sys.exit(main())
