"""Runs on PostgreSQL keep their promises while processes are killed or frozen and the server restarts."""

import json
import signal
import threading

import pytest
from desk import PAY, desk, receipt
from job_queue import enqueue, start_worker, wait_for_status
from postgres_cluster import PASSWORD, cluster
from workspace import REPOSITORY, wait_until

THREE_PAYMENTS = PAY + 'flow main { for order in ["A1", "A2", "A3"] { print(pay(order)) } }'


@pytest.fixture(autouse=True)
def on_postgres(nexa, postgres_url):
    # No lease runs out, however slow the machine, unless a test makes it shorter.
    nexa.environment |= {"NEXA_STORE": postgres_url, "NEXA_LEASE_SECONDS": "3600"}


def status(nexa):
    (run,) = nexa.json("runs")
    return run["status"]


def hold_second_payment(nexa, ledger, *words, program=THREE_PAYMENTS, **options):
    """Gives the process, and the event that lets the ledger answer it."""
    nexa.program(program)
    release = threading.Event()
    ledger.plan.extend([None, release.wait])
    process = nexa.start("run", "program.nx", *words, **options)
    wait_until(lambda: len(ledger.payments) == 2)
    return process, release


def test_the_refund_desk_pays_each_ticket_once_across_a_kill(nexa):
    first = nexa.start("run", REPOSITORY / "examples/refund_desk/desk.nx")
    assert "script" in first.stdout.readline()
    assert first.stdout.readline().startswith("T1 Refunded")
    nexa.kill(first)
    wait_until(lambda: status(nexa) == "interrupted")

    assert nexa("resume").stdout.splitlines()[-1] == "T6 Refunded 42.99 for the kitchen radio."
    orders = [line.split(",")[0] for line in nexa.read("ledger.csv").split()]
    assert orders == ["order", "A-101", "A-102", "A-104", "A-105", "A-107", "A-108"]
    assert not (nexa.folder / ".nexa/store.sqlite3").exists()
    assert nexa.json("runs", "prune", "--older-than", "0s") == {"deleted": 1}


@pytest.mark.parametrize("again", [("resume",), ("run", "program.nx", "--id", "job")])
def test_a_killed_run_is_taken_up_without_waiting_for_its_lease(nexa, ledger, again):
    process, release = hold_second_payment(nexa, ledger, "--id", "job")
    assert "CheckpointConflict" in nexa("resume", "job", code=2).stderr
    nexa.kill(process)
    release.set()
    # The server takes a moment to see that the connection has ended.
    wait_until(lambda: status(nexa) == "interrupted")

    (item,) = nexa.json(*again, code=4)["pending"]

    assert nexa("resolve", "job", item["id"], "--result", receipt("A2")).stdout == "receipt A2\nreceipt A3\n"
    assert ledger.orders() == ["A1", "A2", "A3"]


def test_an_approval_is_given_once_from_another_process(nexa, ledger, clerk):
    nexa.program(desk('print(Clerk.run("Refund A1"))', "requires_approval: true"))
    (item,) = nexa.json("run", "program.nx", "--id", "job", code=3)["pending"]

    nexa("approve", "job", item["id"], "--no-resume")
    nexa("deny", "job", item["id"], code=2)

    assert nexa("resume", "job").stdout == "done: receipt A1\n"
    assert ledger.orders() == ["A1"]


def test_words_reach_a_running_process_also_after_a_restart(nexa):
    nexa.program("""
        flow main {
            timer = spawn(fn() => time.sleep(3000))
            print(wait_for("one"))
            print(wait_for("two"))
            await timer
        }
    """)
    process = nexa.start("run", "program.nx", "--id", "job")
    wait_until(lambda: [run for run in nexa.json("runs") if run["pending"]])

    nexa("signal", "job", "one", "1", "--no-resume")
    assert process.stdout.readline() == "1\n"
    cluster().restart()
    nexa("signal", "job", "two", "2", "--no-resume")
    assert process.stdout.readline() == "2\n"
    wait_until(lambda: status(nexa) == "running")
    nexa("cancel", "job")
    nexa.finish(process, 130)


def test_an_owner_frozen_beyond_its_lease_writes_nothing_when_it_wakes(nexa, ledger):
    brief = nexa.environment | {"NEXA_LEASE_SECONDS": "1"}
    frozen, release = hold_second_payment(nexa, ledger, "--id", "job", env=brief)
    frozen.send_signal(signal.SIGSTOP)
    release.set()
    wait_until(lambda: status(nexa) == "interrupted")
    (item,) = nexa.json("resume", "job", code=4)["pending"]

    frozen.send_signal(signal.SIGCONT)
    assert "the lease is lost" in nexa.finish(frozen, 70).stderr

    assert ledger.orders() == ["A1", "A2"]
    nexa("resolve", "job", item["id"], "--result", receipt("A2"))
    assert ledger.orders() == ["A1", "A2", "A3"]


def test_an_owner_frozen_while_its_intent_is_committed_does_not_send_the_write(nexa, ledger, postgres_url):
    nexa.program(PAY + 'flow main { input(); pay("A1") }')
    frozen = nexa.start(
        "run", "program.nx", "--id", "job", env=nexa.environment | {"NEXA_LEASE_SECONDS": "1"}
    )
    wait_until(lambda: nexa.json("runs"))
    # The commit of the intent, and no other, stalls in the server until the table `go` has a row.
    cluster().sql(
        postgres_url,
        """
        CREATE TABLE go();
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            WHILE NOT EXISTS (SELECT FROM go) LOOP PERFORM pg_sleep(0.02); END LOOP;
            RETURN NEW;
        END $$;
        CREATE TRIGGER stall BEFORE UPDATE ON nexa_runs FOR EACH ROW
            WHEN (NEW.began_write AND NOT OLD.began_write) EXECUTE FUNCTION stall()
        """,
    )
    frozen.stdin.write("\n")
    frozen.stdin.flush()
    stalled = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    wait_until(lambda: cluster().sql(postgres_url, stalled))
    frozen.send_signal(signal.SIGSTOP)
    cluster().sql(postgres_url, "INSERT INTO go DEFAULT VALUES")

    # The frozen process holds no lock, though it has not read its answer.
    wait_until(lambda: cluster().sql(postgres_url, "SELECT 1 FROM nexa_runs WHERE began_write"))
    wait_until(lambda: status(nexa) == "interrupted")
    (item,) = nexa.json("resume", "job", code=4)["pending"]
    nexa("resolve", "job", item["id"], "--retry")
    frozen.send_signal(signal.SIGCONT)

    assert "the lease is lost" in nexa.finish(frozen, 70).stderr
    assert ledger.orders() == ["A1"]


@pytest.mark.parametrize("ending", ["stop", "crash"])
def test_a_run_outlives_a_restart_of_the_server(nexa, ledger, ending):
    process, release = hold_second_payment(nexa, ledger)
    getattr(cluster(), ending)()
    release.set()
    cluster().start()

    assert nexa.finish(process, 0).stdout == "receipt A1\nreceipt A2\nreceipt A3\n"
    assert ledger.orders() == ["A1", "A2", "A3"]
    assert status(nexa) == "completed"


def test_a_job_goes_on_after_the_server_has_refused_to_let_go_of_it(nexa, ledger, postgres_url):
    nexa.program("""
        job Pay on "q" (timeout = "1h") {
            perform() { std.http.post(os.getenv("LEDGER"), {order: "A1"}, timeout: 3600, idempotent: true) }
        }
        flow main { print(Pay.enqueue()) }
    """)
    ledger.honours_keys = True
    release = threading.Event()
    ledger.plan.append(release.wait)
    [paying] = enqueue(nexa)
    start_worker(nexa, "--poll-interval", 0.1)
    wait_until(ledger.orders)
    # As on a full disk. A sequence is not rolled back, so it shows that a release has been refused.
    cluster().sql(
        postgres_url,
        """
        CREATE SEQUENCE releases;
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF NEW.owner IS NULL THEN PERFORM nextval('releases'); END IF;
            RAISE disk_full;
        END $$;
        CREATE TRIGGER refuse BEFORE UPDATE ON nexa_runs FOR EACH ROW EXECUTE FUNCTION refuse()
        """,
    )
    release.set()
    wait_until(lambda: cluster().sql(postgres_url, "SELECT 1 FROM releases WHERE is_called"))
    cluster().sql(postgres_url, "DROP TRIGGER refuse ON nexa_runs")

    assert wait_for_status(nexa, paying, "completed")["attempt_count"] == 1
    assert ledger.orders() == ["A1"]


def test_of_several_resumers_of_a_killed_run_one_works(nexa, ledger):
    keyed = THREE_PAYMENTS.replace("cents: cents}", "cents: cents}, idempotent: true")
    ledger.honours_keys = True
    process, release = hold_second_payment(nexa, ledger, "--id", "job", program=keyed)
    nexa.kill(process)
    wait_until(lambda: status(nexa) == "interrupted")
    ledger.plan.append(release.wait)

    resumers = [nexa.start("resume", "job") for _ in range(3)]
    wait_until(lambda: sum(resumer.poll() is not None for resumer in resumers) == 2)
    release.set()
    endings = [nexa.finish(resumer) for resumer in resumers]

    assert sorted(ending.returncode for ending in endings) == [0, 2, 2]
    assert sum("CheckpointConflict" in ending.stderr for ending in endings) == 2
    assert ledger.orders() == ["A1", "A2", "A3"]


def test_the_password_is_neither_shown_nor_stored(nexa, ledger, postgres_url):
    nexa.program(PAY + 'flow main { pay(os.getenv("NEXA_STORE")); wait_for("go") }')
    given = postgres_url.replace("postgres://", "postgresql://")
    listing = nexa("runs", "--store", given)
    waiting = nexa("run", "program.nx", "--store", given, code=3)
    twin = nexa("run", "program.nx", f"--store={given}", code=2)
    (run,) = nexa.json("runs")
    shown = nexa("show", run["run_id"], "--json")
    absent = nexa("runs", "--store", given + "_absent", code=70)
    malformed = nexa("runs", "--store", given.replace("@", "@@"), code=2)

    assert f"--store {given.replace(':' + PASSWORD, '')}" in waiting.stderr.replace("'", "")
    assert "does not exist" in absent.stderr and "%40" in malformed.stderr
    for ended in (listing, waiting, twin, shown, absent, malformed):
        assert PASSWORD not in ended.stdout + ended.stderr
    rows = "SELECT j::text FROM nexa_journal j UNION SELECT r::text FROM nexa_runs r"
    assert PASSWORD.encode().hex() not in cluster().sql(postgres_url, rows)
    assert json.loads(shown.stdout)["status"] == "waiting"


def test_a_bad_lease_and_an_absent_server_are_named(nexa):
    for lease in ("0", "soon", "10s", "nan"):
        refused = nexa("runs", env=nexa.environment | {"NEXA_LEASE_SECONDS": lease}, code=2)
        assert "NEXA_LEASE_SECONDS" in refused.stderr
    cluster().stop()
    assert f"port {cluster().port} failed" in nexa("runs", code=70).stderr
