import sys
from dataclasses import dataclass


@dataclass
class Ledger:
    entries: list[int]
    balances: dict[str, int]


def post(ledger: Ledger, account: str, cents: int) -> None:
    ledger.entries.append(cents)
    ledger.balances[account] = ledger.balances.get(account, 0) + cents


def add_item(items: list[int], item: int) -> None:
    items.append(item)


def position(items: list[int], wanted: int) -> int:
    low = 0
    high = len(items)
    while low < high:
        middle = (low + high) // 2
        if items[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


def balance(balances: dict[str, int], account: str) -> int:
    return balances.get(account, 0)


def main(scale: int) -> None:
    ledger = Ledger([], {})
    squares: list[int] = []
    total = 0
    for i in range(15000 * scale):
        post(ledger, f"account {i}", i % 100)
        add_item(squares, i * i)
        total += position(squares, i) + balance(ledger.balances, "account 7")
    print(total, len(ledger.entries))


main(int(sys.argv[1]))
