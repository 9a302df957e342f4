"""Four workers share jobs while they are killed and frozen, and PostgreSQL crashes and restarts.

NEXA_FLEET_JOBS=5000 runs the trial at full size.
"""

import collections
import os
import signal
import threading
import time

from desk import resolve_truthfully
from job_queue import start_worker
from postgres_cluster import cluster
from workspace import wait_until

WORKERS = 4
WAVE = int(os.environ.get("NEXA_FLEET_JOBS", "100")) // 5
CONCURRENCY = min(max(WAVE // 10, 1), 50)

PRESENT_OWNERS = "SELECT count(*) FROM nexa_owners o WHERE nexa_is_present(o)"
PROGRAM = """
job Pay on "q" (timeout = "1h") {
    perform(n) {
        std.http.post(os.getenv("LEDGER"), {order: "keyed-#{n}"}, idempotent: true)
        std.http.post(os.getenv("LEDGER"), {order: "plain-#{n}"})
    }
}
flow main(first, end) { parallel_map(range(int(first), int(end)), fn(n) => Pay.enqueue({n: n}), 50); }
"""


class Fleet:
    def __init__(self, nexa, ledger, url):
        self.nexa, self.ledger, self.url = nexa, ledger, url
        self.jobs = 0
        self.gate = threading.Event()
        ledger.usual = self.gate.wait
        self.workers = [self.start(place) for place in range(WORKERS)]

    def start(self, place):
        words = ("--worker-id", place, "--concurrency", CONCURRENCY, "--poll-interval", 0.2)
        with open(self.nexa.folder / f"worker-{place}.log", "a") as log:
            return start_worker(self.nexa, *words, stderr=log)

    def count(self, condition):
        time.sleep(0.1)
        return int(cluster().sql(self.url, f"SELECT count(*) FROM nexa_runs WHERE {condition}"))

    def begin_wave(self):
        """Returns as every worker, with its hands full, gets its first answers."""
        self.gate.clear()
        inputs = ("--input", f"first={self.jobs}", "--input", f"end={self.jobs + WAVE}")
        self.nexa("run", "program.nx", *inputs, env=self.nexa.environment | {"NEXA_LEASE_SECONDS": "3600"})
        self.jobs += WAVE
        wait_until(lambda: self.count("owner IS NOT NULL AND status = 'running'") >= WORKERS * CONCURRENCY)
        self.gate.set()
        self.let_pay(CONCURRENCY)

    def let_pay(self, requests):
        mark = len(self.ledger.headers) + requests
        last = f"keyed-{self.jobs - 1}"
        wait_until(lambda: len(self.ledger.headers) >= mark or last in self.ledger.orders()[-2 * WAVE :])

    def settle(self):
        wait_until(
            lambda: self.count("status NOT IN ('completed', 'outcome_unknown') OR due_us IS NOT NULL") == 0
        )

    def kill(self, place):
        self.nexa.kill(self.workers[place])
        self.workers[place] = self.start(place)


def test_no_effect_is_lost_or_doubled_in_silence(nexa, ledger, postgres_url):
    nexa.environment |= {"NEXA_STORE": postgres_url, "NEXA_LEASE_SECONDS": "2"}
    nexa.program(PROGRAM)
    ledger.honours_keys = True
    fleet = Fleet(nexa, ledger, postgres_url)

    fleet.begin_wave()
    for place in range(WORKERS):
        fleet.kill(place)
        fleet.let_pay(WAVE // 5)
    fleet.settle()

    fleet.begin_wave()
    fleet.workers[0].send_signal(signal.SIGSTOP)
    fleet.settle()
    fleet.workers[0].send_signal(signal.SIGCONT)

    fleet.begin_wave()
    cluster().restart()
    fleet.settle()

    fleet.begin_wave()
    cluster().crash()
    cluster().start()
    fleet.settle()

    # All at once.
    fleet.begin_wave()
    fleet.workers[1].send_signal(signal.SIGSTOP)
    cluster().crash()
    nexa.kill(fleet.workers[2])
    cluster().start()
    fleet.workers[2] = fleet.start(2)
    fleet.settle()
    fleet.workers[1].send_signal(signal.SIGCONT)

    wait_until(lambda: cluster().sql(postgres_url, PRESENT_OWNERS) == str(WORKERS))
    for worker in fleet.workers:
        assert worker.poll() is None
        nexa.kill(worker)
    ledger.wait_until_quiet()

    booked = collections.Counter(ledger.orders())
    doubtful = nexa.json("runs", "--status", "outcome_unknown")
    unknown = {item["arguments"]["data"]["order"] for run in doubtful for item in run["pending"]}
    plain = {f"plain-{number}" for number in range(fleet.jobs)}
    keyed = {f"keyed-{number}" for number in range(fleet.jobs)}
    print(f"{fleet.jobs} jobs, {len(unknown)} unknown, of which {len(unknown - set(booked))} were never sent")
    assert set(booked.values()) == {1}
    assert keyed <= set(booked)
    assert plain - set(booked) <= unknown <= plain
    assert nexa.json("workers", "status")["jobs"]["completed"] == fleet.jobs - len(unknown)

    for run in doubtful:
        resolve_truthfully(nexa, ledger, run)
    fleet.start(0)
    wait_until(lambda: fleet.count("status <> 'completed'") == 0)
    assert sorted(ledger.orders()) == sorted(keyed | plain)
