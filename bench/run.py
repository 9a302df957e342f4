#!/usr/bin/env python3
"""Times nexa beside its peers and prints one table. Needs Linux; see README.md."""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from measure import KIT, Failure, Sample, allow_many_files, measure, mock_model, mock_stats, model_variables

PACKAGED_PEERS = ["ai-sdk", "openai-agents", "langgraph", "langgraph-delta", "dbos"]
# Each one's script in python/, and any further argument.
PYTHON_CONTENDERS = {
    "py-langgraph": ["with_langgraph.py"],
    "py-pydantic-ai": ["with_pydantic_ai.py"],
    "py-openai-agents": ["with_openai_agents.py"],
    "py-nexa": ["with_nexa.py", "read"],
    "py-nexa-write": ["with_nexa.py", "write"],
    "py-nexa-save": ["with_nexa.py", "save"],
}
# `import nexa` loads nothing until a name is used, so both are timed.
IMPORTS = [
    ("py-langgraph", "import langgraph.graph"),
    ("py-pydantic-ai", "import pydantic_ai"),
    ("py-openai-agents", "import agents"),
    ("py-nexa", "import nexa"),
    ("py-nexa", "from nexa import NexaAgent"),
]
ON_POSTGRES = ["dbos", "nexa-postgres"]
AGENT_CONTENDERS = ["floor", *PACKAGED_PEERS, "nexa", "nexa-postgres", *PYTHON_CONTENDERS]
VM_CONTENDERS = ["python", "lua", "nexa"]
COLD_SAMPLES = 7


@dataclass(frozen=True)
class Workload:
    runs: int
    steps: int
    delay: int = 0  # Milliseconds before each model reply.
    mode: str = "sequential"
    pays: bool = False  # Each tool call posts to the mock's ledger.


WORKLOADS = {
    "cold": Workload(runs=1, steps=1),
    "loop": Workload(runs=200, steps=10),
    "long": Workload(runs=1, steps=300),
    "fanout": Workload(runs=1000, steps=3, delay=200, mode="concurrent"),
    "writes/1": Workload(runs=100, steps=10, pays=True),
    "writes/200": Workload(runs=200, steps=10, mode="concurrent", pays=True),
    **{
        f"growth/{steps}{suffix}": Workload(runs=3000 // steps, steps=steps, mode=mode)
        for suffix, mode in [("", "sequential"), ("-scripted", "scripted")]
        for steps in (10, 100, 1000)
    },
}


def takes_part(contender: str, workload: str) -> bool:
    if workload.startswith("growth/"):
        return contender in ("py-nexa", "py-nexa-save")
    if workload.startswith("writes/"):
        return contender in ("floor", "nexa", *ON_POSTGRES)
    return workload != "fanout" or contender not in PYTHON_CONTENDERS


def group_of(workload: str) -> str:
    return workload.partition("/")[0]


@dataclass
class Row:
    workload: str
    contender: str
    sample: Sample | None = None
    failure: str | None = None


def median_row(workload: str, contender: str, count: int, take: Callable[[], Sample]) -> Row:
    """The sample with the median wall time, or the first failure."""
    print(f"{workload}: {contender}", file=sys.stderr)
    try:
        samples = sorted((take() for _ in range(count)), key=lambda sample: sample.wall_s)
    except Failure as failure:
        return Row(workload, contender, failure=str(failure))
    return Row(workload, contender, samples[(count - 1) // 2])


def install_peers(cache: Path, with_packages: bool) -> Path:
    """Copies the peers beside their packages, outside the tree, and gives their folder."""
    manifest = (KIT / "package.json").read_bytes()
    node_version = subprocess.check_output(["node", "--version"])
    home = cache / hashlib.sha256(manifest + node_version).hexdigest()[:12]
    shutil.copytree(KIT / "peers", home / "peers", dirs_exist_ok=True)
    if with_packages and not (home / "installed").exists():
        (home / "package.json").write_bytes(manifest)
        install = ["npm", "install", "--no-audit", "--no-fund", "--no-package-lock"]
        subprocess.run(install, cwd=home, stdout=sys.stderr, check=True)
        (home / "installed").touch()
    return home / "peers"


def python_in(cache: Path) -> str:
    return str(cache.resolve() / "venv/bin/python")


def install_python_contenders(cache: Path, wheel: str) -> None:
    requirements, installed = KIT / "python/requirements.txt", cache / "venv/requirements.txt"
    install = [python_in(cache), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if not installed.exists() or installed.read_bytes() != requirements.read_bytes():
        subprocess.run([sys.executable, "-m", "venv", "--clear", installed.parent], check=True)
        subprocess.run([*install, "-r", requirements], stdout=sys.stderr, check=True)
        shutil.copy(requirements, installed)
    subprocess.run([*install, "--force-reinstall", wheel], stdout=sys.stderr, check=True)


def agent_sample(
    options: argparse.Namespace, peers: Path, port: int, contender: str, load: Workload
) -> Sample:
    inputs = asdict(load)
    pays = inputs.pop("pays")
    if contender in ("nexa", "nexa-postgres"):
        command = [options.nexa, "run", str(KIT / ("writes.nx" if pays else "agent.nx"))]
        for name, value in inputs.items():
            command += ["--input", f"{name}={value}"]
    elif contender in PYTHON_CONTENDERS:
        script, *variant = PYTHON_CONTENDERS[contender]
        command = [
            python_in(options.cache),
            str(KIT / "python" / script),
            *map(str, inputs.values()),
            *variant,
        ]
    else:
        command = ["node", str(peers / f"{contender}.mjs"), *map(str, inputs.values())]
    variables = {
        **model_variables(port),
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
    }
    if contender == "dbos":
        variables["DATABASE_URL"] = options.database_url
    if contender == "nexa-postgres":
        variables["NEXA_STORE"] = options.database_url
    if not pays:
        del variables["LEDGER"]

    before = mock_stats(port)
    sample, output = measure(command, variables, options.limit)
    after = mock_stats(port)
    if output != f"done {load.steps}\n" * load.runs:
        raise Failure(f"wrong output: {output[:80]!r}")
    made = after.requests - before.requests
    expected = 0 if load.mode == "scripted" else load.runs * (load.steps + 1)
    if made != expected:
        raise Failure(f"{made} model requests instead of {expected}")
    if after.payments - before.payments != pays * load.runs * load.steps:
        raise Failure(f"{after.payments - before.payments} payments")
    sample.mock_cpu_s = after.cpu_s - before.cpu_s
    if contender in ON_POSTGRES:
        sample.disk_bytes = None  # Its data is in the database server.
    return sample


def add_step_costs(sample: Sample, cold: Sample, load: Workload) -> None:
    further_steps = load.runs * load.steps - WORKLOADS["cold"].steps
    sample.step_cpu_s = (sample.cpu_s - cold.cpu_s) / further_steps
    if load.mode != "concurrent":
        sample.step_wall_s = (sample.wall_s - cold.wall_s) / further_steps


def agent_rows(options: argparse.Namespace) -> Iterator[Row]:
    contenders = [name for name in AGENT_CONTENDERS if name in options.only]
    workloads = [name for name in WORKLOADS if group_of(name) in options.workloads and name != "cold"]
    if not contenders or set(options.workloads) <= {"import", "vm"}:
        return
    peers = install_peers(options.cache.resolve(), any(name in PACKAGED_PEERS for name in contenders))
    with mock_model() as port:
        take = partial(agent_sample, options, peers, port)
        for _ in range(3):  # Warms the mock's JIT, so that the first contender does not pay for it.
            take("floor", WORKLOADS["loop"])
        cold: dict[str, Sample | None] = {}
        for contender in contenders:
            row = median_row("cold", contender, COLD_SAMPLES, partial(take, contender, WORKLOADS["cold"]))
            cold[contender] = row.sample
            yield row
        for name in workloads:
            for contender in filter(partial(takes_part, workload=name), contenders):
                row = median_row(name, contender, options.repeat, partial(take, contender, WORKLOADS[name]))
                if row.sample and (start_up := cold[contender]):
                    add_step_costs(row.sample, start_up, WORKLOADS[name])
                yield row


def import_sample(python: str, statement: str, limit_s: float) -> Sample:
    """Times the statement alone, without the interpreter's start-up."""
    clocks = "time.perf_counter(), time.process_time()"
    script = f"import time; before = {clocks}; {statement}; print(*before, {clocks})"
    sample, output = measure([python, "-c", script], {}, limit_s)
    wall_before_s, cpu_before_s, wall_after_s, cpu_after_s = map(float, output.split())
    return Sample(wall_after_s - wall_before_s, cpu_after_s - cpu_before_s, sample.rss_bytes, None)


def import_rows(options: argparse.Namespace) -> Iterator[Row]:
    for contender, statement in IMPORTS:
        if contender in options.only and "import" in options.workloads:
            take = partial(import_sample, python_in(options.cache), statement, options.limit)
            yield median_row("import", statement, COLD_SAMPLES, take)


def vm_sample(command: list[str], expected: str, limit_s: float) -> Sample:
    sample, output = measure(command, {}, limit_s)
    if output != expected:
        raise Failure(f"printed {output[:80]!r}, but Python printed {expected[:80]!r}")
    return sample


def vm_rows(options: argparse.Namespace) -> Iterator[Row]:
    contenders = [name for name in VM_CONTENDERS if name in options.only]
    if not contenders or "vm" not in options.workloads:
        return
    for program in sorted((KIT / "vm").glob("*.py")):
        commands = {
            "python": [sys.executable, str(program)],
            "lua": ["lua5.4", str(program.with_suffix(".lua"))],
            "nexa": [options.nexa, "run", str(program.with_suffix(".nx"))],
        }
        expected = subprocess.check_output(commands["python"], text=True)
        for contender in contenders:
            take = partial(vm_sample, commands[contender], expected, options.limit)
            yield median_row(f"vm/{program.stem}", contender, options.repeat, take)


# Heading, field of Sample, scale, decimals, whether to show a ratio to nexa.
COLUMNS = [
    ("wall ms", "wall_s", 1e3, 1, True),
    ("CPU ms", "cpu_s", 1e3, 1, True),
    ("wall ms/step", "step_wall_s", 1e3, 3, True),
    ("CPU ms/step", "step_cpu_s", 1e3, 3, True),
    ("RSS MB", "rss_bytes", 1e-6, 1, True),
    ("disk MB", "disk_bytes", 1e-6, 2, True),
    ("mock CPU ms", "mock_cpu_s", 1e3, 0, False),
]


def cells(sample: Sample, nexa: Sample | None) -> Iterator[str]:
    for _, field, scale, decimals, compared in COLUMNS:
        value, base = getattr(sample, field), getattr(nexa, field, None)
        ratio = f" ({value / base:.2f}x)" if compared and value and base and sample is not nexa else ""
        yield "-" if value is None else f"{value * scale:.{decimals}f}{ratio}"


def print_table(rows: list[Row]) -> None:
    samples = {(row.workload, row.contender): row.sample for row in rows}
    lines = [["workload", "contender", *(column[0] for column in COLUMNS)]]
    for row in rows:
        nexa = samples.get((row.workload, "py-nexa" if row.contender in PYTHON_CONTENDERS else "nexa"))
        figures = cells(row.sample, nexa) if row.sample else ["FAILED"] * len(COLUMNS)
        lines.append([row.workload, row.contender, *figures])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    alignments = "<<" + ">" * len(COLUMNS)
    for line in lines:
        layout = zip(line, alignments, widths, strict=True)
        print("  ".join(f"{cell:{side}{width}}" for cell, side, width in layout))
    for row in rows:
        if row.failure:
            print(f"FAILED {row.workload} {row.contender}: {row.failure}")


def parse_options() -> argparse.Namespace:
    contenders = sorted({*AGENT_CONTENDERS, *VM_CONTENDERS})
    workloads = [*dict.fromkeys(map(group_of, WORKLOADS)), "import", "vm"]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nexa-bench")
    names = partial(str.split, sep=",")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nexa", type=os.path.abspath, metavar="PATH", help="the nexa executable")
    parser.add_argument("--wheel", type=os.path.abspath, metavar="PATH", help="nexa's wheel")
    parser.add_argument("--only", type=names, metavar="NAMES", help=",".join(contenders))
    parser.add_argument(
        "--workloads", type=names, default=workloads, metavar="NAMES", help=",".join(workloads)
    )
    parser.add_argument("--database-url", metavar="URL", help="a scratch PostgreSQL database")
    parser.add_argument("--cache", type=Path, default=cache, metavar="DIR", help="where packages go")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="report the median of N runs")
    parser.add_argument("--limit", type=float, default=180, metavar="SECONDS", help="time limit for one run")
    parser.add_argument("--json", action="store_true", help="print JSON instead of the table")
    options = parser.parse_args()

    needs = {
        "nexa": options.nexa,
        "nexa-postgres": options.nexa and options.database_url,
        "dbos": options.database_url,
        **dict.fromkeys(PYTHON_CONTENDERS, options.wheel),
    }
    missing = {name for name, given in needs.items() if not given}
    options.only = options.only or [name for name in contenders if name not in missing]
    if unknown := (set(options.only) - set(contenders)) | (set(options.workloads) - set(workloads)):
        parser.error(f"unknown name: {', '.join(sorted(unknown))}")
    if missing & set(options.only):
        parser.error(
            "nexa needs --nexa, the py- contenders need --wheel, and those on PostgreSQL --database-url"
        )
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    allow_many_files()
    if PYTHON_CONTENDERS.keys() & options.only and options.workloads != ["vm"]:
        install_python_contenders(options.cache, options.wheel)
    rows = [*agent_rows(options), *import_rows(options), *vm_rows(options)]
    if options.json:
        print(json.dumps([asdict(row) for row in rows], indent=2))
    else:
        print_table(rows)
    return 1 if any(row.failure for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
