"""Checks and completes the messages of a state, before a run is seeded with them."""

from __future__ import annotations

import json

from ._wire import Json
from .state import RunState

_CORRECTION_NAME = "nexa_output_correction"


def open_calls(messages: list[Json]) -> list[Json]:
    """The calls of the last reply that have no result. Raises a ValueError for a broken history."""
    unanswered: dict[str, Json] = {}
    try:
        for message in messages:
            if message["role"] == "tool":
                if unanswered.pop(message["tool_call_id"], None) is None:
                    raise ValueError(f"the result of `{message['tool_call_id']}` answers no open call")
            elif unanswered:
                raise ValueError(f"call `{next(iter(unanswered))}` has no result, yet the history goes on")
            else:
                unanswered = {call["id"]: call for call in message.get("tool_calls") or ()}
    except (KeyError, TypeError) as error:
        raise ValueError(f"a message is malformed: {error!r}") from None
    return list(unanswered.values())


def _result(call: Json, content: str) -> Json:
    return {"role": "tool", "tool_call_id": call["id"], "name": call["function"]["name"], "content": content}


def attach_known_results(state: RunState) -> None:
    """For a state that was saved between a tool's end and its message, or that was resolved."""
    state.pending_calls = []
    for call in open_calls(state.messages):
        entry = state.tool_journal.get(call["id"], {})
        if entry.get("status") == "completed":
            state.messages.append(_result(call, entry["content"]))
        else:
            state.pending_calls.append(call)


def closed_history(state: RunState) -> list[Json]:
    """The messages, with a result for every call. Nothing is run for that."""
    messages = list(state.messages)
    for call in open_calls(messages):
        entry = state.tool_journal.get(call["id"])
        if entry is None:
            content = json.dumps({"cancelled": True, "error": "the turn ended before this call was made"})
        else:
            content = entry.get("content", '{"error": "this call may or may not have happened"}')
        messages.append(_result(call, content))
    return messages


def check_can_continue(state: RunState) -> None:
    if not state.status.is_final or state._calls_in_doubt():
        raise ValueError(f"run {state.run_id} is {state.status}; resume or resolve it before a new turn")
    unanswered = {call["id"] for call in open_calls(state.messages)}
    if unanswered != {call["id"] for call in state.pending_calls}:
        raise ValueError("`pending_calls` disagree with the messages")
    if state.provider_cursor and not state.provider_items:
        raise ValueError("there is a `provider_cursor`, but no `provider_items`")


def turn_input(state: RunState) -> str:
    """What the user said last."""
    for message in reversed(state.messages):
        if message["role"] == "user" and message.get("name") != _CORRECTION_NAME:
            content = message["content"]
            return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    raise ValueError(f"run {state.run_id} has no input to go on with")
