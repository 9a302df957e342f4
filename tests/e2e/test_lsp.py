import json
import os
import random
import re

import pytest
from editor import CURSOR, Editor, position_at
from workspace import REPOSITORY

DESK = """\
struct Order { id: str, cents: int }
impl Order { fn double(self) { self.cents * 2 } }
enum Size { Small, Large }
limit = 5
// Pays 💶 back.
@tool("Refund", requires_approval: true)
fn refund(order: str): str { std.http.post("http://shop.test", order).body }
@tool("Note") fn note(text: str) { std.fs.append("notes", text) }
@tool("Charge", effect: "idempotent") fn charge() { std.http.post("http://shop.test", "") }
@tool("Find") fn find(order: str) { std.fs.read(order) }
agent Clerk uses refund, note, charge, find { prompt: "Hi" }
"""
OPEN = 'language "3.0"\nprogram Shop {\n    goal postage() -> Int { intent "😀é" depends [rate] }\n}\n'


@pytest.fixture
def editor(nexa):
    editor = Editor(nexa)
    yield editor
    editor.quit()


@pytest.mark.parametrize("name, line_end", [("é d.nx", "\n"), ("untitled:Untitled-1", "\r\n")])
def test_diagnostics_follow_the_typing_in_an_unsaved_buffer(editor, name, line_end):
    editor.open(name, 'flow main {\n    total = 1\n    print("😀é", totl)\n}\n'.replace("\n", line_end))
    [unknown] = editor.diagnostics(name, 1)
    assert (unknown.range.start.line, unknown.range.start.character, unknown.severity) == (2, 17, 1)
    assert editor.text_in(name, unknown.range) == "totl" and "total" in unknown.message
    editor.replace(name, "totl", "len(total")
    assert "never closed" in editor.diagnostics(name, 1)[0].message
    editor.replace(name, "len(total", "total")
    editor.diagnostics(name, 0)
    editor.replace(name, "total)", "x)")
    editor.diagnostics(name, 1)
    editor.close(name)
    editor.diagnostics(name, 0)


def test_includes_come_from_the_buffer_or_else_the_disk(nexa, editor):
    nexa.write("lib/part.nx", "fn helper() { missing }")
    editor.open("main.nx", 'include "lib/part.nx"\nshared = 1\nflow main { helper() }')
    assert "missing" in editor.diagnostics("lib/part.nx", 1)[0].message
    editor.open("lib/part.nx", "fn helper() { shared }")
    editor.diagnostics("lib/part.nx", 0)
    editor.replace("lib/part.nx", "helper() { shared }", "other() { }")
    assert "helper" in editor.diagnostics("main.nx", 1)[0].message


def test_an_include_of_a_pipe_is_an_error_and_no_wait(nexa, editor):
    os.mkfifo(nexa.folder / "pipe.nx")
    editor.open("main.nx", 'include "pipe.nx"')
    assert "cannot read" in editor.diagnostics("main.nx", 1)[0].message


def test_an_open_program_is_checked_listed_and_formatted(editor):
    editor.open("main.nx", OPEN.replace("    ", ""))
    [finding] = editor.diagnostics("main.nx", 1)
    assert (finding.code, editor.text_in("main.nx", finding.range)) == ("unknown_dependency", "rate")
    assert [symbol.name for symbol in editor.symbols("main.nx")] == ["postage"]
    assert editor.format("main.nx") == OPEN
    assert {"intent", "postage"} <= editor.complete(OPEN.replace("rate", CURSOR))


def test_completion_in_half_typed_code(editor):
    for typed, wanted, unwanted in [
        (
            "flow main(day) {\n    sum = 1\n    print('é😀', §",
            "day sum limit refund Clerk len std while",
            "order",
        ),
        ("flow main { f = fn(n) => §n }", "n f", "order"),
        ("flow main {\n    x = std.§\n}", "fs http", "read len"),
        ("flow main {\n    print(std.fs.re§\n}", "read write", "http"),
        ("flow main { if Clerk.§", "run run_result", "upper"),
        ("flow main { x = Size::§ }", "Small Large", "run"),
        ("fn f(o: Order) {\n    o.§\n}", "id cents double", "upper"),
        ('flow main {\n    s = "é"\n    s.§\n}', "upper", "append"),
        ("fn f(x) { x.§ }", "upper append cents", "len"),
        ('fn f(name) { "é #{na§', "name", "prompt"),
        ('agent A {\n    prompt: "x"\n    §', "model max_tool_calls uses", "len"),
        ("agent A { tool_call_strategy: § }", "auto required", "len"),
        ("agent A { context { s§ } }", "sink source", "prompt"),
        ("agent A uses §", "refund", "prompt"),
        ('@tool("x", §', "effect reconcile", "len"),
        ('job J on "q" { § }', "retry perform", "len"),
    ]:
        labels = editor.complete(DESK + typed)
        assert set(wanted.split()) <= labels and not set(unwanted.split()) & labels, typed
    for prose in ["// std.§", 'x = "std.§"', 'x = "le§', "/* § */"]:
        assert not editor.complete(DESK + prose), prose


def test_hover_gives_the_signature_help_and_effect_class(editor):
    for typed, *pieces in [
        (
            "ref§und('a')",
            "fn refund(order: str): str",
            "Pays 💶 back.",
            "operator is asked",
            "needs approval",
        ),
        ("no§te('a')", "**write, exactly once**", "std.fs.append"),
        ("§charge()", "**keyed write**"),
        ("find§('a')", "**read**"),
        ("'😀' + std.fs.re§ad('a')", "std.fs.read(path", "**read**"),
        ("std.http.po§st(", "**write**"),
        ("'a'.up§per()", "str.upper()"),
        ("Clerk.r§un('a')", "agent.run("),
        ("o = Order('a', 1); §o", "o: Order"),
    ]:
        text = editor.hover(f"{DESK}flow main {{ {typed} }}")
        assert all(piece in text for piece in pieces), text
    assert editor.hover(DESK + "// ref§und") is None


def test_definitions_of_locals_and_declarations(editor):
    for marked in [
        "fn a(x) { x }\nfn b(¶x) { '😀' + §x }",
        "flow main { print('😀'); ¶n = 1; f = fn() => fn() => §n }",
        "flow main { a = 1; ¶n = 1; f = fn(x) => x\n §n }",
        "flow main { n = 1; f = fn(¶n) => §n }",
        "fn f(e) { try { } catch (¶e) { print(§e) } }",
        "¶top = 1\nfn f() { '#{§top}' }",
        "fn f(xs) { for (a, ¶b) in xs { print(a, §b",
        "fn ¶t() { }\nagent A uses §t { }",
        "enum E { A, ¶B }\nx = E::§B",
        "struct ¶P { x }\nfn f(p: §P) { }",
        "struct P { x }\nimpl P { fn ¶m() { } }\nfn f(p: P) { p.§m() }",
    ]:
        [found] = editor.define(marked.replace("¶", ""))
        assert found.range.start == position_at(marked, marked.index("¶")), marked


def test_a_definition_in_an_included_file(nexa, editor):
    (nexa.folder / "é p.nx").write_text("\ufeff/*😀*/ fn helper() { }")
    [found] = editor.define('include "é p.nx"\nhel§per()')
    assert (found.uri, found.range.start.character) == (editor.uri("é p.nx"), 10)
    assert editor.define('include "é p.§nx"')[0].uri == found.uri


def test_symbols_outlast_an_unclosed_bracket(editor):
    editor.open("main.nx", DESK + "flow main {\n    print(")
    symbols = editor.symbols("main.nx")
    assert (
        " ".join(symbol.name for symbol in symbols) == "Order Order Size refund note charge find Clerk main"
    )
    assert [child.name for child in symbols[0].children] == ["id", "cents"]
    assert all(editor.text_in("main.nx", symbol.selection_range) == symbol.name for symbol in symbols)


def test_formatting_edits_the_buffer_unless_it_has_a_syntax_error(editor):
    editor.open("main.nx", "a = 1\r\nb='😀'+'é'\r\nc = 3\r\n")
    assert editor.format("main.nx") == "a = 1\r\nb = '😀' + 'é'\r\nc = 3\r\n"
    editor.open("main.nx", "a=(")
    assert editor.format("main.nx") == "a=("


def test_every_request_is_answered_wherever_the_typing_stops(editor):
    source = (REPOSITORY / "tests/diagnostics/whole_grammar.nx").read_text()
    chance = random.Random(5)
    for _ in range(int(os.environ.get("NEXA_LSP_ROUNDS", "25"))):
        whole = chance.choice([source, source, source, OPEN])
        stop = chance.randrange(len(whole))
        marked = whole[:stop] + CURSOR + whole[stop + chance.choice([0, 3, 40, len(whole)]) :]
        editor.complete(marked)
        editor.hover(marked)
        editor.define(marked)
        for symbol in editor.symbols("main.nx"):
            assert (
                symbol.range.start
                <= symbol.selection_range.start
                <= symbol.selection_range.end
                <= symbol.range.end
            )


def test_bad_messages_are_answered_and_the_server_goes_on(nexa):
    document = {"uri": "untitled:a", "version": 1, "text": "x = '\ud83d'\nfn f() { }"}
    messages = [
        {"id": 1, "method": "shutdown"},
        {"id": 2, "method": "initialize"},
        "{",
        {"id": 3, "method": "no/such"},
        {"id": 4, "method": "textDocument/hover", "params": []},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 5, "method": "textDocument/documentSymbol", "params": {"textDocument": document}},
    ]
    bodies = [each if isinstance(each, str) else json.dumps(each) for each in messages]
    output = nexa("lsp", stdin="".join(f"Content-Length: {len(b)}\r\n\r\n{b}" for b in bodies), code=1).stdout
    replies = [json.loads(body) for body in re.split(r"Content-Length: \d+\s+", output)[1:] if '"id"' in body]
    assert [each.get("error", {}).get("code") for each in replies] == [
        -32002,
        None,
        -32700,
        -32601,
        -32602,
        None,
    ]
    assert replies[-1]["result"][0]["name"] == "f"
    assert "Content-Length" in nexa("lsp", stdin="hello\r\n\r\n", code=2).stderr
