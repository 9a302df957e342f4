"""What a run may ask of Python: its tools' bodies, and standard input and output."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TextIO

from ._transport import is_transport_error
from ._wire import Json, to_json
from .errors import ToolError, ToolOutcomeUnknown, revive
from .results import NexaResult
from .tools import HostTool, idempotency_keys


def _message_of(error: BaseException) -> str:
    try:
        return str(error) or type(error).__name__
    except Exception:
        return type(error).__name__


@dataclass
class Job:
    """One call of Python code for a run."""

    host: Host
    call: Json
    function: Callable[[], Any]
    # It may be called on an event loop's own thread.
    never_blocks: bool = False
    is_write: bool = False
    # Turns what the function gave into the call's result.
    finish: Callable[[Any], Any] = lambda value: value

    @property
    def number(self) -> int:
        return int(self.call["call"])

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        token = idempotency_keys.set(f"{self.call['key']}-{count}" for count in itertools.count(1))
        try:
            yield
        finally:
            idempotency_keys.reset(token)

    def succeed(self, value: Any) -> Json:
        if isinstance(value, NexaResult):
            if value.is_err:
                return {"error": {"kind": "ToolError", "message": str(value.error), "bases": []}}
            value = value.value
        value = self.finish(value)
        try:
            return {"json": to_json(value)}
        except Exception:
            # A tool that has done its work must not be reported as failed.
            return {"json": to_json(repr(value))}

    def fail(self, error: BaseException) -> Json:
        import logging

        logging.getLogger("nexa").info("`%s` raised", self.call["name"], exc_info=error)
        self.host.raised = error
        kind, message = type(error).__name__, _message_of(error)
        if not isinstance(error, Exception) and not self.is_write:
            return {} if isinstance(error, KeyboardInterrupt | SystemExit) else {"unknown": kind}
        is_in_doubt = isinstance(error, ToolOutcomeUnknown) or is_transport_error(error)
        if self.is_write and (is_in_doubt or not isinstance(error, Exception)):
            return {"unknown": kind if message == kind else f"{kind}: {message}"}
        bases = [base.__name__ for base in type(error).__mro__[1:-2]]
        if self.call["purpose"] == "model" and _is_passing(error):
            bases.append("ConnectionError")
        return {"error": {"kind": kind, "message": message, "bases": bases}}


def _is_passing(error: BaseException) -> bool:
    status = getattr(error, "status_code", None)
    return is_transport_error(error) or (isinstance(status, int) and (status in (408, 429) or status >= 500))


class Host:
    def __init__(
        self, tools: Mapping[str, HostTool], output: TextIO | None = None, warnings: TextIO | None = None
    ) -> None:
        self.tools = tools
        # The last exception of its code, which may be the one that ends the run.
        self.raised: BaseException | None = None
        self._output = output
        self._warnings = warnings

    def take_note(self, note: Json) -> None:
        if "output" in note:
            print(note["output"], end="", file=self._output, flush=True)
        elif "warning" in note:
            print(note["warning"], end="", file=self._warnings or sys.stderr, flush=True)

    def job_for(self, call: Json) -> Job | None:
        """None if the run has to go on elsewhere."""
        purpose, name = call["purpose"], call["name"]
        if purpose == "line":
            return Job(
                self, call, sys.stdin.readline, finish=lambda line: line.rstrip("\r\n") if line else None
            )
        tool = self.tools.get(name)
        function = None if tool is None else tool.function_for(purpose)
        if tool is None or function is None:
            return self._job_without_function(call)
        job = Job(
            self,
            call,
            lambda: function(**tool.convert(call["arguments"])),
            never_blocks=inspect.iscoroutinefunction(function),
            is_write=purpose == "tool" and tool.effect != "read",
        )
        if purpose == "approval":
            job.finish = lambda verdict: verdict is None or bool(verdict)
        return job

    def _job_without_function(self, call: Json) -> Job | None:
        def refuse() -> None:
            raise ToolError(f"this process has no {call['purpose']} function for `{call['name']}`")

        # Without the first, an approval is needed; without the second, a resolution.
        return Job(self, call, refuse) if call["purpose"] in ("approval", "reconcile") else None

    def exception_for(self, error: Json) -> Exception:
        """For a run's error: the exception that caused it, with its traceback, if that was raised here."""
        raised = self.raised
        is_own = isinstance(raised, Exception) and f"{error['kind']}: {error['message']}".endswith(
            f"{type(raised).__name__}: {_message_of(raised)}"
        )
        exception = (
            raised if is_own and isinstance(raised, Exception) else revive(error["kind"], error["message"])
        )
        for frame in error["trace"]:
            if place := frame["location"]:
                exception.add_note(
                    f"  in {frame['function']} at {place['file']}:{place['line']}:{place['column']}"
                )
        return exception
