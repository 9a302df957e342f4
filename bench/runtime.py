#!/usr/bin/env python3
"""Times what has no peer: starting, resuming, streaming, many runs at once, and syncs. See README.md."""

import argparse
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import KIT, Failure, allow_many_files, measure, mock_model, mock_stats, model_variables

PROGRAMS = KIT / "programs"
LIMIT_S = 300


@dataclass
class Bench:
    nexa: str
    port: int
    database_url: str | None

    def variables(self, **more: str) -> dict[str, str]:
        return {"PATH": os.environ["PATH"], **model_variables(self.port), **more}

    def run(self, program: str, **inputs: object) -> list[str]:
        words = [self.nexa, "run", str(PROGRAMS / program)]
        return words + [word for name, value in inputs.items() for word in ("--input", f"{name}={value}")]


@contextmanager
def own_store() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="nexa-bench-store-") as folder:
        yield f"{folder}/store.sqlite3"


def output_of(command: list[str], variables: dict[str, str], exit_code: int = 0) -> str:
    ran = subprocess.run(command, env=variables, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if ran.returncode != exit_code:
        raise Failure(f"{command[1]} exited with {ran.returncode}: {ran.stderr[:400]}")
    return ran.stdout


def fastest_s(command: list[str], variables: dict[str, str], exit_code: int = 0) -> float:
    def once() -> float:
        started = time.perf_counter()
        output_of(command, variables, exit_code)
        return time.perf_counter() - started

    return min(once() for _ in range(5))


def start_up(bench: Bench) -> None:
    times = sorted(measure(bench.run("nothing.nx"), {}, LIMIT_S)[0].wall_s for _ in range(21))
    print(f"start-up: a program with no effects starts and ends in {times[10] * 1e3:.1f} ms")


def resume(bench: Bench) -> None:
    for steps in (10_000, 100_000):
        with own_store() as store:
            variables = bench.variables(NEXA_STORE=store)
            output_of([*bench.run("resume.nx", steps=steps), "--id", "long"], variables, 3)
            entries = len(json.loads(output_of([bench.nexa, "show", "long", "--json"], variables))["entries"])
            seconds = fastest_s([bench.nexa, "resume", "long"], variables, 3)
        print(f"resume: {steps} steps are live again in {seconds:.3f} s; {entries / seconds:.0f} entries/s")


def streaming(bench: Bench) -> None:
    def cpu_s(chunks: int) -> float:
        sample, output = measure(bench.run("stream.nx", chunks=chunks), bench.variables(), LIMIT_S)
        if len(output.split()) != chunks:
            raise Failure(f"{len(output.split())} words instead of {chunks}")
        return sample.cpu_s

    base_s = cpu_s(1)
    for chunks in (10_000, 100_000, 300_000):
        print(f"streaming: {(cpu_s(chunks) - base_s) / chunks * 1e6:.2f} µs of CPU a chunk over {chunks}")


@contextmanager
def worker(bench: Bench, variables: dict[str, str], concurrency: int, *launcher: str) -> Iterator[int]:
    """Gives the process id. It is a group's leader, so that the signal passes any launcher."""
    words = ["workers", "start", str(PROGRAMS / "jobs.nx"), "--concurrency", str(concurrency)]
    with subprocess.Popen(
        [*launcher, bench.nexa, *words],
        env=variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            yield process.pid
        finally:
            os.killpg(process.pid, signal.SIGTERM)


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + LIMIT_S
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"after {LIMIT_S} s there are not yet {what}")
        time.sleep(0.5)


def wait_for_runs(bench: Bench, variables: dict[str, str], status: str, count: int) -> None:
    def counted() -> int:
        return int(json.loads(output_of(bench.run("job_counts.nx"), variables))[status])

    wait_until(lambda: counted() >= count, f"{count} jobs {status}")


def memory_mb(pid: int, field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def peak_of_runs_in_flight(bench: Bench, label: str, count_requests: Callable[[], int], **more: str) -> None:
    runs = 10_000
    with own_store() as store:
        variables = bench.variables(NEXA_STORE=store, **more)
        # Each reply is so late that all the runs have asked before the first is answered.
        output_of(bench.run("jobs.nx", kind="Think", count=runs, task="steps=0 delay=600000"), variables)
        with worker(bench, variables, runs) as pid:
            wait_until(lambda: count_requests() >= runs, f"{runs} requests")
            print(f"scale: {runs} runs in flight over {label} take {memory_mb(pid, 'VmHWM'):.0f} MB")


def scale(bench: Bench) -> None:
    before = mock_stats(bench.port).requests
    peak_of_runs_in_flight(bench, "plain HTTP", lambda: mock_stats(bench.port).requests - before)


def scale_tls(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        key, certificate = Path(folder, "key.pem"), Path(folder, "certificate.pem")
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -noenc -subj /CN=mock"
        files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", str(key), "-out", str(certificate)]
        subprocess.run([*request.split(), *files], check=True, capture_output=True)
        with mock_model(key, certificate) as port:
            peak_of_runs_in_flight(
                bench,
                "TLS",
                lambda: mock_stats(port, certificate).requests,
                **model_variables(port, "https"),
                SSL_CERT_FILE=str(certificate),
            )


def waiting(bench: Bench) -> None:
    runs = 100_000
    with own_store() as own:
        for label, store in [
            ("SQLite", own),
            *([("PostgreSQL", bench.database_url)] if bench.database_url else []),
        ]:
            variables = bench.variables(NEXA_STORE=store)
            output_of(bench.run("jobs.nx", kind="Wait", count=runs, task="go"), variables)
            with worker(bench, variables, 100) as pid:
                wait_for_runs(bench, variables, "suspended", runs)
                memory = memory_mb(pid, "VmRSS")
            listing_ms = fastest_s([bench.nexa, "runs"], variables) * 1e3
            print(
                f"waiting: having parked {runs} runs on {label}, a worker holds {memory:.0f} MB, "
                f"and `nexa runs` takes {listing_ms:.0f} ms"
            )


def syncs(bench: Bench) -> None:
    for concurrency, runs in ((1, 20), (200, 200)):
        with own_store() as store:
            variables = bench.variables(NEXA_STORE=store)
            output_of(bench.run("jobs.nx", kind="Think", count=runs, task="steps=50 delay=0"), variables)
            before = mock_stats(bench.port).payments
            trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=fsync,fdatasync", "-o", f"{store}.trace"]
            with worker(bench, variables, concurrency, *trace):
                wait_for_runs(bench, variables, "completed", runs)
            writes = mock_stats(bench.port).payments - before
            count = Path(f"{store}.trace").read_text().count("sync(")
        print(
            f"syncs: {count / writes:.3f} for each of {writes} writes on SQLite, with {concurrency} at once"
        )


TRIALS: dict[str, Callable[[Bench], None]] = {
    trial.__name__: trial for trial in (start_up, resume, streaming, syncs, scale, scale_tls, waiting)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nexa", type=os.path.abspath, required=True, metavar="PATH")
    parser.add_argument("--database-url", metavar="URL", help="a scratch PostgreSQL database, for `waiting`")
    parser.add_argument("--only", action="append", choices=TRIALS, help="may be repeated")
    options = parser.parse_args()
    allow_many_files()
    with mock_model() as port:
        for name in options.only or TRIALS:
            TRIALS[name](Bench(options.nexa, port, options.database_url))


if __name__ == "__main__":
    main()
