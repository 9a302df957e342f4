"""Real processes, killed with SIGKILL, repeat no write."""

import shutil
import threading
import time

import pytest
from desk import PAY, STRIDE, desk, receipt, resolve_truthfully, run_under_kills
from workspace import REPOSITORY, wait_until

ORDERS = [f"A{number}" for number in range(1, 101)]
REFUND_ALL = (
    'for number in range(1, 101) { assert Clerk.run("Refund A#{number}") == "done: receipt A#{number}" }'
)


def be_slow():
    time.sleep(0.003)


def recorded_replies(nexa):
    entries = nexa.json("show", "job")["entries"]
    return sum(entry["name"] == "model.request" and entry["kind"] == "succeeded" for entry in entries)


def test_a_hundred_refunds_survive_fifty_kills_without_idempotency(nexa, ledger, clerk):
    nexa.program(desk(REFUND_ALL))
    ledger.usual = clerk.before_reply = be_slow
    resolved = []
    # After each kill: how many requests the model had seen, and how many replies the journal held.
    checkpoints = []

    def note_what_is_recorded():
        time.sleep(0.01)
        checkpoints.append((len(clerk.positions), recorded_replies(nexa)))

    report, kills = run_under_kills(
        nexa,
        progress=lambda: len(clerk.positions) + len(ledger.headers),
        on_unknown=lambda stopped: resolved.append(resolve_truthfully(nexa, ledger, stopped)),
        after_kill=note_what_is_recorded,
    )

    print(f"{kills} kills, {sum(resolved)} unknown outcomes, {len(clerk.positions)} model requests")
    assert report["status"] == "completed"
    assert kills >= 50 / STRIDE
    assert sum(resolved) > 0 or STRIDE > 1
    assert ledger.orders() == ORDERS
    steps = [(f"Refund {order}", results) for order in ORDERS for results in (0, 1)]
    for requests_before, replies in checkpoints:
        assert not set(clerk.positions[requests_before:]) & set(steps[:replies])


@pytest.mark.parametrize("options", ['effect: "idempotent"', "reconcile: look_up, settle: 0"])
def test_keyed_and_reconciled_refunds_need_no_operator(nexa, ledger, clerk, options):
    nexa.program(desk(REFUND_ALL, options))
    ledger.honours_keys = "idempotent" in options
    ledger.usual = clerk.before_reply = be_slow

    report, kills = run_under_kills(
        nexa, lambda: len(clerk.positions) + len(ledger.headers), after_kill=ledger.wait_until_quiet
    )

    print(f"{kills} kills")
    assert report["status"] == "completed"
    assert kills >= 50 / STRIDE
    assert ledger.orders() == ORDERS


def test_concurrent_refunds_survive_kills(nexa, ledger, clerk):
    nexa.program(desk('result = parallel_map(range(1, 101), fn(n) => Clerk.run("Refund A#{n}"), 8)'))
    ledger.usual = clerk.before_reply = be_slow

    report, kills = run_under_kills(
        nexa, lambda: len(ledger.headers) // 2, lambda stopped: resolve_truthfully(nexa, ledger, stopped)
    )

    assert kills >= 5 / STRIDE
    assert report["result"] == [f"done: receipt {order}" for order in ORDERS]
    assert sorted(ledger.orders()) == sorted(ORDERS)


def test_a_post_that_is_hung_up_on_is_seen_once_and_the_model_is_told_nothing(nexa, ledger, clerk):
    nexa.program(desk('look_up("A1", 0)\nprint(Clerk.run("Refund A1") otherwise "handled")'))
    ledger.plan.append("hang up")

    stopped = nexa("run", "program.nx", "--id", "job", code=4)

    assert ledger.lookups == ["A1"]
    assert len(ledger.headers) == 1
    assert len(clerk.requests) == 1
    assert stopped.stdout == ""
    (item,) = nexa.json("show", "job")["pending"]
    assert (item["kind"], item["name"], item["location"]["line"]) == ("unknown", "http.post", 1)
    assert item["tool_call"] == {"id": "call_1", "name": "refund", "arguments": {"order": "A1", "cents": 100}}
    assert stopped.stderr.splitlines()[-1].strip() == f"nexa resolve job {item['id']} --retry"

    assert nexa("resolve", "job", "call_1", "--result", receipt("A1")).stdout == "done: receipt A1\n"
    assert ledger.orders() == ["A1"]


def kill_during_second_payment(nexa, ledger, *words):
    nexa.program(PAY + 'flow main { for order in ["A1", "A2", "A3"] { print(pay(order)) } }')
    release = threading.Event()
    ledger.plan.extend([None, release.wait])
    process = nexa.start("run", "program.nx", *words)
    wait_until(lambda: len(ledger.payments) == 2)
    killed = nexa.kill(process)
    release.set()
    return killed


def test_lines_already_printed_are_not_printed_again(nexa, ledger):
    assert kill_during_second_payment(nexa, ledger).stdout == "receipt A1\n"
    assert [run["status"] for run in nexa.json("runs")] == ["interrupted"]

    report = nexa.json("resume", code=4)
    resumed = nexa("resolve", report["run_id"][:6], report["pending"][0]["id"], "--result", receipt("A2"))

    assert report["output"] == ""
    assert resumed.stdout == "receipt A2\nreceipt A3\n"
    assert nexa("replay", report["run_id"]).stdout == "receipt A1\nreceipt A2\nreceipt A3\n"
    assert ledger.orders() == ["A1", "A2", "A3"]


def test_running_the_file_again_is_refused_while_its_writes_are_unfinished(nexa, ledger):
    kill_during_second_payment(nexa, ledger)
    (run,) = nexa.json("runs")

    refused = nexa("run", "program.nx", code=2)

    for offer in (f"nexa resume {run['run_id']}", f"nexa cancel {run['run_id']}", "program.nx --new"):
        assert offer in refused.stderr
    assert ledger.orders() == ["A1", "A2"]
    nexa("run", "program.nx", "--input", "day=2")
    nexa("run", "program.nx", "--new")


def test_a_run_goes_on_with_the_source_and_folder_that_it_started_with(nexa, ledger):
    nexa.write("parts/pay.nx", PAY)
    nexa.program(
        'include "parts/pay.nx"\nflow main { pay("A1"); wait_for("go"); std.fs.write("out", pay("A2")) }'
    )
    nexa("run", "program.nx", "--id", "job", code=3)
    shutil.rmtree(nexa.folder / "parts")
    (nexa.folder / "program.nx").unlink()
    nexa.write("elsewhere/empty", "")

    nexa("signal", "job", "go", "--store", "../.nexa/store.sqlite3", cwd=nexa.folder / "elsewhere")

    assert nexa.read("out") == "receipt A2"


def test_of_eight_simultaneous_resumers_one_works(nexa, ledger):
    nexa.program(PAY + 'flow main { wait_for("go"); for n in range(1, 6) { pay("A#{n}") } }')
    nexa("run", "program.nx", "--id", "job", code=3)
    nexa("signal", "job", "go", "--no-resume")
    release = threading.Event()
    ledger.plan.append(release.wait)

    resumers = [nexa.start("resume", "job") for _ in range(8)]
    wait_until(lambda: sum(resumer.poll() is not None for resumer in resumers) == 7)
    release.set()
    endings = [nexa.finish(resumer) for resumer in resumers]

    assert sorted(ending.returncode for ending in endings) == [0] + [2] * 7
    assert sum("CheckpointConflict" in ending.stderr for ending in endings) == 7
    assert ledger.orders() == ["A1", "A2", "A3", "A4", "A5"]


def test_the_refund_desk_example_pays_each_ticket_once_across_a_kill(nexa):
    example = REPOSITORY / "examples/refund_desk/desk.nx"
    first = nexa.start("run", example)
    assert "script" in first.stdout.readline()
    assert first.stdout.readline().startswith("T1 Refunded")
    nexa.kill(first)

    resumed = nexa("resume")

    assert resumed.stderr == ""
    assert resumed.stdout.splitlines()[-1] == "T6 Refunded 42.99 for the kitchen radio."
    assert nexa.read("ledger.csv").split() == [
        *("order,cents", "A-101,3450", "A-102,2199", "A-104,1875"),
        *("A-105,5900", "A-107,2400", "A-108,4299"),
    ]
