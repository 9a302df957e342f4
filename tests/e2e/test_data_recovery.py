"""Each write to a database happens exactly once, wherever the process is killed."""

import itertools
import json
import shutil
import signal
import subprocess

import pytest
from databases import Database
from postgres_cluster import cluster, program
from workspace import IS_SANITIZED, wait_until

RUN = ("run", "program.nx", "--id", "job")
WAITING, UNKNOWN_OUTCOME, FAULT = 3, 4, 70


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, nexa):
    return Database(nexa, request.param)


@pytest.fixture
def kill(nexa, killer):
    """Starts the run afresh and kills it at that commit of its journal. False if it has fewer."""

    def kill_at(side, commit):
        shutil.rmtree(nexa.folder / ".nexa", ignore_errors=True)
        sanitizer = nexa.environment.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        trap = {"LD_PRELOAD": killer, f"KILL_{side}_COMMIT": str(commit), "ASAN_OPTIONS": sanitizer}
        return nexa(*RUN, code=None, env=nexa.environment | trap).returncode == -signal.SIGKILL

    return kill_at


def every_kill(kill, reset, stride=5 if IS_SANITIZED else 1):
    count = 0
    for side in ("BEFORE", "AFTER"):
        for commit in itertools.count(1, stride):
            print(side, commit)
            reset()
            if not kill(side, commit):
                break
            count += 1
            yield
    assert count >= 2, "the run was never killed"


def entries(nexa):
    shown = nexa("show", "job", "--json", code=None)
    return json.loads(shown.stdout)["entries"] if shown.returncode == 0 else []


def kill_at_intent(database, kill, name, reset):
    """Leaves the run with that write's intent as its last entry, and nothing done about it."""
    commit = 1
    for _ in range(200):
        database.sql(reset)
        kill("AFTER", commit)
        count = sum(entry["name"] == name for entry in entries(database.nexa))
        if count == 1:
            return
        # A slow run may make a commit more, so this one can have gone too far.
        commit += 1 if count == 0 else -1
    pytest.fail(f"no kill came just after the intent of {name}")


def test_counts_are_exact_after_a_kill_at_any_commit(database, nexa, kill):
    database.sql("CREATE TABLE t (n INTEGER)")
    database.run("kv_flush(store)")
    database.program("""
        seen = [execute(shop, "INSERT INTO t VALUES (1)")]
        seen.append(query_one(shop, "INSERT INTO t VALUES (2) RETURNING n").n)
        begin(shop)
        execute(shop, "UPDATE t SET n = n * 10")
        seen.append(query_one(shop, "SELECT sum(n) AS n FROM t").n)
        commit(shop)
        seen.append(sorted(parallel_map([1, 1], fn(amount) => kv_incr(store, "n", amount))))
        seen.append(kv_set_nx(store, "lock", 1))
        return seen
    """)
    for _ in every_kill(kill, lambda: database.sql("DELETE FROM t; DELETE FROM _nexa_kv")):
        assert nexa.json(*RUN)["result"] == [1, 2, 30, [1, 2], True]
        counts = "SELECT count(*), sum(n), (SELECT value FROM _nexa_kv WHERE key = 'n') FROM t"
        assert database.sql(counts) == "2|30|2"


def test_memory_is_rebuilt_after_a_kill_at_any_commit(nexa, kill):
    nexa.program("""
        db shop = connect(":memory:")
        kv store = open(":memory:")
        kv other = open(":memory:")
        flow main {
            execute(shop, "CREATE TABLE t (n)")
            kv_set(store, "n", 5, {"ttl": 5000})
            begin(shop)
            execute(shop, "INSERT INTO t VALUES (1)")
            rollback(shop)
            begin(shop)
            execute(shop, "INSERT INTO t VALUES (2)")
            commit(shop)
            kv_incr(store, "n")
            return [query(shop, "SELECT n FROM t"), kv_get(store, "n"), kv_list(other)]
        }
    """)
    for _ in every_kill(kill, lambda: None):
        assert nexa.json(*RUN)["result"] == [[{"n": 2}], 6, []]


def test_a_slow_query_is_in_the_journal_while_it_runs(nexa):
    Database(nexa, "sqlite").program("""
        query(shop, "SELECT 1")
        print("before")
        query_one(shop, "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n FROM c) SELECT count(*) FROM c")
    """)
    process = nexa.start(*RUN)
    wait_until(lambda: any(entry["name"] == "db.query_one" for entry in entries(nexa)))
    assert nexa.kill(process).stdout == "before\n"


WITHDRAW = """
    begin(shop)
    balance = query_one(shop, "SELECT n FROM t").n
    {inside}
    execute(shop, "UPDATE t SET n = ?", [balance - 1])
    commit(shop)
    return balance
"""


@pytest.mark.parametrize("inside", ["", "std.time.sleep(0.001)"])
def test_a_lost_transaction_runs_again_on_the_data_as_it_now_is(database, nexa, kill, inside):
    database.sql("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (10)")
    database.program(WITHDRAW.format(inside=inside))
    for _ in every_kill(kill, lambda: database.sql("UPDATE t SET n = 10")):
        database.sql("UPDATE t SET n = n + 100")
        assert nexa.json(*RUN)["result"] in (10, 110)
        assert database.sql("SELECT n FROM t") == "109"


def test_a_lost_transaction_keeps_a_reply_that_still_fits(nexa, kill):
    database = Database(nexa, "sqlite")
    database.sql("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (10)")
    nexa.write("model.json", '{"conversations": [{"replies": ["fine"]}]}')
    nexa.environment["NEXA_MODEL"] = "script/model.json"
    database.program(WITHDRAW.format(inside='A.run("may I?")'), before='agent A { prompt: "p" }')
    kill_at_intent(database, kill, "db.commit", "UPDATE t SET n = 10")

    assert nexa.json(*RUN)["result"] == 10
    assert [entry["kind"] for entry in entries(nexa) if entry["name"] == "model.request"] == [
        "started",
        "succeeded",
    ]
    assert database.sql("SELECT n FROM t") == "9"


def test_a_result_that_changed_under_an_approval_is_a_fault(database, nexa):
    database.sql("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (10)")
    database.program(WITHDRAW.format(inside='approve("withdraw from #{balance}?")'))
    nexa(*RUN, code=WAITING)
    database.sql("UPDATE t SET n = 50")

    assert "SELECT n FROM t" in nexa("approve", "job", "--all", code=FAULT).stderr
    assert database.sql("SELECT n FROM t") == "50"
    database.sql("UPDATE t SET n = 10")
    nexa("resume", "job")
    assert database.sql("SELECT n FROM t") == "9"


def test_a_run_with_that_fault_can_be_cancelled(nexa):
    database = Database(nexa, "sqlite")
    database.sql("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (10)")
    database.program("defer rollback(shop)" + WITHDRAW.format(inside='approve("go on?")'))
    nexa(*RUN, code=WAITING)
    database.sql("UPDATE t SET n = 50")
    nexa("approve", "job", "--all", code=FAULT)
    nexa("cancel", "job", code=None)
    assert nexa.json("show", "job")["status"] == "cancelled"
    assert database.sql("SELECT n FROM t") == "50"


def test_a_setting_outlives_a_suspension(nexa):
    database = Database(nexa, "sqlite")
    database.program("""
        execute(shop, "PRAGMA foreign_keys = OFF")
        approve("go on?")
        print(query(shop, "PRAGMA foreign_keys"))
    """)
    nexa(*RUN, code=WAITING)
    assert nexa("approve", "job", "--all").stdout == '[{"foreign_keys": 0}]\n'


def test_processes_share_a_database_and_leave_no_marks_behind(database, nexa):
    database.sql("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (0)")
    lock = " FOR UPDATE" if database.is_postgres else ""
    source = database.program(
        """
        print(kv_set_nx(store, "leader", 1))
        parallel_map(range(20), step, 4)
        """,
        before=f"""fn step(_) {{
            kv_incr(store, "n")
            begin(shop)
            execute(shop, "UPDATE t SET n = ?", [query_one(shop, "SELECT n FROM t{lock}").n + 1])
            commit(shop)
        }}""",
    )
    processes = [nexa.start("run", source, "--id", f"run-{number}") for number in range(3)]
    assert sorted(nexa.finish(process, 0).stdout for process in processes) == ["false\n", "false\n", "true\n"]
    assert database.sql("SELECT n, (SELECT value FROM _nexa_kv WHERE key = 'n') FROM t") == "60|60"

    # A process that is leaving does not wait long for a lock, so only one alone is sure to clear up.
    database.sql("DELETE FROM _nexa_effects")
    database.run('for _ in range(300) { kv_incr(store, "n") }')
    assert int(database.sql("SELECT count(*) FROM _nexa_effects")) <= 300 - 256


def test_missing_evidence_leaves_the_outcome_to_an_operator(database, nexa, kill):
    database.program('kv_incr(store, "a")\nexecute(connect(os.getenv("URL")), "CREATE TABLE t (n INTEGER)")')
    kill_at_intent(database, kill, "db.execute", "DROP TABLE IF EXISTS t")
    database.sql("DROP TABLE _nexa_effects")
    assert "_nexa_effects" in nexa(*RUN, code=UNKNOWN_OUTCOME).stderr


def test_a_role_that_cannot_make_the_table_makes_ordinary_writes(nexa, kill):
    database = Database(nexa, "postgres")
    role = database.url.rpartition("/")[2] + "_clerk"
    database.sql(
        f"CREATE TABLE t (n INTEGER); REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE {role};"
        f"GRANT ALL ON t TO {role}"
    )
    nexa.environment["URL"] += f"?options=-crole%3D{role}"
    database.program('execute(shop, "INSERT INTO t VALUES (1)")')
    codes = set()
    # Only the kills on either side of the write leave it in doubt, so none may be passed over.
    for _ in every_kill(kill, lambda: database.sql("DELETE FROM t"), stride=1):
        code = nexa(*RUN, code=None).returncode
        codes.add(code)
        assert database.sql("SELECT count(*) FROM t") in (("1",) if code == 0 else ("0", "1"))
    assert codes == {0, UNKNOWN_OUTCOME}


@pytest.mark.parametrize("ending", ["kill", "restart"])
def test_a_commit_in_flight_is_waited_for(nexa, ending):
    """A deferred trigger holds the commit up for as long as the test holds a lock."""
    database = Database(nexa, "postgres")
    database.sql("""
        CREATE TABLE t (n INTEGER);
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON t INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION stall()
    """)
    database.program('print(execute(shop, "INSERT INTO t VALUES (1)"))')

    def wait_for_waiters(count):
        wait_until(lambda: database.sql("SELECT count(*) FROM pg_locks WHERE NOT granted") == str(count))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program("psql"), "-XAtq", database.url], **pipes) as holder:
        print("SELECT pg_advisory_lock(7);", file=holder.stdin, flush=True)
        holder.stdout.readline()
        process = nexa.start(*RUN)
        wait_for_waiters(1)
        if ending == "kill":
            nexa.kill(process)
            process = nexa.start(*RUN)
            wait_for_waiters(2)
        else:
            cluster().restart()
    assert nexa.finish(process, 0).stdout == "1\n"
    assert database.sql("SELECT count(*) FROM t") == "1"


def test_an_attempt_that_was_probed_can_never_commit(database, nexa, kill):
    """As when a frozen worker wakes after another has taken its run over."""
    database.program('return kv_incr(store, "n")')
    kill_at_intent(database, kill, "kv.incr", "DROP TABLE IF EXISTS _nexa_kv")
    (intent,) = [entry for entry in entries(nexa) if entry["name"] == "kv.incr"]
    assert nexa.json(*RUN)["result"] == 1
    assert database.sql("SELECT key FROM _nexa_effects WHERE result IS NULL") == intent["evidence"]["mark"]


@pytest.mark.parametrize("url", ["shop.db", ":memory:"])
def test_a_tool_that_runs_again_repeats_no_write(nexa, url):
    database = Database(nexa, "sqlite")
    nexa.environment["URL"] = url
    database.program(
        """
        execute(shop, "CREATE TABLE t (n)")
        pay()
        return [query(shop, "SELECT n FROM t"), kv_get(store, "n")]
        """,
        before="""@tool("Pay") fn pay() {
            kv_incr(store, "n")
            begin(shop)
            execute(shop, "INSERT INTO t VALUES (1)")
            commit(shop)
            if !std.fs.exists("answered") { throw ToolOutcomeUnknown("no answer") }
        }""",
    )
    (item,) = nexa.json(*RUN, code=UNKNOWN_OUTCOME)["pending"]
    nexa.write("answered", "")
    assert nexa.json("resolve", "job", item["id"], "--retry")["result"] == [[{"n": 1}], 1]


@pytest.mark.parametrize("url", ["shop.db", ":memory:"])
def test_a_jobs_retry_repeats_no_write(nexa, url):
    database = Database(nexa, "sqlite")
    nexa.environment["URL"] = url
    lines = database.run(
        """
        execute(shop, "CREATE TABLE t (n)")
        Pay.enqueue()
        JobQueue.drain()
        print(query(shop, "SELECT n FROM t"), kv_get(store, "n"), JobQueue.list_jobs()[0].attempt_count)
        """,
        before="""job Pay on "payments" {
            retry: 2
            backoff: 0
            perform() {
                kv_incr(store, "n")
                begin(shop)
                execute(shop, "INSERT INTO t VALUES (1)")
                commit(shop)
                throw ValueError("not yet")
            }
        }""",
    )
    assert lines == ['[{"n": 1}] 1 3']


def test_a_worker_warns_of_memory(nexa):
    nexa.program("""
        kv store = open(":memory:")
        job Count on "counts" { perform() { kv_incr(store, "n") } }
        flow main { Count.enqueue() }
    """)
    nexa(*RUN)
    worker = nexa.start("workers", "start", "program.nx")
    wait_until(lambda: nexa.json("jobs", "list")[0]["status"] == "completed")
    assert "`store` is kept in this process's memory" in nexa.kill(worker).stderr
