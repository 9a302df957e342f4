#!/usr/bin/env python3
"""Loads `nexa serve` with wrk on loopback, and prints its rate and its CPU time for each request."""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from measure import KIT


@dataclass(frozen=True)
class Route:
    name: str
    path: str
    writes: bool
    connections: int
    target: int | None


ROUTES = [
    Route("plain", "/plain/7", writes=False, connections=64, target=20_000),
    Route("kv", "/kv", writes=True, connections=256, target=3_000),
    Route("file", "/file", writes=True, connections=256, target=None),
]


@dataclass(frozen=True)
class Result:
    per_second: float
    cpu_microseconds: float
    slowest_percent: str


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def find(pattern: str, report: str) -> str:
    found = re.search(pattern, report)
    if found is None:
        sys.exit(f"wrk's report lacks {pattern}:\n{report}")
    return found[1]


def load(server: subprocess.Popen[str], route: Route, seconds: int) -> Result:
    assert server.stdout is not None
    origin = server.stdout.readline().removeprefix("Serving ").strip()
    if not origin:
        sys.exit("the server did not start")
    before = cpu_seconds(server.pid)
    command = ["wrk", "-t1", f"-c{route.connections}", f"-d{seconds}", "--timeout", "30", "--latency"]
    report = subprocess.run(
        [*command, origin + route.path], check=True, capture_output=True, text=True
    ).stdout
    spent = cpu_seconds(server.pid) - before
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit(f"some requests failed:\n{report}")

    answered = int(find(r"(\d+) requests in", report))
    if route.writes:
        with urllib.request.urlopen(f"{origin}/made/{route.name}") as response:
            made = int(response.read())
        # wrk leaves one request unanswered on each connection.
        if not answered <= made <= answered + route.connections:
            sys.exit(f"{answered} requests made {made} writes")
    return Result(
        float(find(r"Requests/sec:\s*(\S+)", report)), spent / answered * 1e6, find(r"99%\s*(\S+)", report)
    )


def measure(binary: Path, route: Route, seconds: int) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(binary), "serve", str(KIT / "serve.nx"), "--port", "0"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                return load(server, route, seconds)
            finally:
                server.send_signal(signal.SIGTERM)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nexa", type=Path, required=True)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--only", choices=[route.name for route in ROUTES])
    options = parser.parse_args()

    print("| Route | Requests a second | Target | Server CPU µs a request | 99th percentile |")
    print("| --- | --- | --- | --- | --- |")
    for route in ROUTES:
        if options.only in (None, route.name):
            result = measure(options.nexa.resolve(), route, options.seconds)
            target = "" if route.target is None else f"{route.target:,}"
            cells = [
                f"{result.per_second:,.0f}",
                target,
                f"{result.cpu_microseconds:.1f}",
                result.slowest_percent,
            ]
            print(f"| `{route.name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
