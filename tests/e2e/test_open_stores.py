"""Open Programs killed at each commit of their store, and kept in PostgreSQL."""

import itertools
import json
import shutil
import signal
from urllib.parse import urlsplit

from model_server import Chat, Turn, hangs, responds
from open_project import YES, program_with, proposal

SOURCE = program_with(
    'goal a() -> Int { intent "Seven" review model("Be plain") }',
    'goal g() -> Int { stage runtime intent "Seven again" depends [a] }',
)
SEVEN = proposal("7", "value")


def answers_well(handler):
    is_review = '"operation":"review"' in handler.asked["messages"][0]["content"]
    responds(Chat().body(Turn(json.dumps(YES if is_review else SEVEN))))(handler)


def test_a_run_killed_at_any_commit_asks_again_at_most_once(project, killer):
    nexa = project.nexa
    words = project.run_words(SOURCE, "g", "--max-model-calls", "9")
    sanitizer = nexa.environment.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    preload = {"LD_PRELOAD": killer, "ASAN_OPTIONS": sanitizer}
    for commit in itertools.count(1):
        shutil.rmtree(project.folder / ".nexa", ignore_errors=True)
        (project.folder / "app.nx.lock").unlink(missing_ok=True)
        project.server.requests.clear()
        project.reply(*[answers_well] * 4)
        struck = nexa(*words, code=None, env=nexa.environment | preload | {"KILL_AFTER_COMMIT": str(commit)})
        if struck.returncode == 0:
            break
        assert struck.returncode == -signal.SIGKILL, struck.stderr

        assert project.call(*words)["result"]["output_json"] == "7"
        assert 3 <= len(project.server.requests) <= 4
        assert {run["status"] for run in nexa.json("runs")} == {"completed"}
        assert project.read_json("app.nx.lock")["artifact"]["results"][0]["output_json"] == "7"
    assert commit > 10


def test_postgresql_is_a_store_like_any_other(project, postgres_url):
    nexa = project.nexa
    state = ["--state", postgres_url]
    project.reply(SEVEN, YES, hangs)
    process = nexa.start(*project.run_words(SOURCE, "g", *state))
    project.wait_for_requests(3)
    activity_id = nexa.json("runs", "--store", postgres_url)[0]["run_id"]
    refusal = nexa("resume", activity_id, "--store", postgres_url, code=2).stderr
    assert "nexa run app.nx" in refusal and urlsplit(postgres_url).password not in refusal
    assert project.call("open", "cancel", activity_id, *state)["state"] == "cancelled"
    assert project.parse(nexa.finish(process, 1).stdout)["status"] == "cancelled"

    project.reply(SEVEN)
    assert project.run(SOURCE, "g", *state)["result"]["output_json"] == "7"
    assert len(project.server.requests) == 4
    assert len(project.author(*state).call("events/read", program_id="app")["events"]) == 6
    assert not (project.folder / ".nexa").exists()
