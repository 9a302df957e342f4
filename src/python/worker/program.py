"""What Python code sees of the Nexa program."""

from __future__ import annotations

import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from typing import Any

    from .calls import Call

    Ask = Callable[[dict[str, Any], Call | None], Any]


class Proxy:
    """Stands for a function, flow, tool or agent."""

    def __init__(self, key: str, ask: Ask, method: str | None = None) -> None:
        self._key = key
        self._ask = ask
        self._method = method
        # The last request that was given it. A thread that the code starts has no other way to its call.
        self._call: Call | None = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        question = {"call": self._key, "method": self._method, "arguments": list(arguments), "named": named}
        return self._ask(question, self._call)

    def __getattr__(self, name: str) -> Proxy:
        if name.startswith("_") or self._method is not None or self._key.startswith("<fn "):
            raise AttributeError(f"{self!r} has no attribute {name!r}")
        method = Proxy(self._key, self._ask, name)
        method._call = self._call
        return method

    def __repr__(self) -> str:
        return self._key.rpartition("#")[0]


class Secrets:
    """`nexa_secrets.get("KEY")`, `nexa_secrets["KEY"]` and `nexa_secrets.BLOCK.KEY`."""

    def __init__(self, ask: Ask, block: str | None = None) -> None:
        self._ask = ask
        self._block = block

    def get(self, key: str, default: Any = "") -> Any:
        found = self._ask({"secret": str(key), "block": self._block}, None)
        return default if found is None else found

    __getitem__ = get

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Secrets(self._ask, name) if self._block is None else self.get(name)


class RuntimeModules:
    """Lets any `src.runtime.*` module be imported. It comes last, so a real `src` package is found first."""

    def __init__(self, members: dict[str, Any]) -> None:
        self.members = members

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in ("src", "src.runtime") and not name.startswith("src.runtime."):
            return None
        from importlib.machinery import ModuleSpec

        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        vars(module).update(self.members)

    def install(self) -> None:
        sys.meta_path.append(self)
