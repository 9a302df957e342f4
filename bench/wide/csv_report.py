import csv
import io
import sys


def main(scale: int) -> None:
    rows = [
        {"id": i, "city": f"City {i % 40}", "note": f'fragile, "handle" {i % 7}', "amount": f"{i % 500}.50"}
        for i in range(12000 * scale)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, ["id", "city", "note", "amount"])
    writer.writeheader()
    writer.writerows(rows)
    by_city: dict[str, list[float]] = {}
    for row in csv.DictReader(io.StringIO(text.getvalue())):
        by_city.setdefault(row["city"], []).append(float(row["amount"]))
    for city, amounts in sorted(by_city.items()):
        print(f"{city:<10}{sum(amounts):>12,.2f}{sum(amounts) / len(amounts):>8.2f}")


main(int(sys.argv[1]))
