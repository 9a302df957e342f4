"""`db` and `kv` do the same on both engines."""

import json

import pytest
from databases import Database
from postgres_cluster import PASSWORD
from test_tools import Chat


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, nexa):
    return Database(nexa, request.param)


@pytest.fixture
def sqlite(nexa):
    return Database(nexa, "sqlite")


@pytest.fixture
def postgres(nexa):
    return Database(nexa, "postgres")


def assert_lines(lines, *pieces):
    assert len(lines) == len(pieces), lines
    for line, piece in zip(lines, pieces, strict=True):
        assert piece in line


def test_values_are_bound_and_come_back(database):
    lines = database.run(f"""
        print(execute(shop, "CREATE TABLE t (id {database.serial}, s TEXT, n BIGINT, x FLOAT, j TEXT)"))
        row = ["é'?$1", 9007199254740993, 0.1, {{"$a": [1]}}]
        print(execute(shop, "INSERT INTO t (s, n, x, j) VALUES (?, ?, ?, ?)", row))
        print(query_one(shop, "INSERT INTO t (s, x) VALUES ($2, $1) RETURNING id", [2.0, "[no json"]))
        print(query(shop, "SELECT * /* ? */ FROM t WHERE s <> '?' ORDER BY id LIMIT? -- $7", "[5]"))
        print(std.db.postgres.query_one(db: shop, sql: "SELECT 1 WHERE $1 <> $1;", params: [3]))
        print(std.db.sqlite.execute(shop, "UPDATE t SET n = ?", [null]), execute(shop, "SELECT * FROM t"))
        print(query(shop, "WITH o AS (SELECT 1) DELETE FROM t WHERE id IN (SELECT * FROM o) RETURNING id"))
    """)
    first = {"id": 1, "s": "é'?$1", "n": 9007199254740993, "x": 0.1, "j": {"$a": [1]}}
    rows = json.dumps([first, {"id": 2, "s": "[no json", "n": None, "x": 2.0, "j": None}], ensure_ascii=False)
    assert lines == ["0", "1", '{"id": 2}', rows, "null", "2 0", '[{"id": 1}]']
    assert database.sql("SELECT id FROM t") == "2"


def test_bad_calls_are_errors_and_change_nothing(database):
    database.sql("CREATE TABLE t (n INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)")
    lines = database.run("""
        print(failure(fn() => query(shop, "SELECT ?, ?", [1])))
        print(failure(fn() => query(shop, "SELECT ?", [1, 2])))
        print(failure(fn() => query(shop, "SELECT * FROM t WHERE n = ?")))
        print(failure(fn() => execute(shop, "DELETE FROM t; DROP TABLE t")))
        print(failure(fn() => execute(shop, "CREATE TABLE u (n INTEGER); DROP TABLE t")))
        print(failure(fn() => execute(shop, " -- nothing")))
        print(failure(fn() => execute(shop, "INSERT INTO t VALUES (2), (1)")))
        print(failure(fn() => execute(shop, "DROP TABLE _nexa_effects")))
        print(failure(fn() => query(shop, "SELECT 1", 5)))
        print(failure(fn() => query(store, "SELECT 1")))
        print(failure(fn() => connect("mysql://me:hunter2222@somewhere/shop")))
        print(close(shop), close(store), failure(fn() => query(shop, "SELECT 1")))
    """)
    assert_lines(
        lines,
        "DatabaseError: the statement takes 2 parameters, but got 1",
        "DatabaseError: the statement takes 1 parameter, but got 2",
        "DatabaseError: the statement takes 1 parameter, but got 0",
        "DatabaseError: a call takes exactly one statement",
        "DatabaseError",
        "DatabaseError: the statement is empty",
        "DatabaseError",
        "PermissionError",
        "TypeError",
        "TypeError: expected a `db` handle, not kv",
        "DatabaseError: the URL is of no known form",
        "true true DatabaseError: `shop` has been closed",
    )
    assert database.sql("SELECT n FROM t") == "1"


def test_a_transaction_outlives_a_failed_statement_and_keeps_other_tasks_waiting(database):
    database.sql("CREATE TABLE t (n INTEGER PRIMARY KEY)")
    lines = database.run(
        """
        begin(shop)
        counter = spawn(fn() => query_one(shop, "SELECT count(*) AS n FROM t").n)
        execute(shop, "INSERT INTO t VALUES (1)")
        print(failure(fn() => execute(shop, "INSERT INTO t VALUES (5), (1)")))
        print(failure(fn() => begin(shop)))
        print(query(connect(os.getenv("URL")), "SELECT * FROM t"))
        execute(shop, "SAVEPOINT s")
        execute(shop, "INSERT INTO t VALUES (6)")
        execute(shop, "ROLLBACK TO s")
        execute(shop, "INSERT INTO t VALUES (2)")
        commit(shop)
        print(await_task(counter))

        await_task(spawn(leave_open))
        execute(connect(os.getenv("URL")), "INSERT INTO t VALUES (3)")
        execute(shop, "BEGIN")
        execute(shop, "INSERT INTO t VALUES (4)")
        execute(shop, "COMMIT")
        begin(shop)
        execute(shop, "DELETE FROM t")
        """,
        before='fn leave_open() { begin(shop); execute(shop, "INSERT INTO t VALUES (3)") }',
    )
    assert_lines(lines, "DatabaseError", "do not nest", "[]", "2")
    assert database.sql("SELECT n FROM t ORDER BY n").split() == ["1", "2", "3", "4"]


def test_a_failing_write_does_not_touch_those_beside_it(database):
    database.sql(
        "CREATE TABLE p (n INTEGER PRIMARY KEY); INSERT INTO p VALUES (0);"
        "CREATE TABLE t (n INTEGER PRIMARY KEY, p INTEGER REFERENCES p DEFERRABLE INITIALLY DEFERRED)"
    )
    lines = database.run("""
        rows = [[1, 0], [2, 0], [2, 0], [3, 9], [4, 0], [5, 0]]
        insert = fn(row) => failure(fn() => execute(shop, "INSERT INTO t VALUES (?, ?)", row))
        ends = parallel_map(rows, insert)
        print(len(filter(fn(end) => end == "no error", ends)))
    """)
    assert lines == ["4"]
    assert database.sql("SELECT n FROM t ORDER BY n").split() == ["1", "2", "4", "5"]


def test_a_stopped_query_stops_and_a_result_is_bounded(database):
    endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c)"
    lines = database.run(f"""
        busy = spawn(fn() => query(shop, "{endless} SELECT count(*) FROM c"))
        print(query_one(shop, "SELECT 1 AS n"), cancel_task(busy))
        print(failure(fn() => query(shop, "{endless} SELECT CAST(? AS TEXT) FROM c", ["x" * 1000000])))
        print(query_one(shop, "SELECT 2 AS n"))
    """)
    assert_lines(lines, '{"n": 1} true', "DatabaseError: the result is larger than 64 MiB", '{"n": 2}')


def test_kv(database):
    lines = database.run("""
        print([kv_get(store, "a", 1), kv_has(store, "a"), kv_list(store), kv_ttl(store, "a")])
        values = {"s": "7", "i": pow(10, 20), "f": 2.0, "b": false, "m": {"k": [1]}, "l": [], "j": "[1]"}
        for key in values { kv_set(store, key, values[key]) }
        print(map(fn(key) => kv_get(store, key), values.keys()))
        print(map(fn(key) => kv_get_str(store, key), ["b", "m", "gone"]))
        print(map(fn(key) => kv_get_int(store, key, -1), ["s", "i", "f", "b"]),
              kv_get_json(store, "j"), kv_get_json(store, "b"))
        print(failure(fn() => kv_incr(store, "f")))
        print(failure(fn() => kv_set(store, "x", 1, {"tll": 5})))

        kv_set(store, "n", 1, {"ttl": 5000})
        print(kv_incr(store, "n", -3), kv_ttl(store, "n") > 4000, kv_set(store, "n", 1), kv_ttl(store, "n"))
        print(kv_expire(store, "n", 0), kv_expire(store, "n", 9), kv_del(store, "n"),
              kv_incr(store, "n"), kv_ttl(store, "n"))
        print(kv_set(store, "n", null), kv_has(store, "n"), kv_del(store, "s"),
              kv_set_nx(store, "s", 1), kv_set_nx(store, "s", 2))

        print(kv_flush(store), kv_list(store))
        for key in ["a_b", "axb", "A_c", "a_é", "a_B", "a%"] { kv_set(store, key, 1) }
        print(kv_list(store, "a_"))
    """)
    assert lines == [
        "[1, false, [], null]",
        '["7", 100000000000000000000, 2.0, false, {"k": [1]}, [], "[1]"]',
        r'["False", "{\"k\": [1]}", ""]',
        "[7, 100000000000000000000, -1, -1] [1] null",
        "TypeError: `f` holds no integer, but a value of type float",
        'ValueError: the only option is "ttl", not "tll"',
        "-2 true true null",
        "true false false 1 null",
        "true false true true false",
        "true []",
        '["a_B", "a_b", "a_é"]',
    ]
    assert database.sql("SELECT * FROM _nexa_kv WHERE key = 'a%'") == "a%|1|int|"


def test_what_agents_keep(database):
    lines = database.run(
        """
        print(agent_memory_query(shop, "A", "k"), agent_memory_list(shop, "A"))
        begin(shop)
        agent_memory_store(shop, "A", "k", "undone")
        rollback(shop)
        for value in ["text", "7", 7, {"a": [true]}] {
            std.db.memory.store(shop, "A", "k", value)
            print([std.db.memory.query(shop, "A", "k")])
        }
        print(agent_memory_list(shop, "A")[0].keys(), agent_memory_list(shop, "B"))
        print(agent_memory_delete(shop, "A", "k"), agent_memory_query(shop, "A", "k"))

        print(agent_kv_context(store, A))
        agent_kv_store(store, "agent:A:city", "Zürich", {"from": "chat"})
        agent_kv_store(store, "size", 3)
        print(agent_kv_query(store, " ZÜRICH  City"))
        print(agent_kv_context(store, "A"))
        """,
        before='agent A { prompt: "p" }',
    )
    assert lines == [
        "null []",
        '["text"]',
        '["7"]',
        "[7]",
        '[{"a": [true]}]',
        '["key", "value", "created_at", "updated_at"] []',
        "true null",
        '{"agent_name": "A", "kv_keys": [], "kv_count": 0}',
        '[{"key": "agent:A:city", "value": "Zürich", "type": "string"}]',
        '{"agent_name": "A", "kv_keys": ["_ctx:agent:A:city", "agent:A:city", "size"], "kv_count": 3, '
        '"agent_kv_data": {"agent:A:city": "Zürich"}, '
        '"kv_contexts": {"_ctx:agent:A:city": {"from": "chat"}}}',
    ]


def test_sqlite_keeps_what_belongs_to_a_connection(sqlite):
    lines = sqlite.run("""
        execute(shop, "CREATE TABLE t (id INTEGER PRIMARY KEY, n, p REFERENCES t)")
        add = fn(n) {
            execute(shop, "INSERT INTO t (n) VALUES (?)", [n])
            return query_one(shop, "SELECT n FROM t WHERE id = last_insert_rowid()").n
        }
        print(parallel_map([7, 8, 9], add))
        print(query_one(shop, "SELECT ? AS flag, x'00ff' AS bytes, 9e999 AS far", [true]))
        print(query(shop, "PRAGMA journal_mode"), execute(shop, "VACUUM"))
        print(failure(fn() => execute(shop, "INSERT INTO t (p) VALUES (99)")))
        execute(shop, "PRAGMA foreign_keys = OFF")
        execute(shop, "CREATE TEMP TABLE scratch AS SELECT 99 AS p")
        print(execute(shop, "INSERT INTO t (p) SELECT p FROM scratch"))
        print(query(connect("shop.db"), "PRAGMA foreign_keys"))
        execute(shop, "VACUUM INTO 'copy.db'")
        execute(shop, "ATTACH ? AS other", ["copy.db"])
        print(query(shop, "SELECT count(*) AS n FROM other.t"))
    """)
    assert lines == [
        "[7, 8, 9]",
        r'{"flag": 1, "bytes": "\\x00ff", "far": inf}',
        '[{"journal_mode": "wal"}] 0',
        "DatabaseError: FOREIGN KEY constraint failed",
        "1",
        '[{"foreign_keys": 1}]',
        '[{"n": 4}]',
    ]


def test_the_run_store_and_files_outside_are_kept_from_a_program(nexa, tmp_path_factory):
    outside = Database(type(nexa)(tmp_path_factory.mktemp("outside")), "sqlite")
    outside.sql("CREATE TABLE t (n); INSERT INTO t VALUES (1)")
    folder = outside.nexa.folder
    (nexa.folder / "link.db").symlink_to(".nexa/store.sqlite3")
    nexa.write("notes.txt", "not a database, and long enough to be looked at as one" * 20)
    main = f"""
        print(failure(fn() => connect("link.db")))
        print(failure(fn() => execute(shop, "ATTACH '.nexa/store.sqlite3' AS runs")))
        print(failure(fn() => execute(shop, "VACUUM INTO '{folder}/copy.db'")))
        print(failure(fn() => kv_open("{folder}/new.db")))
        print(failure(fn() => connect("notes.txt")))
        other = connect("{folder}/shop.db")
        print(query(other, "SELECT * FROM t"), failure(fn() => execute(other, "DELETE FROM t")))
        print(failure(peek))
    """
    lines = Database(nexa, "sqlite").run(main, before='fn peek() { return query("nowhere", "SELECT 1") }')
    assert_lines(
        lines,
        "PermissionError: link.db is the store",
        "PermissionError: .nexa/store.sqlite3 is the store",
        "PermissionError: cannot change",
        "PermissionError: cannot change",
        "DatabaseError: file is not a database",
        '[{"n": 1}] PermissionError: cannot change',
        "DatabaseError: no `db` of that name is declared; there is `shop`",
    )
    assert [path.name for path in folder.iterdir()] == ["shop.db"]


def test_postgres_types_and_statements_of_its_own(postgres):
    postgres.sql(
        "CREATE TABLE t (j jsonb, d date, b boolean); CREATE SEQUENCE s; CREATE SCHEMA other;"
        "CREATE TABLE other.t AS SELECT 'elsewhere' AS place"
    )
    lines = postgres.run(r"""
        execute(shop, "INSERT INTO t VALUES (?, ?, ?)", [{"a": 1}, "2030-01-02", true])
        print(query(shop, "SELECT *, j->'a' AS a, j ? 'a' AS has, $$?$$ AS q FROM t"))
        sql = "SELECT ARRAY[1, NULL] AS i, ARRAY['a,b', 'NULL'] AS s, 1.50 AS x, sum(?) AS n"
        print(query_one(shop, sql, [pow(10, 20)]))
        print(query_one(shop, "SELECT nextval('s') AS n"),
              execute(shop, "CREATE INDEX CONCURRENTLY ON t (d)"))
        print(failure(fn() => query(shop, "SELECT lastval()")))
        print(failure(fn() => execute(shop, "DELETE FROM nexa_journal")))
        execute(shop, "SET search_path = other")
        print(query(shop, "SELECT * FROM t"), len(query(connect(os.getenv("URL")), "SELECT d FROM t")))
    """)
    assert_lines(
        lines,
        '[{"j": {"a": 1}, "d": "2030-01-02", "b": true, "a": 1, "has": true, "q": "?"}]',
        '{"i": [1, null], "s": ["a,b", "NULL"], "x": 1.5, "n": 100000000000000000000}',
        '{"n": 1} 0',
        "use RETURNING",
        "PermissionError",
        '[{"place": "elsewhere"}] 1',
    )


MISTYPED = {
    "sqlite:shop.db": "no known form",
    "file:shop.db": "no known form",
    "sqlite::memory:": "no known form",
    ":MEMORY:": "no known form",
    "postgres:shop": "no known form",
    "host=127.0.0.1 dbname=shop": "no known form",
    "shop.db?mode=ro": "options after `?`",
    '"shop.db"': "quotation mark",
    "\ufeffshop.db": "invisible character",
    "shop.db\u00a0": "invisible character",
    "~/shop.db": "only a shell expands",
}


def test_a_mistyped_place_is_refused_and_makes_no_file(nexa):
    nexa.write("places.json", json.dumps([*MISTYPED, " sqlite://fine.db\r\n", "12:00 a=b.db"]))
    lines = Database(nexa, "sqlite").run("""
        for place in json.loads(std.fs.read("places.json")) { print(failure(fn() => connect(place))) }
    """)
    assert_lines(lines, *MISTYPED.values(), "no error", "no error")
    for place, cause in (MISTYPED | {"runs.db\r": "invisible character"}).items():
        assert cause in nexa("run", "program.nx", env=nexa.environment | {"NEXA_STORE": place}, code=2).stderr
    made = {path.name for path in nexa.folder.iterdir() if not path.name.endswith(("-wal", "-shm"))}
    assert made == {".nexa", "places.json", "program.nx", "fine.db", "12:00 a=b.db"}


def test_a_password_is_neither_stored_nor_shown(postgres, nexa):
    nexa.environment["WRONG"] = " " + postgres.url.replace(PASSWORD, "another-password")
    lines = postgres.run("""
        print(connect(os.getenv("URL")), shop, kv_incr(store, "n"))
        print(failure(fn() => connect(os.getenv("WRONG"))))
    """)
    assert_lines(lines, "> <db shop> 1", "password authentication failed")
    stored = b"".join(path.read_bytes() for path in (nexa.folder / ".nexa").iterdir()) + str(lines).encode()
    assert PASSWORD.encode() not in stored
    assert b"another-password" not in stored


def ask(database, uses, *calls):
    """Gives the tools that a model is offered, and the results of those calls."""
    declarations = 'db shop = connect(os.getenv("URL"))\nkv store = open(os.getenv("URL"))\n'
    chat = Chat(
        database.nexa,
        declarations + f'agent A uses {uses} {{ prompt: "p", max_tool_calls: 50, max_steps: 50 }}',
        *calls,
    )
    return sorted(chat.offered), chat.results


def test_a_model_reads_declared_handles_and_writes_only_with_leave(database):
    database.sql("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)")
    calls = [
        ("std_db_sqlite_query", {"db": "shop", "sql": "SELECT n FROM t WHERE n = ?", "params": [1]}),
        ("std_db_sqlite_query_one", {"db": "other.db", "sql": "SELECT 1"}),
        ("std_db_sqlite_execute", {"db": "shop", "sql": "UPDATE t SET n = 2"}),
        ("std_kv_set", {"kv": "store", "key": "k", "value": [1]}),
        ("std_db_memory_store", {"db": "shop", "agent_name": "A", "key": "k", "value": 1}),
        ("std_kv_get", {"kv": "store", "key": "k"}),
    ]
    offered, results = ask(database, "std.db.sqlite, std.db.memory, std.kv", *calls)
    assert [name for name in offered if "sqlite" in name] == [
        f"std_db_sqlite_{name}" for name in ("execute", "query", "query_one")
    ]
    assert all(name.startswith(("std_db_", "std_kv_")) and "open" not in name for name in offered)
    refusal = "NEXA_ENABLE_DANGEROUS_TOOLS"
    assert_lines(results, '"n"', "there is `shop`", refusal, refusal, refusal, "null")

    database.nexa.environment[refusal] = "1"
    _, results = ask(database, "std.db.sqlite, std.db.memory, std.kv", *calls)
    assert results[2:] == ["1", "true", "true", "[1]"]


def test_a_models_query_changes_nothing_and_it_reaches_no_file(database, nexa):
    database.sql("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)")
    nexa.environment["NEXA_ENABLE_DANGEROUS_TOOLS"] = "1"
    queries = [
        "DELETE FROM t RETURNING n",
        "SELECT 1; DELETE FROM t",
        "BEGIN",
        'SELECT * FROM "_nexa_effects"',
    ]
    if database.is_postgres:
        database.sql("CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM t RETURNING n' LANGUAGE sql")
        queries += ["SELECT wipe()", "WITH d AS (DELETE FROM t RETURNING n) SELECT * FROM d"]
        queries += ["SELECT * INTO u FROM t", "SELECT pg_read_file('PG_VERSION')", "SELECT * FROM nexa_runs"]
        others = [
            "COPY t TO STDOUT",
            "SET search_path = x",
            "DO 'BEGIN END'",
            "SELECT lo_import('PG_VERSION')",
        ]
    else:
        queries += ["WITH d AS (SELECT 1) DELETE FROM t", "PRAGMA user_version = 3"]
        others = ["ATTACH 'new.db' AS new", "VACUUM INTO 'new.db'", "EXPLAIN PRAGMA foreign_keys = 0"]
    calls = [("std_db_postgres_query", {"db": "shop", "sql": sql}) for sql in queries]
    calls += [("std_db_postgres_execute", {"db": "shop", "sql": sql}) for sql in others]
    _, results = ask(database, "std.db.postgres", *calls)

    assert len(results) == len(calls)
    for result in results:
        assert "a model" in result or "one statement" in result
    assert database.sql("SELECT n FROM t") == "1"
    assert not (nexa.folder / "new.db").exists()


def test_check_lists_writes_as_exactly_once(sqlite, nexa):
    program = sqlite.program("""
        query(shop, "SELECT 1")
        query_one(shop, "INSERT INTO t VALUES (1) RETURNING n")
        kv_incr(store, "n")
        commit(shop)
    """)
    listed = [
        line for line in nexa("check", "--effects", program).stdout.splitlines() if "exactly once" in line
    ]
    assert_lines(listed, "query_one", "kv.incr", "commit")

    source = 'kv store = open("s.db")\n@tool("t", effect: "read") fn t() { kv_set(store, "a", 1) }'
    assert "kv.set" in nexa("check", nexa.program(source), code=2).stderr


def test_one_database_holds_both_runs_and_data(postgres, nexa):
    nexa.environment["NEXA_STORE"] = postgres.url
    lines = postgres.run("""
        print(kv_incr(store, "n"))
        tables = query(shop, "SELECT tablename AS name FROM pg_tables WHERE tablename LIKE 'nexa%'")
        drop = fn(table) => failure(fn() => execute(shop, "DROP TABLE #{table.name} CASCADE"))
        print(len(tables) > 0, filter(fn(end) => !end.startswith("PermissionError"), map(drop, tables)))
    """)
    assert lines == ["1", "true []"]


def test_each_test_has_its_own_memory(nexa):
    source = """
        kv store = open(":memory:")
        test "first" { assert kv_incr(store, "n") == 1 }
        test "second" { assert kv_incr(store, "n") == 1 }
    """
    assert "2 passed" in nexa("test", nexa.program(source)).stdout
