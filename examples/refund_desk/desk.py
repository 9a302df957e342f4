"""The refund desk, with its payments made in Python. Kill it whenever you like, and run it again."""

from pathlib import Path

import nexa

LEDGER = Path("ledger.csv")


def find_refund(order: str, cents: int) -> str | None:
    return "paid back" if f"{order},{cents}" in LEDGER.read_text().splitlines() else None


# A local file has nothing still on its way, so the answer of `find_refund` counts at once.
@nexa.tool(reconcile=find_refund, settle=0)
def refund(order: str, cents: int) -> str:
    if not 0 < cents <= desk.find_order(order)["cents"]:
        raise ValueError("that is not within what was paid")
    with LEDGER.open("a") as ledger:
        ledger.write(f"{order},{cents}\n")
    return "paid back"


desk = nexa.load(Path(__file__).with_name("desk.nx"), tools=[refund])

if __name__ == "__main__":
    report = desk.main.execute(id="refund-desk")
    print(f"Run {report.run_id} is {report.status}.", report.error or "")
    raise SystemExit(0 if report.success else 1)
