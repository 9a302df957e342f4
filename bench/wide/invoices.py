import sys
from typing import Any


def validate(row: dict[str, Any]) -> dict[str, Any]:
    if row["quantity"] <= 0:
        raise ValueError(f"quantity of {row['id']}")
    if not row["email"].endswith(".org"):
        raise ValueError(f"email of {row['id']}")
    return row


def price(row: dict[str, Any]) -> Any:
    checked = validate(row)
    return checked["quantity"] * checked["unit"] * 1.2


def main(scale: int) -> None:
    totals: dict[tuple[str, int], float] = {}
    problems = []
    for i in range(30000 * scale):
        email = f"user{i % 90}@example.{['org', 'org', 'com'][i % 3]}"
        row = {"id": i, "quantity": i % 7, "unit": 2.5 + i % 11, "email": email}
        try:
            amount = price(row)
        except ValueError as error:
            problems.append(str(error))
        else:
            key = (email.split("@")[0], i % 12)
            totals[key] = totals.get(key, 0) + amount
    print(len(totals), f"{sum(totals.values()):.2f}", len(problems))


main(int(sys.argv[1]))
