"""Keeps a RunState in step with a run. Only what is new is sent, so a step costs the same at any length."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from ._wire import Json
from .state import RunState, RunStatus

# The errors that end an agent call in a status of their own.
_STATUS_OF_ERROR = {
    "NexaTimeoutError": RunStatus.TIMED_OUT,
    "NexaQuotaExceededError": RunStatus.BUDGET_EXHAUSTED,
}


class Follower:
    def __init__(self, state: RunState, listener: Callable[[Json], None] | None = None) -> None:
        """Without a listener, it follows a replay, whose events have no time."""
        self.state = state
        self._listener = listener
        self._started_at = time.monotonic() - state.elapsed
        self._asked = {event["call_id"] for event in state.events if event["event"] == "approval_requested"}
        self._earlier_doubts = state._calls_in_doubt()
        self._unattached: deque[Json] = deque()
        # What the listener raised. It is called no more, but the state must not be left half changed.
        self._failure: BaseException | None = None

    @property
    def system_count(self) -> int:
        return int(bool(self.state.messages) and self.state.messages[0]["role"] == "system")

    def position(self) -> Json:
        told = len(self.state.messages) - self.system_count
        return {"messages_told": told, "events_told": self.state._link.events_told}

    def resume(self) -> None:
        self.state.status, self.state.error = RunStatus.RUNNING, None
        self._emit("run_resumed")
        self._raise_failure()

    def take(self, news: Json) -> None:
        """A message is attached with the event that made it, so each event sees the state of its moment."""
        state = self.state
        if news["system"] is not None:
            state.messages[: self.system_count] = [{"role": "system", "content": news["system"]}]
        state.model, state.provider, state.output = news["model"], news["provider"], news["output"]
        state._link.events_told += len(news["events"])
        self._unattached.extend(news["messages"])
        finished = {event["call_id"] for event in news["events"] if event["event"] == "tool_completed"}
        for event in news["events"]:
            while self._unattached and not _has_own_event(self._unattached[0], finished):
                self._attach()
            if not state.events and event["event"] != "cache_hit":
                self._emit("run_started")
            getattr(self, f"_on_{event['event']}")(event)
        while self._unattached:
            self._attach()
        self._raise_failure()

    def end(self, report: Json) -> None:
        state, error = self.state, report["error"]
        status = RunStatus(report["status"])
        if status in (RunStatus.RUNNING, RunStatus.INTERRUPTED):
            return
        state.status = _STATUS_OF_ERROR.get(error["kind"], status) if error else status
        state.error = f"{error['kind']}: {error['message']}" if error else report["stop_reason"] or None
        if not state.events:
            self._emit("run_started")
        if status.is_final:
            # No run ends with a call of its own in doubt, so these were called off before they began.
            for call_id in set(state._calls_in_doubt()).difference(self._earlier_doubts):
                del state.tool_journal[call_id]
        for item in report["pending"]:
            self._note_pending(item)
        if state.success:
            state._link.answer = report["result"]
            self._emit("run_completed")
        elif status != RunStatus.WAITING_APPROVAL:
            self._emit("run_stopped", status=str(state.status), error=state.error)
        self._raise_failure()

    def _note_pending(self, item: Json) -> None:
        call = item["tool_call"]
        if item["kind"] == "unknown":
            self.state.error = (
                f"call `{call['id']}` of `{call['name']}` has an unknown outcome: {item['reason']}"
            )
        elif item["kind"] == "approval":
            self._ask(call["id"], call["name"])

    def _ask(self, call_id: str, tool: str) -> None:
        if call_id not in self._asked:
            self._asked.add(call_id)
            self._emit("approval_requested", call_id=call_id, tool=tool)
        elif self.state.status == RunStatus.WAITING_APPROVAL:
            # It was resumed without a decision. Only an event gets the status saved again.
            self._emit("run_stopped", status=str(self.state.status), error=None)

    def _on_cache_hit(self, _: Json) -> None:
        self._attach()
        self._emit("cache_hit")

    def _on_model_started(self, event: Json) -> None:
        self.state.model_calls += 1
        self._emit("model_started", attempt=event["number"], model_call=self.state.model_calls)

    def _on_model_retry(self, _: Json) -> None:
        self._emit("model_retry", error_type="ProviderError")

    def _on_model_completed(self, event: Json) -> None:
        state = self.state
        input_tokens, output_tokens = event.get("usage", (0, 0))
        state.input_tokens += input_tokens
        state.output_tokens += output_tokens
        state.usage_reported |= "usage" in event
        if self._unattached:  # A reply that was cut off or refused leaves no message.
            self._attach()
        self._emit(
            "model_completed",
            tool_call_count=event["number"],
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            usage_reported="usage" in event,
        )

    def _on_output_retry(self, event: Json) -> None:
        self._emit("output_retry", attempt=event["number"], error_type="ValidationError")

    def _on_approval_requested(self, event: Json) -> None:
        self.state.approvals[event["call_id"]] = event["success"]
        self._ask(event["call_id"], event["tool"])

    def _on_tool_started(self, event: Json) -> None:
        if event["call_id"] in self.state.tool_journal:  # It had begun before the state was saved.
            return
        self.state.tool_calls += 1
        self.state.tool_journal[event["call_id"]] = {"status": "started", "tool": event["tool"]}
        self._emit("tool_started", call_id=event["call_id"], tool=event["tool"])

    def _on_tool_completed(self, event: Json) -> None:
        call_id = event["call_id"]
        while self._unattached[0].get("tool_call_id") != call_id:
            self._attach()
        self.state.tool_journal[call_id] = {
            "status": "completed",
            "tool": event["tool"],
            "content": self._unattached[0]["content"],
            "success": event["success"],
            "sandboxed": False,
        }
        self._emit("tool_completed", call_id=call_id, tool=event["tool"], success=event["success"])
        self._attach()
        self._emit("tool_result_attached", call_id=call_id)

    def _attach(self) -> None:
        state, message = self.state, self._unattached.popleft()
        if change := message.pop("state", None):
            state.provider_items[change["kept"] :] = change["items"]
            state.provider_cursor = change["cursor"]
        state.messages.append(message)
        if message["role"] == "tool":
            state.pending_calls = [
                call for call in state.pending_calls if call["id"] != message["tool_call_id"]
            ]
        else:
            state.pending_calls = list(message.get("tool_calls", ()))

    def _emit(self, name: str, **details: Any) -> None:
        if self._listener is None:
            self.state._add_event(name, timestamp=None, **details)
            return
        self.state.elapsed = time.monotonic() - self._started_at
        event = self.state._add_event(name, timestamp=time.time(), **details)
        try:
            self._listener(event)
        except BaseException as error:
            self._failure = error
            if not isinstance(error, KeyboardInterrupt):
                self._listener = lambda _: None

    def _raise_failure(self) -> None:
        if (failure := self._failure) is not None:
            self._failure = None
            raise failure


def _has_own_event(message: Json, finished_calls: set[str]) -> bool:
    return message["role"] == "assistant" or message.get("tool_call_id") in finished_calls
