"""These tests talk to a real model. `./dev test-model` serves one and sets the variables below."""

import os
import subprocess

import pytest

MODEL_VARIABLES = (
    "OPENAI_BASE_URL",
    "OPENAI_API_KEY",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_API_KEY",
    "NEXA_MODEL",
)


@pytest.fixture
def environment(tmp_path):
    """Leaves out the rest of the caller's settings, which could name another endpoint."""
    return {"HOME": str(tmp_path), **{name: os.environ[name] for name in ("PATH", *MODEL_VARIABLES)}}


@pytest.fixture
def run_program(tmp_path, environment):
    """Runs Nexa source that must succeed, and gives the lines that it printed."""

    def run(source):
        (tmp_path / "program.nx").write_text(source)
        ran = subprocess.run(
            [os.environ["NEXA_BINARY"], "run", "program.nx"],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.splitlines()

    return run
