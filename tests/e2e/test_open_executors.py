"""How candidates fail, and what they cannot do to the machine that judges them."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from open_project import goal_with, program_with
from workspace import wait_until

TIGHT = {"fuel": 300_000, "memory_mb": 8, "output_bytes": 10_000, "seconds": 100}


def judge(project, kind, body, given=None, clauses=""):
    source = program_with(goal_with(kind, body, clauses=clauses))
    return project.run(source, "g", "--expected-revision", "current", given=given, code=None)["result"]


def outcome(result):
    """The output, or the code of the failure."""
    if result["status"] == "accepted":
        return json.loads(result["output_json"])
    assert result["status"] == "rejected", result["message"]
    return json.loads(result["reason"])["failed_requirements"][0]["detail"].partition(":")[0]


def run_python(project, statements):
    return outcome(
        judge(project, "python", "import os, sys\ndef solve(i):\n " + statements.replace("\n", "\n "))
    )


def problems_in(project, kind, body):
    report = project.call("check", project.nexa.program(program_with(goal_with(kind, body))), code=None)
    assert {finding["code"] for finding in report["diagnostics"]} <= {"invalid_implementation"}
    return " ".join(finding["message"] for finding in report["diagnostics"])


def processes_with(mark):
    def has_mark(folder):
        try:
            return mark.encode() in (folder / "cmdline").read_bytes()
        except OSError:
            return False

    return [folder for folder in Path("/proc").glob("[0-9]*") if has_mark(folder)]


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("print('result 1'); return {'é': (1.0, 10**30)}", {"é": [1.0, 10**30]}),
        ("raise KeyError(1)", "candidate_failed"),
        ("sys.exit(3)", "candidate_failed"),
        ("os.kill(0, 9)", "candidate_failed"),
        ("sys.exit(0)", "missing_result"),
        ("return {1}", "invalid_result"),
        ("return float('nan')", "invalid_result"),
        ("return '\\ud800'", "invalid_result"),
        ("return 'x' * 2**20", "output_limit"),
        ("while True: print('x' * 4096)", "output_limit"),
        ("open('/usr/made', 'w')", "candidate_failed"),
        ("for _ in range(65): open('/tmp/f', 'ab').write(bytes(2**20))", "candidate_failed"),
    ],
)
def test_each_way_for_python_to_end(project, statements, expected):
    assert run_python(project, statements) == expected


def test_python_is_nobody_and_has_no_variable_or_descriptor_of_ours(project):
    seen = run_python(
        project, "return [os.getuid(), sorted(os.environ), os.listdir(), len(os.listdir('/proc/self/fd'))]"
    )
    # The three streams, the one for its result, and the one that lists them.
    assert seen == [65534, ["HOME", "LANG", "PATH", "PWD"], [], 5]


def test_processes_are_limited_and_none_outlives_its_execution(project):
    mark = f"600.{os.getpid()}{project.server.server_port}"
    project.set_environment(limits={"pids": 8})
    start = f"subprocess.Popen(['sleep', '{mark}'], start_new_session=True)"
    started = run_python(
        project, f"import subprocess\nfor count in range(50):\n try: {start}\n except OSError: return count"
    )
    assert 0 < started < 8
    assert processes_with(mark) == []


def test_a_sandbox_dies_with_nexa(project):
    mark = f"601.{os.getpid()}{project.server.server_port}"
    body = f"import subprocess\ndef solve(i): subprocess.run(['sleep', '{mark}'], start_new_session=True)"
    process = project.nexa.start(*project.run_words(program_with(goal_with("python", body)), "g"))
    wait_until(lambda: processes_with(mark))
    project.nexa.kill(process)
    wait_until(lambda: not processes_with(mark))


def test_a_sandbox_that_cannot_be_set_up_is_no_evidence(project):
    def assert_unavailable(words):
        result = judge(project, "python", "def solve(i): return 1")
        assert (result["status"], result["reason"], result["evidence"]) == (
            "blocked",
            "executor_unavailable",
            [],
        )
        assert words in result["message"]

    for python, words in [("/usr/bin/absent", "no Python"), ("/usr/bin/false", "does not start")]:
        project.set_environment(python=python)
        assert_unavailable(words)
    project.set_environment()
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        project.nexa.environment["PATH"] = folder
        assert_unavailable("no `bwrap`")
        refusing = Path(folder, "bwrap")
        refusing.write_text("#!/bin/sh\necho 'No permissions to create a new namespace' >&2; exit 1\n")
        refusing.chmod(0o755)
        assert_unavailable("No permissions")


def test_a_virtual_environment_is_shown_without_the_files_beside_it(project):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", folder], check=True, umask=0o022)
        (next(Path(folder).glob("lib/*/site-packages")) / "local.py").write_text("VALUE = 7")
        Path(folder, "private").write_text("")
        project.set_environment(python=f"{folder}/bin/python")
        assert run_python(
            project, f"import local; return [local.VALUE, os.path.exists('{folder}/private')]"
        ) == [7, False]


@pytest.mark.parametrize(
    ("kind", "body"), [("python", "def solve(i): return 1"), ("nexa", "fn solve(i) { return 1 }")]
)
def test_code_and_inputs_are_limited_together(project, kind, body):
    assert outcome(judge(project, kind, body, given={"text": "x" * (2**20 - 200)})) == 1
    assert outcome(judge(project, kind, body, given={"text": "x" * 2**20})) == "input_limit"


BIG_TEXT = 'let s = "a" * 200000; let t = "a" * 200000'
BIG_LIST = "let l = [0] * 20000; let m = [0] * 20000"


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("while true { }", "fuel_exhausted"),
        ("for n in range(1000000000000) { }", "fuel_exhausted"),
        ("pow(7, 1000000)", "fuel_exhausted"),
        ("let n = pow(2, 4000) + 1; pow(3, n, n)", "fuel_exhausted"),
        ("let n = 3; while true { n = n * n }", "fuel_exhausted"),
        ('int("9" * 300000)', "fuel_exhausted"),
        ('std.regex.match("(a+)+$", "a" * 40 + "b")', "fuel_exhausted"),
        ('std.regex.match("a*?b|c", "a" * 20000)', "fuel_exhausted"),
        # Each of these loops would have fuel to spare if only its instructions paid.
        (BIG_TEXT + "; for n in range(500) { s == t }", "fuel_exhausted"),
        (BIG_TEXT + '; for n in range(500) { "b" in s }', "fuel_exhausted"),
        (BIG_TEXT + "; for n in range(500) { s + t }", "fuel_exhausted"),
        (BIG_TEXT + "; for n in range(500) { std.hash.sha256(s) }", "fuel_exhausted"),
        (BIG_LIST + "; for n in range(500) { l == m }", "fuel_exhausted"),
        (BIG_LIST + "; for n in range(500) { 1 in l }", "fuel_exhausted"),
        (BIG_LIST + "; map(sum, [l] * 500)", "fuel_exhausted"),
        (BIG_LIST + "; for n in range(500) { l.insert(10000, n) }", "fuel_exhausted"),
        (BIG_LIST + "; for n in range(500) { len(l); l.append(l.pop()) }", "finished"),
        ('"x" * 1000000000000', "memory_limit"),
        ('"x" * 100000000', "memory_limit"),
        ("[0] * 1000000", "memory_limit"),
        ("list(range(1000000000000))", "memory_limit"),
        ("pow(2, 100000000)", "memory_limit"),
        ("solve(i)", "memory_limit"),
        ('while true { print("x" * 100) }', "output_limit"),
    ],
)
def test_a_nexa_candidate_pays_for_its_work_and_cannot_catch_a_limit(project, statements, expected):
    project.set_environment(limits=TIGHT)
    body = f'fn solve(i) {{ try {{ {statements} }} catch (e) {{ return "caught" }}\n return "finished" }}'
    assert outcome(judge(project, "nexa", body)) == expected


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ('let input = "a1"; return std.regex.replace("[0-9]", "", input)', "a"),
        ("return 1 / 0", "candidate_failed"),
        ('return Err("no")', "candidate_failed"),
        ("return solve", "invalid_result"),
        ('return float("nan")', "invalid_result"),
        ('return "x" * 20000', "output_limit"),
        ("let l = []; for n in range(5000) { l = [l] }\n return l", "invalid_result"),
    ],
)
def test_each_way_for_nexa_to_end(project, statements, expected):
    project.set_environment(limits=TIGHT)
    assert outcome(judge(project, "nexa", f"fn solve(i) {{ {statements} }}")) == expected


def test_a_result_that_is_only_large_as_text_is_stopped(project):
    project.set_environment(limits=TIGHT | {"memory_mb": 1})
    body = "fn solve(i) { let l = [1]; for n in range(60) { l = [l, l] }\n return l }"
    assert outcome(judge(project, "nexa", body)) == "memory_limit"


def test_a_nexa_candidate_has_a_deadline_too(project):
    project.set_environment(limits={"fuel": 10**15, "seconds": 0.2})
    assert outcome(judge(project, "nexa", "fn solve(i) { while true { } }")) == "execution_timeout"


def test_each_case_has_all_of_the_fuel_and_memory(project):
    cases = [{"input_json": json.dumps({"n": n}), "expected_json": str(n * 2)} for n in range(100)]
    project.set_environment(limits=TIGHT | {"memory_mb": 1}, checks=[{"name": "all", "cases": cases}])
    body = 'fn solve(i) { let ballast = "x" * 300000; return i.get("n", 0) * 2 }'
    assert outcome(judge(project, "nexa", body, clauses="ensure all")) == 0


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("fn solve(i) { return time.time() }", "`time.time`"),
        ("fn solve(i) { return std.math.random(1, 2) }", "`std.math.random`"),
        ('fn solve(i) { return os.getenv("HOME") }', "`os.getenv`"),
        ("fn solve(i) { return os.getcwd() }", "`os.getcwd`"),
        ('fn solve(i) { return template"""{{i}}""" }', "a template"),
        ('fn solve(i) { return std.template.render("{{a}}", i) }', "`std.template.render`"),
        ('fn solve(i) { std.ui.info("a") }', "`std.ui.info`"),
        ("fn solve(i) { let f = channel; return 1 }", "`channel`"),
        ("fn solve(i) { return secrets.a.b }", "cannot use"),
        ('fn solve(i) { python! """x = 1""" }', "`python!`"),
        ('include "env.json"\nfn solve(i) { return 1 }', "`include`"),
        ('agent A { prompt: "p" }\nfn solve(i) { return 1 }', "holds only"),
        ("print(1)\nfn solve(i) { return 1 }", "holds only"),
        ("fn other(i) { return 1 }", "no top-level"),
        ("fn solve(i) {\n return 1 + }", "line 2"),
    ],
)
def test_check_says_what_a_nexa_body_may_not_do(project, body, words):
    assert words in problems_in(project, "nexa", body)


def test_each_python_body_gets_its_own_finding(project):
    bodies = ["solve = 'é'\n", "def solve(i):\nreturn 1", "", "def solve(i): return 1", "return 1"]
    goals = [goal_with("python", body, f"g{index}() -> Json") for index, body in enumerate(bodies)]
    report = project.call("check", project.nexa.program(program_with(*goals)), code=1)
    assert [finding["obligation"] for finding in report["diagnostics"]] == ["g1", "g2", "g4"]


def test_check_parses_python_and_runs_none_of_it(project):
    marker = project.folder / "ran"
    assert problems_in(project, "python", f"open('{marker}', 'w')\nsolve = lambda i: 'é'") == ""
    assert not marker.exists()
    assert "line 2" in problems_in(project, "python", "def solve(i):\nreturn 1")
    assert "no top-level" in problems_in(project, "python", "class A:\n def solve(i): return 1")
    assert "Python code" in problems_in(project, "python", "solve = " + "(" * 5000 + "\0")
