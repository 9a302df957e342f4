"""Drives a call from an asyncio task, with no thread of its own."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import threading
from collections.abc import Callable, Iterator
from typing import ClassVar, TypeVar

from . import _native
from ._channel import CANCEL_POLL_SECONDS, Cancelled, Channel, Parked, Steps
from ._host import Job

T = TypeVar("T")


class _Switchboard:
    """The one mailbox of an event loop, so that a thousand calls need no thousand descriptors."""

    _by_loop: ClassVar[dict[asyncio.AbstractEventLoop, _Switchboard]] = {}

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.mailbox = _native.Mailbox()
        self._loop = loop
        self._lines: dict[int, tuple[Channel, asyncio.Event]] = {}

    @classmethod
    def of_running_loop(cls) -> _Switchboard:
        loop = asyncio.get_running_loop()
        return cls._by_loop.get(loop) or cls(loop)

    @contextlib.contextmanager
    def connect(self, channel: Channel) -> Iterator[asyncio.Event]:
        if not self._lines:
            self._by_loop[self._loop] = self
            self._loop.add_reader(self.mailbox.fileno(), self._deliver)
        self._lines[channel.number] = (channel, arrival := asyncio.Event())
        try:
            yield arrival
        finally:
            del self._lines[channel.number]
            if not self._lines:
                del self._by_loop[self._loop]
                self._loop.remove_reader(self.mailbox.fileno())

    def _deliver(self) -> None:
        for number, note in self.mailbox.take():
            if number in self._lines:
                channel, arrival = self._lines[number]
                channel.notes.append(note)
                arrival.set()


async def drive(
    work: Callable[[Channel], Steps[T]],
    store_path: str | None,
    cancel: threading.Event | None,
    way_to_stop: Callable[[], BaseException] = Cancelled,
) -> T:
    jobs: set[asyncio.Task[None]] = set()

    def start_job(channel: Channel, job: Job) -> None:
        task = asyncio.create_task(_perform(channel, job))
        jobs.add(task)
        task.add_done_callback(jobs.discard)

    switchboard = _Switchboard.of_running_loop()
    channel = Channel(switchboard.mailbox, store_path, cancel, start_job)
    try:
        with switchboard.connect(channel) as arrival:
            return await _follow(channel, work(channel), arrival, way_to_stop)
    finally:
        channel.close()
        for task in jobs:
            task.cancel()


async def _follow(
    channel: Channel, steps: Steps[T], arrival: asyncio.Event, way_to_stop: Callable[[], BaseException]
) -> T:
    cancellation: asyncio.CancelledError | None = None
    try:
        next(steps)
        while True:
            try:
                await _wait(arrival, is_polling=channel.cancel is not None)
            except asyncio.CancelledError as error:
                cancellation = error
                if channel.cancel is not None:
                    channel.cancel.set()
                steps.throw(way_to_stop())
            else:
                next(steps)
    except StopIteration as finished:
        result: T = finished.value
    except (Cancelled, Parked) as error:
        channel.interruption = error
    if interruption := cancellation or channel.interruption:
        raise interruption
    return result


async def _wait(arrival: asyncio.Event, is_polling: bool) -> None:
    timer = asyncio.get_running_loop().call_later(CANCEL_POLL_SECONDS, arrival.set) if is_polling else None
    try:
        await arrival.wait()
    finally:
        arrival.clear()
        if timer is not None:
            timer.cancel()


async def _perform(channel: Channel, job: Job) -> None:
    try:
        with job.scope():
            value = job.function() if job.never_blocks else await asyncio.to_thread(job.function)
            if inspect.isawaitable(value):
                value = await value
        outcome = job.succeed(value)
    except BaseException as error:
        channel.fail(job, error)
    else:
        channel.answer(job, outcome)
