"""What survives a death, an approval or a second process, and what is never done twice."""

import http.client
import json
import os
import subprocess
import threading
import time
import urllib.error
from pathlib import Path

import nexa
import pytest
from desk_parts import PAY, Model, call, careful_clerk, clerk, fail, lines, payments, requests, results
from workspace import wait_until


class Journal:
    """The run is journaled in a store."""

    options = 'id="run"'

    def load(self):
        return nexa.SQLiteCheckpointStore().load("run")

    def resolve(self, state, content):
        return nexa.SQLiteCheckpointStore().resolve_tool(state.run_id, "c1", content, success=True)


class WrappedSave(Journal):
    """The run is in memory, and a function of the caller's hands each state to a store."""

    options = "save=lambda s: [nexa.SQLiteCheckpointStore().save(s), note('ids', s.run_id)]"

    def load(self):
        return nexa.SQLiteCheckpointStore().load(lines("ids")[-1])


class Dictionaries:
    """There is no store: the caller keeps `to_dict`."""

    options = "save=lambda s: note('states', json.dumps(s.to_dict()))"

    def load(self):
        return nexa.RunState.from_dict(json.loads(lines("states")[-1]))

    def resolve(self, state, content):
        state.resolve_tool("c1", content, success=True)
        return nexa.RunState.from_dict(state.to_dict())


@pytest.fixture(params=[Journal, WrappedSave, Dictionaries])
def keeping(request):
    return request.param()


def test_death_after_the_effect_is_unknown_until_resolved(shell, keeping):
    shell.crash(f"clerk(after=die).execute('go', {keeping.options})")

    state = clerk().execute(state=keeping.load())
    assert state.status == "outcome_unknown"
    assert "c1" in state.error and "unknown outcome" in state.error
    assert (payments(), len(requests())) == (["A1"], 1)

    state = clerk().execute(state=keeping.resolve(state, "found it"))
    assert (state.output, results(state), state.tool_calls) == ("done", ["found it"], 1)
    assert (payments(), len(requests())) == (["A1"], 2)


def test_a_dead_call_can_be_resolved_without_resuming_first(shell, keeping):
    shell.crash(f"clerk(after=die).execute('go', {keeping.options})")
    state = clerk().execute(state=keeping.resolve(keeping.load(), "found it"))
    assert (state.output, results(state), payments()) == ("done", ["found it"], ["A1"])


def test_death_just_before_the_body_is_equally_unknown(shell):
    shell.crash("""
        agent = clerk()
        def refund(order: str): die()
        nexa.NexaAgent("Clerk", tools=[refund], provider=agent.provider).execute("go", id="run")
    """)

    def refund(order: str):
        pytest.fail("the body ran")

    state = nexa.NexaAgent("Clerk", tools=[refund], provider=Model(PAY)).execute("go", id="run")
    assert state.status == "outcome_unknown"


@pytest.mark.parametrize("keeping", [WrappedSave(), Dictionaries()])
def test_a_state_saved_at_tool_started_is_unknown(shell, keeping):
    shell.crash(f"clerk().execute('go', {keeping.options}, on_event=die_at('tool_started'))")
    assert clerk().execute(state=keeping.load()).status == "outcome_unknown"
    assert payments() == []


def test_a_finished_tool_is_reused_once(shell, keeping):
    shell.crash(f"clerk().execute('go', {keeping.options}, on_event=die_at('tool_completed'))")
    state = clerk().execute(state=keeping.load())
    assert (state.output, results(state), payments()) == ("done", ["receipt A1"], ["A1"])


def test_a_final_reply_is_never_asked_for_again(shell, keeping):
    shell.crash(f"clerk('done').execute('go', {keeping.options}, on_event=die_at('model_completed'))")
    assert clerk("another").execute(state=keeping.load()).output == "done"
    assert len(requests()) == 1


def test_reads_run_again_and_idempotent_tools_keep_their_key(shell):
    shell.crash("clerk(after=die, tool={'effect': 'read'}).execute('go', id='read')")
    assert clerk(tool={"effect": "read"}).execute("go", id="read").success
    assert payments() == ["A1", "A1"]

    shell.crash("""
        keep = lambda: [note("keys", nexa.idempotency_key()), die()]
        clerk(after=keep, tool={"effect": "idempotent"}).execute("go", id="keyed")
    """)
    keys = []
    agent = clerk(after=lambda: keys.append(nexa.idempotency_key()), tool={"effect": "idempotent"})
    assert agent.execute("go", id="keyed").success
    assert keys == lines("keys")


def test_an_idempotent_tool_is_not_repeated_without_its_key(shell):
    shell.crash(f"clerk(after=die, tool={{'effect': 'idempotent'}}).execute('go', {Dictionaries.options})")
    assert (
        clerk(tool={"effect": "idempotent"}).execute(state=Dictionaries().load()).status == "outcome_unknown"
    )
    assert payments() == ["A1"]


def test_cancelling_a_saved_state_does_not_hide_its_unknown_outcome():
    state, cancel = clerk(after=fail(TimeoutError())).execute("go"), threading.Event()
    cancel.set()
    clerk().execute(state=state, cancel=cancel)
    with pytest.raises(ValueError, match="resolve"):
        clerk().continue_run(state, "again")
    nexa.SQLiteCheckpointStore().save(state)
    assert clerk().execute(state=state).status == "outcome_unknown"


def test_reconcile_settles_a_dead_call(shell, keeping):
    shell.crash(f"clerk(after=die, tool={{'reconcile': print}}).execute('go', {keeping.options})")
    state = clerk(tool={"reconcile": lambda order: f"found {order}"}).execute(state=keeping.load())
    assert (results(state), payments()) == (["found A1"], ["A1"])


def test_the_second_holder_of_a_revision_conflicts():
    store = nexa.SQLiteCheckpointStore("runs.sqlite3")
    run_id = careful_clerk().execute("go", save=store.save).run_id
    first, second = store.load(run_id), store.load(run_id)
    store.save(first)
    with pytest.raises(nexa.CheckpointConflict):
        store.save(second)

    store.approve(run_id, "c1", True)
    first, second = store.load(run_id), store.load(run_id)
    assert careful_clerk().execute(state=first, save=store.save).success
    with pytest.raises(nexa.CheckpointConflict):
        careful_clerk().execute(state=second, save=store.save)
    assert payments() == ["A1"]


def test_approval_resumes_the_same_run_without_asking_again(shell, keeping):
    shell.crash(f"careful_clerk().execute('go', {keeping.options}); die()")
    state = keeping.load()
    assert (state.status, state.pending_calls) == ("waiting_approval", [PAY])

    state.approvals["c1"] = "false"
    with pytest.raises(ValueError, match="True or False"):
        careful_clerk().execute(state=state)
    assert payments() == []

    state.approvals["c1"] = True
    resumed = careful_clerk().execute(state=state)
    assert (resumed.run_id, resumed.output, payments(), len(requests())) == (state.run_id, "done", ["A1"], 2)
    assert [event["event"] for event in resumed.events].count("approval_requested") == 1


def test_a_store_takes_only_a_real_decision_on_a_pending_call():
    store = nexa.SQLiteCheckpointStore()
    careful_clerk().execute("go", id="run")
    with pytest.raises(TypeError):
        store.approve("run", "c1", "false")
    with pytest.raises(ValueError, match="no pending call"):
        store.approve("run", "c2", True)
    with pytest.raises(KeyError):
        store.approve("other", "c1", True)
    assert store.approve("run", "c1", False).approvals == store.load("run").approvals == {"c1": False}

    state = careful_clerk().execute("go", id="run")
    assert (state.success, state.tool_calls, payments()) == (True, 0, [])
    assert "denied" in results(state)[0]


def test_a_spent_budget_survives_a_resume(shell, keeping):
    shell.crash(
        f"careful_clerk().execute('go', config=nexa.RunConfig(max_model_calls=1), {keeping.options}); die()"
    )
    state = keeping.load()
    state.approve("c1")
    assert careful_clerk().execute(state=state).status == "budget_exhausted"
    assert (payments(), len(requests())) == (["A1"], 1)


def test_spent_corrections_survive_a_resume(shell, keeping):
    agent = "careful_clerk('bad', PAY, 'bad', '{}', output_format='json', retry=2)"
    shell.crash(f"{agent}.execute('go', {keeping.options}); die()")
    state = keeping.load()
    state.approve("c1")
    state = careful_clerk("bad", PAY, "bad", "{}", output_format="json", retry=2).execute(state=state)
    assert (state.status, state.error.split(":")[0], len(requests())) == ("failed", "ValidationError", 3)


def test_the_tool_budget_stops_a_batch_but_allows_a_last_request():
    batch = [call("refund", f"c{number}", order=f"A{number}") for number in (1, 2, 3)]
    assert clerk(batch, "done", max_tool_calls=2).execute("go").status == "budget_exhausted"
    assert payments() == ["A1", "A2"]

    assert clerk(batch[:2], "done", max_tool_calls=2).execute("go").success
    assert requests()[-1]["tools"] == []


@pytest.mark.parametrize(
    "error",
    [
        nexa.ToolOutcomeUnknown("lost"),
        TimeoutError(),
        ConnectionRefusedError(),
        subprocess.TimeoutExpired("pay", 1),
        http.client.IncompleteRead(b""),
        urllib.error.URLError("reset"),
    ],
    ids=lambda error: type(error).__name__,
)
def test_a_broken_transport_never_reaches_the_model(error):
    state = clerk(after=fail(error)).execute("go")
    assert (state.status, state.tool_journal["c1"]["status"]) == ("outcome_unknown", "started")
    assert (results(state), len(requests())) == ([], 1)


@pytest.mark.parametrize("error", [KeyError("A1"), urllib.error.HTTPError("", 404, "", {}, None)], ids=repr)
def test_any_other_exception_is_told_to_the_model(error):
    state = clerk(after=fail(error)).execute("go")
    assert state.success and not state.tool_journal["c1"]["success"]
    assert json.loads(results(state)[0]) == {"error": str(error)}


@pytest.mark.parametrize(
    "bad",
    [
        call("wire", order="A1"),
        call("refund", order=1),
        call("refund", order="A1", more=1),
        {"id": "c1", "function": {"name": "refund", "arguments": '{"order": '}},
    ],
)
def test_a_bad_call_never_runs_the_handler(bad):
    state = clerk(bad, "sorry").execute("go")
    assert (state.output, payments()) == ("sorry", [])
    assert "error" in json.loads(results(state)[0])


def test_a_python_tool_never_runs_outside_the_sandbox_that_it_asks_for():
    tool = {"name": "refund", "parameters": {}, "_handler": pytest.fail, "sandbox": True}
    with pytest.raises(nexa.ToolError, match="sandbox"):
        clerk(call("refund"), tools=[tool]).run("go")


def test_a_reused_call_id_inherits_neither_result_nor_approval():
    agent = careful_clerk(PAY, "done", call("refund", "c1", order="A2"), "done")
    first = agent.execute("go")
    first.approve("c1")
    second = agent.continue_run(agent.execute(state=first), "again")
    assert (second.status, payments()) == ("waiting_approval", ["A1"])
    assert second.pending_calls[0]["id"] != "c1"


def test_a_new_turn_closes_a_half_finished_batch_and_has_a_full_budget():
    cancel = threading.Event()
    batch = [call("refund", "c1", order="A1"), call("refund", "c2", order="A2")]
    agent = clerk(batch, "done", after=cancel.set)
    first = agent.execute("go", cancel=cancel)
    assert first.status == "cancelled"
    before = first.to_dict()

    first.elapsed = before["elapsed"] = 10_000.0
    second = agent.continue_run(first, "never mind")
    assert (second.output, second.model_calls, payments()) == ("done", 1, ["A1"])
    assert results(second)[0] == "receipt A1" and json.loads(results(second)[1])["cancelled"] is True
    assert second.metadata["parent_run_id"] == second.metadata["session_id"] == first.run_id
    assert first.to_dict() == before


def test_a_new_turn_reads_an_earlier_artifact():
    config = nexa.RunConfig(max_tool_output_chars=256, artifact_directory="kept")
    text = "é" * 300 + "the end"
    artifact_id = nexa.ArtifactStore("elsewhere").put(text)
    reading = call("__nexa_read_artifact", "c2", artifact_id=artifact_id, offset=300)
    agent = clerk(call("dump"), "done", reading, "done", tools=[{"name": "dump", "_handler": lambda: text}])

    second = agent.continue_run(agent.execute("go", config=config), "read on")
    assert len(json.loads(results(second)[0])["preview"]) == 64
    assert results(second)[1] == nexa.ArtifactStore("kept").read(artifact_id, 300) == "the end"


def test_cancellation_set_beforehand_makes_no_request():
    cancel = threading.Event()
    cancel.set()
    assert clerk().execute("go", cancel=cancel).status == "cancelled"
    assert clerk().execute("go", cancel=cancel, id="run").status == "cancelled"
    assert nexa.SQLiteCheckpointStore().load("run").status == "cancelled"
    assert clerk().execute("go", id="run").status == "cancelled"
    with pytest.raises(nexa.ParallelRunError) as raised:
        nexa.run_many([(clerk(), "go")] * 3, cancel=cancel)
    assert [state.status for state in raised.value.states] == ["cancelled"] * 3
    assert requests() == []


def test_a_correction_keeps_the_input_and_a_failed_contract_is_not_corrected():
    seen = []
    contracts = nexa.Contracts(ensures=[lambda given, answer: seen.append((given, answer))])
    agent = clerk("bad", '{"n": 1}', output_format="json", max_history_turns=1, contracts=contracts)
    with pytest.raises(nexa.ContractViolation):
        agent.run("count")
    assert seen == [("count", {"n": 1})]
    assert [message["content"] for message in requests()[-1]["messages"]][1:3] == ["count", "bad"]
    assert len(requests()) == 2


def test_the_cache_key_is_the_trimmed_history():
    agent = clerk("answer", tools=[], cache=True, max_history_turns=1)
    assert [agent.run(text) for text in ("one", "two", "one")] == ["answer"] * 3
    assert len(requests()) == 2
    assert [event["event"] for event in agent.last_run.events] == ["cache_hit", "run_completed"]


def test_a_context_limit_holds_where_the_cache_would_hit(clerk_model):
    program = nexa.loads("""
        agent Echo { prompt: "Answer." cache: true }
        flow free() { return Echo.run("a question of some length") }
        flow bounded() { with_context max_tokens: 10, strategy: strict { free() } }
    """)
    assert program.free() == program.free()
    assert len(clerk_model.requests) == 1
    with pytest.raises(ValueError):
        program.bounded()


@pytest.mark.parametrize(
    "change", [{"model": "other"}, {"prompt": "Other."}, {"tools": []}, {"folder": "other"}]
)
def test_a_changed_agent_cannot_join_and_harms_nothing(change, tmp_path):
    store = nexa.SQLiteCheckpointStore()
    careful_clerk().execute("go", id="run")
    store.approve("run", "c1", True)
    finished = careful_clerk("done").execute("go")
    if "folder" in change:
        os.mkdir("other")
        os.chdir("other")
    changed = careful_clerk(**{key: value for key, value in change.items() if key != "folder"})

    with pytest.raises(ValueError):
        changed.execute(state=store.load("run"))
    with pytest.raises(ValueError):
        changed.execute("go", id="run", store=store)
    with pytest.raises(ValueError):
        changed.continue_run(finished, "more")
    os.chdir(tmp_path)
    assert careful_clerk().execute("go", id="run").success


def test_the_deadline_does_not_run_while_waiting_or_dead(shell, keeping):
    shell.crash(f"careful_clerk(timeout=3).execute('go', {keeping.options}); die()")
    state = keeping.load()
    time.sleep(max(0, state.created_at + 3.1 - time.time()))
    state.approve("c1")
    assert careful_clerk(timeout=3).execute(state=state).success


def test_a_second_executor_leaves_a_live_run_alone(shell):
    owner = shell.start_script("print(clerk(after=input).execute('go', id='run').status)")
    wait_until(payments)
    state = nexa.SQLiteCheckpointStore().load("run")
    assert (state.status, state.tool_journal["c1"]["status"]) == ("running", "started")
    with pytest.raises(nexa.CheckpointConflict):
        clerk().execute(state=state)
    with pytest.raises(nexa.CheckpointConflict):
        nexa.SQLiteCheckpointStore().resolve_tool("run", "c1", "guess", success=True)
    assert shell.finish(owner, 0, "\n").stdout == "completed\n"
    assert payments() == ["A1"]


def test_an_id_gives_its_stored_ending_and_refuses_other_input():
    first = clerk().execute("go", id="run")
    again = clerk().execute("go", id="run")
    assert (again.messages, again.value, again.revision) == (first.messages, "done", first.revision)
    assert [event["event"] for event in again.events] == [event["event"] for event in first.events]
    assert len(requests()) == 2
    with pytest.raises(ValueError, match="other input"):
        clerk().execute("stop", id="run")


def test_a_failing_save_keeps_the_tool_from_running():
    def save(state):
        if state.tool_journal:
            raise OSError("the disk is full")

    with pytest.raises(OSError, match="disk is full"):
        clerk().execute("go", save=save, id="run")
    assert payments() == []
    assert clerk().execute("go", id="run").success
    assert payments() == ["A1"]


def test_no_key_is_stored(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-0123456789")
    store = nexa.SQLiteCheckpointStore()
    careful_clerk().execute("use sk-0123456789", id="run")
    store.save(careful_clerk().execute("use sk-0123456789"))
    stored = subprocess.run("cat .nexa/store.sqlite3*", shell=True, capture_output=True, check=True).stdout
    assert b"sk-0123456789" not in stored and Path(store.path).exists()
    assert store.load("run").messages[1]["content"] == "use sk-0123456789"
