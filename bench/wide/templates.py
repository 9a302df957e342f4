import sys
from html import escape
from typing import Any


def main(scale: int) -> None:
    size = 0
    page = ""
    for i in range(4000 * scale):
        customer: dict[str, Any] = {"name": f"Ann & Bob <{i}>", "vip": i % 5 == 0}
        lines: list[dict[str, Any]] = [{"title": f"item {n}", "cents": i + n} for n in range(5)]
        thanks = "<b>Thank you!</b>" if customer["vip"] else ""
        items = "".join(f"<li>{escape(line['title'].upper())}: {line['cents']}</li>" for line in lines)
        page = f"<h1>{escape(customer['name'])}</h1>{thanks}<ul>{items}</ul>"
        size += len(page)
    print(size, page)


main(int(sys.argv[1]))
