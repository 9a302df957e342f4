import sqlite3
import sys

INCREMENT = "insert into visits values (?, 1) on conflict (key) do update set value = value + 1"


def main(scale: int) -> None:
    visits = sqlite3.connect("visits.db", isolation_level=None)
    visits.execute("pragma journal_mode = wal")
    visits.execute("create table visits (key text primary key, value)")
    for i in range(300 * scale):
        visits.execute(INCREMENT, [f"page:{i % 40}"])
    total = 0
    for i in range(1000 * scale):
        found = visits.execute("select value from visits where key = ?", [f"page:{i % 50}"]).fetchone()
        total += found[0] if found else 0
    print(total)


main(int(sys.argv[1]))
