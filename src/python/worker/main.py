"""Carries out Nexa's requests."""

from __future__ import annotations

import builtins
import contextlib
import json
import operator
import os
import sys
import time

from . import errors, tools, values
from .blocks import NO_VALUE, block_of, names_read
from .calls import Call, Switchboard, to_json
from .objects import Objects
from .program import Proxy, RuntimeModules, Secrets
from .results import NexaOption, NexaResult, ToolOutcomeUnknown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

    Record = dict[str, Any]

OPERATIONS: dict[str, Callable[..., Any]] = {
    "getattr": getattr,
    "setattr": setattr,
    "str": str,
    "list": list,
    "slice": lambda items, *bounds: items[slice(*bounds)],
}
# Nexa's own builtins of these names give lists, so they do so for a Python object too.
LIST_MAKERS = {"enumerate", "filter", "map", "range", "reversed", "set", "zip"}
# What `os.environ` keeps its variables in. Decoding them all would take longer than most blocks do.
RAW_ENVIRONMENT: dict[bytes, bytes] = vars(os.environ)["_data"]


def process_settings() -> tuple[str, dict[bytes, bytes]]:
    try:
        return os.getcwd(), RAW_ENVIRONMENT.copy()
    except FileNotFoundError:
        return "", RAW_ENVIRONMENT.copy()  # A block has removed the folder that it was in.


def decoded(environment: dict[bytes, bytes]) -> dict[str, str]:
    return {os.fsdecode(name): os.fsdecode(value) for name, value in environment.items()}


def statements_since(before: tuple[str, dict[bytes, bytes]]) -> list[str]:
    """What a later worker must run to have the same folder and environment."""
    if (after := process_settings()) == before:
        return []
    old_folder, old, folder, new = before[0], decoded(before[1]), after[0], decoded(after[1])
    changes = [f"os.chdir({folder!r})"] if folder != old_folder else []
    changes += [f"os.environ[{name!r}] = {value!r}" for name, value in new.items() if old.get(name) != value]
    changes += [f"os.environ.pop({name!r}, None)" for name in old.keys() - new.keys()]
    # Equal statements are kept only once, but a folder may be entered a second time.
    return [f"import os; {change}  # {time.time_ns()}" for change in changes]


class Worker:
    def __init__(self, channel: BinaryIO, setup: Record) -> None:
        self.board = Switchboard(channel, self.perform)
        self.objects = Objects(setup["worker"])
        self.has_network = not setup["is_confined"]
        self.proxies: dict[str, Proxy] = {}
        # The namespaces of blocks that ran in an earlier worker, by their number.
        self.restored: dict[int, Record] = {}
        self.presets: Record = {
            "os": os,
            "sys": sys,
            "time": time,
            "json": json,
            "nexa_secrets": Secrets(self.ask),
            "NexaResult": NexaResult,
            "NexaOption": NexaOption,
            "ToolOutcomeUnknown": ToolOutcomeUnknown,
        }
        self.tools = tools.Loader(self.presets)
        RuntimeModules(self.presets).install()
        builtins.input = self.input
        self.first_path = sys.path[:]
        sys.path[:0] = setup["path"]
        for statement in setup["imports"]:
            # If it matters, it fails again where its name is used.
            with contextlib.suppress(Exception):
                exec(statement, {})

    def perform(self, call: Call, text: bytes) -> bytes:
        result: Record = {}
        request: Record = {}
        used: set[int] = set()
        try:
            request = self.decode(text, call, used)
            self.objects.release(request["release"])
            if "code" in request:
                self.run_block(request, self.decode(text, call, used)["variables"], result)
            else:
                encoder = values.Encoder(self.hold, flatten="tool" in request)
                result["returned"] = encoder.encode(self.evaluate(request))
        except SystemExit as stop:
            is_status = stop.code is None or isinstance(stop.code, int)
            result["exit"] = int(stop.code or 0) if is_status else str(stop.code)
        except BaseException as error:
            self.report(error, request, result)
        self.objects.flush_files()
        if flipped := self.objects.flipped_among(used):
            result["flipped"] = flipped
        return to_json(result)

    def report(self, error: BaseException, request: Record, result: Record) -> None:
        if isinstance(error, NameError) and error.name in request.get("lost", ()):
            error = errors.Abandoned(
                f"it went on to use `{error.name}`, which an earlier Python process held"
            )
        fields = errors.describe(error)
        fields["message"] += errors.place_of_mistake(error, request.get("code", ""))
        result["error"] = {"$error": values.Encoder(self.hold).encode(fields)}
        if errors.leaves_outcome_unknown(error, self.has_network):
            is_ours = isinstance(error, errors.Abandoned)
            result["doubt"] = str(error) if is_ours else f"it raised {fields['kind']}: {fields['message']}"

    def evaluate(self, request: Record) -> Any:
        if "names_read_by" in request:
            return sorted(names_read(block_of(request["names_read_by"]).code))
        if "signature" in request:
            return tools.describe(request["signature"], request["file"], request["source"])
        if "tool" in request:
            return self.tools.call(request["tool"], request["file"], request["source"], request["named"])
        arguments = request.get("arguments")
        if "operation" in request:
            target = OPERATIONS.get(request["operation"]) or getattr(operator, request["operation"])
        elif "method" in request:
            receiver, *arguments = request["arguments"]
            target = receiver if request["method"] == "__call__" else getattr(receiver, request["method"])
        else:
            first, *rest = request["name"].split(".")
            target = self.presets.get(first) or getattr(builtins, first)
            for name in rest:
                target = getattr(target, name)
        result: Any = target if arguments is None else target(*arguments, **request.get("named", {}))
        return list(result) if request.get("name") in LIST_MAKERS else result

    def new_namespace(self, variables: Record) -> Record:
        return {"__name__": "__main__", "__builtins__": builtins, **self.presets, **variables}

    def run_block(self, request: Record, originals: Record, result: Record) -> None:
        """`originals` is a second copy of the variables, which shows what the block changed."""
        block = block_of(request["code"])
        namespace = self.new_namespace({**request["declarations"], **request["variables"]})
        before = self.new_namespace({**request["declarations"], **originals})
        settings = process_settings()
        try:
            returned = block.run(namespace)
            if returned is not NO_VALUE:
                result["returned"] = values.Encoder(self.hold, flatten=True).encode(returned)
        finally:
            self.add_changes(request["code"], before, dict(namespace), result)
            if statements := [*statements_since(settings), *block.imports]:
                result["imports"] = statements
                result["path"] = [str(folder) for folder in sys.path if folder not in self.first_path]

    def add_changes(self, code: str, before: Record, after: Record, result: Record) -> None:
        encoder = values.Encoder(self.hold)
        for name, value in after.items():
            if name.startswith("__") or (name in before and values.is_same(before[name], value)):
                continue
            patch = encoder.patch(before.get(name), value)
            result.setdefault("changes", {})[name] = patch
            is_object = isinstance(patch.get("value"), dict) and values.OBJECT_KEY in patch["value"]
            needs = block_of(code).outside_needs(name) if is_object else None
            if needs is not None:
                patch["needs"] = sorted(needs)

    def hold(self, value: object) -> Record:
        if isinstance(value, Proxy) and value._method is None:
            return {"proxy": value._key}
        return self.objects.hold(value)

    def decode(self, text: bytes, call: Call, used: set[int]) -> Any:
        def find_handle(handle: Record) -> Any:
            if "number" in handle:
                used.add(handle["number"])
                return self.objects.held[handle["number"]]
            if "builtin" in handle:
                return getattr(builtins, handle["builtin"])
            if "proxy" in handle:
                proxy = self.proxies.setdefault(handle["proxy"], Proxy(handle["proxy"], self.ask))
                proxy._call = call
                return proxy
            if "lost" in handle:
                raise errors.Abandoned(f"it was given {handle['lost']}, which an earlier Python process held")
            return self.restore(handle)

        return values.decode(text, find_handle)

    def restore(self, handle: Record) -> Any:
        namespace = self.restored.get(handle["block"])
        if namespace is None:
            namespace = self.restored[handle["block"]] = self.new_namespace(handle["variables"])
            for definition in block_of(handle["source"]).definitions:
                try:
                    exec(definition, namespace)
                except Exception as error:
                    namespace.setdefault("__failure__", f"{type(error).__name__}: {error}")
        if handle["name"] not in namespace:
            reason = namespace.get("__failure__", "its statement no longer binds it")
            raise RuntimeError(
                f"`{handle['name']}` could not be defined again in a new Python process: {reason}"
            )
        return namespace[handle["name"]]

    def ask(self, question: Record, likely_call: Call | None) -> Any:
        call = getattr(self.board.local, "call", None)
        if call is None:
            call = likely_call if likely_call and not likely_call.is_over else self.board.current()
        if call is None or os.getpid() != self.board.process_id:
            raise RuntimeError("the Nexa program can be called only while a block runs, and in its process")
        answer = self.board.ask(call, to_json(values.Encoder(self.hold).encode(question)))
        reply = self.decode(answer, call, set())
        if "error" in reply:
            raise reply["error"]
        return reply["value"]

    def input(self, prompt: object = "", /) -> str:
        sys.stdout.write(str(prompt))
        line: str | None = self.ask({"input": True}, None)
        if line is None:
            raise EOFError("EOF when reading a line")
        return line


def serve(channel: BinaryIO) -> None:
    # Nexa's integers have a limit of their own, far above Python's for turning them into text.
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    worker = Worker(channel, json.loads(channel.readline()))
    worker.board.send("ready", 0, b"null")
    worker.board.serve()
