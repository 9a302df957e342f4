"""Checkpoint files of the earlier Python implementation can be read and continued."""

import contextlib
import json
import os
import sqlite3

import nexa
import pytest
from desk_parts import PAY, careful_clerk, clerk, payments, requests, results

RUN = "0123456789abcdef0123456789abcdef"
STARTED = {"c1": {"status": "started", "tool": "refund"}}


def earlier_state(**changes):
    config = {"timeout": 30.0, "max_model_calls": 20, "max_tool_calls": 10, "max_tokens": None, "retries": 2}
    return {
        "run_id": RUN,
        "schema_version": 1,
        "revision": 4,
        "config": config | {"max_tool_output_chars": 16000, "artifact_directory": os.path.abspath("kept")},
        "definition_hash": "ab" * 32,
        "metadata": {"workspace": os.getcwd()},
        "agent_name": "Clerk",
        "model": "big",
        "provider": "scripted",
        "status": "waiting_approval",
        "messages": [
            {"role": "system", "content": "Refund."},
            {"role": "user", "content": "go"},
            {"role": "assistant", "content": None, "tool_calls": [PAY]},
        ],
        "provider_items": [],
        "provider_cursor": 0,
        "model_calls": 1,
        "tool_calls": 0,
        "input_tokens": 7,
        "output_tokens": 3,
        "usage_reported": True,
        "output": "",
        "error": None,
        "pending_calls": [PAY],
        "tool_journal": {},
        "approvals": {},
        "events": [{"sequence": 0, "event": "run_started", "run_id": RUN, "timestamp": 1.7e9}],
        "created_at": 1.7e9,
        "elapsed": 1.5,
    } | changes


def earlier_file(*states, revision=4):
    with contextlib.closing(sqlite3.connect("runs.sqlite3")) as database, database:
        database.execute("PRAGMA journal_mode=WAL")
        database.execute(
            "CREATE TABLE runs (run_id TEXT PRIMARY KEY, revision INTEGER NOT NULL, state TEXT NOT NULL)"
        )
        rows = [(state["run_id"], revision, json.dumps(state)) for state in states]
        database.executemany("INSERT INTO runs VALUES (?, ?, ?)", rows)
    return nexa.SQLiteCheckpointStore("runs.sqlite3")


def query(sql):
    with contextlib.closing(sqlite3.connect("runs.sqlite3")) as database:
        return database.execute(sql).fetchall()


def test_reading_gives_the_state_and_changes_nothing():
    state = earlier_file(earlier_state()).load(RUN)
    assert list(state.to_dict().items()) == list(earlier_state().items())
    assert query("SELECT name FROM sqlite_master WHERE type = 'table'") == [("runs",)]


def test_a_waiting_run_is_approved_and_finished():
    store = earlier_file(earlier_state())
    store.approve(RUN, "c1", True)
    state = careful_clerk(model="openai/big").execute(state=store.load(RUN), save=store.save)
    assert (state.run_id, state.output, state.model_calls, state.input_tokens) == (RUN, "done", 2, 17)
    assert (payments(), len(requests())) == (["A1"], 1)
    assert store.load(RUN).messages == state.messages
    assert json.loads(query("SELECT state FROM runs")[0][0]) == earlier_state()


@pytest.mark.parametrize("status", ["running", "failed"])
def test_a_started_call_is_unknown_whatever_the_status(status):
    store = earlier_file(earlier_state(status=status, tool_journal=STARTED, tool_calls=1))
    assert clerk().execute(state=store.load(RUN)).status == "outcome_unknown"
    state = clerk().execute(state=store.resolve_tool(RUN, "c1", "found it", success=True))
    assert (state.output, results(state), state.tool_calls, payments()) == ("done", ["found it"], 1, [])


def test_a_finished_conversation_takes_a_new_turn():
    messages = [*earlier_state()["messages"][:2], {"role": "assistant", "content": "hi", "tool_calls": None}]
    store = earlier_file(earlier_state(status="completed", messages=messages, pending_calls=[], output="hi"))
    assert clerk().continue_run(store.load(RUN), "more").output == "done"
    assert [message["content"] for message in requests()[0]["messages"]] == ["Refund.", "go", "hi", "more"]


def test_another_model_cannot_join():
    with pytest.raises(ValueError, match="model `big`"):
        careful_clerk(model="openai/small").execute(state=earlier_file(earlier_state()).load(RUN))


def test_damaged_rows_are_skipped_and_reported():
    odd_journal = earlier_state(run_id="b" * 32, tool_journal={"c1": {"status": "maybe"}})
    store = earlier_file(earlier_state(), earlier_state(run_id="a" * 32, revision=9), odd_journal)
    with pytest.warns(UserWarning, match="is damaged") as warnings:
        assert [state.run_id for state in store.earlier_runs()] == [RUN]
    assert len(warnings) == 2


@pytest.mark.parametrize(
    "change",
    [
        {"schema_version": 2},
        {"extra": 1},
        {"status": "resting"},
        {"model_calls": -1},
        {"tool_calls": True},
        {"approvals": {"c1": "false"}},
        {"config": {"timeout": 0}},
        {"config": {"speed": 1}},
        {"provider_cursor": 4},
        {"messages": "hello"},
    ],
    ids=str,
)
def test_from_dict_refuses_what_no_run_has_saved(change):
    with pytest.raises(ValueError):
        nexa.RunState.from_dict(earlier_state(**change))
