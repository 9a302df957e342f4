#!/usr/bin/env python3
"""Times `nexa check` on generated programs of several shapes, at 10,000 lines and at 100,000."""

import argparse
import itertools
import os
import resource
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Shape:
    # The lines for one number. Parts are added until the program is long enough.
    part: Callable[[int], str]
    before: str = ""
    after: str = "flow main { print(1) }\n"
    exit_code: int = 0


def function(n: int) -> str:
    return f"""fn step_{n}(items: list[int], limit: int = {n}): int {{
    total = 0
    for item in items {{
        if item % 2 == 0 and item < limit {{
            total += item * {n}
        }}
    }}
    print("step {n} gave #{{total}}")
    return total + step_{n // 2}(items[1:])
}}
"""


def agent(n: int) -> str:
    return f"""@tool("Look up record {n}", effect: "read")
fn find_{n}(key: str): str {{ return "record #{{key}}" }}
agent Clerk{n} uses find_{n}, find_{n // 2} {{
    prompt: "You are clerk {n}."
}}
flow ask_{n}(question: str) {{
    answer = Clerk{n}.run(question)
    return answer >> Clerk{n // 2}
}}
"""


def statements(n: int) -> str:
    return f"""    value_{n} = {{id: {n}, tags: ["a", "b"]}}
    if value_{n}.id > total {{
        total += len(value_{n // 2}.tags)
    }}
    print("#{{total}}")
"""


def record(n: int) -> str:
    return f"""struct Point{n} {{ x: int, y: int = {n} }}
enum Shape{n} {{ Dot{n}, Line{n}(Point{n}, Point{n // 2}) }}
impl Point{n} {{
    fn shift(self, by) {{ self.x += by }}
}}
fn size_{n}(shape: Shape{n}) {{
    match shape {{ Shape{n}::Dot{n} => 0, Shape{n}::Line{n}(a, b) => b.x - a.x }}
}}
"""


def mistakes(n: int) -> str:
    return f"""fn helper_{n}(count) {{
    print(cuont + helpr_{n}(count))
    return helper_{n // 2}(count, 2)
}}
"""


SHAPES = {
    "functions": Shape(function),
    "agents": Shape(agent),
    "types": Shape(record),
    "flows": Shape(lambda n: f"flow part_{n} {{\n    print({n})\n}}\n", after=""),
    "one flow": Shape(statements, before="flow main {\n    total = 0\n", after="}\n"),
    "top level": Shape(statements, before="total = 0\n", after=""),
    "wrong names": Shape(mistakes, after="flow main { helper_99(1) }\n", exit_code=2),
    "wrong syntax": Shape(lambda n: f"fn broken_{n}(a) {{\n    b = a + * {n}\n}}\n", exit_code=2),
}


def generate(shape: Shape, lines: int) -> str:
    count = lines // shape.part(0).count("\n")
    return "".join(itertools.chain([shape.before], map(shape.part, range(count)), [shape.after]))


def check_cpu_s(nexa: str, path: Path, exit_code: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    checked = subprocess.run([nexa, "check", path], capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if checked.returncode != exit_code:
        raise SystemExit(f"nexa check gave {checked.returncode}, not {exit_code}: {checked.stderr[:400]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nexa", type=os.path.abspath, required=True, metavar="PATH")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="report the least of N runs")
    options = parser.parse_args()
    print(f"{'CPU ms':14}{'10,000 lines':>14}{'100,000 lines':>15}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.nx")
        for name, shape in SHAPES.items():
            times_ms = []
            for lines in (10_000, 100_000):
                path.write_text(generate(shape, lines))
                times_ms.append(
                    1e3 * min(check_cpu_s(options.nexa, path, shape.exit_code) for _ in range(options.repeat))
                )
            print(f"{name:14}{times_ms[0]:14.0f}{times_ms[1]:15.0f}", flush=True)


if __name__ == "__main__":
    main()
