import os
import subprocess

from workspace import PATIENCE_SECONDS


def start(*words, cwd):
    """Starts a command with none of the caller's keys or settings."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(words, cwd=cwd, env={"PATH": os.environ["PATH"]}, encoding="utf-8", **pipes)


def run(*words, cwd, code=0):
    """Gives all that a command printed."""
    with start(*words, cwd=cwd) as process:
        try:
            output, _ = process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
    assert process.returncode == code, output
    return output
