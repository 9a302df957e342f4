"""Serves a model on loopback for as long as a command runs, with the variables that point Nexa at it."""

import argparse
import http.client
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

HOST = "127.0.0.1"
START_LIMIT_SECONDS = 180
TEMPLATE = Path(__file__).with_name("chat_template.jinja")


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def is_ready(port: int) -> bool:
    try:
        with closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
    except OSError:
        return False


@contextmanager
def serving(llama_server: Path, model: Path) -> Iterator[int]:
    """Gives the port once the model has loaded."""
    port, log = free_port(), model.with_suffix(".log")
    command = [
        *(str(llama_server), "--model", str(model), "--host", HOST, "--port", str(port)),
        *("--jinja", "--chat-template-file", str(TEMPLATE), "--no-webui"),
        *("--ctx-size", "4096", "--parallel", "1"),
        *("--predict", "512"),  # A small model can repeat itself until the context is full.
    ]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + START_LIMIT_SECONDS
            while not is_ready(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"llama-server did not start; see {log}")
                time.sleep(0.2)
            yield port
        finally:
            server.kill()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llama_server", type=Path)
    parser.add_argument("model", type=Path, help="a GGUF file")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not options.command:
        parser.error("no command to run")

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Unwinding stops the server.
    with serving(options.llama_server, options.model) as port:
        variables = {
            "OPENAI_BASE_URL": f"http://{HOST}:{port}/v1",
            "OPENAI_API_KEY": "unused",
            "ANTHROPIC_BASE_URL": f"http://{HOST}:{port}",
            "ANTHROPIC_API_KEY": "unused",
            "NEXA_MODEL": options.model.stem,
        }
        return subprocess.run(options.command, env=os.environ | variables).returncode


if __name__ == "__main__":
    sys.exit(main())
