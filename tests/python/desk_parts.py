"""A model and a tool that leave their traces in files, so that a test can see what a dead process did."""

import json
import os
import signal
from pathlib import Path

import nexa


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def die_at(name):
    """For `on_event`."""
    return lambda event: event["event"] == name and die()


def note(name, line):
    with open(name, "a") as file:
        file.write(f"{line}\n")


def lines(name):
    return Path(name).read_text().splitlines() if os.path.exists(name) else []


def payments():
    return lines("payments")


def requests():
    return [json.loads(line) for line in lines("requests")]


def call(name, call_id="c1", **arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


class Model:
    """Gives its replies by their position in the conversation. Each is text, a call, or a list of calls."""

    name = "scripted"

    def __init__(self, *replies):
        self.replies = replies

    def complete(self, request, on_text=None):
        note("requests", json.dumps({"messages": request.messages, "tools": request.tools}))
        position = sum(message["role"] == "assistant" for message in request.messages)
        reply = self.replies[min(position, len(self.replies) - 1)]
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            return nexa.ModelReply({"role": "assistant", "content": reply}, 10, 5, True)
        calls = reply if isinstance(reply, list) else [reply]
        return nexa.ModelReply({"role": "assistant", "content": None, "tool_calls": calls}, 10, 5, True)


PAY = call("refund", order="A1")


def clerk(*replies, after=lambda: None, tool=None, **properties):
    """By default it refunds A1, and then says "done". `after` is called once the payment is made."""

    @nexa.tool(**(tool or {}))
    def refund(order: str) -> str:
        """Pay an order back."""
        note("payments", order)
        after()
        return f"receipt {order}"

    model = Model(*(replies or (PAY, "done")))
    return nexa.NexaAgent(
        "Clerk", **{"prompt": "Refund.", "tools": [refund], "provider": model, **properties}
    )


def careful_clerk(*replies, **properties):
    return clerk(*replies, tool={"requires_approval": True}, **properties)


def results(state):
    return [message["content"] for message in state.messages if message["role"] == "tool"]


def fail(error):
    def raise_it():
        raise error

    return raise_it
