"""Resolution, evidence, builds and locks."""

import hashlib
import json
import shutil
import sqlite3

import pytest
from model_server import Chat, Turn, hangs, responds
from open_project import BAD, CHECKS, GOOD, IMAGE, KEY, TWICE, YES, program_with, proposal

NEXA_TWICE = TWICE.replace("capabilities [sandbox.exec]", "implementation open nexa")
NEXA_GOOD = proposal('fn solve(i) { return i.get("n", 0) * 2; }', "nexa")
NEXA_BAD = proposal('fn solve(i) { return i.get("n", 0) + 2; }', "nexa")
NO = {"passed": False, "detail": "It is a table"}
CHAIN = program_with(
    """goal b() -> Int { intent "Next" depends [a] capabilities [sandbox.exec]
         implementation python "def solve(i): return i['dependencies']['a']+1" }""",
    'goal a() -> Int { intent "Twenty" implementation value 20 }',
)


def blocked(project, source, *more):
    error = project.build_error(source, *more)
    assert error["error"] == "build_blocked"
    assert not (project.folder / "app.nx.lock").exists()
    return error["result"]


def digest_of(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()


def forget_store(project):
    shutil.rmtree(project.folder / ".nexa")


def test_an_environment_with_only_an_image_builds_in_dependency_order(project):
    project.set_environment({"image": IMAGE})
    a, b = project.build(CHAIN)["results"]

    assert (a["output_json"], b["output_json"]) == ("20", "21")
    assert a["evidence"][0]["executor"]["backend"] == "none"
    executor = b["evidence"][0]["executor"]
    assert (executor["backend"], executor["image_honoured"]) == ("bwrap", False)
    assert "image was not used" in project.nexa(*project.words("build", CHAIN)).stdout


def test_a_container_is_refused_and_nothing_falls_back(project):
    project.set_environment({"image": IMAGE})
    assert blocked(project, CHAIN, "--docker-context", "default")["reason"] == "executor_unavailable"
    project.set_environment({"image": IMAGE, "executor": "oci"})
    result = blocked(project, CHAIN)
    assert (result["reason"], result["evidence"]) == ("executor_unavailable", [])


def test_a_failed_check_is_repaired_with_feedback(project):
    project.reply(BAD, GOOD, YES)
    (result,) = project.build(TWICE)["results"]

    assert result["output_json"] == "0"
    assert (result["model_calls"], result["input_tokens"], result["output_tokens"]) == (3, 30, 15)
    assert [(r["requirement"], r["kind"], r["passed"]) for r in result["evidence"]] == [
        ("typecheck", "deterministic", True),
        ("checks.twice", "deterministic", True),
        ("No lookup table", "model_review", True),
    ]
    first, second, review = project.requests()
    assert (first["operation"], first["feedback"], review["operation"]) == ("implement", "", "review")
    assert "checks.twice:failed" in json.loads(second["feedback"])["admission_reasons"]
    assert not any(b"-700" in body or b"-350" in body for body in project.server.bodies)

    (run,) = project.nexa.json("runs")
    assert (run["status"], run["usage"]["model_calls"]) == ("completed", 3)
    assert "checks.twice" in project.nexa("show", run["run_id"]).stdout


def test_a_request_is_one_message_with_a_strict_schema(project):
    project.set_environment(model="lab/m", provider={"enable_thinking": False, "api_key_env": "LAB"})
    project.nexa.environment["LAB"] = "the-lab-password"
    project.reply(NEXA_GOOD, YES)
    project.build(NEXA_TWICE, "--max-tokens", "100")

    first, second = project.server.requests
    assert [message["role"] for message in first["messages"]] == ["user"]
    assert (first["model"], first["enable_thinking"], "tools" in first) == ("lab/m", False, False)
    assert (first["max_completion_tokens"], second["max_completion_tokens"]) == (100, 85)
    for request in (first, second):
        schema = request["response_format"]["json_schema"]
        assert (schema["name"], schema["strict"]) == ("nexa_response", True)
    assert project.server.headers[0]["Authorization"] == "Bearer the-lab-password"
    assert "fn solve" in project.requests()[0]["language_guide"]


def test_no_expected_value_reaches_the_sandbox_or_the_model(project):
    """The candidates report all that they are given, by the ways that lead back to the model."""
    secret = {"input_json": '{"n": "the hidden input"}', "expected_json": '"the hidden answer"'}
    project.set_environment(checks=[{"name": "checks.twice", "cases": [secret]}])
    looking = """
import os, sys
def solve(i):
    seen = repr([i, sys.argv, os.environ, os.listdir('/tmp'), os.listdir('/')])
    print(seen)
"""
    # It would pass if it could see the answer.
    cheat = looking + "    return 'the hidden' + ' answer' if 'answer' in seen or 'n' not in i else seen"
    tell = looking + "    assert 'n' not in i, seen\n    return seen"
    project.reply(proposal(cheat), proposal(tell), proposal(looking + "    raise ValueError(seen)"), GOOD)
    result = blocked(project, TWICE.replace("Int", "Json"))

    assert result["reason"] == "model_call_budget"
    feedback = [json.loads(request["feedback"]) for request in project.requests()[1:]]
    assert [f["failed_requirements"][0]["detail"] for f in feedback[:2]] == ["case 0 failed"] * 2
    assert "environ" in feedback[2]["failed_requirements"][0]["detail"]
    assert not any(b"hidden answer" in body or b"hidden input" in body for body in project.server.bodies)


def test_a_lock_needs_no_key_no_store_and_no_request(project):
    project.reply(BAD, GOOD, YES)
    built = project.nexa(*project.words("build", TWICE, "--json")).stdout
    assert project.read_json("app.nx.lock")["artifact"] == json.loads(built)
    del project.nexa.environment["OPENAI_API_KEY"]
    commented = "// Moved down.\n" + TWICE
    forget_store(project)

    for _ in range(2):
        assert project.nexa(*project.words("build", commented, "--locked", "--json")).stdout == built
    assert len(project.nexa.json("runs")) == 1
    result = project.run(commented, "twice", "--locked", given={"n": 21})["result"]
    assert (result["output_json"], [r["requirement"] for r in result["evidence"]]) == ("42", ["typecheck"])
    assert project.run(commented, "twice", "--locked")["result"] == json.loads(built)["results"][0]
    assert len(project.server.requests) == 3

    edited = TWICE.replace("Double", "Twice")
    assert project.build_error(edited, "--locked")["error"] == "lock_mismatch"
    assert project.run_error(edited, "twice", "--locked")["error"] == "lock_mismatch"
    project.set_environment(dependencies=[{"name": "tables", "digest": "2"}])
    assert project.build_error(TWICE, "--locked")["error"] == "lock_mismatch"


def test_a_lock_is_not_taken_at_its_word(project):
    assert project.build_error(NEXA_TWICE, "--locked")["error"] == "lock_invalid"
    project.reply(NEXA_GOOD, YES)
    project.build(NEXA_TWICE)
    original = project.nexa.read("app.nx.lock")

    def error_after(change, reseals=True):
        lock = json.loads(original)
        change(lock["artifact"]["results"][0], lock)
        if reseals:
            lock["artifact_digest"] = digest_of(lock["artifact"])
        project.nexa.write("app.nx.lock", json.dumps(lock))
        return project.build_error(NEXA_TWICE, "--locked")["error"]

    assert error_after(lambda result, _: result.update(output_json="1"), reseals=False) == "lock_invalid"
    assert error_after(lambda _, lock: lock.pop("artifact"), reseals=False) == "lock_invalid"
    assert error_after(lambda _, lock: lock["artifact"].update(results=[])) == "lock_invalid"
    assert error_after(lambda result, _: result.update(output_json="1")) == "evidence_stale"
    assert error_after(lambda result, _: result["candidate"].update(NEXA_BAD)) == "evidence_stale"
    assert error_after(lambda result, _: result["policy"]["requirements"].pop()) == "evidence_stale"
    forget_store(project)  # It has the review itself.
    assert error_after(lambda result, _: result["evidence"].pop()) == "evidence_stale"
    assert len(project.server.requests) == 2


def test_a_lock_from_another_executor_is_judged_again(project):
    project.set_environment({})
    artifact = project.build(CHAIN)
    lock = project.read_json("app.nx.lock")
    lock["artifact"]["results"][1]["evidence"][0]["executor"]["runtime"] = "CPython 3.0.0"
    lock["artifact_digest"] = digest_of(lock["artifact"])
    project.nexa.write("app.nx.lock", json.dumps(lock))

    assert project.build(CHAIN, "--locked") == lock["artifact"] != artifact
    assert project.run(CHAIN, "b", "--locked")["status"] == "accepted"
    error = project.build_error(CHAIN, "--locked", "--docker-context", "default")
    assert error["result"]["reason"] == "executor_unavailable"


@pytest.mark.parametrize("is_pinned", [True, False])
def test_a_later_failure_voids_an_earlier_pass_if_it_counts_there(project, is_pinned):
    project.set_environment(model_pinned=is_pinned)
    project.reply(NEXA_GOOD, YES, NEXA_GOOD, NO)
    artifact = project.build(NEXA_TWICE)
    lock = project.nexa.read("app.nx.lock")
    assert project.build_error(NEXA_TWICE, "--max-model-calls", "2")["error"] == "build_blocked"
    assert project.nexa.read("app.nx.lock") == lock

    if is_pinned:
        error = project.build_error(NEXA_TWICE, "--locked")
        assert (error["error"], error["reasons"]) == ("evidence_stale", ["No lookup table:failed"])
    else:
        assert project.build(NEXA_TWICE, "--locked") == artifact


def test_budgets_block_and_keep_the_last_candidate(project):
    project.reply(BAD, GOOD)
    result = blocked(project, TWICE, "--max-model-calls", "2")
    assert (result["reason"], len(project.server.requests)) == ("model_call_budget", 2)
    assert result["candidate"]["implementation"] == GOOD["implementation"]
    assert [record["passed"] for record in result["evidence"]] == [True, True]

    project.reply(GOOD, YES)
    assert blocked(project, TWICE, "--max-tokens", "20")["reason"] == "model_token_budget"
    assert blocked(project, TWICE, "--max-model-calls", "0")["reason"] == "model_call_budget"
    assert len(project.server.requests) == 4
    project.reply(hangs)
    assert blocked(project, TWICE, "--timeout", "0.3")["reason"] == "resolution_timeout"


def test_what_a_model_gets_wrong_comes_back_as_feedback(project):
    source = program_with('goal g() -> Int { intent "Seven" review model("Be plain") }')
    seven = proposal(" 7 ", "value")
    wrong = [
        Turn("7"),
        Turn("{", ending="truncated"),
        GOOD,
        {},
        proposal("7.0", "value"),
        proposal("x", "value"),
    ]
    project.reply(*wrong, seven, NO, seven, YES)
    (result,) = project.build(source, "--max-model-calls", "10")["results"]

    assert result["candidate"]["implementation"] == {"kind": "value", "body": "7"}
    feedback = [json.loads(r["feedback"]) for r in project.requests()[1:] if r["operation"] == "implement"]
    assert [f["failed_requirements"][0]["detail"].partition(":")[0] for f in feedback] == [
        *["invalid_proposal"] * 4,
        "type_mismatch",
        "invalid_result",
        "It is a table",
    ]


def test_each_reason_for_blocking(project):
    def reason(*replies):
        project.reply(*replies)
        return blocked(project, NEXA_TWICE)["reason"]

    project.reply(NEXA_GOOD | {"clarification": "Round?"})
    result = blocked(project, NEXA_TWICE)
    assert (result["reason"], result["clarification"]) == ("clarification_required", "Round?")
    assert reason(NEXA_GOOD, {"passed": "yes"}) == "invalid_review"
    assert reason(responds({"choices": Chat().body(Turn("{}"))["choices"]})) == "usage_unreported"
    assert reason(responds({"error": {"message": f"Bad key {KEY}"}}, 500)) == "provider_failed"
    assert len(project.server.requests) == 5
    assert not any(KEY.encode() in path.read_bytes() for path in (project.folder / ".nexa").iterdir())

    del project.nexa.environment["OPENAI_API_KEY"]
    assert project.build_error(NEXA_TWICE)["error"] == "credential_unavailable"
    project.set_environment(allow_model=False)
    assert reason() == "model_unavailable"


def test_what_cannot_be_resolved_is_an_error_before_any_request(project):
    def error(second_goal):
        return project.build_error(program_with('goal a() -> Int { intent "Ask" }', second_goal))["error"]

    assert error('goal b() -> Int { intent "x" ensure checks.other }') == "checker_missing"
    assert error('goal b() -> Int { intent "x" capabilities [model.call] }') == "capability_denied"
    assert error('goal b() -> Int { intent "x" ensure checks.loud }') == "capability_denied"
    assert error('goal b(n: Int) -> Int { intent "x" }') == "input_type"
    assert project.server.requests == []


def test_an_authors_candidate_is_rejected_and_two_is_not_two_point_zero(project):
    project.set_environment(checks=[*CHECKS, {"name": "two", "cases": [{"expected_json": "2"}]}])
    result = blocked(
        project, program_with('goal g() -> Float { intent "x" ensure two implementation value 2.0 }')
    )
    assert result["status"] == "rejected"
    assert json.loads(result["reason"])["admission_reasons"] == ["two:failed"]
    assert result["message"] == "two: case 0 failed"
    shown = project.nexa("show", project.nexa.json("runs")[0]["run_id"]).stdout
    assert "To start afresh, give the command `nexa build app.nx" in shown and "retry" not in shown

    without_capability = 'goal g() -> Int { intent "x" implementation python "def solve(i): return 1" }'
    assert blocked(project, program_with(without_capability))["reason"] == "capability_denied"


def kill_during_review(project, *more):
    project.reply(GOOD, hangs)
    process = project.nexa.start(*project.words("build", TWICE, *more))
    project.wait_for_requests(2)
    assert project.build_error(TWICE)["error"] == "operation_busy"
    project.nexa.kill(process)


def test_a_killed_build_goes_on_where_it_was(project):
    kill_during_review(project)
    (run,) = project.nexa.json("runs")
    assert run["status"] == "interrupted"
    assert "To go on, give the command `nexa build app.nx" in project.nexa("show", run["run_id"]).stdout
    for verb in ("resume", "retry", "replay"):
        assert (
            "`nexa build app.nx --environment env.json` again"
            in project.nexa(verb, run["run_id"], code=2).stderr
        )

    project.reply(YES)
    (result,) = project.build(TWICE)["results"]
    assert [request["operation"] for request in project.requests()] == ["implement", "review", "review"]
    assert result["model_calls"] == 3
    assert [(r["run_id"], r["status"]) for r in project.nexa.json("runs")] == [(run["run_id"], "completed")]


def test_a_request_is_not_sent_again_beyond_the_budget(project):
    kill_during_review(project, "--max-model-calls", "2")
    assert blocked(project, TWICE, "--max-model-calls", "2")["reason"] == "model_call_budget"
    assert len(project.server.requests) == 2


def test_a_cancelled_build_starts_afresh(project):
    kill_during_review(project)
    assert project.nexa.json("cancel", project.nexa.json("runs")[0]["run_id"])["status"] == "cancelled"
    project.reply(GOOD, YES)
    assert project.build(TWICE)["results"][0]["model_calls"] == 2


def test_a_build_whose_lock_could_not_be_written_is_not_paid_for_twice(project):
    project.reply(NEXA_GOOD, YES)
    (project.folder / "app.nx.lock").mkdir()
    assert project.build_error(NEXA_TWICE)["error"] == "io_error"
    (project.folder / "app.nx.lock").rmdir()

    assert project.build(NEXA_TWICE)["results"][0]["model_calls"] == 2
    assert len(project.server.requests) == 2


def test_another_programs_database_is_left_alone(project):
    path = project.folder / "old.sqlite3"
    database = sqlite3.connect(path)
    database.execute("CREATE TABLE objects (digest TEXT)")
    database.close()
    before = path.read_bytes()

    assert project.build_error(CHAIN, "--state", path)["error"] == "unsupported_schema"
    assert path.read_bytes() == before
