import json
import sys


def main(scale: int) -> None:
    orders = []
    for i in range(4000 * scale):
        items = [
            {"sku": f"SKU-{(i * 7 + j) % 500}", "quantity": 1 + j, "price": (i + j) % 90 + 0.25}
            for j in range(1 + i % 4)
        ]
        customer = {"name": f"Customer {i % 300}", "vip": i % 9 == 0}
        orders.append({"id": i, "customer": customer, "items": items, "note": None})
    lines = [json.dumps(order) for order in orders]

    totals: dict[str, float] = {}
    for line in lines:
        order = json.loads(line)
        if order["customer"]["vip"]:
            continue
        name = order["customer"]["name"]
        for item in order["items"]:
            totals[name] = totals.get(name, 0) + item["quantity"] * item["price"]
    print(len(totals), sum(totals.values()), len(json.dumps(orders)))


main(int(sys.argv[1]))
