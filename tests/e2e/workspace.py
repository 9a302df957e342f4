import fcntl
import json
import os
import signal
import subprocess
import textwrap
import time
from pathlib import Path

BINARY = os.path.abspath(os.environ["NEXA_BINARY"])
REPOSITORY = Path(__file__).resolve().parents[2]
IS_SANITIZED = os.environ.get("NEXA_SANITIZED") == "1"
INHERITED = ("PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS")
PATIENCE_SECONDS = 120


def wait_until(condition):
    """Gives the first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


class Workspace:
    """An empty folder in which to run `nexa`, with none of the caller's keys or settings."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.environment["HOME"] = str(folder)
        self._started = []

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return name

    def program(self, source):
        return self.write("program.nx", source)

    def read(self, name):
        return (self.folder / name).read_text()

    def start(self, *words, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        settings = {"cwd": self.folder, "env": self.environment, "encoding": "utf-8", **pipes, **options}
        process = subprocess.Popen([BINARY, *map(str, words)], **settings)
        self._started.append(process)
        return process

    def finish(self, process, code=None, stdin=None):
        stdout, stderr = process.communicate(stdin, timeout=PATIENCE_SECONDS)
        assert code is None or process.returncode == code, f"exit {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def kill(self, process):
        process.send_signal(signal.SIGKILL)
        return self.finish(process)

    def __call__(self, *words, code=0, stdin=None, **options):
        """Runs one command, which must exit with `code` unless that is None."""
        return self.finish(self.start(*words, **options), code, stdin)

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def wait_until_unlocked(self, name):
        """Returns once every process that held a lock on that file has died."""

        def is_unlocked():
            with open(self.folder / name) as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return False
                return True

        wait_until(is_unlocked)

    def kill_all(self):
        for process in self._started:
            if process.returncode is None:
                self.kill(process)
