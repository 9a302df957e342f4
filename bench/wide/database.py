import sqlite3
import sys


def main(scale: int) -> None:
    shop = sqlite3.connect("shop.db")
    shop.row_factory = sqlite3.Row
    shop.execute("pragma journal_mode = wal")
    shop.execute("create table orders (id integer primary key, customer text, cents integer)")
    with shop:
        for i in range(1000 * scale):
            shop.execute("insert into orders values (?, ?, ?)", [i, f"customer {i % 50}", i % 900])
    total = 0
    for i in range(1000 * scale):
        total += shop.execute("select customer, cents from orders where id = ?", [i]).fetchone()["cents"]
    print(total, len(shop.execute("select * from orders").fetchall()))


main(int(sys.argv[1]))
