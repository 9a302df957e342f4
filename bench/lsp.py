#!/usr/bin/env python3
"""Times `nexa lsp` on generated programs. Each request follows a keystroke, so it includes a new check."""

import argparse
import json
import os
import statistics
import subprocess
import time
from typing import IO, Any

from run_front_end import SHAPES, generate

URI = "untitled:program"
# The last line of each program. The typing happens at its end.
PROBE = 'flow probe { std.fs.write("a", "b") } flow again { probe() } '
REQUESTS = ("publishDiagnostics", "completion", "hover", "definition", "documentSymbol", "formatting")


class Connection:
    def __init__(self, to_server: IO[bytes], from_server: IO[bytes]) -> None:
        self.to_server, self.from_server = to_server, from_server

    def send(self, *messages: dict[str, Any]) -> None:
        for message in messages:
            body = json.dumps({"jsonrpc": "2.0", **message}).encode()
            self.to_server.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.to_server.flush()

    def receive(self) -> bytes:
        size = int(self.from_server.readline().partition(b":")[2])
        self.from_server.readline()
        return self.from_server.read(size)


def time_ms(server: Connection, request: str, line: int, version: int) -> float:
    """From a keystroke to the last byte of the answer."""
    end = {"line": line, "character": len(PROBE)}
    document = {"uri": URI, "version": version}
    change = {
        "textDocument": document,
        "contentChanges": [{"range": {"start": end, "end": end}, "text": " "}],
    }
    messages: list[dict[str, Any]] = [{"method": "textDocument/didChange", "params": change}]
    if request != "publishDiagnostics":
        position = {"line": line, "character": PROBE.rindex("probe")}
        parameters = {"textDocument": document, "position": position}
        messages.append({"id": version, "method": f"textDocument/{request}", "params": parameters})
    started = time.perf_counter()
    server.send(*messages)
    arrivals = [(server.receive(), time.perf_counter()) for _ in messages]
    for body, arrived in arrivals:
        answer = json.loads(body)
        if len(messages) == 1 or answer.get("result"):
            return 1e3 * (arrived - started)
    raise SystemExit(f"{request} gave no result")


def measure(nexa: str, text: str, repeat: int) -> list[float]:
    with subprocess.Popen([nexa, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        server = Connection(process.stdin, process.stdout)
        server.send({"id": 0, "method": "initialize", "params": {"capabilities": {}}})
        server.receive()
        document = {"uri": URI, "languageId": "nexa", "version": 0, "text": text + PROBE}
        server.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        server.receive()
        line = text.count("\n")
        return [
            statistics.median(time_ms(server, request, line, 1 + place * repeat + n) for n in range(repeat))
            for place, request in enumerate(REQUESTS)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nexa", type=os.path.abspath, required=True, metavar="PATH")
    parser.add_argument("--lines", type=int, default=5000, metavar="N")
    parser.add_argument("--repeat", type=int, default=9, metavar="N", help="report the median of N answers")
    options = parser.parse_args()
    print(f"{'Wall ms':12}" + "".join(f"  {request}" for request in REQUESTS))
    for name in ("functions", "agents", "types", "one flow", "wrong names"):
        times = measure(options.nexa, generate(SHAPES[name], options.lines), options.repeat)
        cells = (f"{each:{len(request) + 2}.1f}" for request, each in zip(REQUESTS, times, strict=True))
        print(f"{name:12}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
