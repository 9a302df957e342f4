"""Many callers at once, signals, forks and exits."""

import asyncio
import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nexa
import pytest
from desk_parts import call, clerk, lines, payments
from workspace import IS_SANITIZED, PATIENCE_SECONDS, wait_until


class Echo:
    """Passes the input to the tool `meet`, and gives its result."""

    name = "echo"

    async def complete(self, request, on_text=None):
        last = request.messages[-1]
        if last["role"] == "tool":
            return nexa.ModelReply({"content": last["content"]})
        return nexa.ModelReply({"tool_calls": [call("meet", text=last["content"])]})


def test_64_threads_are_in_their_tools_at_once():
    everyone = threading.Barrier(64)

    def meet(text: str):
        everyone.wait(PATIENCE_SECONDS)
        return text * 2

    agent = nexa.NexaAgent("Echo", tools=[meet], provider=Echo())
    with ThreadPoolExecutor(64) as pool:
        states = list(pool.map(lambda number: agent.execute(number, id=f"run-{number}"), range(64)))
    assert [state.output for state in states] == [str(number) * 2 for number in range(64)]
    assert len(nexa.Client().runs("completed")) == 64


def test_1000_tasks_are_in_their_tools_at_once_with_no_thread_or_file_each():
    async def main():
        everyone = asyncio.Barrier(1000)
        counts = []

        async def meet(text: str):
            if await everyone.wait() == 0:
                counts.extend(len(os.listdir(f"/proc/self/{part}")) for part in ("task", "fd"))
            return text * 2

        agent = nexa.NexaAgent("Echo", tools=[meet], provider=Echo())
        states = await asyncio.gather(*(agent.aexecute(number) for number in range(1000)))
        assert [state.output for state in states] == [str(number) * 2 for number in range(1000)]
        assert max(counts) < 100

    asyncio.run(main())


@pytest.mark.skipif(IS_SANITIZED, reason="ASan holds freed memory back")
def test_memory_stays_flat(shell):
    assert (
        "1000 calls" in shell.finish(shell.start_python(Path(__file__).with_name("soak.py"), 1000), 0).stdout
    )


def test_a_step_moves_and_stores_the_same_at_any_length(monkeypatch):
    from nexa import _channel

    class Counter:
        name = "counter"

        def __init__(self, steps):
            self.steps = steps

        def complete(self, request, on_text=None):
            is_done = len(request.messages) > 2 * self.steps
            return nexa.ModelReply({"content": "done"} if is_done else {"tool_calls": [call("tick", "")]})

    moved = []
    decode, encode = _channel.decode, _channel.encode
    monkeypatch.setattr(_channel, "decode", lambda note: moved.append(len(note)) or decode(note))
    monkeypatch.setattr(_channel, "encode", lambda word: moved.append(len(encode(word))) or encode(word))

    def bytes_for_each_step(steps):
        moved.clear()
        store = nexa.SQLiteCheckpointStore()
        tick = {"name": "tick", "_handler": lambda: "tock", "effect": "read"}
        agent = nexa.NexaAgent("Counter", tools=[tick], provider=Counter(steps), max_tool_calls=steps)
        state = agent.execute("count", save=store.save)
        assert state.tool_calls == steps
        return sum(moved) / steps, len(json.dumps(nexa.Client().entries(state.run_id))) / steps

    short, long = bytes_for_each_step(10), bytes_for_each_step(1000)
    assert long[0] <= short[0] and long[1] <= short[1]


def test_ctrl_c_cancels_a_run_that_waits_for_its_model(shell):
    shell.write("slow.json", '{"delay": 600, "conversations": [{"replies": ["late"]}]}')
    process = shell.start_script("""
        agent = nexa.NexaAgent("Slow", model="script/slow.json")
        agent.execute("go", id="run", on_event=lambda event: note("events", event["event"]))
    """)
    wait_until(lambda: "model_started" in lines("events"))
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in shell.finish(process, -signal.SIGINT).stderr
    assert (nexa.Client().show("run").status, lines("events")[-1]) == ("cancelled", "run_stopped")


def test_ctrl_c_in_a_write_leaves_its_outcome_unknown(shell):
    process = shell.start_script("import time; clerk(after=lambda: time.sleep(600)).execute('go', id='run')")
    wait_until(payments)
    process.send_signal(signal.SIGINT)
    assert "in refund" in shell.finish(process, -signal.SIGINT).stderr
    assert nexa.Client().show("run").status == "outcome_unknown"


def test_the_command_cancels_a_live_python_run(shell):
    shell.write("slow.json", '{"delay": 600, "conversations": [{"replies": ["late"]}]}')
    process = shell.start_script(
        "print(nexa.NexaAgent('A', model='script/slow.json').execute('go', id='run').status)"
    )
    wait_until(nexa.Client().runs)
    shell("cancel", "run")
    assert shell.finish(process, 0).stdout == "cancelled\n"


def test_python_exits_cleanly_with_a_run_under_way(shell):
    ended = shell.script("""
        import threading
        began = threading.Event()
        agent = clerk(after=lambda: [began.set(), threading.Event().wait()])
        threading.Thread(target=lambda: agent.execute("go", id="run"), daemon=True).start()
        began.wait()
    """)
    assert (ended.stderr, clerk().execute("go", id="run").status) == ("", "outcome_unknown")


def test_forked_workers_share_the_store(shell):
    ended = shell.script("""
        import multiprocessing
        def work(number): return clerk().execute("go", id=f"run-{number}").output
        work("before")
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(work, range(4)), work("after"))
    """)
    assert (ended.stdout, len(nexa.Client().runs("completed"))) == ("done done done done done\n", 6)


def test_a_child_forked_in_a_tool_does_not_keep_a_dead_parents_run(shell):
    parent = shell.start_script("""
        def fork():
            if os.fork():
                die()
            try:
                clerk().execute("go", id="child")
            except nexa.CheckpointConflict:
                note("child", clerk("in memory").run("go"))
            input()
            os._exit(0)
        clerk(after=fork).execute("go", id="run")
    """)
    parent.wait()
    assert wait_until(lambda: lines("child")) == ["in memory"]
    assert clerk().execute("go", id="run").status == "outcome_unknown"
    shell.finish(parent, stdin="\n")


def test_the_import_loads_nothing_else_and_an_agent_nothing_heavy(shell):
    source = """if True:
        import sys
        before = set(sys.modules)
        import nexa
        print(set(sys.modules) - before)
        [getattr(nexa, name) for name in nexa.__all__], nexa.__version__, nexa.NexaAgent("A")
        print({"asyncio", "pydantic", "logging", "sqlite3"} & set(sys.modules))
    """
    assert shell.finish(shell.start_python("-c", source), 0).stdout == "{'nexa'}\nset()\n"


def test_the_module_shares_pythons_sqlite_and_allocator(shell):
    maps = shell.script(
        "import sqlite3; clerk().execute('go', id='run'); print(open('/proc/self/maps').read())"
    )
    assert "mimalloc" not in maps.stdout
    assert b"libsqlite3.so" in Path(nexa._native.__file__).read_bytes()
