"""`nexa author`."""

import hashlib
import json

import pytest
from model_server import hangs
from open_project import GOOD, TWICE, YES


@pytest.fixture
def author(project):
    return project.author("--environment", "env.json")


def propose(author, source=TWICE, expected=None):
    return author.call("revision/propose", source=source, program_id="p", expected_revision=expected)


def resolving(revision, **more):
    return {"program_id": "p", "expected_revision": revision, "goal": "twice", **more}


def test_a_question_is_answered_in_a_new_revision(project, author):
    first = propose(author)
    assert first["obligations"] == ["twice"]
    project.reply({"clarification": "Round?"})
    asked = author.wait(author.call("goal/resolve", **resolving(first["revision"]))["activity_id"])
    assert (asked["state"], asked["result"]["clarification"]) == ("blocked", "Round?")

    answer = {"program_id": "p", "expected_revision": first["revision"], "answer": "No"}
    assert author.error("author/answer", **answer, request_id="other") == "clarification_missing"
    second = author.call("author/answer", **answer, request_id=asked["request_id"])["revision"]
    assert author.error("author/answer", **answer, request_id=asked["request_id"]) == "revision_conflict"
    assert author.error("goal/resolve", **resolving(first["revision"])) == "revision_conflict"

    project.reply(GOOD, YES)
    done = author.wait(author.call("goal/resolve", **resolving(second, input_json='{"n":3}'))["activity_id"])
    assert (done["state"], done["result"]["output_json"]) == ("completed", "6")
    assert project.requests()[1]["goal"]["intent"].endswith("absent\nAuthor clarification: No")

    events = author.call("events/read", program_id="p")["events"]
    assert [item["event"]["kind"] for item in events] == ["revision_proposed", "author_answered"]
    assert author.call("events/read", program_id="p", after=events[0]["cursor"])["events"] == events[1:]
    author.close()
    assert project.error("open", "status", "p")["error"] == "program_inactive"
    assert project.author().call("activity/read", object_id=done["activity_id"]) == done


def test_evidence_is_explained_in_any_context(project, author):
    project.reply(GOOD, YES)
    activity_id = author.call("goal/resolve", **resolving(propose(author)["revision"]))["activity_id"]
    result = author.wait(activity_id)["result"]
    record = result["evidence"][-1]
    digest = hashlib.sha256(json.dumps(record, sort_keys=True, separators=(",", ":")).encode()).hexdigest()

    def validity(**changes):
        found = author.call("evidence/explain", object_id=digest, context=result["context"] | changes)
        return [found["validity"]["validity"], *found["validity"]["reasons"]]

    assert author.call("evidence/explain", object_id=digest) == {"record": record, "validity": None}
    assert validity() == ["valid"]
    assert validity(revoked=[digest]) == ["revoked"]
    assert validity(subject_digest="x", policy_digest="y", now=0, task_id="z") == [
        "stale",
        "subject_changed",
        "policy_changed",
        "future_evidence",
        "task_changed",
    ]
    assert validity(dependencies=result["context"]["dependencies"][1:]) == [
        "stale",
        "dependency_changed:goal",
    ]
    assert author.error("evidence/explain", object_id="0" * 64) == "object_missing"


def test_two_goals_run_at_once_and_the_end_of_input_cancels_them(project, author):
    request = resolving(propose(author)["revision"])
    project.reply(hangs, hangs, hangs)
    first, second = (author.call("goal/resolve", **request)["activity_id"] for _ in range(2))
    assert author.error("goal/resolve", **request) == "author_busy"
    assert author.call("activity/cancel", object_id=first)["state"] == "cancelled"
    author.call("goal/resolve", **request)
    author.close()

    assert [run["status"] for run in project.nexa.json("runs")] == ["cancelled"] * 3
    assert project.author().call("activity/read", object_id=second)["state"] == "cancelled"


def test_events_tell_of_runs_too(project):
    source = 'language "3.0" program P { goal g() -> Int { intent "One" implementation value 1 } }'
    project.run(source, "g")
    events = project.author().call("events/read", program_id="app")["events"]
    kinds = ["source_compiled", "revision_activated", "activity_created", "activity_completed"]
    assert [item["event"]["kind"] for item in events] == kinds


def test_a_bad_line_gets_an_error_and_the_next_is_served(project):
    author = project.author()
    call = {"jsonrpc": "2.0", "id": 1, "method": "initialize"}
    for line, code in [
        ("{", -32700),
        (json.dumps([call]), -32600),
        (json.dumps(call | {"jsonrpc": "1.0"}), -32600),
        (json.dumps(call | {"params": {"client": "x" * (2 << 20)}}), -32600),
    ]:
        author.send(line)
        response = author.receive()
        assert (response["id"], response["error"]["code"]) == (None, code)
    author.send(json.dumps({"jsonrpc": "2.0", "method": "absent"}))

    assert author.error("absent") == -32601
    assert author.error("initialize", protocol_version="2.4") == -32602
    assert author.error("program/check", source=TWICE, more=1) == -32602
    assert author.error("goal/resolve", **resolving("r", budget={"max_model_calls": 101})) == -32602
    assert author.error("goal/resolve", **resolving("r")) == "model_unavailable"
    assert author.call("initialize")["max_inflight"] == 2
    assert author.call("program/check", source=TWICE)["obligations"] == ["twice"]
    assert propose(author, "flow main { }")["diagnostics"][0]["code"] == "syntax_error"
    author.close()
    assert not (project.folder / ".nexa").exists()
