"""Values on their way to and from Nexa, in the portable JSON of src/value/portable.h."""

from __future__ import annotations

import enum
import json
import math

from . import errors
from .results import Flag, NexaOption, NexaResult, Wrapper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The one key of a map that stands for an object. The journal stores only plain data.
OBJECT_KEY = "python object"
MAX_DEPTH = 200
SIMPLE_TYPES = {type(None), bool, int, str}


class TooDeep(Exception):
    pass


def decode(text: bytes, find_handle: Callable[[dict[str, Any]], Any]) -> Any:
    revivers: dict[str, Callable[[Any], Any]] = {
        "$tuple": tuple,
        "$map": dict,
        "$float": float,
        "$ok": NexaResult.ok,
        "$err": NexaResult.err,
        "$some": NexaOption.some,
        "$none": lambda _: NexaOption.none(),
        "$error": errors.revive,
        "$handle": find_handle,
    }

    def revive(members: dict[str, Any]) -> Any:
        if len(members) == 1:
            ((mark, content),) = members.items()
            if mark in revivers:
                return revivers[mark](content)
        return members

    return json.loads(text, object_hook=revive)


def is_key(key: object) -> bool:
    if type(key) is tuple:
        return all(map(is_key, key))
    return type(key) in SIMPLE_TYPES or type(key) is float


class Encoder:
    """With `flatten`, a subclass such as Counter goes by value too, and loses its own behaviour."""

    def __init__(self, hold: Callable[[object], dict[str, Any]], flatten: bool = False) -> None:
        self.hold = hold
        self.flatten = flatten

    def encode(self, value: object) -> Any:
        try:
            return self.visit(value, 0)
        except TooDeep:
            return {OBJECT_KEY: self.hold(value)}

    def visit(self, value: Any, depth: int) -> Any:
        if type(value) in SIMPLE_TYPES:
            return value
        if depth > MAX_DEPTH:
            raise TooDeep
        if isinstance(value, Flag):
            return bool(value)
        if isinstance(value, (int, float, str)) and not isinstance(value, enum.Enum):
            return (
                value
                if not isinstance(value, float) or math.isfinite(value)
                else {"$float": str(float(value))}
            )
        if isinstance(value, Wrapper):
            return {"$" + value.variant.lower(): self.visit(value.content, depth + 1)}
        if isinstance(value, BaseException):
            return {"$error": self.visit(errors.describe(value), depth + 1)}
        if self.flatten or type(value) in (list, tuple, dict):
            if isinstance(value, list):
                return self.visit_items(value, depth + 1)
            if isinstance(value, tuple):
                return {"$tuple": self.visit_items(value, depth + 1)}
            if isinstance(value, dict) and OBJECT_KEY not in value and all(map(is_key, value)):
                return self.visit_map(value, depth + 1)
        return {OBJECT_KEY: self.hold(value)}

    def visit_items(self, items: Any, depth: int) -> list[Any]:
        return [item if type(item) in SIMPLE_TYPES else self.visit(item, depth) for item in items]

    def visit_map(self, members: dict[Any, Any], depth: int) -> dict[str, Any]:
        if all(type(key) is str and not key.startswith("$") for key in members):
            return {key: self.visit(item, depth) for key, item in members.items()}
        return {"$map": [self.visit_items(pair, depth) for pair in members.items()]}

    def patch(self, old: Any, new: Any) -> dict[str, Any]:
        """Says how `new` differs, so that a list that grows in a loop is not stored whole on each pass."""
        if type(old) is type(new) is str and len(old) > 64 and new.startswith(old):
            return {"append": new[len(old) :]}
        if type(old) is type(new) is list and len(new) >= len(old):
            changed: list[Any] = [index for index, item in enumerate(old) if not is_same(item, new[index])]
            if len(changed) * 2 < len(old):
                items = [[index, self.patch(old[index], new[index])] for index in changed]
                return {"items": items, "append": [self.encode(item) for item in new[len(old) :]]}
        if type(old) is type(new) is dict and old and is_same(list(old), list(new)[: len(old)]):
            changed = [key for key in new if key not in old or not is_same(old[key], new[key])]
            if all(map(is_key, changed)):
                return {"items": [[self.encode(key), self.patch(old.get(key), new[key])] for key in changed]}
        return {"value": self.encode(new)}


def is_same(old: Any, new: Any) -> bool:
    """Stricter than `==`, for which 1, 1.0 and True are one. It runs none of the program's code."""
    if old is new:
        return True
    if isinstance(old, BaseException):
        return isinstance(new, BaseException) and is_same(errors.describe(old), errors.describe(new))
    if type(old) is not type(new):
        return False
    if type(old) in SIMPLE_TYPES:
        return bool(old == new)
    if type(old) is float:
        return repr(old) == repr(new)
    if type(old) in (list, tuple):
        return len(old) == len(new) and all(map(is_same, old, new))
    if type(old) is dict:
        return (
            len(old) == len(new)
            and all(map(is_same, old, new))
            and all(map(is_same, old.values(), new.values()))
        )
    return isinstance(old, Wrapper) and old.variant == new.variant and is_same(old.content, new.content)
