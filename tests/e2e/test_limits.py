"""Hostile source and values get a clear error under a 2 GiB cap, and ordinary extremes work."""

import resource

import pytest
from workspace import IS_SANITIZED

CAP_BYTES = 2 << 30


def cap_memory():
    # The sanitizers reserve far more address space than they use.
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))


def run_capped(nexa, source, code):
    (nexa.folder / "program.nx").write_bytes(source if isinstance(source, bytes) else source.encode())
    return nexa("run", "program.nx", code=code, preexec_fn=cap_memory)


DEEP = 100_000
REFUSED = {
    "unclosed": ("flow main { print((1 + ", "error"),
    "stray brace first": ("// A comment.\n    } catch (e) {\n", "error"),
    "latin-1": (b'flow main { print("caf\xe9") }', "UTF-8"),
    "utf-16": ("flow main { result = 1 }".encode("utf-16"), "UTF-16"),
    "binary": (bytes(range(256)) * 100, "error"),
    "parentheses": ("flow main { x = " + "(" * DEEP + "1" + ")" * DEEP + " }", "nest"),
    "lists": ("flow main { x = " + "[" * DEEP + "]" * DEEP + " }", "nest"),
    "blocks": ("flow main " + "{ if true " * DEEP + "{}" + "}" * DEEP, "nest"),
    "negations": ("flow main { x = " + "- " * DEEP + "1 }", "nest"),
    "interpolations": ("flow main { x = " + '"#{' * 1000 + "1" + '}"' * 1000 + " }", "error"),
    "operators": ("flow main { x = 1" + " + 1" * DEEP + " }", "error"),
    "long": ("// " + "x" * (33 << 20), "too long"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_hostile_source_is_refused(nexa, name):
    source, cause = REFUSED[name]
    refused = run_capped(nexa, source, 2)
    assert cause in refused.stderr
    assert len(refused.stderr) < 100_000


NESTED = "x = []; for i in range(200000) { x = [x] }"
FAILING = {
    'x = "a" * 100000000000000': "OverflowError",
    "x = [0] * 100000000000000": "OverflowError",
    "x = range(100000000000000)": "OverflowError",
    "x = pow(10, 100000000000000)": "OverflowError",
    'x = "ab"; loop { x += x }': "OverflowError",
    'x = json.loads("[" * 1000000)': "RecursionError",
    'x = std.json.parse("{\\"a\\":" * 1000000)': "RecursionError",
    NESTED + "; print(x)": "RecursionError",
    NESTED + "; json.dumps(x)": "RecursionError",
    NESTED + "; result = x": "RecursionError",
    NESTED + '; approve("Well?", x)': "RecursionError",
    "fn down(n) { down(n + 1) + 1 }\n down(0)": "RecursionError",
}


@pytest.mark.parametrize("body", FAILING)
def test_hostile_values_fail_the_run(nexa, body):
    assert FAILING[body] in run_capped(nexa, f"flow main {{ {body} }}", 1).stderr


def test_deep_chains_of_every_kind_are_freed(nexa):
    source = """
        flow main {
            list = []; closure = fn() => 0; error = ValueError("0"); queue = channel()
            for i in range(200000) {
                list = [Some({k: list})]
                closure = fn() => closure
                error = ValueError("next", cause: error)
                next = channel(); send(next[0], queue); queue = next
            }
            result = list == [list[0]]
        }
    """
    assert run_capped(nexa, source, 0).stdout == "true\n"


@pytest.mark.skipif(IS_SANITIZED, reason="needs the cap")
@pytest.mark.parametrize(
    "body", ['x = []; loop { x.append("a" * 100000000) }', "fn more() { parallel([more, more]) }\n more()"]
)
def test_running_out_of_memory_or_tasks_is_no_crash(nexa, body):
    ended = run_capped(nexa, f"flow main {{ {body} }}", None)
    assert ended.returncode in (1, 70)
    assert "out of memory" in ended.stderr or "tasks" in ended.stderr
