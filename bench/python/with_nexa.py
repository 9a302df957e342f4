"""Nexa with a Python tool. Each run is durable. VARIANT is `read`, `write` or `save`."""

import json
import sys
from pathlib import Path

import nexa
from workload import INSTRUCTIONS, MAX_REQUESTS, MODE, RUNS, STEPS, TASK, add


def scripted_model() -> str:
    """The mock's replies, with no request to send."""
    calls = [{"call": "add", "arguments": {"a": step, "b": 1}} for step in range(STEPS)]
    Path("replies.json").write_text(json.dumps({"conversations": [{"replies": [*calls, f"done {STEPS}"]}]}))
    return "script/replies.json"


variant = sys.argv[5]
tool = nexa.tool(effect="write" if variant == "write" else "read")(add)
model = scripted_model() if MODE == "scripted" else "mock"
agent = nexa.NexaAgent("Adder", INSTRUCTIONS, tools=[tool], model=model)
config = nexa.RunConfig(max_model_calls=MAX_REQUESTS, max_tool_calls=STEPS)
save = nexa.SQLiteCheckpointStore().save if variant == "save" else None

for index in range(RUNS):
    state = agent.execute(TASK, config=config, save=save, id=None if save else f"run-{index}")
    print(state.error or state.output)
