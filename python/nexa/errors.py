"""The exceptions that Nexa raises, and those that tools raise for it."""

from __future__ import annotations

import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .client import Report
    from .program import Diagnostics
    from .state import RunState, RunStatus


class NexaError(Exception):
    """An error of a Nexa program that has no Python class. `kind` is its name there."""

    def __init__(self, message: str, kind: str = "Exception") -> None:
        super().__init__(message)
        self.kind = kind


class AgentError(Exception):
    """An agent call failed."""


class ProviderError(AgentError):
    """No model gave a usable reply."""


class JudgeError(AgentError):
    """A judgment, such as `semantic_if`, could not be made."""


class NexaQuotaExceededError(AgentError):
    """A budget of requests, tool calls or tokens is used up."""


class NexaTimeoutError(TimeoutError):
    """A call took longer than its timeout."""


class ToolError(Exception):
    """A tool cannot be run, or the model kept calling it wrongly."""


class ValidationError(ValueError):
    """The answer was still invalid after the corrections."""


class ContractViolation(Exception):
    """A `requires` or `ensures` did not hold."""


class ToolOutcomeUnknown(RuntimeError):
    """For a tool to raise when its effect may or may not have happened. The run waits for a resolution."""


class CheckpointConflict(RuntimeError):
    """Someone else has the run, or has changed it since this state was loaded. Nothing was harmed."""


class RunFault(RuntimeError):
    """The store failed, or the journal disagrees with the program. The run can be resumed later."""


class ErrorPropagation(Exception):
    """`unwrap` met an error, which is `error`."""

    def __init__(self, error: object) -> None:
        super().__init__(error)
        self.error = error


class RunStopped(RuntimeError):
    """A run gave no value, because it was cancelled or must wait. `state` says where it stands."""

    def __init__(self, message: str, state: RunState | Report | None = None) -> None:
        super().__init__(message)
        self.state = state
        self.status: RunStatus | None = None if state is None else state.status


class ParallelRunError(RuntimeError):
    """One of the runs of `run_many` did not complete. `states` has them all, in order."""

    def __init__(self, message: str, states: list[RunState] | None = None) -> None:
        super().__init__(message)
        self.states = states or []


class CompilationError(ValueError):
    """A program has errors."""

    def __init__(self, message: str, diagnostics: Diagnostics | None = None) -> None:
        super().__init__(message)
        self.diagnostics = diagnostics


def revive(kind: str, message: str) -> Exception:
    """The Python exception for one of Nexa's errors."""
    known = globals().get(kind) or getattr(builtins, kind, None)
    is_plain = isinstance(known, type) and issubclass(known, Exception) and known is not Exception
    # Those two families cannot be made from a message alone.
    if known is not None and is_plain and not issubclass(known, UnicodeError | ExceptionGroup):
        error: Exception = known(message)
        return error
    return NexaError(message, kind)
