"""The store as users meet it: damaged, full, old and growing."""

import random
import resource
import shutil
import sqlite3
from pathlib import Path

from desk import PAY, desk, receipt

STORE = ".nexa/store.sqlite3"
PAY_THEN_WAIT = PAY + 'flow main { for n in range(20) { pay("A#{n}") }; wait_for("go") }'


def test_a_damaged_store_is_reported_and_never_read_as_a_shorter_journal(nexa, ledger):
    words = ["run", nexa.program(PAY_THEN_WAIT), "--id", "job"]
    nexa(*words, code=3)
    shutil.copytree(nexa.folder / ".nexa", nexa.folder / "whole")
    whole = (nexa.folder / STORE).read_bytes()
    chance = random.Random(3)
    damaged = [whole[:length] for length in (0, 100, *range(2048, len(whole), 3000), len(whole) - 1)]
    for offset in chance.sample([index for index, byte in enumerate(whole) if byte], 40):
        damaged.append(
            whole[:offset] + bytes([whole[offset] ^ 1 << chance.randrange(8)]) + whole[offset + 1 :]
        )

    codes = []
    for content in damaged:
        shutil.rmtree(nexa.folder / ".nexa")
        shutil.copytree(nexa.folder / "whole", nexa.folder / ".nexa")
        (nexa.folder / STORE).write_bytes(content)
        codes.append(nexa(*words, code=None).returncode)

    # Some bytes of a page mean nothing, and the run then still waits as before.
    assert set(codes) <= {3, 70}
    assert codes.count(70) > len(codes) / 2
    assert len(ledger.payments) == 20


def test_no_write_begins_once_the_disk_is_full(nexa, ledger):
    words = ["run", nexa.program(PAY + 'flow main { for n in range(60) { pay("A#{n}") } }'), "--id", "job"]

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    assert "journal cannot be written" in nexa(*words, code=70, preexec_fn=fill_disk).stderr
    intents = [entry for entry in nexa.json("show", "job")["entries"] if entry["kind"] == "intent"]
    assert 0 < len(ledger.payments) <= len(intents) < 60


def test_a_store_from_a_later_release_is_refused_untouched(nexa):
    nexa("run", nexa.program('flow main { wait_for("go") }'), "--id", "job", code=3)
    database = sqlite3.connect(nexa.folder / STORE, isolation_level=None)
    database.execute("UPDATE nexa_store SET format = 999")
    database.close()
    before = (nexa.folder / STORE).read_bytes()

    assert "999" in nexa("resume", "job", code=70).stderr
    assert (nexa.folder / STORE).read_bytes() == before


def test_the_journal_grows_with_new_data_alone(nexa, ledger, clerk):
    def stored_bytes(steps):
        orders = " ".join(f"A{number}" for number in range(steps))
        nexa.program(desk(f'Clerk.clone("Long", max_tool_calls: 100).run("Refund {orders}")'))
        entries = nexa.json("show", nexa.json("run", "program.nx")["run_id"])["entries"]
        return len(str(entries))

    assert stored_bytes(80) < 4.4 * stored_bytes(20)


def test_the_runs_of_format_1_resume(nexa, ledger, clerk):
    shutil.copy(Path(__file__).parents[1] / "fixtures/format-1/store.sqlite3", nexa.folder)
    nexa.environment["NEXA_STORE"] = "store.sqlite3"
    runs = {run["run_id"]: run for run in nexa.json("runs")}
    assert {name: run["status"] for name, run in runs.items()} == {
        "killed": "interrupted",
        "parked": "interrupted",
        "approval": "waiting_approval",
        "answered": "waiting_approval",
        "signal": "waiting",
        "unknown": "outcome_unknown",
        "failed": "failed",
        "completed": "completed",
    }

    def resolve(report):
        return nexa.json("resolve", report["run_id"], report["pending"][0]["id"], "--result", receipt("B2"))

    endings = [
        resolve(nexa.json("resume", "killed", code=4)),
        nexa.json("resume", "parked"),
        nexa.json("approve", "approval", "--all"),
        nexa.json("resume", "answered"),
        nexa.json("signal", "signal", "go"),
        resolve(runs["unknown"]),
        nexa.json("retry", "failed"),
        nexa.json("replay", "completed"),
    ]

    for ending in endings:
        assert ending["result"] == ["done: receipt A1", "quick", True, "done: receipt C3"], ending["run_id"]
    assert sorted(ledger.orders()) == ["B2"] + ["C3"] * 7
