"""`Ok` and `Err`, as Python sees them."""

from __future__ import annotations

from .errors import ErrorPropagation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class NexaResult:
    """A value, or the error that came in its place."""

    __slots__ = ("_content", "_is_ok")

    def __init__(self, content: Any, is_ok: bool) -> None:
        self._content = content
        self._is_ok = is_ok

    @classmethod
    def ok(cls, value: Any = None) -> NexaResult:
        return cls(value, True)

    @classmethod
    def err(cls, error: Any) -> NexaResult:
        return cls(error, False)

    @property
    def is_ok(self) -> bool:
        return self._is_ok

    @property
    def is_err(self) -> bool:
        return not self._is_ok

    @property
    def value(self) -> Any:
        """None for an error."""
        return self._content if self._is_ok else None

    @property
    def error(self) -> Any:
        """None for a value."""
        return None if self._is_ok else self._content

    def unwrap(self) -> Any:
        """The value. Raises `ErrorPropagation` for an error."""
        if not self._is_ok:
            raise ErrorPropagation(self._content)
        return self._content

    def unwrap_or(self, default: Any) -> Any:
        return self._content if self._is_ok else default

    def unwrap_or_else(self, handler: Callable[[Any], Any]) -> Any:
        return self._content if self._is_ok else handler(self._content)

    def map(self, change: Callable[[Any], Any]) -> NexaResult:
        return self.ok(change(self._content)) if self._is_ok else self

    def map_err(self, change: Callable[[Any], Any]) -> NexaResult:
        return self if self._is_ok else self.err(change(self._content))

    def and_then(self, step: Callable[[Any], NexaResult]) -> NexaResult:
        return step(self._content) if self._is_ok else self

    def or_else(self, handler: Callable[[Any], NexaResult]) -> NexaResult:
        return self if self._is_ok else handler(self._content)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NexaResult) and (self._is_ok, self._content) == (
            other._is_ok,
            other._content,
        )

    def __repr__(self) -> str:
        return f"{'Ok' if self._is_ok else 'Err'}({self._content!r})"
