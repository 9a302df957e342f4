"""The objects that stay here, behind Nexa's handles."""

from __future__ import annotations

import contextlib
import io
import itertools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def truth_of(value: object) -> bool:
    try:
        return bool(value)
    except Exception:
        return True


class Objects:
    def __init__(self, worker: str) -> None:
        self.worker = worker
        self.numbers = itertools.count(1)
        self.held: dict[int, Any] = {}
        self.files: dict[int, io.IOBase] = {}
        # As Nexa last heard it, since its `if` asks no questions.
        self.truths: dict[int, bool] = {}

    def hold(self, value: object) -> dict[str, Any]:
        number = next(self.numbers)
        self.held[number] = value
        self.truths[number] = truth_of(value)
        if isinstance(value, io.IOBase):
            self.files[number] = value
        return {
            "worker": self.worker,
            "number": number,
            "type": type(value).__name__,
            "true": self.truths[number],
        }

    def release(self, numbers: list[int]) -> None:
        for number in numbers:
            for table in (self.files, self.truths, self.held):
                table.pop(number, None)

    def flipped_among(self, numbers: set[int]) -> list[int]:
        flipped = [n for n in sorted(numbers) if n in self.held and truth_of(self.held[n]) != self.truths[n]]
        for number in flipped:
            self.truths[number] = not self.truths[number]
        return flipped

    def flush_files(self) -> None:
        """A recorded write must not sit in a buffer, which would die with the run."""
        for file in list(self.files.values()):
            with contextlib.suppress(OSError, ValueError):
                if file.writable():
                    file.flush()
