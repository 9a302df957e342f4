"""Nexa's Result and Option, as Python code sees them."""

from __future__ import annotations

# Importing `typing` would add several milliseconds to every start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class ToolOutcomeUnknown(RuntimeError):
    """Raise it when a side effect may have happened or not. The run then waits for an operator."""


class Flag(int):
    """A test that may be read or called, as `is_ok` may in Nexa."""

    def __call__(self) -> bool:
        return bool(self)

    def __repr__(self) -> str:
        return repr(bool(self))


class Wrapper:
    def __init__(self, variant: str, content: Any = None) -> None:
        self.variant = variant
        self.content = content

    def __bool__(self) -> bool:
        return self.variant in ("Ok", "Some")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Wrapper) and (self.variant, self.content) == (other.variant, other.content)

    def __repr__(self) -> str:
        return "None" if self.variant == "None" else f"{self.variant}({self.content!r})"

    @property
    def value(self) -> Any:
        return self.content if self else None

    @property
    def error(self) -> Any:
        return None if self else self.content

    def unwrap(self) -> Any:
        if self:
            return self.content
        raise self.content if isinstance(self.content, Exception) else ValueError(f"unwrap() of {self!r}")

    def unwrap_or(self, default: Any) -> Any:
        return self.content if self else default

    def unwrap_or_else(self, recover: Callable[..., Any]) -> Any:
        return self.content if self else self.or_else(recover)

    def map(self, change: Callable[[Any], Any]) -> Wrapper:
        return type(self)(self.variant, change(self.content)) if self else self

    def and_then(self, step: Callable[[Any], Any]) -> Any:
        return step(self.content) if self else self

    def or_else(self, recover: Callable[..., Any]) -> Any:
        if self:
            return self
        return recover(self.content) if self.variant == "Err" else recover()


class NexaResult(Wrapper):
    is_ok = property(lambda self: Flag(bool(self)))
    is_err = property(lambda self: Flag(not self))

    @staticmethod
    def ok(value: Any = None) -> NexaResult:
        return NexaResult("Ok", value)

    @staticmethod
    def err(error: Any) -> NexaResult:
        return NexaResult("Err", error)

    def map_err(self, change: Callable[[Any], Any]) -> NexaResult:
        return self if self else NexaResult.err(change(self.content))


class NexaOption(Wrapper):
    is_some = property(lambda self: Flag(bool(self)))
    is_none = property(lambda self: Flag(not self))

    @staticmethod
    def some(value: Any) -> NexaOption:
        return NexaOption("Some", value)

    @staticmethod
    def none() -> NexaOption:
        return NexaOption("None")

    def to_result(self, error: Any = None) -> NexaResult:
        return NexaResult.ok(self.content) if self else NexaResult.err(error)
