"""A real model attempts a goal. It need not succeed, but whatever Nexa admits must be right."""

import json
import os
import subprocess

import pytest

PROGRAM = """language "3.0"
program Twice {{
    goal twice() -> Int {{
        intent "Return twice the input n. If there is no n, return 0."
        ensure checks.twice
        {clause}
    }}
}}"""
CASES = [{"input_json": json.dumps({"n": n}), "expected_json": str(2 * n)} for n in (4, -350, 0)]


@pytest.mark.parametrize("clause", ["capabilities [sandbox.exec]", "implementation open nexa"])
def test_a_goal_is_attempted(tmp_path, environment, capsys, clause):
    settings = {
        "model": environment["NEXA_MODEL"].rpartition("/")[2],
        "allow_model": True,
        "provider": {},
        "checks": [{"name": "checks.twice", "cases": CASES}],
    }
    (tmp_path / "env.json").write_text(json.dumps(settings))
    (tmp_path / "twice.nx").write_text(PROGRAM.format(clause=clause))
    (tmp_path / "input.json").write_text('{"n": 21}')

    def nexa(verb, *more):
        words = [os.environ["NEXA_BINARY"], verb, "twice.nx", "--environment", "env.json", "--json", *more]
        return subprocess.run(
            words, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=700
        )

    built = nexa("build", "--max-model-calls", "3", "--max-tokens", "4000", "--timeout", "600")
    result = (
        json.loads(built.stderr)["result"] if built.returncode else json.loads(built.stdout)["results"][0]
    )
    with capsys.disabled():
        print(f"\n{clause}: {result['status']} {result['reason']} {result['message']}")
        print({key: result[key] for key in ("model_calls", "input_tokens", "output_tokens")})
        print("Last candidate:", result["candidate"] and result["candidate"]["implementation"]["body"])
        for record in result["evidence"]:
            print(f"{record['requirement']}: {'passed' if record['passed'] else record['detail']}")

    assert result["model_calls"] > 0
    assert (tmp_path / "twice.nx.lock").exists() == (result["status"] == "accepted")
    if result["status"] == "accepted":
        ran = nexa("run", "--locked", "--goal", "twice", "--input", "input.json")
        assert json.loads(ran.stdout)["result"]["output_json"] == "42"
    else:
        spent = ("model_call_budget", "model_token_budget", "resolution_timeout")
        assert result["reason"] in (*spent, "clarification_required")
