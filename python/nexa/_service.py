"""The life of the runtime's thread: started at first use, and stopped for a fork and at exit."""

from __future__ import annotations

import atexit
import contextlib
import itertools
import os
import threading

from . import _native
from .errors import CheckpointConflict


def is_url(store: str) -> bool:
    return store.startswith(("postgres://", "postgresql://"))


class _Process:
    def __init__(self) -> None:
        # Reentrant, because the collector may close an abandoned channel at any moment.
        self._lock = threading.RLock()
        self._service: _native.Service | None = None
        self._numbers = itertools.count()
        self._channels: set[int] = set()
        # The SQLite stores that the service may have open.
        self._stores: set[str] = set()
        # Those that a parent had open as it forked. SQLite cannot use them on this side.
        self._inherited_stores: set[str] = set()

    def open(self, mailbox: _native.Mailbox, store_path: str | None) -> int:
        if store_path in self._inherited_stores:
            raise CheckpointConflict(
                f"this process was forked while {store_path} was in use, so it cannot open that store; "
                "fork between runs, or use multiprocessing's `spawn`"
            )
        with self._lock:
            self._service = self._service or _native.Service()
            number = next(self._numbers)
            self._service.open(number, mailbox, os.fsencode(store_path or ""))
            self._channels.add(number)
            if store_path and not is_url(store_path):
                self._stores.add(store_path)
            return number

    def tell(self, channel: int, word: bytes) -> None:
        with self._lock:
            if self._service is None or channel not in self._channels:
                raise RuntimeError("this run belongs to the parent process, or Python is exiting")
            self._service.tell(channel, word)

    def close(self, channel: int) -> None:
        with self._lock:
            if self._service is not None and channel in self._channels:
                self._channels.remove(channel)
                self._service.close(channel)

    def stop(self) -> None:
        with self._lock:
            self._service = None
            self._channels.clear()
            self._stores.clear()

    def before_fork(self) -> None:
        self._lock.acquire()
        if not self._channels:
            self.stop()

    def after_fork_in_parent(self) -> None:
        self._lock.release()

    def after_fork_in_child(self) -> None:
        self._lock = threading.RLock()
        if self._service is not None:
            self._service.abandon()
        self._inherited_stores |= self._stores
        _let_go_of(tuple(self._stores))
        self.stop()


def _let_go_of(stores: tuple[str, ...]) -> None:
    """A child that kept its copy of a lock would make the runs of a dead parent look alive."""
    if not stores:
        return
    nothing = os.open(os.devnull, os.O_RDONLY)
    for descriptor in os.listdir("/proc/self/fd"):
        with contextlib.suppress(FileNotFoundError):
            if os.readlink(f"/proc/self/fd/{descriptor}").startswith(stores):
                os.dup2(nothing, int(descriptor), inheritable=False)
    os.close(nothing)


process = _Process()
atexit.register(process.stop)
os.register_at_fork(
    before=process.before_fork,
    after_in_parent=process.after_fork_in_parent,
    after_in_child=process.after_fork_in_child,
)
