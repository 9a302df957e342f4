"""A database on either engine, as a test sees it from outside. Programs find it with `os.getenv("URL")`."""

import contextlib
import sqlite3

from postgres_cluster import cluster

DECLARATIONS = """
db shop = connect(os.getenv("URL"))
kv store = open(os.getenv("URL"))
fn failure(action) {
    try { action() } catch (e) { return "#{e.kind}: #{e.message}" }
    return "no error"
}
"""


class Database:
    def __init__(self, nexa, engine):
        self.nexa = nexa
        self.is_postgres = engine == "postgres"
        self.url = cluster().new_database() if self.is_postgres else "shop.db"
        self.serial = "SERIAL PRIMARY KEY" if self.is_postgres else "INTEGER PRIMARY KEY"
        nexa.environment["URL"] = self.url

    def sql(self, statements):
        """Gives the last one's rows as lines, with `|` between values."""
        if self.is_postgres:
            return cluster().sql(self.url, statements)
        connection = sqlite3.connect(self.nexa.folder / self.url, timeout=120)
        with contextlib.closing(connection), connection:
            for statement in statements.split(";"):
                rows = connection.execute(statement).fetchall()
        return "\n".join("|".join("" if cell is None else str(cell) for cell in row) for row in rows)

    def program(self, main, before=""):
        return self.nexa.program(f"{DECLARATIONS}\n{before}\nflow main {{\n{main}\n}}")

    def run(self, main, before=""):
        """Gives the printed lines."""
        return self.nexa("run", self.program(main, before)).stdout.splitlines()
