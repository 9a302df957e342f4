"""Requests under way, and the threads that serve them.

A line from Nexa is `KIND CALL TASK JSON`, and a line to it is `KIND CALL JSON`. src/python/worker.h lists
the kinds.
"""

from __future__ import annotations

import codecs
import io
import json
import os
import queue
import select
import sys
import threading

from .errors import Abandoned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

    Message = tuple[bytes, "Call", bytes]


def to_json(value: object) -> bytes:
    # A lone surrogate has no UTF-8, and becomes a question mark.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


class Call:
    def __init__(self, number: int, task: bytes) -> None:
        self.number = number
        self.task = task
        # The reply to its question, and the requests that Nexa makes while working that out.
        self.inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        # Nexa answers one question at a time, however many threads the code starts.
        self.turn = threading.RLock()
        self.is_over = False
        self.unsent_output = ""
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")


class Output(io.RawIOBase):
    """Stands behind `sys.stdout`."""

    def __init__(self, take: Callable[[bytes], None]) -> None:
        self.take = take

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def write(self, data: Any) -> int:
        self.take(bytes(data))
        return len(data)


class Switchboard:
    """Gives each request to a thread: the main one if it is free, since many libraries insist on that."""

    def __init__(self, channel: BinaryIO, perform: Callable[[Call, bytes], bytes]) -> None:
        self.channel = channel
        self.perform = perform
        self.lock = threading.RLock()
        self.sending = threading.RLock()
        self.active: dict[int, Call] = {}
        self.local = threading.local()
        self.main_inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self.is_main_free = True

        # What C code and child processes print comes back through a pipe, so that it keeps its place.
        self.printed, write_end = os.pipe()
        os.set_blocking(self.printed, False)
        os.dup2(write_end, 1)
        os.close(write_end)
        os.set_inheritable(channel.fileno(), False)
        self.process_id = os.getpid()
        sys.stdout = io.TextIOWrapper(Output(self.print), "utf-8", "replace", write_through=True)

    def serve(self) -> None:
        for work in (self.receive, self.watch_pipe):
            threading.Thread(target=work, daemon=True).start()
        while True:
            _, call, request = self.main_inbox.get()
            result = self.run(call, request)
            self.is_main_free = True
            self.send("done", call.number, result)

    def current(self) -> Call | None:
        """For a thread that the program's code started, the newest call is the best guess."""
        own: Call | None = getattr(self.local, "call", None)
        with self.lock:
            return own or next(reversed(self.active.values()), None)

    def ask(self, call: Call, question: bytes) -> bytes:
        with call.turn:
            if call.is_over:
                raise Abandoned("the block has ended")
            self.flush(call)
            self.send("ask", call.number, question)
            while True:
                kind, other, body = call.inbox.get()
                if kind == b"reply":
                    return body
                if kind == b"abandon":
                    raise Abandoned("its task has ended")
                self.run_and_answer(other, body)

    def send(self, kind: str, number: int, body: bytes) -> None:
        rest = memoryview(b"%b %d %b\n" % (kind.encode(), number, body))
        with self.sending:
            while rest:
                rest = rest[os.write(self.channel.fileno(), rest) :]

    def receive(self) -> None:
        for line in self.channel:
            kind, number, task, body = line.split(b" ", 3)
            with self.lock:
                if kind == b"run":
                    self.begin(Call(int(number), task), body)
                elif call := self.active.get(int(number)):
                    if kind == b"abandon":
                        call.is_over = True
                        del self.active[call.number]
                    call.inbox.put((kind, call, body))
        os._exit(0)

    def begin(self, call: Call, request: bytes) -> None:
        # A task that is in a call already can only be answering that call's question.
        outer = next((other for other in reversed(self.active.values()) if other.task == call.task), None)
        self.active[call.number] = call
        if outer is not None:
            outer.inbox.put((b"run", call, request))
        elif self.is_main_free:
            self.is_main_free = False
            self.main_inbox.put((b"run", call, request))
        else:
            threading.Thread(target=self.run_and_answer, args=(call, request), daemon=False).start()

    def run_and_answer(self, call: Call, request: bytes) -> None:
        self.send("done", call.number, self.run(call, request))

    def run(self, call: Call, request: bytes) -> bytes:
        outer = getattr(self.local, "call", None)
        self.local.call = call
        result = self.perform(call, request)
        if os.getpid() != self.process_id:
            os._exit(0)
        self.local.call = outer
        with call.turn:
            call.is_over = True
            self.flush(call)
        with self.lock:
            self.active.pop(call.number, None)
        return result

    def print(self, data: bytes) -> None:
        if os.getpid() != self.process_id:
            # A forked child, as in `multiprocessing`, must keep off the channel.
            os.write(1, data)
            return
        call = self.current()
        with self.sending:
            self.drain_pipe(call)
            self.add_output(call, data)

    def flush(self, call: Call) -> None:
        with self.sending:
            self.drain_pipe(call)
            self.send_output(call)

    def watch_pipe(self) -> None:
        is_open = True
        while is_open:
            select.select([self.printed], [], [])
            call = self.current()
            with self.sending:
                is_open = self.drain_pipe(call)

    def drain_pipe(self, call: Call | None) -> bool:
        """False once nobody can write to it any more."""
        try:
            data = os.read(self.printed, 1 << 20)
        except BlockingIOError:
            return True
        self.add_output(call, data)
        return bool(data)

    def add_output(self, call: Call | None, data: bytes) -> None:
        if call is None:
            os.write(2, data)
            return
        call.unsent_output += call.decoder.decode(data)
        if b"\n" in data or len(call.unsent_output) > io.DEFAULT_BUFFER_SIZE:
            self.send_output(call)

    def send_output(self, call: Call) -> None:
        if call.unsent_output:
            self.send("print", call.number, to_json(call.unsent_output))
            call.unsent_output = ""
