"""An agent call's limits, and where it stands."""

from __future__ import annotations

import copy
import math
import os
import time
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

from ._wire import Json


class RunStatus(StrEnum):
    RUNNING = "running"
    WAITING_APPROVAL = "waiting_approval"
    OUTCOME_UNKNOWN = "outcome_unknown"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    TIMED_OUT = "timed_out"
    BUDGET_EXHAUSTED = "budget_exhausted"
    # Only in a `Report`: waiting for a signal or a timer; and unfinished, with no process at work on it.
    WAITING = "waiting"
    INTERRUPTED = "interrupted"

    @property
    def is_final(self) -> bool:
        return self in ("completed", "failed", "cancelled", "timed_out", "budget_exhausted")


def _check_count(name: str, value: object, least: int) -> None:
    if type(value) is not int or not least <= value < 2**53:
        raise ValueError(f"`{name}` must be a whole number from {least} up, not {value!r}")


@dataclass(frozen=True)
class RunConfig:
    """What one agent call may spend. They hold over all its resumptions.

    timeout: Seconds at work. Time spent waiting for a person, or dead, is not counted.
    max_model_calls: Requests, with retries and corrections.
    max_tool_calls: Executions. Denied calls are free.
    max_tokens: Input and output together.
    retries: For each request that fails in passing; and, apart from those, corrections in the whole call.
    max_tool_output_chars: A longer result is kept in `artifact_directory`, where the model can read it.
    """

    timeout: float = 600.0
    max_model_calls: int = 20
    max_tool_calls: int = 10
    max_tokens: int | None = None
    retries: int = 2
    max_tool_output_chars: int = 16000
    artifact_directory: str | os.PathLike[str] = ".nexa/artifacts"

    def __post_init__(self) -> None:
        if type(self.timeout) not in (int, float) or not 0 < self.timeout < math.inf:
            raise ValueError(f"`timeout` must be a finite number of seconds above 0, not {self.timeout!r}")
        least = {"max_model_calls": 1, "max_tool_calls": 0, "retries": 0, "max_tool_output_chars": 256}
        for name in least:
            _check_count(name, getattr(self, name), least[name])
        if self.max_tokens is not None:
            _check_count("max_tokens", self.max_tokens, 1)
        object.__setattr__(self, "artifact_directory", os.path.abspath(self.artifact_directory))


@dataclass
class RunState:
    """Where an agent call stands. Resuming it with `execute(state=...)` changes it in place.

    `messages` and `pending_calls` have the shapes of Chat Completions. `tool_journal` and `approvals` go by
    call id. `output` is the text of the answer, and `value` what `run` would have given for it.
    """

    run_id: str = field(default_factory=lambda: os.urandom(16).hex())
    schema_version: int = 1
    revision: int = 0
    config: Json = field(default_factory=dict)
    definition_hash: str = ""
    metadata: Json = field(default_factory=dict)
    agent_name: str = ""
    model: str = ""
    provider: str = "chat"
    status: RunStatus = RunStatus.RUNNING
    messages: list[Json] = field(default_factory=list)
    provider_items: list[Any] = field(default_factory=list)
    provider_cursor: int = 0
    model_calls: int = 0
    tool_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usage_reported: bool = False
    output: str = ""
    error: str | None = None
    pending_calls: list[Json] = field(default_factory=list)
    tool_journal: dict[str, Json] = field(default_factory=dict)
    approvals: dict[str, bool] = field(default_factory=dict)
    events: list[Json] = field(default_factory=list)
    created_at: float = field(default_factory=time.time)
    elapsed: float = 0.0

    def __post_init__(self) -> None:
        self.status = RunStatus(self.status)
        # Set by the `execute` that gives a completed state. It is not saved.
        self.value: Any = None
        self._link = Link()

    def __repr__(self) -> str:
        return f"<RunState {self.run_id} of {self.agent_name}: {self.status} {self.error or self.output!r}>"

    @property
    def success(self) -> bool:
        return self.status == RunStatus.COMPLETED

    def to_dict(self) -> Json:
        """A copy as plain JSON data, from which the run can go on without any store."""
        return copy.deepcopy(self._fields())

    def _fields(self) -> Json:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {"status": str(self.status)}

    @classmethod
    def from_dict(cls, data: Json) -> RunState:
        """Raises a ValueError for what `to_dict` cannot have given."""
        if unknown := set(data) - {each.name for each in fields(cls)}:
            raise ValueError(f"a RunState has no {', '.join(sorted(map(repr, unknown)))}")
        state = cls(**copy.deepcopy(data))
        state._check()
        return state

    def _check(self) -> None:
        self.status = RunStatus(self.status)
        if type(self.schema_version) is not int or self.schema_version != 1:
            raise ValueError(f"only `schema_version` 1 can be read, not {self.schema_version!r}")
        for name, blank in RunState()._fields().items():
            if type(blank) is int:
                _check_count(name, getattr(self, name), 0)
            elif isinstance(blank, str | list | dict) and not isinstance(getattr(self, name), type(blank)):
                raise ValueError(f"`{name}` must be a {type(blank).__name__}")
        if any(type(decision) is not bool for decision in self.approvals.values()):
            raise ValueError("an approval must be True or False")
        if self.provider_cursor > len(self.messages):
            raise ValueError("`provider_cursor` lies beyond the messages")
        for call_id, entry in self.tool_journal.items():
            if not isinstance(entry, dict) or entry.get("status") not in ("started", "completed"):
                raise ValueError(f"the journal entry of `{call_id}` is neither started nor completed")
        try:
            RunConfig(**self.config)
        except TypeError as error:
            raise ValueError(f"`config` is invalid: {error}") from None

    def approve(self, call_id: str, approved: bool = True) -> None:
        """Decides a pending call. Nothing runs until the state is resumed."""
        if type(approved) is not bool:
            raise TypeError(f"an approval must be True or False, not {approved!r}")
        if self.status != RunStatus.WAITING_APPROVAL:
            raise ValueError(f"run {self.run_id} waits for no approval: it is {self.status}")
        self._check_is_pending(call_id)
        self.approvals[call_id] = approved

    def resolve_tool(self, call_id: str, content: str, *, success: bool) -> None:
        """Says what became of a call whose outcome is unknown. The model is given `content` as its result."""
        if type(success) is not bool or not isinstance(content, str):
            raise TypeError("`content` must be text, and `success` True or False")
        self._check_is_pending(call_id)
        if call_id not in self._calls_in_doubt():
            raise ValueError(f"the outcome of call `{call_id}` is not unknown")
        self.tool_journal[call_id] |= {
            "status": "completed",
            "content": content,
            "success": success,
            "sandboxed": False,
        }
        self.status, self.error = RunStatus.RUNNING, None
        self._add_event("tool_resolved", call_id=call_id)

    def _check_is_pending(self, call_id: str) -> None:
        if all(call["id"] != call_id for call in self.pending_calls):
            raise ValueError(f"run {self.run_id} has no pending call `{call_id}`")

    def _calls_in_doubt(self) -> list[str]:
        return [call_id for call_id, entry in self.tool_journal.items() if entry["status"] == "started"]

    def _add_event(self, name: str, **details: Any) -> Json:
        self.events.append({"sequence": len(self.events), "event": name, "run_id": self.run_id, **details})
        return self.events[-1]


@dataclass
class Link:
    """How a state is tied to a journal."""

    # The store that it was last saved in, or loaded from.
    saved_in: str | None = field(default=None, repr=False)
    # The store whose journal it is a view of, and how many of that journal's events it has had.
    journal_in: str | None = field(default=None, repr=False)
    events_told: int = 0
    # Whether a run is writing that journal for it now.
    is_live: bool = False
    # The turn's input, if that is known.
    arguments: list[str] | None = None
    # The validated answer of a completed run, as JSON data.
    answer: Any = None
