"""`nexa serve` on a port of the system's choosing, and a client for it."""

import http.client
import json
import socket
import threading
from concurrent.futures import Future
from dataclasses import dataclass

from workspace import PATIENCE_SECONDS, wait_until


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def run_id(self):
        return self.headers["x-nexa-run-id"]


class Served:
    def __init__(self, nexa, *words, program="program.nx", **options):
        self.nexa = nexa
        with open(nexa.folder / "out.log", "w") as output, open(nexa.folder / "err.log", "w") as errors:
            self.process = nexa.start(
                "serve", program, "--port", 0, *words, stdout=output, stderr=errors, **options
            )
        wait_until(lambda: "Serving " in self.output or self.process.poll() is not None)
        assert self.process.poll() is None, self.errors
        self.origin = self.output.partition("Serving ")[2].split()[0]
        self.port = int(self.origin.rpartition(":")[2])

    @property
    def output(self):
        return self.nexa.read("out.log")

    @property
    def errors(self):
        return self.nexa.read("err.log")

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)

    def __call__(self, method, path, body=None, headers=None):
        connection = self.connect()
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, headers=None):
        return self("GET", path, None, headers)

    def post(self, path, body="", headers=None):
        return self("POST", path, body, headers)

    def post_later(self, *arguments):
        future = Future()

        def post():
            try:
                future.set_result(self.post(*arguments))
            except (OSError, http.client.HTTPException) as failure:
                future.set_exception(failure)

        threading.Thread(target=post, daemon=True).start()
        return future

    def open(self, data):
        """A socket on which those bytes have been sent."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE_SECONDS)
        connection.sendall(data)
        return connection

    def raw(self, data):
        """All that the server answers before it closes the connection."""
        with self.open(data) as connection:
            return connection.makefile("rb").read()

    def wait_for_status(self, run_id, status):
        wait_until(lambda: self.nexa.json("show", run_id, code=None)["status"] == status)

    def kill(self):
        self.nexa.kill(self.process)


def serve(nexa, source, *words):
    nexa.program(source)
    return Served(nexa, *words)


def stored_bytes(nexa):
    return b"".join(path.read_bytes() for path in (nexa.folder / ".nexa").iterdir() if path.is_file())
