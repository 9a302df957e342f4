"""What an operator does with the jobs of `program.nx`."""

import signal
import time

from workspace import wait_until


def enqueue(nexa):
    """Runs the program, and gives the ids that it prints."""
    return nexa("run", "program.nx").stdout.split()


def start_worker(nexa, *words, **options):
    return nexa.start("workers", "start", "program.nx", *words, **options)


def stop(nexa, worker):
    worker.send_signal(signal.SIGTERM)
    return nexa.finish(worker, 0)


def job(nexa, job_id):
    return nexa.json("jobs", "status", job_id)


def jobs(nexa, status=None):
    return nexa.json("jobs", "list", "--limit", 100_000, *(["--status", status] if status else []))


def wait_for_status(nexa, job_id, status):
    def look():
        time.sleep(0.03)
        found = job(nexa, job_id)
        return found["status"] == status and found

    return wait_until(look)
