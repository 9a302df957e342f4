"""Faults that real servers have shown. Each is tried in all three APIs, whichever it was seen in."""

import json

import pytest
from model_server import APIS, Turn, as_stream, responds

in_streams = pytest.mark.parametrize("talk", [f"{api}-streamed" for api in APIS], indirect=True)

ONE_CALL = Turn(calls=[("a", "ring", '{"n": 1}')])
TWO_CALLS = Turn(calls=[("a", "ring", '{"n": 1}'), ("b", "ring", '{"n": 2}')])
TYPED = {
    "before": "protocol P { n: int }",
    "header": "implements P",
    "main": 'print("\\n=#{A.run("x").n + 1}");',
}
INDEXES = {"index", "output_index"}


@in_streams
def test_tool_call_deltas_lack_index(talk):
    talk.run(talk.altered(TWO_CALLS, lambda part: [part.pop(key, None) for key in INDEXES]))

    assert talk.results() == ["rang 1", "rang 2"]


@in_streams
def test_parallel_calls_all_have_index_0(talk):
    talk.run(talk.altered(TWO_CALLS, lambda part: part.update(dict.fromkeys(INDEXES & part.keys(), 0))))

    assert talk.results() == ["rang 1", "rang 2"]


def test_call_ids_are_empty_equal_or_reused_from_an_earlier_round(talk):
    def ringing(*ids, first):
        calls = [(id, "ring", json.dumps({"n": n})) for n, id in enumerate(ids, first)]
        return Turn(calls=calls, signature="sealed")

    talk.run(ringing("a", "a", "", "", first=1), ringing("a", first=5))

    assert talk.results() == [f"rang {n}" for n in range(1, 6)]


@in_streams
def test_every_delta_repeats_the_tool_name(talk):
    def repeat_name(part):
        if "arguments" in part or "partial_json" in part or "arguments.delta" in part.get("type", ""):
            part["name"] = "ring"

    talk.run(talk.altered(TWO_CALLS, repeat_name))

    assert talk.results() == ["rang 1", "rang 2"]


def test_arguments_is_an_empty_string(talk):
    talk.run(Turn(calls=[("a", "ring", "")]))

    assert talk.results() == ["rang 0"]
    assert talk.api.calls_in(talk.requests[-1]) == [("a", {})]


def test_arguments_is_an_object(talk):
    talk.run(Turn(calls=[("a", "ring", {"n": 7})]))

    assert talk.results() == ["rang 7"]
    assert talk.api.calls_in(talk.requests[-1]) == [("a", {"n": 7})]


def test_arguments_are_cut_off_at_length(talk):
    ran = talk.run(Turn(calls=[*ONE_CALL.calls, ("b", "ring", '{"n": 2')], ending="truncated"), code=1)

    assert "ProviderError" in ran.stderr and "cut off" in ran.stderr
    assert "ring" not in ran.stdout
    assert len(talk.requests) == 1


def test_tool_calls_finish_with_stop(talk):
    plain_ending = {"chat": "stop", "responses": "completed", "anthropic": "end_turn"}[talk.api.name]
    talk.run(Turn(calls=ONE_CALL.calls, ending=plain_ending))

    assert talk.results() == ["rang 1"]


def test_content_is_null_beside_tool_calls(talk):
    def drop_text(part):
        if part.get("text") == "gone":
            part["text"] = None

    assert talk.answer(ONE_CALL, talk.altered(Turn(["gone"], TWO_CALLS.calls), drop_text)) == "done"
    assert talk.results() == ["rang 1", "rang 1", "rang 2"]


def test_content_is_a_list_of_parts(talk):
    def add_thinking(part):
        if isinstance(part.get("content"), list):
            part["content"].insert(0, {"type": "thinking", "thinking": "hm", "text": "hm"})

    assert talk.answer(talk.altered(Turn(["one ", "two"]), add_thinking)) == "one two"


@pytest.mark.parametrize("text", ['```json\n{"n": 1}\n```', '```\n{"n": 1}'])
def test_json_is_fenced_perhaps_with_no_closing_fence(talk, text):
    assert talk.answer(Turn(text), **TYPED) == "2"


def test_think_precedes_json(talk):
    assert talk.answer(Turn('<think>{"n": 5}?</think>\n{"n": 1}'), **TYPED) == "2"


@in_streams
def test_a_read_ends_inside_a_utf8_character(talk):
    ran = talk.run(responds(as_stream(talk.api.events(Turn("né 🙂"))), piece_bytes=1))

    assert ran.stdout == "né 🙂\n=né 🙂\n"


@in_streams
def test_keep_alive_lines_are_ignored(talk):
    stream = as_stream(talk.api.events(Turn("here"))).replace("data:", ": keep-alive\ndata:")

    assert talk.answer(responds(": keep-alive\n\n" + stream)) == "here"


@in_streams
def test_keep_alive_lines_leave_the_deadline_running(talk):
    def keeps_alive(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
        while True:
            handler.wfile.write(b": keep-alive\n\n")

    assert "NexaTimeoutError" in talk.run(keeps_alive, properties="timeout: 0.3", code=1).stderr


@in_streams
def test_the_first_chunk_has_no_choices(talk):
    chunks = [{"choices": [], "prompt_filter_results": []}, {"type": "new_kind_of_event"}]

    assert talk.answer(responds(as_stream([*chunks, *talk.api.events(Turn("here"))]))) == "here"


@in_streams
def test_a_stream_ends_with_no_finish_reason_and_no_done(talk):
    closing_events = {"chat": 3, "responses": 1, "anthropic": 2}[talk.api.name]
    unfinished = talk.api.events(Turn("part", ONE_CALL.calls))[:-closing_events]

    assert talk.run(responds(as_stream(unfinished)), Turn("whole")).stdout == "part\nwhole\n=whole\n"
    assert talk.requests[0] == talk.requests[1]


def test_200_with_error_and_no_choices(talk):
    error = {"error": {"message": "out of credit", "code": 402}}
    ran = talk.run(responds(as_stream([error]) if talk.streams else error), code=1)

    assert "ProviderError" in ran.stderr and "out of credit" in ran.stderr
    assert len(talk.requests) == 1


def test_429_with_code_insufficient_quota(talk):
    ran = talk.run(responds({"error": {"message": "pay up", "code": "insufficient_quota"}}, 429), code=1)

    assert "pay up" in ran.stderr
    assert len(talk.requests) == 1


def test_trimming_parts_a_call_from_its_result(talk):
    talk.run(
        *(ONE_CALL, Turn("first"), TWO_CALLS),
        properties="max_history_turns: 2",
        main='A.run("a"); A.run("b"); A.run("c");',
    )

    assert talk.results() == ["rang 1", "rang 2"]


def test_an_interruption_parts_a_call_from_its_result(talk):
    talk.run(TWO_CALLS, properties="max_tool_calls: 1", main='A.continue_run(A.execute("a"), "b");')

    finished, abandoned = talk.results()
    assert finished == "rang 1" and "error" in json.loads(abandoned)


def test_one_call_of_a_batch_pauses_and_its_sibling_does_not_run_again(talk, ledger):
    talk.run(
        Turn(calls=[("a", "book", "{}"), ("b", "pay", "{}")]),
        before=f"""
            @tool("Book")
            fn book(): str {{ std.http.post("{ledger.url}", {{"order": "o"}}); return "booked"; }}
            @tool("Pay", requires_approval: true) fn pay(): str {{ return "paid"; }}
        """,
        header="uses book, pay",
        code=3,
    )
    talk.nexa("approve", talk.nexa.json("runs")[0]["run_id"], "--all")

    assert talk.results() == ["booked", "paid"]
    assert ledger.orders() == ["o"]
