"""Types into a real, interactive bash."""

import os
import pty
import select
import subprocess

import pytest
from workspace import BINARY, wait_until


@pytest.fixture
def tab(nexa):
    """Gives what a line has become after Tab."""
    screen, device = pty.openpty()
    shell = subprocess.Popen(
        ["bash", "--norc", "--noprofile", "-i"],
        stdin=device,
        stdout=device,
        stderr=device,
        cwd=nexa.folder,
        env={**nexa.environment, "TERM": "dumb", "INPUTRC": "/dev/null", "HISTFILE": "", "BINARY": BINARY},
        start_new_session=True,
    )
    os.close(device)

    def type_and_wait(keys):
        shown = bytearray()

        def has_answered():
            while select.select([screen], [], [], 0)[0]:
                shown.extend(os.read(screen, 65536))
            return b"42>" in shown

        os.write(screen, keys.encode())
        wait_until(has_answered)
        return shown.decode()

    # The prompt comes once readline has the terminal, so no key is typed too early.
    type_and_wait(
        """nexa() { "$BINARY" "$@"; }; eval "$(nexa completion bash)"; """
        """bind -x '"\\C-t": printf %s "$READLINE_LINE" > .line; READLINE_LINE='; PS1='$((6*7))>'\n"""
    )

    def press_tab(line):
        (nexa.folder / ".line").unlink(missing_ok=True)
        type_and_wait(line + "\t\x14")
        return wait_until(lambda: (nexa.folder / ".line").exists() and nexa.read(".line"))

    yield press_tab
    shell.kill()
    shell.wait()
    os.close(screen)


def test_commands_options_and_choices(tab):
    assert tab("nexa harn") == "nexa harness-check "
    assert tab("nexa intent cov") == "nexa intent coverage "
    assert tab("nexa run a.nx --max-c") == "nexa run a.nx --max-cost "
    assert tab("nexa run --harness s") == "nexa run --harness strict "
    assert tab("nexa runs --status waiting_") == "nexa runs --status waiting_approval "
    assert tab("nexa runs --status=out") == "nexa runs --status=outcome_unknown "
    assert tab("nexa jobs list --status d") == "nexa jobs list --status dead "


def test_programs_and_folders(nexa, tab):
    for name in ("my desk.nx", "my notes.txt", "sub/inner.nx", "desk.nxintent"):
        nexa.write(name, "")
    assert tab("nexa run --input a=b my") == "nexa run --input a=b my\\ desk.nx "
    assert tab("nexa run my\\ ") == "nexa run my\\ desk.nx "
    assert tab("nexa check su") == "nexa check sub/"
    assert tab("nexa resume x --with=sub/") == "nexa resume x --with=sub/inner.nx "
    assert tab("nexa intent check a.nx --intent d") == "nexa intent check a.nx --intent desk.nxintent "


def test_runs(nexa, tab):
    assert tab("nexa show ") == "nexa show "
    assert not (nexa.folder / ".nexa").exists()
    nexa("run", nexa.write("done.nx", "flow main {}"), "--id", "day:1")
    waiting = nexa.write("waits.nx", 'flow main { approve("Go?") }')
    nexa("run", waiting, "--id", "odd $(id)", code=3)
    nexa("run", waiting, "--id", "elsewhere", "--store", "other.db", code=3)
    assert tab("nexa show day:") == "nexa show day:1 "
    assert tab("nexa approve ") == "nexa approve odd\\ \\$\\(id\\) "
    assert tab("nexa cancel --store other.db ") == "nexa cancel --store other.db elsewhere "
