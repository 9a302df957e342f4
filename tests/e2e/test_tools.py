"""Each way to declare a tool: what the model is offered, and what it gets back."""

import hashlib
import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from loopback import LoopbackServer, QuietHandler
from scripted_model import ScriptedModel

MAIN = '\nflow main { print(A.run("go")) }'


class Chat:
    """Runs a program against a model that makes the given calls, each a name and its arguments."""

    def __init__(self, nexa, source, *calls, code=0, stdin=None):
        script = [("call", f"{name} {json.dumps(arguments)}") for name, arguments in calls]
        with ScriptedModel(script) as model:
            nexa.environment |= {"OPENAI_BASE_URL": model.base_url, "NEXA_MODEL": "small"}
            self.ran = nexa("run", nexa.program(source + MAIN), code=code, stdin=stdin)
        self.requests = model.requests

    @property
    def offered(self):
        tools = {tool["function"]["name"]: tool["function"] for tool in self.requests[0]["tools"]}
        del tools["__nexa_read_artifact"]
        return tools

    @property
    def results(self):
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]


def test_a_python_files_signature_is_the_schema(nexa):
    nexa.write(
        "tools/trips.py",
        '''
        from __future__ import annotations
        import dataclasses, typing
        from typing import Annotated, Literal, Optional

        @dataclasses.dataclass
        class Seat:
            row: int

        async def book(city: Annotated[str, "Where to"], stops: list[int],
                       seat: Literal["aisle", "window"] = "aisle", note: Optional[str] = None,
                       *, fares: "dict[str, float] | None" = None,
                       pair: typing.Tuple[int, ...] = (), extra=1):
            """Books a trip."""
            return {"city": city, "row": Seat(sum(stops)).row, "seat": seat}

        if __name__ == "__main__":
            raise SystemExit("it ran as a script")
        ''',
    )
    chat = Chat(
        nexa,
        'tool book { python: "tools/trips.py" }\nagent A uses book {}',
        ("book", {"city": 7, "stops": []}),
        ("book", {"city": "Łódź", "stops": [1, 2]}),
    )

    assert chat.offered["book"]["description"] == "Books a trip."
    assert chat.offered["book"]["parameters"] == {
        "type": "object",
        "properties": {
            "city": {"type": "string", "description": "Where to"},
            "stops": {"type": "array", "items": {"type": "integer"}},
            "seat": {"type": "string", "enum": ["aisle", "window"]},
            "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
            "fares": {
                "anyOf": [{"type": "object", "additionalProperties": {"type": "number"}}, {"type": "null"}]
            },
            "pair": {"type": "array", "items": {"type": "integer"}},
            "extra": {},
        },
        "required": ["city", "stops"],
        "additionalProperties": False,
    }
    assert "invalid arguments" in chat.results[0]
    assert chat.results[1] == '{"city": "Łódź", "row": 3, "seat": "aisle"}'


def test_a_python_file_runs_once_and_imports_its_neighbours(nexa):
    nexa.write("lib/step.py", "STEP = 10")
    (nexa.folder / "lib/count.py").write_bytes(
        b"\xef\xbb\xbffrom step import STEP\r\ntotal = 0\r\ndef up(times: int):\r\n"
        b"    global total\r\n    total += times * STEP\r\n    return total\r\n"
        b"def down():\r\n    return up(-1)\r\n"
    )
    nexa.write("lib/tools.nx", 'tool up { python: "count.py" }\ntool down { python: "count.py" }')
    program = nexa.program('include "lib/tools.nx"\nflow main { print(up(2), up(times: 1), down()) }')

    assert nexa("run", program).stdout == "20 30 20\n"


def test_a_python_file_does_not_run_before_its_call_is_approved(nexa):
    nexa.write("t.py", 'open("loaded", "w")\ndef pay(): return "paid"')
    program = nexa.program('tool pay { python: "t.py", requires_approval: true }\nflow main { print(pay()) }')
    nexa("run", program, "--id", "r", code=3)

    assert not (nexa.folder / "loaded").exists()
    assert nexa("approve", "r", "--all").stdout.endswith("paid\n")


def test_python_text_is_a_body_that_takes_input(nexa):
    chat = Chat(
        nexa,
        '''
        tool shout { description: "Shouts", python: "return input.upper()" }
        tool parse { python: """
            if not input:
                raise ValueError("it is empty")
            return json.loads(input)
        """ }
        agent A uses shout, parse {}''',
        ("shout", {"input": "é"}),
        ("parse", {"input": "[1,2]"}),
        ("parse", {"input": ""}),
    )

    assert chat.offered["shout"]["parameters"]["properties"] == {"input": {"type": "string"}}
    assert chat.results == ["É", "[1, 2]", '{"error": "it is empty"}']


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def other(): pass", "t.py has no top-level `def T`; it has other"),
        ("\ndef T(:", "t.py, line 2"),
        ("def T(a, /): pass", "by name"),
    ],
)
def test_a_python_file_without_a_fit_function_fails_before_any_request(nexa, source, words):
    (nexa.folder / "t.py").write_text(source)
    chat = Chat(nexa, 'tool T { python: "t.py" }\nagent A uses T {}', code=1)

    assert "ToolError" in chat.ran.stderr and words in chat.ran.stderr
    assert chat.requests == []


@pytest.mark.parametrize("source", ['tool T { python: "gone.py" }', 'agent A uses "gone.md" {}'])
def test_a_missing_tool_file_is_refused_by_check(nexa, source):
    refused = nexa("check", nexa.program(source), code=None)

    assert refused.returncode != 0
    assert re.search(r"program.nx:1:\d+: error: cannot read the \w+ file `gone\.", refused.stderr)


SCHEMA = '{"description": "Gets the weather", "type": "object", "properties": {"city": {"type": "string"}}}'
WEATHER = 'fn weather(city) { "sun in #{city}" }\nagent A uses "skills.md" {}'
SKILLS = {
    "plain": f"## Tool: weather\n```json\n{SCHEMA}\n```\n",
    "windows": f"\ufeff## Tool: weather\r\n\r\n```json\r\n{SCHEMA}\r\n```",
    "decorated": f"# Skills\n### **tool:** `weather` ###\nUse ```json``` here.\n"
    f"  ~~~~ JSON title=x\n{SCHEMA}\n  ~~~~\n",
    "bare fence": f"## Tool: weather\n```sh\n## Tool: fake\n```\n### Schema\n```\n{SCHEMA}\n```\n",
    "example after": f"## Tool: weather\n```\n{{}}\n```\n```json\n{SCHEMA}\n```\n"
    '```json\n{"city": "Oslo"}\n```\n',
    "wrapped": '## Tool: weather\n```json\n{"name": "weather", "description": "Gets the weather",'
    '"parameters": {"type": "object", "properties": {"city": {"type": "string"}}}}\n```\n',
}


@pytest.mark.parametrize("text", SKILLS.values(), ids=SKILLS)
def test_a_skills_file_describes_a_function(nexa, text):
    (nexa.folder / "skills.md").write_bytes(text.encode())
    chat = Chat(nexa, WEATHER, ("weather", {"city": "Oslo"}))

    parameters = {"type": "object", "properties": {"city": {"type": "string"}}, "additionalProperties": False}
    assert chat.offered == {
        "weather": {"name": "weather", "description": "Gets the weather", "parameters": parameters}
    }
    assert chat.results == ["sun in Oslo"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"\n## Tool: weather\nNo fence.\n", ["skills.md:2:10", "no `json` fence"]),
        (b'## Tool: weather\n```json\n{\n"a": 1,\n}\n```', ["skills.md:3:1", "line 5, column 1"]),
        (b"## Tool: weather\n```json\n[]\n```", ["skills.md:3:1", "JSON object"]),
        (b"## Tool: weather\n\n```json\n{}\n", ["skills.md:3:1", "never closed"]),
        (b"## Tool: the weather\n", ["skills.md:1:1", "letters, digits"]),
        (b"## Tool: weather\n```json\n{}\n```\n" * 2, ["skills.md:5:10", "twice"]),
        (b"## Tool: weather\ncaf\xe9", ["line 2 of `skills.md` is not UTF-8"]),
    ],
)
def test_a_fault_in_a_skills_file_is_reported_with_its_line(nexa, text, words):
    (nexa.folder / "skills.md").write_bytes(text)
    errors = nexa("run", nexa.program(WEATHER + MAIN), code=2).stderr

    assert all(word in errors for word in words), errors


def test_a_skill_keeps_the_approval_of_the_tool_that_it_describes(nexa):
    nexa.write("skills.md", SKILLS["plain"])
    chat = Chat(nexa, '@tool("W", requires_approval: true) ' + WEATHER, ("weather", {"city": "Oslo"}), code=3)

    assert chat.offered["weather"]["description"] == "Gets the weather"


def test_a_skill_binds_to_a_builtin_or_fails_before_any_request(nexa):
    nexa.write(
        "skills.md", '## Tool: calculate_hash\n```json\n{"properties": {"text": {"type": "string"}}}\n```'
    )
    assert Chat(nexa, WEATHER, ("calculate_hash", {"text": "nexa"})).results[0].startswith("e73975ed")

    nexa.write("skills.md", "## Tool: teleport\n```json\n{}\n```")
    chat = Chat(nexa, WEATHER, code=1)
    assert "write `fn teleport`" in chat.ran.stderr and chat.requests == []


def test_a_resume_uses_the_tool_files_that_the_run_started_with(nexa):
    nexa.write("skills.md", SKILLS["plain"])
    nexa.write("weather.py", 'def weather(city: str): return "old " + city')
    replies = [{"call": "weather", "arguments": {"city": "Oslo"}}, "done"]
    nexa.write("replies.json", json.dumps({"conversations": [{"replies": replies}]}))
    program = nexa.program("""
        tool weather { python: "weather.py" }
        agent A uses "skills.md" { model: "script/replies.json" }
        flow main { approve("go on?"); print(A.run("go"), weather("Rome")) }
    """)
    nexa("run", program, "--id", "r", code=3)
    nexa.write("weather.py", 'def weather(city: str): return "new " + city')
    (nexa.folder / "skills.md").unlink()

    assert nexa("approve", "r", "--all").stdout.endswith("done old Rome\n")
    (nexa.folder / "weather.py").unlink()
    assert nexa("replay", "r").stdout.endswith("done old Rome\n")


def test_namespaces_give_their_tools_once_under_their_tool_names(nexa):
    spaces = ["code", "fs.edit", "text", "regex", "hash", "math", "time", "ask_human", "concurrent"]
    uses = ", ".join(f"std.{space}" for space in spaces)
    chat = Chat(
        nexa,
        f"agent A uses {uses} {{}}",
        ("ask_human", {"prompt": "Size\x1b[2J", "default": "M"}),
        stdin="L\n",
    )

    names = (
        "search_files list_directory file_edit text_split text_replace text_upper text_lower regex_match "
        "regex_replace hash_md5 hash_sha256 base64_encode base64_decode math_calc math_random time_now "
        "time_timestamp time_sleep time_format time_diff ask_human"
    )
    assert sorted(chat.offered) == sorted(names.split())
    assert chat.results == ["L"]
    assert "[M]: " in chat.ran.stderr and "\x1b" not in chat.ran.stderr
    assert "`std.concurrent` is for programs" in chat.ran.stderr


def test_a_models_search_passes_over_what_it_may_not_read(nexa, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (elsewhere / "far.txt").write_text("needle")
    (nexa.folder / "link").symlink_to(elsewhere)
    for name in ["near.txt", ".nexa_cache/answer.json", ".nexa/note.txt"]:
        nexa.write(name, "needle")
    nexa.write("keys.nxs", "")
    chat = Chat(
        nexa,
        "agent A uses std.code {}",
        ("search_files", {"pattern": "needle"}),
        ("list_directory", {}),
        ("search_files", {"pattern": "needle", "directory": "link"}),
    )

    assert chat.results[0] == "./near.txt:1:needle"
    assert re.findall(r"(?:FILE|DIR ) (\S+)", chat.results[1]) == ["near.txt", "program.nx"]
    assert "a model may not read link" in chat.results[2]


def test_older_tool_names_bind_to_builtins(nexa, ledger):
    nexa.environment["NEXA_ENABLE_DANGEROUS_TOOLS"] = "1"
    calls = [
        ("write_file", {"path": "a", "content": "one"}, "Successfully wrote 3 characters to a"),
        ("std_fs_write_file", {"path": "b", "content": "two"}, "Successfully wrote 3 characters to b"),
        ("edit_file", {"path": "a", "old_text": "o", "new_text": "O"}, "Successfully edited a.*"),
        ("read_file", {"path": "a"}, "One"),
        ("std_fs_read_file", {"path": "b"}, "two"),
        ("std_shell_execute", {"command": "cat b"}, "two"),
        ("std_shell_execute", {"command": "cat gone"}, "cat: gone: .*\n"),
        ("std_http_fetch", {"url": ledger.url + "/none"}, ""),
        ("std_time_now", {"format": "%Y"}, r"\d{4}"),
        ("get_current_time", {"timezone": "Asia/Tokyo"}, r"[\d :-]{19} UTC"),
        ("std_ask_human", {"prompt": "Size", "default": "M"}, "M"),
    ]
    names = list(dict.fromkeys(name for name, _, _ in calls))
    source = "".join(f"tool {name} {{}}\n" for name in names)
    source += f"agent A uses {', '.join(names)} {{ max_tool_calls: 20 }}"
    chat = Chat(nexa, source, *[(name, arguments) for name, arguments, _ in calls])

    for result, (name, _, pattern) in zip(chat.results, calls, strict=True):
        assert re.fullmatch(pattern, result), (name, result)


def test_a_tool_without_code_never_becomes_a_shell_by_chance(nexa):
    chat = Chat(nexa, "tool execute {}\nagent A uses execute {}", code=1)

    assert "write `fn execute`" in chat.ran.stderr and chat.requests == []


def test_an_older_name_is_guarded_like_the_builtin(nexa):
    source = "tool std_shell_execute {}\nagent A uses std_shell_execute {}"
    chat = Chat(nexa, source, ("std_shell_execute", {"command": "touch made"}))

    assert "NEXA_ENABLE_DANGEROUS_TOOLS" in chat.results[0]
    assert not (nexa.folder / "made").exists()


class SearchHandler(QuietHandler):
    def do_GET(self):
        self.server.asked = urlsplit(self.path)
        self.send_response(200)
        self.end_headers()
        results = [{"title": f"T{n}", "content": f"C{n}", "url": f"U{n}", "score": n} for n in range(9)]
        self.wfile.write(json.dumps({"results": results}).encode())


def test_web_search_asks_only_the_configured_server(nexa):
    source = "tool web_search {}\nagent A uses web_search {}"
    call = ("web_search", {"query": "é & co#1", "max_results": 1})
    assert "set NEXA_SEARCH_URL" in Chat(nexa, source, call).results[0]

    with LoopbackServer(SearchHandler) as server:
        nexa.environment["NEXA_SEARCH_URL"] = f"{server.url}/"
        chat = Chat(nexa, source, call)

    assert (server.asked.path, parse_qs(server.asked.query)) == (
        "/search",
        {"q": ["é & co#1"], "format": ["json"]},
    )
    assert json.loads(chat.results[0]) == {
        "query": "é & co#1",
        "results": [{"title": "T0", "snippet": "C0", "url": "U0"}],
    }


def test_an_artifact_is_read_in_characters_and_never_through_a_link(nexa):
    known = hashlib.sha256(("é" * 16000 + "z").encode()).hexdigest()
    (nexa.folder / ".nexa/artifacts").mkdir(parents=True)
    (nexa.folder / ".nexa/artifacts" / ("0" * 64)).symlink_to(nexa.folder / "program.nx")
    reads = [
        {},
        {"limit": 9000},
        {"offset": 15999},
        {"offset": 16001},
        {"artifact_id": "../x"},
        {"artifact_id": "0" * 64},
    ]
    chat = Chat(
        nexa,
        '@tool("Long") fn long(tail: str): str { "é" * 16000 + tail }\nagent A uses long {}',
        ("long", {"tail": ""}),
        ("long", {"tail": "z"}),
        *[("__nexa_read_artifact", {"artifact_id": known, **read}) for read in reads],
    )

    whole, notice, *parts, malformed, link = chat.results
    assert whole == "é" * 16000
    assert json.loads(notice) == {
        "artifact_id": known,
        "characters": 16001,
        "preview": "é" * 512,
        "read_tool": "__nexa_read_artifact",
    }
    assert parts == ["é" * 4000, "é" * 8000, "éz", ""]
    assert "64 lower-case" in malformed and "not a regular file" in link
