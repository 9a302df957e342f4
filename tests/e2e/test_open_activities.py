"""Runtime goals, revisions, cancellation and capsules."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from model_server import hangs
from open_project import GOOD, KEY, RUNTIME_TWICE, TWICE, YES, goal_with, program_with, proposal
from workspace import BINARY, PATIENCE_SECONDS, wait_until

ONE = program_with('goal g() -> Int { intent "A number" implementation value 1 }')
TWO = ONE.replace("value 1", "value 2")
ASKING = program_with('goal g() -> Int { stage runtime intent "A number" }')
SQUARE = goal_with("nexa", 'fn solve(i) { return i["n"] * i["n"]; }', "sq(n: Int) -> Int")
NOBODY = 65534


def fault_of(result):
    assert result["status"] == "rejected"
    return json.loads(result["reason"])["failed_requirements"][0]["detail"].partition(":")[0]


def processes_with(mark):
    def command_of(folder):
        try:
            return (folder / "cmdline").read_bytes()
        except OSError:
            return b""

    return [folder for folder in Path("/proc").glob("[0-9]*") if mark.encode() in command_of(folder)]


def looping_with(mark):
    """It has a child, which can be found by that mark."""
    child = f"subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)', '{mark}'])"
    body = f"import subprocess, sys, time\ndef solve(i):\n {child}\n while True: time.sleep(0.01)"
    return program_with(goal_with("python", body))


@pytest.fixture(params=["as it is", "as another user"])
def run_python(request, project):
    """Gives the result of a runtime goal with that body. Only root can try both."""
    if request.param == "as it is":
        yield lambda body: project.run(program_with(goal_with("python", body)), "g", code=None)["result"]
        return
    if os.getuid() != 0:
        pytest.skip("only root can become another user")

    def run(body):
        words = project.run_words(
            program_with(goal_with("python", body)), "g", "--program-id", f"p{hash(body)}"
        )
        for name in ("app.nx", "env.json"):
            shutil.copy(project.folder / name, folder)
        ran = subprocess.run(
            [binary, *words],
            cwd=folder,
            env=project.nexa.environment | {"HOME": folder},
            user=NOBODY,
            group=NOBODY,
            extra_groups=[],
            capture_output=True,
            timeout=PATIENCE_SECONDS,
        )
        assert ran.stdout, ran.stderr
        return project.parse(ran.stdout)["result"]

    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        binary = shutil.copy(BINARY, folder)
        run.folder = Path(folder)
        yield run


def test_python_reaches_no_network_no_project_file_and_no_more_memory(project, run_python):
    def result_of(statement):
        body = f"import socket\ndef solve(i):\n {statement}\n return 1"
        shutil.rmtree(project.folder / ".nexa", ignore_errors=True)
        return run_python(body)

    environment_file = getattr(run_python, "folder", project.folder) / "env.json"
    assert result_of("bytearray(20 << 20)")["status"] == "accepted"
    for statement, error in [
        (f"socket.create_connection(('127.0.0.1', {project.server.server_port}))", "OSError|Connection"),
        (f"open('{environment_file}')", "FileNotFoundError"),
        ("bytearray(200 << 20)", "MemoryError"),
    ]:
        result = result_of(statement)
        assert fault_of(result) == "candidate_failed"
        assert any(name in result["reason"] for name in error.split("|"))


def test_an_endless_loop_times_out_and_leaves_no_process(project):
    mark = f"mark-of-{project.server.server_port}-{os.getpid()}"
    project.set_environment(limits={"seconds": 1})
    assert fault_of(project.run(looping_with(mark), "g", code=1)["result"]) == "execution_timeout"
    assert processes_with(mark) == []


def test_nexa_needs_neither_bubblewrap_nor_python(project):
    project.set_environment(python="/absent/python3", limits={"fuel": 100_000})
    project.nexa.environment["PATH"] = "/absent"
    endless = goal_with("nexa", "fn solve(i) { while true { } }", "spin() -> Int")
    source = program_with(SQUARE, endless)

    result = project.run(source, "sq", given={"n": 9})["result"]
    assert (result["output_json"], result["evidence"][0]["executor"]["backend"]) == ("81", "vm")
    for given in ({"n": True}, {}, [9]):
        result = project.run(source, "sq", given=given, code=1)["result"]
        assert (result["status"], result["reason"]) == ("blocked", "input_type")
    assert fault_of(project.run(source, "spin", code=1)["result"]) == "fuel_exhausted"

    reading = program_with(goal_with("nexa", 'fn solve(i) { return std.fs.read("env.json"); }'))
    report = project.call("check", project.nexa.program(reading), code=1)
    assert [finding["code"] for finding in report["diagnostics"]] == ["invalid_implementation"]


def test_a_changed_program_must_name_the_revision_that_it_replaces(project):
    first, second = project.run(ONE, "g"), project.run(ONE, "g")
    head = project.call("open", "status", "app")
    assert (head["generation"], head["revision"]) == (1, first["revision"])
    assert first["activity_id"] != second["activity_id"]
    lock = project.nexa.read("app.nx.lock")

    for more in ([], ["--expected-revision", "0" * 64]):
        error = project.run_error(TWO, "g", *more)
        assert (error["error"], error["current_revision"]) == ("revision_conflict", head["revision"])
    assert (
        project.run_error(ASKING.replace("stage runtime", "ensure absent"), "g")["error"] == "checker_missing"
    )
    assert (project.call("open", "status", "app"), project.nexa.read("app.nx.lock")) == (head, lock)

    assert project.run(TWO, "g", "--expected-revision", head["revision"])["result"]["output_json"] == "2"
    assert project.call("open", "status", "app")["generation"] == 2
    assert (
        project.call(*project.words("open revise", ONE, "--expected-revision", "current"))["generation"] == 3
    )
    assert project.call(*project.words("open revise", TWO, "--program-id", "other"))["generation"] == 1


def test_run_reuses_a_build_and_a_new_build_is_a_new_generation(project):
    source = ASKING.replace("stage runtime", "")
    project.reply(proposal("1", "value"), proposal("2", "value"))
    assert [project.run(source, "g")["result"]["output_json"] for _ in range(2)] == ["1", "1"]
    project.build(source)

    assert project.run(source, "g")["result"]["output_json"] == "2"
    assert project.call("open", "status", "app")["generation"] == 2
    assert len(project.server.requests) == 2


def test_a_runtime_goal_gets_the_input_and_its_dependencies(project):
    source = program_with(
        goal_with("nexa", "fn solve(i) { return i; }", "echo() -> Json", "depends [sq, base]"),
        SQUARE,
        'goal base() -> Int { intent "Ten" implementation value 10 }',
    )
    ran = project.run(source, "echo", given={"n": 3, "span": 1})
    inputs = json.loads(ran["result"]["output_json"])
    assert sorted(inputs.pop("dependency_evidence")) == ["base", "sq"]
    assert inputs == {"n": 3, "span": 1, "dependencies": {"sq": 9, "base": 10}}

    activity = project.call("open", "cancel", ran["activity_id"])
    assert activity["state"] == "completed"
    assert [result["goal_name"] for result in activity["dependency_results"]] == ["sq", "base"]
    assert project.run(source, "echo", code=1)["result"]["reason"] == "dependency_blocked:sq"


def test_one_budget_spans_the_build_and_the_activity(project):
    source = program_with('goal a() -> Int { intent "A" }', 'goal g() -> Int { stage runtime intent "G" }')
    project.reply(proposal("1", "value"))
    result = project.run(source, "g", "--max-model-calls", "1", code=1)["result"]
    assert (result["reason"], len(project.server.requests)) == ("model_call_budget", 1)


def test_a_key_in_an_input_is_not_stored(project):
    source = program_with(goal_with("nexa", 'fn solve(i) { return i["text"]; }'))
    ran = project.run(source, "g", given={"text": f"It is {KEY}"})

    assert project.call("open", "cancel", ran["activity_id"])["result"] == ran["result"]
    assert not any(KEY.encode() in path.read_bytes() for path in (project.folder / ".nexa").iterdir())


def start_waiting(project):
    project.reply(hangs)
    count = len(project.server.requests)
    process = project.nexa.start(*project.run_words(ASKING, "g"))
    project.wait_for_requests(count + 1)
    return process, project.nexa.json("runs")[0]["run_id"]


def test_another_process_cancels_an_activity(project):
    process, activity_id = start_waiting(project)
    assert project.call("open", "resume", "app")["generation"] == 1
    assert project.call("open", "cancel", activity_id, "--environment", "env.json")["state"] == "cancelled"

    assert project.parse(project.nexa.finish(process, 1).stdout)["status"] == "cancelled"
    assert project.nexa.json("runs")[0]["status"] == "cancelled"
    assert project.error("open", "cancel", "absent")["error"] == "activity_missing"


def test_cancelling_stops_a_candidate_that_is_running(project):
    mark = f"mark-of-{project.server.server_port}-{os.getpid()}"
    project.set_environment(limits={"seconds": 3600})
    process = project.nexa.start(*project.run_words(looping_with(mark), "g", "--timeout", "3600"))
    wait_until(lambda: processes_with(mark))
    project.call("open", "cancel", project.nexa.json("runs")[0]["run_id"])

    assert project.parse(project.nexa.finish(process, 1).stdout)["status"] == "cancelled"
    wait_until(lambda: not processes_with(mark))


def test_a_killed_activity_goes_on_unless_it_is_cancelled(project):
    process, activity_id = start_waiting(project)
    project.nexa.kill(process)
    project.call("open", "resume", "app", "--environment", "env.json")
    export = ["open", "capsule", "export", "c.json", "--activity", activity_id, *ORIGIN]
    assert "is interrupted" in project.error(*export)["message"]
    project.reply(proposal("1", "value"))
    assert project.run(ASKING, "g")["activity_id"] == activity_id

    process, activity_id = start_waiting(project)
    project.nexa.kill(process)
    assert project.call("open", "cancel", activity_id)["state"] == "cancelled"
    assert project.nexa.json("runs")[0]["status"] == "cancelled"
    project.reply(proposal("1", "value"))
    assert project.run(ASKING, "g")["activity_id"] != activity_id


def test_an_unknown_outcome_of_the_files_earlier_program_holds_activation_up(project):
    project.reply(hangs)
    project.nexa.write("app.nx", f'flow main {{ std.http.post("{project.server.url}/v1/messages", {{}}) }}')
    process = project.nexa.start("run", "app.nx")
    project.wait_for_requests(1)
    project.nexa.kill(process)
    stopped = project.nexa.json("resume", code=4)

    assert project.run_error(ONE, "g")["error"] == "pending_effect"
    project.nexa("resolve", stopped["run_id"], stopped["pending"][0]["id"], "--error", "Lost", code=1)
    project.run(ONE, "g")


ORIGIN = ["--source", "tests", "--creator", "nexa", "--license", "MIT"]


def export(project):
    project.reply(GOOD, YES)
    activity_id = project.run(RUNTIME_TWICE, "twice")["activity_id"]
    words = ["open", "capsule", "export", "twice.json", "--activity", activity_id, *ORIGIN]
    return project.call(*words), words


def test_a_capsule_carries_a_candidate_but_not_its_evidence(project):
    exported, words = export(project)
    assert (exported["goal"], exported["origin"]["license"]) == ("twice", "MIT")
    file = project.read_json("twice.json")
    assert project.error(*words)["error"] == "capsule_exists"

    elsewhere = ["--state", "other/store.sqlite3"]
    with_capsule = [*elsewhere, "--capsule", exported["capsule_id"]]
    assert project.run_error(RUNTIME_TWICE, "twice", *with_capsule)["error"] == "object_missing"
    assert project.call("open", "capsule", "import", "twice.json", *elsewhere) == exported
    project.reply(YES)
    result = project.run(RUNTIME_TWICE, "twice", *with_capsule)["result"]
    assert (result["status"], result["model_calls"]) == ("accepted", 1)
    assert [request["operation"] for request in project.requests()[2:]] == ["review"]

    def reason(source, goal="twice"):
        more = [*with_capsule, "--expected-revision", "current"]
        return project.run(source, goal, *more, code=None)["result"]["reason"].removeprefix(
            "capsule_rejected:"
        )

    project.reply(YES)
    assert reason(RUNTIME_TWICE.replace("goal twice", "goal double"), "double") == ""
    assert reason(RUNTIME_TWICE.replace("Double", "Twice")) == "goal_contract_mismatch"
    assert (
        reason(RUNTIME_TWICE.replace("ensure", "implementation value 0 ensure"))
        == "explicit_implementation_mismatch"
    )
    project.nexa.environment["OPENAI_BASE_URL"] += "/other"
    assert reason(RUNTIME_TWICE) == "dependency_changed:provider.endpoint"
    project.set_environment(provider=None)
    assert reason(RUNTIME_TWICE) == "condition_unknown:provider.endpoint"

    file["capsule"]["candidate"]["implementation"]["body"] += "+1"
    for text, code in [(json.dumps(file), "corrupt"), ("{}", "invalid"), (" " * (11 << 20), "limit")]:
        (project.folder / "edited.json").write_text(text)
        assert project.error("open", "capsule", "import", "edited.json")["error"] == f"capsule_{code}"


def test_a_stores_own_pinned_evidence_spares_a_capsule_its_review(project):
    project.set_environment(model_pinned=True)
    capsule = ["--capsule", export(project)[0]["capsule_id"]]
    ran = project.run(RUNTIME_TWICE, "twice", *capsule)

    assert ran["result"]["model_calls"] == 0
    assert [r["task_id"] == ran["activity_id"] for r in ran["result"]["evidence"]] == [True, False, False]
    project.reply(YES)
    assert project.run(RUNTIME_TWICE, "twice", *capsule, given={"n": 1})["result"]["model_calls"] == 1


def test_a_build_goal_takes_no_capsule(project):
    capsule = ["--capsule", export(project)[0]["capsule_id"], "--program-id", "built"]
    project.reply(GOOD, YES)
    assert project.run_error(TWICE, "twice", *capsule)["error"] == "stage_mismatch"
