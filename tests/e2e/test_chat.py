"""`nexa chat`, at a terminal and from a pipe."""

import shlex
import signal
import threading

import pytest
from scripted_model import ScriptedModel
from terminal_session import TerminalSession
from workspace import wait_until

PROGRAM = """
    @tool("Refund an order", requires_approval: true)
    fn refund(order: str, cents: int): str { std.fs.append("ledger", order); "paid #{order}" }
    agent Clerk uses refund requires input != "rude" { prompt: "Clerk" }
    agent Other uses [] { prompt: "Other" }
    flow main { print("main is not run") }
"""
CHAT = ("chat", "program.nx", "Clerk")
KEPT = (*CHAT, "--id", "desk")


@pytest.fixture(autouse=True)
def program(nexa):
    nexa.program(PROGRAM)


@pytest.fixture
def model(nexa):
    with ScriptedModel() as server:
        nexa.environment |= {"OPENAI_BASE_URL": server.base_url, "NEXA_MODEL": "scripted"}
        yield server


def last_command(text):
    return shlex.split(text.splitlines()[-1])[1:]


def test_a_conversation_is_one_streamed_run_that_ctrl_d_ends(nexa, model):
    terminal = TerminalSession(nexa, *CHAT)
    terminal.answer("> ", "hello")
    terminal.answer("Clerk(hello)\r\n> ", " ")
    terminal.answer("> ", "again")
    terminal.expect("Clerk(again)\r\n> ")
    terminal.press("\x04")

    assert "nexa chat program.nx Clerk --id KEY" in terminal.finish(0)
    assert [message["content"] for message in model.requests[1]["messages"]][1:3] == ["hello", "Clerk(hello)"]
    assert [request["stream"] for request in model.requests] == [True, True]
    assert [run["status"] for run in nexa.json("runs")] == ["completed"]


def test_coming_back_shows_the_last_turns_and_asks_for_none_again(nexa, model):
    left = nexa(*KEPT, stdin="one\ntwo\nthree\nfour\n")
    assert left.stdout == "Clerk(one)\nClerk(two)\nClerk(three)\nClerk(four)\n"

    terminal = TerminalSession(nexa, *last_command(left.stderr))
    for text in ("(1 earlier turn)", "> two", "Clerk(four)"):
        terminal.expect(text)
    terminal.answer("> ", "five")
    terminal.expect("Clerk(five)\r\n> ")
    terminal.press("\x04")
    assert "The conversation is kept" in terminal.finish(0)

    assert nexa(*KEPT, stdin="six").stdout == "Clerk(six)\n"
    assert [len(request["messages"]) for request in model.requests] == [2, 4, 6, 8, 10, 12]
    assert "No run can go on" in nexa("resume", "--all").stderr


def test_an_approval_is_asked_inline(nexa, clerk):
    terminal = TerminalSession(nexa, *CHAT)
    terminal.answer("> ", "Refund A1 and A2")
    terminal.answer("Approve?", "no too old")
    terminal.answer("Approve?", "yes")
    terminal.expect("paid A2\r\n> ")
    terminal.press("\x04")
    terminal.finish(0)
    assert nexa.read("ledger") == "A2"


def test_an_approval_from_a_pipe_waits_and_each_command_names_the_next(nexa, clerk):
    waiting = nexa(*CHAT, stdin="Refund A1\n", code=3)
    approved = nexa(*last_command(waiting.stderr), code=3)
    assert approved.stdout == "done: paid A1\n"
    assert nexa(*last_command(approved.stderr), stdin="Thanks\n").stdout == "done: \n"
    assert nexa.read("ledger") == "A1"


def test_a_failed_turn_is_reported_and_the_conversation_goes_on(nexa, model):
    result = nexa(*KEPT, stdin="rude\nsorry\n", code=1)
    assert result.stdout == "Clerk(sorry)\n"
    assert "this turn failed: ContractViolation" in result.stderr
    assert nexa(*KEPT, stdin="hello\n").stdout == "Clerk(hello)\n"


def test_without_a_model_it_says_what_to_set(nexa):
    assert "NEXA_MODEL" in nexa(*CHAT, stdin="hello\n", code=1).stderr


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGHUP, signal.SIGINT])
def test_a_turn_that_was_cut_short_is_answered_on_coming_back(nexa, clerk, ending):
    release = threading.Event()
    terminal = TerminalSession(nexa, *KEPT)
    terminal.answer("> ", "Hello")
    terminal.expect("done: ")
    clerk.before_reply = release.wait
    terminal.answer("> ", "Still there?")
    wait_until(lambda: len(clerk.requests) == 2)
    terminal.process.send_signal(ending)
    shown = terminal.finish(-ending if ending == signal.SIGKILL else 128 + ending)
    assert ending == signal.SIGKILL or "nexa chat program.nx Clerk --id desk" in shown
    release.set()

    back = nexa(*KEPT, stdin="")
    assert "> Still there?\n" in back.stderr
    assert back.stdout == "done: \n"
    assert [task for task, _ in clerk.positions] == ["Hello", "Still there?", "Still there?"]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_the_prompt_comes_back_and_no_answer_is_lost(nexa, model, ending):
    terminal = TerminalSession(nexa, *KEPT)
    terminal.answer("> ", "hello")
    terminal.expect("Clerk(hello)\r\n> ")
    terminal.process.send_signal(ending)
    terminal.finish(-ending if ending == signal.SIGKILL else 130)

    terminal = TerminalSession(nexa, *KEPT)
    terminal.expect("Clerk(hello)")
    terminal.answer("> ", "again")
    terminal.expect("Clerk(again)\r\n> ")
    terminal.press("\x04")
    terminal.finish(0)
    assert [len(request["messages"]) for request in model.requests] == [2, 4]


def test_an_id_that_is_not_this_conversation_is_refused(nexa, model):
    nexa(*KEPT, stdin="")
    assert (
        "no conversation with `Other`" in nexa("chat", "program.nx", "Other", "--id", "desk", code=2).stderr
    )
    assert "it has Clerk, Other" in nexa("chat", "program.nx", "Nobody", code=2).stderr

    nexa(*CHAT, stdin="hello\n")
    ended = nexa.json("runs", "--status", "completed")[0]["run_id"]
    assert "has ended" in nexa(*CHAT, "--id", ended, code=2).stderr
