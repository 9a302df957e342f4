"""Workers and drains that are killed with SIGKILL lose no job and repeat no write."""

import itertools
import signal
import subprocess
import time

import pytest
from desk import PAY, STRIDE, resolve_truthfully
from job_queue import enqueue, jobs, start_worker
from workspace import Workspace, wait_until

COUNT = 120 // STRIDE
JOB_STATUS_OF_RUN = {
    "interrupted": {"pending"},
    "waiting": {"pending"},
    "outcome_unknown": {"suspended"},
    "completed": {"completed"},
    "failed": {"failed", "dead"},
    "cancelled": {"cancelled"},
}


def check_jobs_agree_with_runs(nexa):
    runs = {run["run_id"]: run["status"] for run in nexa.json("runs")}
    for job in jobs(nexa):
        assert job["status"] in JOB_STATUS_OF_RUN[runs[job["job_id"]]]


def work_under_kills(nexa, ledger):
    """Two workers share the jobs, and one or the other is killed after every few payments."""

    def start():
        return start_worker(nexa, "--concurrency", 4, "--poll-interval", 0.05, stderr=subprocess.DEVNULL)

    def is_done():
        time.sleep(0.02)
        counts = nexa.json("workers", "status")["jobs"]
        return (
            counts["completed"] + counts["suspended"] >= COUNT and not counts["pending"] + counts["running"]
        )

    ledger.usual = lambda: time.sleep(0.003)
    workers = [start(), start()]
    for kills in itertools.count():
        mark = len(ledger.headers) + 6
        wait_until(lambda mark=mark: len(ledger.headers) >= mark or is_done())
        if len(ledger.headers) < mark:
            break
        nexa.kill(workers[kills % 2])
        workers[kills % 2] = start()
    for worker in workers:
        nexa.kill(worker)
    check_jobs_agree_with_runs(nexa)
    return kills


@pytest.mark.parametrize("is_keyed", [True, False])
def test_killed_workers_pay_each_order_once(nexa, ledger, is_keyed):
    nexa.program(f"""{PAY}
        job Pay on "q" (timeout = "1h") {{
            perform(order) {{
                std.http.post(os.getenv("LEDGER"), {{order: order}}, idempotent: {str(is_keyed).lower()})
                std.fs.append(order + ".paid", "once")
            }}
        }}
        flow main {{ parallel_map(range({COUNT}), fn(n) => Pay.enqueue({{order: "A#{{n}}"}}), 50); }}
    """)
    ledger.honours_keys = is_keyed
    enqueue(nexa)
    assert work_under_kills(nexa, ledger) > 0

    doubtful = nexa.json("runs", "--status", "outcome_unknown")
    assert {run["run_id"] for run in doubtful} == {job["job_id"] for job in jobs(nexa, "suspended")}
    assert not (is_keyed and doubtful)
    for run in doubtful:
        resolve_truthfully(nexa, ledger, run)
    start_worker(nexa, stderr=subprocess.DEVNULL)
    wait_until(lambda: len(jobs(nexa, "completed")) == COUNT)

    orders = sorted(f"A{number}" for number in range(COUNT))
    assert sorted(ledger.orders()) == orders
    assert {nexa.read(f"{order}.paid") for order in orders} == {"once"}
    assert {job["attempt_count"] for job in jobs(nexa)} == {1}


WHOLE_LIFE = """
job Note on "q" { perform(text) { std.fs.append("log.txt", text) } }
job Fail on "q" (retry = 1, backoff = 0, priority = high) {
    perform() { std.fs.append("log.txt", "wrote;"); throw ValueError("no") }
    on_failure(error, attempt) { Note.enqueue({text: "gave up #{attempt};"}) }
}
flow main {
    failing = Fail.enqueue()
    cancelled = JobQueue.cancel(Note.enqueue({text: "never;"}))
    ended = JobQueue.drain()
    return [cancelled, ended, JobQueue.retry(failing), JobQueue.drain(), JobQueue.clear_completed()]
}
"""


@pytest.mark.parametrize("moment", ["KILL_BEFORE_COMMIT", "KILL_AFTER_COMMIT"])
def test_a_drain_ends_the_same_at_whichever_commit_it_is_killed(tmp_path, killer, moment):
    for commit in itertools.count(1, STRIDE):
        nexa = Workspace(tmp_path / str(commit))
        nexa.program(WHOLE_LIFE)
        run = ("run", "program.nx", "--id", "life")
        deadly = {**nexa.environment, "LD_PRELOAD": killer, moment: str(commit)}
        deadly["ASAN_OPTIONS"] = deadly.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        was_killed = nexa(*run, env=deadly, code=None).returncode == -signal.SIGKILL
        check_jobs_agree_with_runs(nexa)

        assert nexa.json(*run)["result"] == [True, 2, True, 2, 3], commit
        assert nexa.read("log.txt") == "wrote;gave up 2;gave up 2;", commit
        if not was_killed:
            break
    assert commit > 20
