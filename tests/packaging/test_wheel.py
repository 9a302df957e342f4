"""The wheel works in a new virtual environment, away from the checkout."""

import os
import shutil
import signal
import sys

import pytest
from clerk_model import ClerkModel
from commands import (
    EACH_PAID_ONCE,
    RUNTIMES,
    check_that_a_candidate_runs,
    libraries_from_outside,
    paid_orders,
    run,
    start,
)
from workspace import REPOSITORY, wait_until

WHEEL = os.path.abspath(os.environ["NEXA_WHEEL"])


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", ".", cwd=folder)
    run(sys.executable, "-m", "pip", "--python", "bin/python", "install", "--no-index", WHEEL, cwd=folder)
    return folder


@pytest.fixture
def desk(tmp_path):
    leftovers = shutil.ignore_patterns("ledger.csv", ".nexa")
    return shutil.copytree(REPOSITORY / "examples/refund_desk", tmp_path / "desk", ignore=leftovers)


def kill_midway(process, is_midway):
    with process:
        try:
            wait_until(lambda: is_midway() or process.poll() is not None)
        finally:
            process.kill()
        assert process.wait() == -signal.SIGKILL, process.stdout.read()


def test_the_refund_desk_survives_a_kill_in_python(venv, desk):
    kill_midway(start(venv / "bin/python", "desk.py", cwd=desk), lambda: len(paid_orders(desk)) > 2)

    assert "Run refund-desk is completed." in run(venv / "bin/python", "desk.py", cwd=desk)
    assert paid_orders(desk) == EACH_PAID_ONCE
    assert "completed" in run(venv / "bin/nexa", "show", "refund-desk", cwd=desk)


def test_the_refund_desk_survives_a_kill_of_the_command(venv, desk):
    kill_midway(start(venv / "bin/nexa", "run", "desk.nx", cwd=desk), lambda: len(paid_orders(desk)) > 2)

    assert "T6 Refunded" in run(venv / "bin/nexa", "resume", cwd=desk)
    assert paid_orders(desk) == EACH_PAID_ONCE


def ask_over_http(venv, folder, *settings):
    script = "import nexa; print(nexa.NexaAgent('A', model='clerk').run_result('hello'))"
    with ClerkModel() as model:
        address = f"OPENAI_BASE_URL={model.base_url}"
        return run("env", address, *settings, venv / "bin/python", "-c", script, cwd=folder)


def test_the_package_reaches_a_model_over_http(venv, tmp_path):
    assert "done" in ask_over_http(venv, tmp_path)


def test_without_a_working_libcurl_a_request_says_what_to_install(venv, tmp_path):
    (tmp_path / "libcurl.so.4").touch()
    assert "on Debian, libcurl4" in ask_over_http(venv, tmp_path, f"LD_LIBRARY_PATH={tmp_path}")


@pytest.mark.parametrize("binary", ["lib/*/site-packages/nexa/_native.*.so", "bin/nexa"])
def test_it_carries_every_library_but_the_runtimes_and_sqlite(venv, binary):
    (path,) = venv.glob(binary)
    assert libraries_from_outside(path, venv) - {"libsqlite3"} == RUNTIMES


def test_the_command_needs_no_python_and_works_outside_a_virtual_environment(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--no-index", "--ignore-installed"]
    run(*install, "--prefix", tmp_path / "prefix", WHEEL, cwd=tmp_path)
    (command,) = tmp_path.glob("prefix/**/bin/nexa")
    assert command.read_bytes().startswith(b"\x7fELF")
    check_that_a_candidate_runs(command, tmp_path)


def test_the_module_shares_the_systems_sqlite(venv):
    (module,) = venv.glob("lib/*/site-packages/nexa/_native.*.so")
    assert "libsqlite3.so.0 => /" in run("ldd", module, cwd=venv)
    assert list(venv.glob("**/libsqlite3*")) == []


def test_it_carries_its_types(venv):
    (package,) = venv.glob("lib/*/site-packages/nexa")
    assert {"py.typed", "_native.pyi"} <= {path.name for path in package.iterdir()}
