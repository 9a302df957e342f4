"""A PostgreSQL cluster on loopback that lasts as long as the test process which first asks for it.

Run as a program, it serves the C++ tests: each line names a method of `Cluster`, and is answered by a line.
"""

import atexit
import functools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PASSWORD = "correct-horse-battery"
PATIENCE_SECONDS = 120
# The tests crash the server but never the machine, so they need no real syncs.
QUICK = {"fsync": "off", "full_page_writes": "off", "shared_buffers": "32MB"}


def program(name):
    """Debian keeps the server's programs off the path."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda folder: -float(folder.parent.name))
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ.get("PATH", "")]))
    assert found, f"PostgreSQL's {name} is not installed; ./dev test installs it"
    return found


class Cluster:
    def __init__(self, settings=QUICK):
        self._settings = settings
        self._folder = Path(tempfile.mkdtemp(prefix="nexa-postgres-"))
        self._server = None
        self._databases = 0
        # Bound but not listening, this keeps the port ours while the server is down.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port = self._reservation.getsockname()[1]

        self._as_owner = ["setpriv", "--pdeathsig=QUIT"]
        if os.geteuid() == 0:  # The server refuses to run as root.
            owner = pwd.getpwnam("nobody")
            os.chown(self._folder, owner.pw_uid, owner.pw_gid)
            self._as_owner += [f"--reuid={owner.pw_uid}", f"--regid={owner.pw_gid}", "--clear-groups"]
        self._options = {"cwd": self._folder, "env": {"PATH": os.defpath}, "stdin": subprocess.DEVNULL}
        atexit.register(self.close)

        (self._folder / "password").write_text(PASSWORD)
        (self._folder / "password").chmod(0o644)
        options = ["--username=nexa", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8"]
        self._run(*self._as_owner, program("initdb"), "--no-sync", "--locale=C.UTF-8", *options, "data")
        self.start()

    def _run(self, *command):
        done = subprocess.run(command, capture_output=True, text=True, **self._options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def url(self, database="postgres"):
        return f"postgres://nexa:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def sql(self, url, statements):
        """Gives the rows as lines, with `|` between values."""
        return self._run(program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statements, url).strip()

    def new_database(self):
        """Gives the URL of an empty database. Starts the server if an earlier test left it stopped."""
        self.start()
        self._databases += 1
        self.sql(self.url(), f"CREATE DATABASE test_{self._databases}")
        return self.url(f"test_{self._databases}")

    def start(self):
        """Returns once the server takes connections."""
        if self._server:
            return
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        options = [f"--{name}={value}" for name, value in (settings | self._settings).items()]
        with open(self._folder / "log", "a") as log:
            command = [*self._as_owner, program("postgres"), "-D", "data", *options]
            self._server = subprocess.Popen(command, stdout=log, stderr=log, **self._options)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._is_ready():
            assert self._server.poll() is None and time.monotonic() < deadline, self.log()
            time.sleep(0.01)

    def _is_ready(self):
        try:
            lines = (self._folder / "data/postmaster.pid").read_text().split()
        except FileNotFoundError:
            return False
        return lines[:1] == [str(self._server.pid)] and lines[-1] == "ready"

    def _end(self, how):
        if self._server:
            self._server.send_signal(how)
            self._server.wait(PATIENCE_SECONDS)
            self._server = None

    def stop(self):
        self._end(signal.SIGINT)

    def crash(self):
        """Stops the server without a checkpoint: commits that were not synced may be lost."""
        self._end(signal.SIGQUIT)

    def restart(self):
        self.stop()
        self.start()

    def log(self):
        return (self._folder / "log").read_text()

    def close(self):
        self.crash()
        self._reservation.close()
        shutil.rmtree(self._folder, ignore_errors=True)


@functools.cache
def cluster():
    return Cluster()


if __name__ == "__main__":
    for line in sys.stdin:
        print(getattr(cluster(), line.strip())() or "", flush=True)
