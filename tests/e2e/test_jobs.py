"""Jobs under `nexa workers`, `JobQueue.drain()` and the operator's commands."""

import json
import os
import resource
import shutil
import signal
import threading

from desk import PAY, receipt
from job_queue import enqueue, job, jobs, start_worker, stop, wait_for_status
from workspace import PATIENCE_SECONDS, wait_until


def test_a_worker_logs_each_ending_and_the_commands_agree_with_it(nexa):
    nexa.program("""
        job Load on "files" (retry = 1, backoff = 0) { perform(path) { print(std.fs.read(path)) } }
        flow main { print(Load.enqueue({path: "here.txt"}), Load.enqueue({path: "later.txt"})) }
    """)
    nexa.write("here.txt", "found")
    good, bad = enqueue(nexa)
    assert [each["job_id"] for each in jobs(nexa, "pending")] == [bad, good]

    worker = start_worker(nexa, "--worker-id", "north")
    wait_for_status(nexa, good, "completed")
    assert wait_for_status(nexa, bad, "dead")["attempt_count"] == 2
    assert "later.txt" in nexa("jobs", "list", "--status", "dead").stdout
    assert f"nexa jobs retry {bad}" in nexa("jobs", "status", bad[:8]).stdout
    status = nexa.json("workers", "status")
    assert [(each["worker_id"], each["pid"]) for each in status["workers"]] == [("north", worker.pid)]
    assert {name: count for name, count in status["jobs"].items() if count} == {"completed": 1, "dead": 1}

    for words in (["status", "nothing"], ["cancel", good], ["retry", good], ["retry", "é"]):
        assert "error:" in nexa("jobs", *words, code=1).stderr
    nexa.write("later.txt", "found later")
    nexa("jobs", "retry", bad)
    assert wait_for_status(nexa, bad, "completed")["attempt_count"] == 1

    ended = stop(nexa, worker)
    assert sorted(ended.stdout.splitlines()) == ["found", "found later"]
    endings = [line.partition(f"job Load {bad}: ")[2] for line in ended.stderr.splitlines() if bad in line]
    assert [ending.partition(":")[0] for ending in endings] == [
        "attempt 1 failed, and the next is in 0 s",
        "dead after attempt 2",
        "completed",
    ]
    assert "No worker is running" in nexa("workers", "status").stdout
    assert nexa.json("jobs", "clear") == {"deleted": 2}
    assert jobs(nexa) == []
    nexa("show", good, code=2)


def test_hundreds_of_jobs_run_at_once_beside_a_busy_loop(nexa, ledger):
    nexa.program("""
        job Spin on "q" (timeout = "1h", priority = critical) { perform() { while true { } } }
        job Pay on "q" (timeout = "1h") {
            perform(order) { std.http.post(os.getenv("LEDGER"), {order: order}, timeout: 3600) }
        }
        flow main {
            print(Spin.enqueue())
            parallel_map(range(150), fn(n) => Pay.enqueue({order: n}), 50)
        }
    """)
    ledger.usual = threading.Barrier(150, timeout=PATIENCE_SECONDS).wait
    [spinner] = enqueue(nexa)
    worker = start_worker(nexa, "--concurrency", 151)
    wait_until(lambda: len(ledger.payments) == 150)
    wait_until(lambda: len(jobs(nexa, "completed")) == 150)

    assert job(nexa, spinner)["status"] == "running"
    nexa("jobs", "cancel", spinner)
    wait_for_status(nexa, spinner, "cancelled")
    stop(nexa, worker)


def test_a_retry_repeats_only_the_write_that_failed(nexa, ledger):
    nexa.program("""
        job Pay on "q" (backoff = 0) {
            perform() {
                for order in ["A", "B"] {
                    assert std.http.post(os.getenv("LEDGER"), {order: order}).status == 200
                }
            }
        }
        flow main { id = Pay.enqueue(); JobQueue.drain(); return JobQueue.status(id) }
    """)
    ledger.plan.extend([None, 500, 503])
    result = nexa.json("run", "program.nx")["result"]
    assert (result["status"], result["attempt_count"]) == ("completed", 3)
    assert (ledger.orders(), len(ledger.headers)) == (["A", "B"], 4)
    assert nexa.json("replay", result["job_id"])["status"] == "completed"


def test_on_failure_is_told_of_an_exit_and_cannot_make_a_success_of_the_job(nexa):
    nexa.program("""
        job Quit on "q" (retry = 0) { perform() { exit(3) } on_failure(error) { print(error) } }
        job Fail on "q" (retry = 0) { perform() { throw ValueError("no") } on_failure() { exit(0) } }
        flow main { ids = [Quit.enqueue(), Fail.enqueue()]; JobQueue.drain(); return ids }
    """)
    report = nexa.json("run", "program.nx")
    assert report["output"] == "exit(3)\n"
    ended = [job(nexa, each) for each in report["result"]]
    assert [(each["status"], each["last_error"]) for each in ended] == [("dead", "exit(3)"), ("dead", "no")]
    assert nexa.json("show", report["result"][1])["status"] == "failed"


def test_a_write_that_outlasts_the_timeout_counts_and_the_retry_has_its_own_time(nexa, ledger):
    nexa.program(f"""{PAY}
        job Pay on "q" (backoff = 0, retry = 50, timeout = 2) {{ perform() {{ pay("A"); time.sleep(0.05) }} }}
        flow main {{ print(Pay.enqueue()) }}
    """)
    [paying] = enqueue(nexa)
    ledger.usual = lambda: wait_until(
        lambda: any(entry["kind"] == "expired" for entry in nexa.json("show", paying)["entries"])
    )
    start_worker(nexa)
    assert wait_for_status(nexa, paying, "completed")["attempt_count"] >= 2
    assert ledger.orders() == ["A"]


def test_operators_in_other_processes_keep_a_job_and_its_run_in_step(nexa, ledger):
    nexa.program(f"""{PAY}
        job Refund on "q" (backoff = 300, retry = 1) {{
            perform(order) {{ assert approve("Refund?"); pay(order); std.fs.read("receipt.txt") }}
            on_failure(error, attempt) {{ print("gave up", attempt) }}
        }}
        flow main {{ print(Refund.enqueue({{order: "A"}})); JobQueue.drain(); }}
    """)
    [refund] = enqueue(nexa)

    def state():
        return job(nexa, refund)["status"], nexa.json("show", refund)["status"]

    def item():
        return nexa.json("show", refund)["pending"][0]["id"]

    assert state() == ("suspended", "waiting_approval")
    ledger.plan.append("hang up")
    nexa("approve", refund, item(), code=4)
    assert state() == ("suspended", "outcome_unknown")
    nexa("resolve", refund, item(), "--result", receipt("A"), code=1)
    assert state() == ("failed", "failed")
    assert nexa.json("runs", "prune", "--older-than", "0s") == {"deleted": 1}
    nexa("cancel", refund)
    assert state() == ("cancelled", "cancelled")
    nexa("retry", refund, code=1)
    assert nexa("retry", refund, code=1).stdout == "gave up 2\n"
    assert state() == ("dead", "failed")
    nexa.write("receipt.txt", "")
    nexa("retry", refund)
    assert state() == ("completed", "completed")
    assert ledger.orders() == ["A"]


def test_a_signal_does_not_start_a_job_early_and_a_retry_does_not_lose_it(nexa):
    nexa.program("""
        job Listen on "q" (backoff = 0) { perform() { print(wait_for("go")); std.fs.read("absent") } }
        flow main { print(Listen.enqueue_in(3600), Listen.enqueue()) }
    """)
    later, now = enqueue(nexa)
    assert "sleeps until" in nexa("signal", later, "go", code=3).stderr
    assert (job(nexa, later)["status"], job(nexa, later)["attempt_count"]) == ("pending", 0)

    nexa("signal", now, "go", "7", "--no-resume")
    worker = start_worker(nexa)
    wait_for_status(nexa, now, "dead")
    assert set(stop(nexa, worker).stdout.split()) == {"7"}
    assert job(nexa, later)["status"] == "pending"


def test_a_sleeping_job_gives_up_its_place_and_is_woken(nexa):
    nexa.program("""
        job Nap on "q" { perform(seconds) { print("in"); time.sleep(seconds); print("out", seconds) } }
        flow main { print(Nap.enqueue({seconds: 86400}), Nap.enqueue({seconds: 1.5})) }
    """)
    long, short = enqueue(nexa)
    worker = start_worker(nexa, "--concurrency", 1, "--poll-interval", 3600)
    wait_for_status(nexa, short, "completed")
    assert (job(nexa, long)["status"], nexa.json("show", long)["status"]) == ("suspended", "waiting")
    assert stop(nexa, worker).stdout == "in\nin\nout 1.5\n"


def test_a_worker_resumes_interrupted_approved_and_due_runs(nexa):
    nexa.program("""
        flow main(how: str) {
            if how == "approval" { return approve("Go?") }
            if how == "timeout" { return approve("Go?", timeout: 2) }
            std.fs.write("begun", "")
            while not std.fs.exists("go on") { time.sleep(0.05) }
        }
    """)
    [item] = nexa.json("run", "program.nx", "--id", "asks", "--input", "how=approval", code=3)["pending"]
    nexa("run", "program.nx", "--id", "lapses", "--input", "how=timeout", code=None)
    killed = nexa.start("run", "program.nx", "--id", "dies", "--input", "how=loop")
    wait_until((nexa.folder / "begun").exists)
    worker = start_worker(nexa)
    nexa.kill(killed)
    nexa.write("go on", "")
    nexa("approve", "asks", item["id"], "--no-resume")

    wait_until(lambda: len(nexa.json("runs", "--status", "completed")) == 3)
    assert "run dies: completed" in stop(nexa, worker).stderr
    assert [nexa.json("show", run)["result"] for run in ("asks", "lapses")] == [True, False]


def test_sigterm_lets_a_write_finish_and_leaves_the_rest_to_the_next_worker(nexa, ledger):
    nexa.program(f"""{PAY}
        job Pay on "q" (timeout = "1h") {{
            perform(order) {{ pay(order); while not std.fs.exists("go on") {{ time.sleep(0.05) }} }}
        }}
        flow main {{ print(Pay.enqueue({{order: "A"}}), Pay.enqueue({{order: "B"}})) }}
    """)
    first, second = enqueue(nexa)
    answer = threading.Event()
    ledger.plan.append(answer.wait)
    worker = start_worker(nexa, "--concurrency", 1, "--grace", 0, "--json")
    wait_until(ledger.orders)
    worker.send_signal(signal.SIGTERM)
    wait_until(lambda: "stopping" in worker.stderr.readline())
    answer.set()
    assert json.loads(nexa.finish(worker, 0).stdout)["runs_taken"] == 1
    assert [job(nexa, each)["status"] for each in (first, second)] == ["pending", "pending"]

    nexa.write("go on", "")
    start_worker(nexa)
    assert wait_for_status(nexa, first, "completed")["attempt_count"] == 1
    wait_for_status(nexa, second, "completed")
    assert ledger.orders() == ["A", "B"]


def test_a_job_that_cannot_be_resumed_is_named_once_and_holds_up_no_other(nexa):
    nexa.program("""
        job Call on "q" { perform(token) { print(len(token)) } }
        flow main { print(Call.enqueue({token: secret("SHOP_TOKEN")}), Call.enqueue({token: "plain"})) }
    """)
    trusted = {**nexa.environment, "SHOP_TOKEN": "hunter2-hunter2"}
    stuck, free = nexa("run", "program.nx", env=trusted).stdout.split()
    assert job(nexa, stuck)["args"] == {"token": "[secret:$SHOP_TOKEN]"}

    worker = start_worker(nexa, "--concurrency", 1, "--json")
    wait_for_status(nexa, free, "completed")
    first_due = nexa("jobs", "status", stuck).stdout
    wait_until(lambda: nexa("jobs", "status", stuck).stdout != first_due)
    ended = stop(nexa, worker)
    assert ended.stderr.count("SHOP_TOKEN") == 1
    assert json.loads(ended.stdout)["faults"] >= 2

    worker = start_worker(nexa, env=trusted)
    assert wait_for_status(nexa, stuck, "completed")["attempt_count"] == 1
    assert stop(nexa, worker).stdout == "15\n"


def test_a_new_job_gets_the_deployed_source_and_a_begun_one_keeps_its_own(nexa):
    nexa.environment["NEXA_STORE"] = str(nexa.folder / "store.db")
    for version in ("old", "new"):
        nexa.write(f"{version}/lib/version.nx", f'fn version() {{ "{version}" }}')
        nexa.write(
            f"{version}/program.nx",
            """
            include "lib/version.nx"
            job Note on "q" {
                perform(waits) {
                    if waits { wait_for("go") }
                    std.fs.append("notes", "#{waits} #{version()};")
                }
            }
            flow main {
                print(Note.enqueue({waits: true}))
                JobQueue.drain()
                print(Note.enqueue({waits: false}))
            }
            """,
        )
    begun, fresh = nexa("run", "program.nx", cwd=nexa.folder / "old").stdout.split()
    shutil.rmtree(nexa.folder / "old")

    start_worker(nexa, cwd=nexa.folder / "new")
    wait_for_status(nexa, fresh, "completed")
    nexa("signal", begun, "go", "--no-resume")
    wait_for_status(nexa, begun, "completed")
    assert nexa.read("new/notes") == "false new;true old;"
    assert nexa.json("replay", fresh)["status"] == "completed"


def test_sigterm_in_a_drain_lets_the_write_of_the_job_finish(nexa, ledger):
    nexa.program(f"""{PAY}
        job Pay on "q" (timeout = "1h") {{ perform(order) {{ pay(order) }} }}
        flow main {{ for order in ["A", "B"] {{ Pay.enqueue({{order: order}}) }}; return JobQueue.drain() }}
    """)
    draining = nexa.start("run", "program.nx")
    ledger.plan.append(lambda: os.kill(draining.pid, signal.SIGTERM))
    nexa.finish(draining)
    if draining.returncode != 0:
        assert nexa.json("resume")["result"] == 2
    assert (ledger.orders(), len(jobs(nexa, "completed"))) == (["A", "B"], 2)


def test_each_test_has_a_queue_of_its_own_and_its_jobs_use_the_recording(nexa, ledger, clerk):
    nexa.program(f"""{PAY}
        @tool("Refund an order")
        fn refund(order: str, cents: int): str {{ pay(order, cents) }}
        agent Clerk uses refund {{ prompt: "Refund orders." }}
        job Refund on "q" (retry = 0) {{ perform() {{ Clerk.run("Refund A1") }} }}
        test "leaves one behind" {{ Refund.enqueue() }}
        test "works its own" {{
            id = Refund.enqueue()
            assert JobQueue.drain() == 1
            assert JobQueue.status(id).status == "completed"
        }}
    """)
    nexa("test", "program.nx", "--record")
    asked = len(clerk.positions)
    assert nexa.json("test", "program.nx")["passed"] == 2
    assert len(clerk.positions) == asked > 0
    assert not (nexa.folder / ".nexa" / "store.sqlite3").exists()


def test_a_worker_outlasts_a_store_that_cannot_be_written(nexa, ledger):
    nexa.program(f"""{PAY}
        job Pay on "q" (timeout = "1h") {{ perform() {{ pay("A") }} }}
        flow main {{ print(Pay.enqueue()) }}
    """)
    worker = start_worker(nexa, "--poll-interval", 0.05)
    wait_until(lambda: "started" in worker.stderr.readline())
    usual = resource.prlimit(worker.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    [paying] = enqueue(nexa)
    wait_until(lambda: "the store failed" in worker.stderr.readline())
    assert (job(nexa, paying)["status"], ledger.orders()) == ("pending", [])

    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, usual)
    assert wait_for_status(nexa, paying, "completed")["attempt_count"] == 1
    assert ledger.orders() == ["A"]
    stop(nexa, worker)
