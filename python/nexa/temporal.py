"""Nexa flows as Temporal activities. Needs `pip install nexa-runtime[temporal]`.

The workflow names the run, so when Temporal retries the activity, the run goes on instead of starting again.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from temporalio import activity, workflow
from temporalio.exceptions import ApplicationError

with workflow.unsafe.imports_passed_through():
    from . import _asyncio
    from ._channel import Cancelled, Parked
    from .client import Client, PendingItem, Report, report_of
    from .program import Flow
    from .store import StoreLike

__all__ = ["Call", "Decision", "Outcome", "Pending", "flow_activity", "run_flow"]

_LONGEST_HEARTBEAT_SECONDS = 10.0


@dataclass(frozen=True)
class Decision:
    """An answer to a pending item: the name of one of `nexa.Client`'s methods, and its keyword arguments."""

    item: str
    verb: str
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Pending:
    """What a run waits for. `kind` is approval, unknown, signal or timer."""

    id: str
    kind: str
    name: str
    arguments: Any
    # Why an outcome is unknown.
    reason: str

    def approve(self, arguments: dict[str, Any] | None = None, reason: str = "") -> Decision:
        return Decision(self.id, "approve", {"arguments": arguments, "reason": reason})

    def deny(self, reason: str = "") -> Decision:
        return Decision(self.id, "deny", {"reason": reason})

    def happened(self, result: Any) -> Decision:
        return Decision(self.id, "resolve", {"result": result})

    def failed(self, error: str) -> Decision:
        return Decision(self.id, "resolve", {"error": error})

    def never_happened(self) -> Decision:
        return Decision(self.id, "resolve", {"retry": True})


@dataclass(frozen=True)
class Call:
    """The activity's input."""

    run_id: str
    arguments: dict[str, Any] = field(default_factory=dict)
    decisions: list[Decision] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """The activity's result. A run that fails or must wait gives one too, so Temporal does not retry it."""

    run_id: str
    status: str
    result: Any
    error: str | None
    pending: list[Pending]


def flow_activity(
    flow: Flow, name: str, *, store: StoreLike | None = None
) -> Callable[[Call], Awaitable[Outcome]]:
    """An activity of that name, for a `Worker`. Every worker of its task queue must reach the same store."""
    client = Client(store)

    @activity.defn(name=name)
    async def run(call: Call) -> Outcome:
        beating = asyncio.create_task(_beat(call.run_id))
        try:
            for decision in call.decisions:
                await asyncio.to_thread(_decide, client, call.run_id, decision)
            work, _ = flow._prepare((), call.arguments, call.run_id)
            return _outcome_of(report_of(await _asyncio.drive(work, client.path, None, _way_to_stop)))
        except ValueError as refusal:
            raise ApplicationError(str(refusal), type="Refusal", non_retryable=True) from refusal
        finally:
            beating.cancel()

    return run


async def run_flow(
    name: str,
    key: str,
    arguments: dict[str, Any] | None = None,
    *,
    decisions: Sequence[Decision] = (),
    **options: Any,
) -> Outcome:
    """In a workflow: starts the run that it calls `key`, or goes on with it.

    The run stays the same when the workflow is retried or reset, or continues as new. `options` go to
    `execute_activity`.
    """
    if workflow.info().cron_schedule:
        # All of its firings have the same first run id, so all but the first would do nothing.
        raise ApplicationError(
            "a cron workflow cannot name its runs; start it from a Schedule",
            type="Refusal",
            non_retryable=True,
        )
    call = Call(f"{workflow.info().first_execution_run_id}/{key}", arguments or {}, list(decisions))
    defaults: dict[str, Any] = {
        "start_to_close_timeout": timedelta(days=1),
        "heartbeat_timeout": timedelta(seconds=30),
        "cancellation_type": workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    }
    outcome: Outcome = await workflow.execute_activity(
        name, call, result_type=Outcome, **(defaults | options)
    )
    return outcome


async def _beat(run_id: str) -> None:
    timeout = activity.info().heartbeat_timeout
    pause = (
        min(timeout.total_seconds() / 3, _LONGEST_HEARTBEAT_SECONDS)
        if timeout
        else _LONGEST_HEARTBEAT_SECONDS
    )
    while True:
        activity.heartbeat(run_id)
        await asyncio.sleep(pause)


def _way_to_stop() -> BaseException:
    """Only the workflow's wish ends the run. After a timeout or a shutdown, the next attempt goes on."""
    details = activity.cancellation_details()
    return Cancelled() if details is not None and details.cancel_requested else Parked()


def _decide(client: Client, run_id: str, decision: Decision) -> None:
    methods: dict[str, Callable[..., Report]] = {
        "approve": client.approve,
        "deny": client.deny,
        "resolve": client.resolve,
    }
    if decision.verb not in methods:
        raise ValueError(f"a decision is to approve, deny or resolve, not to {decision.verb}")
    try:
        methods[decision.verb](run_id, decision.item, **decision.details)
    except ValueError:
        # An earlier attempt, or an operator, may have answered the item already.
        if any(item.id == decision.item for item in client.show(run_id).pending):
            raise


def _outcome_of(report: Report) -> Outcome:
    def pending(item: PendingItem) -> Pending:
        return Pending(item.id, item.kind, item.name, item.arguments, item.reason)

    return Outcome(
        report.run_id, str(report.status), report.result, report.error, list(map(pending, report.pending))
    )
