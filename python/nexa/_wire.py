"""How data goes to the runtime's thread and comes back."""

from __future__ import annotations

import dataclasses
import enum
import json
from collections.abc import Callable
from typing import Any

from .errors import revive
from .results import NexaResult

Json = dict[str, Any]


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, enum.Enum):
        return value.value
    return list(value) if isinstance(value, set | frozenset) else str(value)


to_json: Callable[[Any], str] = json.JSONEncoder(ensure_ascii=False, default=_plain).encode


def encode(word: Json) -> bytes:
    return to_json(word).encode(errors="replace")


_MARKS: dict[str, Callable[[Any], Any]] = {
    "$tuple": tuple,
    "$ok": NexaResult.ok,
    "$err": NexaResult.err,
    "$some": lambda value: value,
    "$none": lambda _: None,
    "$float": float,
    "$map": dict,
    "$error": lambda error: revive(error["kind"], error["message"]),
}


def _unmark(members: Json) -> Any:
    if len(members) != 1:
        return members
    ((key, content),) = members.items()
    return _MARKS[key](content) if key in _MARKS else members


_decoder = json.JSONDecoder(object_hook=_unmark)


def decode(note: bytes) -> Json:
    """Of the format in src/value/portable.h."""
    members: Json = _decoder.decode(note.decode(errors="replace"))
    return members
