"""Every conformance case about agents ends the same wherever it is killed.

Entries reach the journal in atomic commits, so a case is killed on both sides of each commit: just after it,
when nothing that follows has begun, and just before it, when all that it would record has happened.
"""

import itertools
import json
import shutil
import signal
import socket
import threading
from collections import deque

import pytest
from scripted_model import ScriptedModel
from workspace import IS_SANITIZED, REPOSITORY, Workspace, wait_until

from run import expected_ending, read_directives, values

CASES = sorted((REPOSITORY / "tests/conformance/agents").glob("*.nx"))
# A sanitized process starts a hundred times more slowly, and each case needs dozens.
if IS_SANITIZED:
    CASES = CASES[::12]
RUN = ("run", "case.nx", "--id", "case")
UNKNOWN_OUTCOME = 4


class RewindableModel(ScriptedModel):
    """Keeps its address from one process to the next, since the cache's key holds it."""

    def __init__(self, script):
        super().__init__(script)
        self.whole_script = script
        self.connections = []

    def process_request(self, request, client_address):
        self.connections.append(request)
        super().process_request(request, client_address)

    def handle_error(self, request, client_address):
        """Clients are killed in the middle of requests."""

    def rewind(self, answered):
        """Goes back to where it had answered that many requests, once it has heard the last process out."""
        # Connections are accepted in order, so when this one has ended, no earlier one is still queued.
        with socket.create_connection(self.server_address) as probe:
            probe.shutdown(socket.SHUT_WR)
            probe.recv(1)
        wait_until(lambda: all(connection.fileno() == -1 for connection in self.connections))
        self.connections = []
        self.requests = [{}] * answered
        self._script = deque(self.whole_script[answered:])


@pytest.fixture
def model(case):
    script = [step for step in read_directives(case) if step[0] in ("reply", "call", "status")]
    with RewindableModel(script) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class Trial:
    """One run of a case in a folder of its own, killed once."""

    def __init__(self, case, model, folder):
        folder.mkdir()
        shutil.copy(case, folder / "case.nx")
        self.directives = read_directives(case)
        self.model = model
        self.nexa = Workspace(folder)
        self.nexa.environment |= {"OPENAI_BASE_URL": model.base_url, "NEXA_MODEL": "scripted"}

    def kill(self, killer, side, commit):
        """False if the run has fewer commits."""
        self.model.rewind(0)
        sanitizer = self.nexa.environment.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        trap = {"LD_PRELOAD": killer, f"KILL_{side}_COMMIT": str(commit), "ASAN_OPTIONS": sanitizer}
        self.killed = self.nexa(*RUN, code=None, env=self.nexa.environment | trap)
        if self.killed.returncode != -signal.SIGKILL:
            return False
        shown = self.nexa("show", "case", "--json", code=None)
        self.entries = json.loads(shown.stdout)["entries"] if shown.returncode == 0 else []
        return True

    def outcomes(self):
        return [entry for entry in self.entries if entry["kind"] in ("succeeded", "failed")]

    def resolve(self, happened):
        findings = {entry["id"]: entry for entry in happened}
        report = self.nexa.json("show", "case")
        unknown = next(entry for entry in reversed(report["entries"]) if entry["kind"] == "unknown")
        finding = findings.get(unknown["id"])
        if finding is None:
            words = ["--retry"]
        elif finding["kind"] == "failed":
            words = ["--error", finding["error"]["message"]]
        else:
            words = ["--result", json.dumps(finding["value"])]
        (item,) = report["pending"]
        self.nexa("resolve", "case", item["id"], *words, "--no-resume")

    def resume_and_check(self, happened):
        """`happened` holds the outcome of each write that was made before the kill."""
        # A request whose answer the journal lacks gets the same answer again.
        self.model.rewind(sum(entry["name"] == "model.request" for entry in self.outcomes()))
        printed = ""
        while (resumed := self.nexa(*RUN, code=None)).returncode == UNKNOWN_OUTCOME:
            printed += resumed.stdout
            self.resolve(happened)

        code, pieces = expected_ending(self.directives)
        assert resumed.returncode == code, resumed.stderr
        assert all(piece in resumed.stderr for piece in pieces), resumed.stderr
        assert values(self.directives, "requests") in ([], [str(len(self.model.requests))])

        expected = "\n".join(values(self.directives, "expect"))
        before, after = self.killed.stdout, printed + resumed.stdout
        # What came just before the kill may come again, but nothing is lost.
        joined = (before[:cut] + after for cut in range(len(before) + 1))
        assert any(text.removesuffix("\n") == expected for text in joined), (before, after)
        assert (expected + "\n").startswith(before)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_a_case_ends_the_same_when_killed_at_any_commit(case, model, killer, tmp_path):
    sides = set()
    for commit in itertools.count(1):
        print("commit", commit)
        after = Trial(case, model, tmp_path / f"after-{commit}")
        if not after.kill(killer, "AFTER", commit):
            break
        after.resume_and_check(happened=[])
        sides.add("after")
        # A slow run commits its summary now and then, so this one may have fewer commits.
        before = Trial(case, model, tmp_path / f"before-{commit}")
        if before.kill(killer, "BEFORE", commit):
            before.resume_and_check(happened=after.outcomes())
            sides.add("before")
    assert sides == {"after", "before"}, "the run was never killed"
