"""What the benchmarks share: timing one process, and the mock model."""

import ctypes
import http.client
import json
import os
import resource
import select
import signal
import ssl
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

KIT = Path(__file__).resolve().parent
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Sample:
    wall_s: float
    cpu_s: float
    rss_bytes: int
    disk_bytes: int | None
    mock_cpu_s: float | None = None
    step_wall_s: float | None = None
    step_cpu_s: float | None = None


class Failure(Exception):
    """A contender crashed, ran out of time or gave a wrong result."""


def start_held(command: list[str], folder: Path, env: dict[str, str]) -> tuple[int, Callable[[], None]]:
    """Gives the id of a child and a function that lets it execute `command`.

    Linux counts the forking process's memory in a child's peak RSS, which would hide anything
    smaller than Python. So a shell forks the child and exits, and we adopt the orphan.
    """
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    script = 'exec 3<&0; (read _ <&3; exec "$@" 3<&- >../stdout 2>../stderr) & echo $!'
    shell = subprocess.Popen(
        ["sh", "-c", script, "sh", *command],
        cwd=folder,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    assert shell.stdin and shell.stdout
    with shell.stdout:
        pid = int(shell.stdout.readline())
    shell.wait()
    return pid, shell.stdin.close


def measure(command: list[str], variables: dict[str, str], limit_s: float) -> tuple[Sample, str]:
    """Runs a command in an empty folder, with none of the caller's keys or tracing settings."""
    with tempfile.TemporaryDirectory(prefix="nexa-bench-run-") as name:
        root, folder = Path(name), Path(name, "work")
        folder.mkdir()
        pid, release = start_held(command, folder, {"PATH": os.environ["PATH"], "HOME": name, **variables})
        handle = os.pidfd_open(pid)
        started = time.perf_counter()
        try:
            release()
            finished = bool(select.select([handle], [], [], limit_s)[0])
            wall_s = time.perf_counter() - started
        finally:
            os.kill(pid, signal.SIGKILL)  # Does nothing to a child that has already exited.
            _, status, usage = os.wait4(pid, 0)
            os.close(handle)
        if not finished:
            raise Failure(f"still running after {limit_s:g} s")
        if status != 0:
            errors = " ".join((root / "stderr").read_text(errors="replace").split())
            raise Failure(f"exit status {os.waitstatus_to_exitcode(status)}: {errors[:400]}")
        disk_bytes = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        sample = Sample(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, disk_bytes)
        return sample, (root / "stdout").read_text(errors="replace")


@contextmanager
def mock_model(*tls_key_and_certificate: Path) -> Iterator[int]:
    """Gives the mock's port. Leaving the block closes the mock's input, which ends it."""
    command: list[str | Path] = ["node", KIT / "model.mjs", *tls_key_and_certificate]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as mock:
        assert mock.stdout
        yield int(mock.stdout.readline())


@dataclass
class MockStats:
    requests: int
    payments: int
    cpu_s: float


def mock_stats(port: int, certificate: Path | None = None) -> MockStats:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    if certificate:
        trust = ssl.create_default_context(cafile=certificate)
        connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=120, context=trust)
    with closing(connection):
        connection.request("GET", "/stats")
        return MockStats(**json.load(connection.getresponse()))


def model_variables(port: int, scheme: str = "http") -> dict[str, str]:
    return {
        "OPENAI_BASE_URL": f"{scheme}://127.0.0.1:{port}/v1",
        "OPENAI_API_KEY": "mock",
        "NEXA_MODEL": "mock",
        "LEDGER": f"{scheme}://127.0.0.1:{port}/ledger",
    }


def allow_many_files() -> None:
    """Some workloads open thousands of sockets."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
