"""The backup and restore commands of docs/deployment.md work as printed, with the effects that it states."""

import os
import subprocess

import pytest
from postgres_cluster import cluster, program
from test_docs import FENCE
from workspace import PATIENCE_SECONDS, REPOSITORY, wait_until

PAGE = (REPOSITORY / "docs/deployment.md").read_text()
PROGRAM = """
    @tool("Pay", effect: "idempotent")
    fn pay() { std.fs.append("keys.txt", idempotency_key() + " ") }

    flow main {
        std.fs.append("log.txt", "before ")
        wait_for("go")
        std.fs.append("log.txt", "after ")
        pay()
    }
"""


def follow(nexa, mark):
    """Runs the block of the page that has that text."""
    (script,) = (fence[3] for fence in FENCE.finditer(PAGE) if mark in fence[3])
    path = os.path.dirname(program("pg_dump")) + os.pathsep + os.environ["PATH"]
    settings = {"cwd": nexa.folder, "env": nexa.environment | {"PATH": path}, "timeout": PATIENCE_SECONDS}
    subprocess.run(["bash", "-e", "-c", script], check=True, **settings)


def back_up_and_go_on(nexa, mark):
    """A worker holds the store open throughout, and is killed."""
    source = nexa.program(PROGRAM)
    worker = nexa.start("workers", "start", nexa.write("idle.nx", 'job Idle on "q" { perform() { } }'))
    wait_until(lambda: nexa("workers", "status", code=None).stdout.count("worker-1"))
    nexa("run", source, "--id", "a", code=3)
    follow(nexa, mark)
    nexa("signal", "a", "go")
    nexa.kill(worker)


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_a_restored_run_repeats_only_later_writes_and_keeps_its_keys(nexa, store):
    if store == "sqlite":
        back_up_and_go_on(nexa, "VACUUM INTO")
        follow(nexa, "mkdir replaced")
    else:
        nexa.environment |= {name: cluster().new_database() for name in ("NEXA_STORE", "NEW_STORE")}
        back_up_and_go_on(nexa, "pg_dump")
        follow(nexa, "pg_restore")
        nexa.environment["NEXA_STORE"] = nexa.environment["NEW_STORE"]

    assert nexa.json("show", "a", code=None)["status"] == "waiting"
    nexa("signal", "a", "go")
    assert nexa.read("log.txt") == "before after after "
    first, second = nexa.read("keys.txt").split()
    assert first == second
    nexa("run", "program.nx", "--id", "b", code=3)
    assert sorted(run["run_id"] for run in nexa.json("runs")) == ["a", "b"]


def test_a_copy_beside_the_newer_mark_is_refused(nexa):
    back_up_and_go_on(nexa, "VACUUM INTO")
    follow(nexa, "mkdir replaced")
    (nexa.folder / "replaced/store.sqlite3-mark").rename(nexa.folder / ".nexa/store.sqlite3-mark")
    assert "older copy" in nexa("runs", code=70).stderr
