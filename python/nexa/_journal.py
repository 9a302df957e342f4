"""An agent call's place in a store: how it is named there, read back, and given its decisions."""

from __future__ import annotations

import os
import sys

from ._channel import Channel, Steps
from ._follower import Follower
from ._host import Host, Job
from ._wire import Json, to_json
from .state import Link, RunState, RunStatus

HOST_NAME = "Python"


def placement(state: RunState) -> Json:
    """What the runtime needs to start the run. Its program is empty, and named after the script."""
    script = getattr(sys.modules.get("__main__"), "__file__", None) or "<python>"
    return {
        "id": state.run_id,
        "sources": [{"path": os.path.abspath(script), "text": "// Its agent is defined in Python.\n"}],
        "inputs": [],
        "invocation": {"host": HOST_NAME, "hosted_agent": state.agent_name},
    }


class Spectator(Host):
    """Follows a run, and has none of its code."""

    def __init__(self, follower: Follower) -> None:
        super().__init__({})
        self.follower = follower

    def take_note(self, note: Json) -> None:
        if "news" in note:
            self.follower.take(note["news"])

    def job_for(self, call: Json) -> Job | None:
        return super().job_for(call) if call["purpose"] == "reconcile" else None


def load(channel: Channel, found: Json) -> Steps[RunState]:
    """The state of a run that the store has found, by replaying its journal."""
    report, setup = found["report"], found["setup"]
    if "hosted_agent" not in found["invocation"]:
        raise ValueError(f"run {report['run_id']} is no call of a NexaAgent; `nexa.Client` can show it")
    seed = setup["state"] if setup else found["saved"]
    state = (
        RunState(**seed)
        if seed
        else RunState(report["run_id"], agent_name=found["invocation"]["hosted_agent"])
    )
    state.revision = found["revision"]
    state._link = Link(channel.store_path)
    follower = Follower(state)
    if setup:
        state.elapsed += found["elapsed"]
        state._link.journal_in = channel.store_path
        state._link.arguments = setup["arguments"]
        yield from channel.attend(Spectator(follower), "replay", id=state.run_id, setup=setup)
    if found["is_begun"]:
        follower.end(report)
        _show_answers(state, found)
    return state


def _show_answers(state: RunState, found: Json) -> None:
    """Operators' words wait in the store until the run goes on."""
    for item in found["report"]["pending"]:
        answer = found["answers"].get(item["id"])
        if answer is None or item["tool_call"] is None:
            continue
        call_id = item["tool_call"]["id"]
        if item["kind"] == "approval":
            state.approvals[call_id] = answer["value"]["approved"]
        elif answer.get("again"):
            state.status, state.error = RunStatus.RUNNING, None
        else:
            content = answer["value"] if "value" in answer else str(answer["error"])
            text = content if isinstance(content, str) else to_json(content)
            state.resolve_tool(call_id, text, success="value" in answer)


def hand_in_decisions(channel: Channel, state: RunState, pending: list[Json]) -> Steps[bool]:
    """Tells the run what the state has decided of those items, and gives whether there was anything."""
    has_decided = False
    for item in pending:
        call_id = (item["tool_call"] or {}).get("id", "")
        entry = state.tool_journal.get(call_id, {})
        names = {"id": state.run_id, "item": item["id"]}
        if item["kind"] == "approval" and call_id in state.approvals:
            yield from channel.request("approve" if state.approvals[call_id] is True else "deny", **names)
        elif item["kind"] == "unknown" and entry.get("status") == "completed":
            result = {"result" if entry["success"] else "error": entry["content"]}
            yield from channel.request("resolve", **names, **result)
        else:
            continue
        has_decided = True
    return has_decided
