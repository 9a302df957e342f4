import json
import os
import shutil
import subprocess
import time
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/refund_desk"
TICKETS = 3


def test_the_refund_desk_survives_a_kill_on_a_real_model(tmp_path, environment):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    tickets = tmp_path / "tickets.csv"
    tickets.write_text("".join(tickets.read_text().splitlines(keepends=True)[: TICKETS + 1]))
    ledger = tmp_path / "ledger.csv"

    def start(*words):
        command = [os.environ["NEXA_BINARY"], *words]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True)

    def refunds():
        return ledger.read_text().split()[1:] if ledger.exists() else []

    with start("run", "desk.nx", "--id", "desk") as first:
        while not refunds() and first.poll() is None:
            time.sleep(0.01)
        first.kill()
        print(first.stdout.read())
    assert first.returncode == -9, "the model refunded nothing"

    with start("resume", "desk") as second:
        print(second.stdout.read())
    with start("show", "desk", "--json") as showing:
        report = json.load(showing.stdout)
    print(report["usage"], refunds())

    replies = [
        entry["value"] for entry in report["entries"] if entry["name"] == "model.request" and "value" in entry
    ]
    calls = [call for reply in replies for call in reply.get("calls", []) if call["name"] == "refund"]
    asked = ["{order},{cents}".format(**json.loads(call["arguments"])) for call in calls]
    assert report["status"] == "completed"
    # The tool refuses an order that the model has made up.
    assert refunds() == [refund for refund in asked if refund.startswith("A-10")]
    assert len(set(refunds())) == len(refunds())
