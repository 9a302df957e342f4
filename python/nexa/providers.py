"""For models that Nexa has no adapter for."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True)
class ModelRequest:
    """One request, in the shapes of Chat Completions. Its messages are the run's own: do not change them."""

    model: str
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] = field(default_factory=list)
    timeout: float = 600.0
    stream: bool = False
    max_output_tokens: int | None = None
    response_format: dict[str, Any] | None = None
    tool_choice: str = "auto"
    provider_items: list[Any] = field(default_factory=list)
    provider_cursor: int = 0


@dataclass
class ModelReply:
    """An assistant message, in the shape of Chat Completions. The next request gets `provider_items` back."""

    message: dict[str, Any]
    input_tokens: int = 0
    output_tokens: int = 0
    usage_reported: bool = False
    provider_items: list[Any] = field(default_factory=list)
    provider_cursor: int = 0

    @property
    def text(self) -> str:
        content = self.message.get("content") or ""
        return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        return list(self.message.get("tool_calls") or ())


class Provider(Protocol):
    """Answers an agent's requests. `complete` may be `async`.

    A request is made again after a timeout, a connection error, or an exception whose `status_code` is 408,
    429 or from 500 up.
    """

    @property
    def name(self) -> str: ...

    def complete(
        self, request: ModelRequest, on_text: Callable[[str], object] | None = None
    ) -> ModelReply | Awaitable[ModelReply]: ...
