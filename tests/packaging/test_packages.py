"""The .deb and the archive, made from the build under test and unpacked away from the checkout."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from commands import (
    EACH_PAID_ONCE,
    RUNTIMES,
    check_that_a_candidate_runs,
    libraries_from_outside,
    paid_orders,
    run,
)
from workspace import BINARY, REPOSITORY


def pack(kind, folder):
    output = run(REPOSITORY / "tools/package.sh", kind, Path(BINARY).parent, folder, cwd=folder)
    return Path(output.splitlines()[-1])


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    if not shutil.which("dpkg-deb"):
        pytest.skip("this system does not use Debian packages")
    folder = tmp_path_factory.mktemp("deb")
    run("dpkg-deb", "--raw-extract", pack("deb", folder), "root", cwd=folder)
    return folder / "root/usr"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    package = pack("archive", folder)
    run("tar", "-xf", package, cwd=folder)
    return (folder / package.name.removesuffix(".tar.gz")).rename(folder / "moved here")


@pytest.fixture(params=["deb", "archive"])
def prefix(request):
    return request.getfixturevalue(request.param)


def test_it_runs_its_own_refund_desk(prefix, tmp_path):
    run(prefix / "bin/nexa", "run", prefix / "share/doc/nexa/examples/refund_desk/desk.nx", cwd=tmp_path)
    assert paid_orders(tmp_path) == EACH_PAID_ONCE


def test_a_candidate_runs_through_a_link_to_the_command(prefix, tmp_path):
    (tmp_path / "nexa").symlink_to(prefix / "bin/nexa")
    check_that_a_candidate_runs(tmp_path / "nexa", tmp_path)


def test_it_has_the_manual_the_licences_and_the_completions(prefix):
    manual = prefix / "share/doc/nexa"
    for name in ["LICENSE", "third-party/libfmt", "docs/tutorial.md", "examples/systemd/nexa-serve.service"]:
        assert (manual / name).stat().st_size
    assert [*manual.rglob(".*"), *manual.rglob("*.nxs")] == []
    for shell, pattern in {
        "bash": "bash-completion/*/nexa",
        "zsh": "zsh/*/_nexa",
        "fish": "fish/*/*",
    }.items():
        (script,) = prefix.glob(f"share/{pattern}")
        assert f"completion {shell} --" in script.read_text()


def test_the_deb_depends_on_what_is_linked_and_what_is_opened_later(deb):
    (depends,) = re.findall(r"^Depends: (.*)", (deb.parent / "DEBIAN/control").read_text(), re.MULTILINE)
    packages = {entry.split()[0] for entry in depends.split(",")}
    sources = "".join(path.read_text() for path in REPOSITORY.glob("src/**/*.cpp"))
    opened = set(re.findall(r'SharedLibrary[ \w]*\{"(\w+)\.so', sources))
    assert "libcurl" in opened
    for library in opened | {"libfmt", "libmimalloc", "libutf8proc"}:
        assert any(package.startswith(library) for package in packages), library


def test_the_archive_carries_every_library_but_the_runtimes(archive):
    assert libraries_from_outside(archive / "bin/nexa", archive) == RUNTIMES
    assert re.search(r"glibc 2\.\d+ .* GLIBCXX_3\.4\.\d+", (archive / "README").read_text())


def test_the_archive_renders_markdown_with_its_own_md4c(archive, tmp_path):
    (tmp_path / "page.nx").write_text('flow main { std.ui.markdown("**more**") }')
    # Markdown is drawn only at a terminal.
    at_terminal = [sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]
    command = ["env", "TERM=xterm", "LD_DEBUG=libs", archive / "bin/nexa", "run", "page.nx"]
    output = run(*at_terminal, *command, cwd=tmp_path)
    assert f"calling init: {archive}/bin/../lib/nexa/libmd4c.so.0" in output
