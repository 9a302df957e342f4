"""Programs that pay refunds, and what an operator does about them."""

import json
import random
import time

from workspace import IS_SANITIZED

# A sanitized process is slow to start, so it is killed less often.
STRIDE = 6 if IS_SANITIZED else 1

PAY = """
fn pay(order, cents = 100) { std.http.post(os.getenv("LEDGER"), {order: order, cents: cents}).body }
"""

LOOK_UP = """
fn look_up(order, cents) {
    found = std.http.get("#{os.getenv("LEDGER")}/#{order}")
    if found == "" { null } else { found }
}
"""


def desk(main, options=""):
    """A program whose agent `Clerk` has the tool `refund`, declared with those options."""
    return f"""{PAY}{LOOK_UP}
@tool("Refund an order"{options and ", " + options})
fn refund(order: str, cents: int): str {{ pay(order, cents) }}
agent Clerk uses refund {{ prompt: "Refund orders.", max_history_turns: 1 }}
flow main {{
{main}
}}
"""


def receipt(order):
    return json.dumps({"status": 200, "body": f"receipt {order}"})


def resolve_truthfully(nexa, ledger, report):
    """Looks each unknown outcome up in the ledger, and gives how many there were."""
    ledger.wait_until_quiet()
    for item in report["pending"]:
        order = item["arguments"]["data"]["order"]
        finding = ["--result", receipt(order)] if order in ledger.orders() else ["--retry"]
        nexa("resolve", report["run_id"], item["id"], *finding, "--no-resume")
    return len(report["pending"])


def run_under_kills(nexa, progress, on_unknown=None, after_kill=lambda: None):
    """Starts `program.nx` as run `job` until it completes, and kills it soon after `progress()` has grown.

    Gives the last report and the number of kills.
    """
    chance = random.Random(7)
    kills = 0
    while True:
        mark = progress() + chance.randint(1, 3) * STRIDE
        process = nexa.start("run", "program.nx", "--id", "job", "--json")
        while progress() < mark and process.poll() is None:
            time.sleep(0.0002)
        time.sleep(chance.uniform(0, 0.002))
        ended = nexa.kill(process)
        if ended.returncode == -9:
            kills += 1
            after_kill()
        elif ended.returncode == 4 and on_unknown:
            on_unknown(json.loads(ended.stdout))
        else:
            assert ended.returncode == 0, ended.stderr
            return json.loads(ended.stdout), kills
