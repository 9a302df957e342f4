"""Jobs and requests that format 1 holds are finished by this release."""

import shutil
import subprocess

import pytest
from postgres_cluster import program
from workspace import REPOSITORY, wait_until

FIXTURES = REPOSITORY / "tests/fixtures/format-1"


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_the_jobs_and_requests_of_format_1_go_on(nexa, ledger, request, engine):
    shutil.copy(FIXTURES / "services.nx", nexa.folder)
    if engine == "sqlite":
        store = shutil.copy(FIXTURES / "services.sqlite3", nexa.folder)
    else:
        store = request.getfixturevalue("postgres_url")
        restore = [program("psql"), "-Xq", "-v", "ON_ERROR_STOP=1", "-f", FIXTURES / "services.sql", store]
        subprocess.run(restore, check=True, capture_output=True)
    nexa.environment["NEXA_STORE"] = str(store)
    assert sorted(job["status"] for job in nexa.json("jobs", "list")) == ["pending", "suspended"]

    nexa.start("workers", "start", "services.nx")
    wait_until(lambda: len(nexa.json("runs", "--status", "waiting_approval")) == 3)
    for run in nexa.json("runs", "--status", "waiting_approval"):
        nexa("approve", run["run_id"], "--all")

    wait_until(lambda: {run["status"] for run in nexa.json("runs")} == {"completed"})
    assert [job["status"] for job in nexa.json("jobs", "list")] == ["completed", "completed"]
    assert ledger.orders() == ["pending"]
