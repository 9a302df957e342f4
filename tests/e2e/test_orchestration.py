"""What orchestration sends to the model, how it stops, and the examples that use it."""

import json
import signal
import threading

import pytest
from scripted_model import ScriptedModel
from workspace import REPOSITORY, wait_until


@pytest.fixture
def model(nexa):
    with ScriptedModel() as server:
        nexa.environment |= {"OPENAI_BASE_URL": server.base_url, "NEXA_MODEL": "scripted"}
        yield server


@pytest.fixture
def held(clerk):
    """A model that answers nothing until `release` is set."""
    clerk.release = threading.Event()
    clerk.before_reply = clerk.release.wait
    yield clerk
    clerk.release.set()


def contents(request):
    return [message["content"] for message in request["messages"]]


def test_a_sliding_window_leaves_out_whole_turns_and_keeps_them_in_the_session(nexa, model):
    program = nexa.program("""
        agent A { prompt: "A" }
        flow main {
            with_context max_tokens: 200 { for word in ["one", "two", "three"] { A.run(word) } }
            A.run("four")
            with_context max_tokens: 200, strategy: strict { print(A.run_result("five") is Err) }
        }
    """)
    assert nexa("run", program).stdout == "true\n"
    assert contents(model.requests[2]) == ["A", "two", "A(two)", "three"]
    assert contents(model.requests[3])[:3] == ["A", "one", "A(one)"]
    assert len(model.requests) == 4


@pytest.mark.parametrize(("slack", "answer"), [(0, "A(é)\n"), (-1, "refused\n")])
def test_a_context_limit_counts_the_bytes_of_the_messages_as_json(nexa, model, slack, answer):
    messages = [{"role": "system", "content": "A"}, {"role": "user", "content": "é"}]
    size = len(json.dumps(messages, ensure_ascii=False).encode()) + slack
    program = nexa.program(f"""
        agent A {{ prompt: "A" }}
        flow main {{ with_context max_tokens: {size} {{ print(A.run("é") otherwise "refused") }} }}
    """)
    assert nexa("run", program).stdout == answer


def test_trimming_never_parts_a_context_from_the_arguments_that_follow_it(nexa, model):
    program = nexa.program("""
        agent A { prompt: "A" }
        agent B { prompt: "B", max_history_turns: 9 context { inherit: [messages], max_history_turns: 1 } }
        flow main { A.run("x"); B.run(A.last_context(), "check it") }
    """)
    nexa("run", program)
    assert contents(model.requests[1]) == ["B", "[Upstream A]: A(x)", "check it"]


def test_an_actors_turns_share_a_history(nexa, model):
    program = 'agent A { prompt: "A" }\nflow main { w = spawn A("one"); pass "two" to w; await w }'
    nexa("run", nexa.program(program))
    assert contents(model.requests[1]) == ["A", "one", "A(one)", "two"]


def test_the_judge_of_a_route_is_told_what_each_agent_is_for(nexa, model):
    program = nexa.program("""
        agent Fast { role: "Medic", prompt: "Urgent mail." }
        agent Slow { prompt: "The rest." }
        flow main { "mail" ?? Fast : Slow }
    """)
    assert "JudgeError" in nexa("run", program, code=1).stderr
    assert "- Fast: Role: Medic. Urgent mail.\n- Slow: The rest." in contents(model.requests[0])[0]


def test_a_background_failure_is_logged_with_its_place(nexa, model):
    program = nexa.program("""
        agent Picky requires input == "other" { prompt: "Picky" }
        flow main { "x" || [Picky]; print("sent") }
    """)
    assert "program.nx:2:" in (errors := nexa("run", program).stderr)
    assert "warning: agent `Picky` failed in the background: ContractViolation" in errors


def test_a_fan_out_has_eight_requests_in_flight_and_keeps_its_order(nexa, held):
    agents = ", ".join(["A"] * 12)
    program = nexa.program(f'agent A {{ prompt: "A" }}\nflow main {{ print(len("x" |>> [{agents}])) }}')
    process = nexa.start("run", program, "--id", "job")
    wait_until(lambda: len(held.requests) >= 8)
    # All the branches that may begin do so in one commit.
    assert [entry["kind"] for entry in nexa.json("show", "job")["entries"]].count("started") == 8
    held.release.set()
    assert nexa.finish(process, 0).stdout == "12\n"


def test_cancelling_a_hundred_requests_in_flight_ends_the_run_and_its_children(nexa, held):
    program = nexa.program('''
        @tool("Hold a lock in a child process", effect: "read")
        fn hold(): str {
            python! """
                import fcntl
                held = open("held", "w")
                fcntl.flock(held, fcntl.LOCK_EX)
                open("begun", "w").close()
                time.sleep(600)
            """
        }
        agent A uses [] { prompt: "A" }
        flow main {
            defer print("closed")
            "background" || [A, A, A, A]
            workers = range(4).map(fn(number) => spawn A(number))
            fork [hold(), parallel_map(range(23), fn(number) => number |>> [A, A, A, A], limit: 23)] merge all
        }
    ''')
    process = nexa.start("run", program, "--id", "job")
    wait_until(lambda: len(held.requests) == 100 and (nexa.folder / "begun").exists())
    process.send_signal(signal.SIGINT)

    assert nexa.finish(process, 130).stdout == "closed\n"
    nexa.wait_until_unlocked("held")
    assert nexa.json("show", "job")["status"] == "cancelled"
    assert len(held.requests) == 100


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_actors_and_branches_in_flight_go_on_after_the_process_ends(nexa, held, ending):
    program = nexa.program("""
        agent A { prompt: "A" }
        flow main {
            "background" || [A]
            worker = spawn A("one")
            after_step { worker }
            pass "two" to worker
            print(join(A, A).count("Output"), await worker)
        }
    """)
    process = nexa.start("run", program, "--id", "job")
    wait_until(lambda: len(held.requests) == 4)
    process.send_signal(ending)
    nexa.finish(process)
    held.release.set()
    assert nexa("resume", "job").stdout == "2 done: \n"


def test_a_timeout_around_a_flow_stops_what_the_flow_started(nexa, held):
    program = nexa.program("""
        agent A { prompt: "A" }
        flow busy() {
            "x" || [A]
            worker = spawn A("y")
            on_error(problem: Exception) { print("a stop is no error") }
            join(A, A)
        }
        flow quiet() { "x" || [A] }
        flow main { print(race([fn() => busy(), fn() => quiet(), fn() => sleep_ms(20) ?? "gave up"])) }
    """)
    assert nexa("run", program).stdout == "gave up\n"


def test_an_idle_actor_runs_out_of_time(nexa, model):
    program = nexa.program("""
        agent A { prompt: "A", timeout: 0.05 }
        flow main {
            failures = channel()
            on_error(problem: Exception) { send(failures[0], problem) }
            worker = spawn A("x")
            print(recv_timeout(failures[1], 100000).split(":")[0])
            await worker
        }
    """)
    result = nexa("run", program, code=1)
    assert result.stdout == "NexaTimeoutError\n"
    assert "NexaTimeoutError" in result.stderr


def test_branches_wait_for_approval_together(nexa, clerk):
    program = nexa.program("""
        @tool("Refund an order", requires_approval: true)
        fn refund(order: str, cents: int): str { "paid #{order}" }
        agent Clerk uses refund { prompt: "Refund orders." }
        flow main { print(fork [Clerk.run("Refund A1"), await spawn Clerk("Refund A2")] merge all) }
    """)
    assert len(nexa.json("run", program, "--id", "job", code=3)["pending"]) == 2
    assert nexa("approve", "job", "--all").stdout == '["done: paid A1", "done: paid A2"]\n'


def test_clearing_the_cache_forgets_answers_and_keeps_memories(nexa, model):
    program = nexa.program('agent A { prompt: "A", cache: true }\nflow main { A.run("x") }')
    nexa("cache", "clear")
    nexa("run", program)
    nexa("cache", "clear")
    assert not (nexa.folder / ".nexa_cache").exists()
    nexa("run", program)
    assert len(model.requests) == 2

    nexa("run", nexa.program('agent B { prompt: "B", memory: "persistent" }\nflow main { B.run("x") }'))
    assert "memory of 1 agent is kept" in nexa("cache", "clear").stdout
    assert [path.name for path in (nexa.folder / ".nexa_cache").iterdir()] == ["B_memory.json"]


def test_clearing_the_cache_follows_no_link(nexa):
    nexa.write("work/notes.txt", "mine")
    (nexa.folder / ".nexa_cache").symlink_to("work")
    assert "symbolic link" in nexa("cache", "clear", code=2).stderr
    assert nexa.read("work/notes.txt") == "mine"


def test_the_research_example_runs_with_no_key(nexa):
    program = REPOSITORY / "examples/research/research.nx"
    result = nexa("run", program)
    assert "Installation\n  For: The work can be done in summer" in result.stdout
    assert result.stdout.endswith("install in summer.\n")
    assert result.stderr == ""
    assert "1 passed, 0 failed" in nexa("test", program).stdout


def test_the_extraction_example_runs_with_no_key(nexa):
    program = REPOSITORY / "examples/extraction/invoices.nx"
    result = nexa("run", program)
    assert "catering.txt needs a person" in result.stdout
    assert result.stderr == ""
    assert nexa.read("invoices.csv").splitlines() == [
        "file,supplier,number,due,cents",
        "paper.txt,Example Paper Supplies,P-2041,2027-02-01,6150",
        "windows.txt,Example Window Cleaning,W-77,,8500",
    ]
    assert "1 passed, 0 failed" in nexa("test", program).stdout
