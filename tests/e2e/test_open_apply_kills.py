"""An apply that is killed, or has its files changed under it."""

import itertools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from open_repository import SHOUT, Repository

OLD = {"changed": "old\n", "sub/created": None, "sub/deleted": "doomed\n", "untouched": "still\n"}
NEW = OLD | {"changed": "new\n", "sub/created": "fresh\n", "sub/deleted": None}
CHANGES = {path: NEW[path] for path in OLD if NEW[path] != OLD[path]}


@pytest.fixture(scope="session")
def striker(tmp_path_factory):
    library = tmp_path_factory.mktemp("striker") / "strike_in_apply.so"
    source = Path(__file__).with_name("strike_in_apply.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return str(library)


@pytest.fixture
def strike(nexa, striker):
    """Starts a command that gets the signal at that moment."""

    def start(words, moment, number=signal.SIGKILL):
        asan = nexa.environment.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        settings = {
            "LD_PRELOAD": striker,
            "STRIKE_AT": str(moment),
            "STRIKE_WITH": str(int(number)),
            "ASAN_OPTIONS": asan,
        }
        return nexa.start(*words, env=nexa.environment | settings)

    return start


@pytest.fixture
def repository(project):
    return Repository(project, OLD)


@pytest.fixture
def apply(repository):
    return repository.approve(repository.rewrite(CHANGES, OLD))


def each_moment(project, strike, words):
    """Kills the command at one moment after another, each time from how the files and the store stand now."""
    saved = project.folder / "saved"
    for name in ("r", ".nexa"):
        shutil.copytree(project.folder / name, saved / name)
    for moment in itertools.count(1):
        code = project.nexa.finish(strike(words, moment)).returncode
        if code == 0:
            return
        assert code == -signal.SIGKILL
        yield moment
        for name in ("r", ".nexa"):
            for entry in (project.folder / name).iterdir():
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            shutil.copytree(saved / name, project.folder / name, dirs_exist_ok=True)


def recover_and_finish(project, repository, apply):
    """Gives the files that were new after `recover`."""
    found = repository.contents(OLD)
    assert all(found[path] in (OLD[path], NEW[path], None) for path in OLD)
    assert all(text is None or text in [*found.values(), *repository.originals()] for text in OLD.values())

    application = repository.recover(apply)
    found = repository.contents(OLD)
    written = [path for path in CHANGES if found[path] == NEW[path]]
    assert found == OLD | {path: NEW[path] for path in written}
    assert application["state"] in ("interrupted", "applied")
    assert (application["written"], application["pending_path"]) == (written, None)
    preserved = {kept["path"]: repository.read(kept["recovery_path"]) for kept in application["preserved"]}
    assert preserved == {path: OLD[path] for path in written if OLD[path] is not None}
    assert len(list(repository.root.rglob(".nexa-*"))) == len(preserved)

    assert project.call(*apply, "--resume")["state"] == "applied"
    assert repository.contents(OLD) == NEW
    assert (repository.originals(), repository.temporaries()) == (["doomed\n", "old\n"], [])
    return tuple(written)


def test_wherever_apply_is_killed_each_file_is_wholly_old_or_wholly_new(project, repository, apply, strike):
    outcomes, was_aside, was_torn = [], False, False
    for _ in each_moment(project, strike, apply):
        was_aside |= repository.read("changed") is None
        was_torn |= any(path.read_text() == "new" for path in repository.temporaries())
        outcomes.append(recover_and_finish(project, repository, apply))
    assert sorted(set(outcomes)) == [tuple(CHANGES)[:count] for count in range(4)]
    assert was_aside and was_torn
    assert len(outcomes) >= 20


def test_recover_may_itself_be_killed(project, repository, apply, strike):
    project.nexa.finish(strike(apply, "link changed"), -signal.SIGKILL)
    outcomes = [
        recover_and_finish(project, repository, apply)
        for _ in each_moment(project, strike, ["open", "recover", apply[2]])
    ]
    assert set(outcomes) == {()}
    assert len(outcomes) >= 4


def test_a_kill_between_moving_and_linking_is_reported_and_undone(project, strike):
    repository = Repository(project, {"a.txt": "one\n", "b.txt": "two\n"})
    apply = repository.approve(project.call(*repository.words(SHOUT, ["a.txt", "b.txt"])))
    project.nexa.finish(strike(apply, "link b.txt"), -signal.SIGKILL)
    assert repository.read("b.txt") is None
    assert project.error(*apply)["error"] == "apply_interrupted"

    application = repository.recover(apply)
    assert (application["state"], application["written"]) == ("interrupted", ["a.txt"])
    assert repository.read("b.txt") == "two\n"
    assert project.error(*apply)["error"] == "apply_interrupted"
    assert project.call(*apply, "--resume")["state"] == "applied"
    assert (repository.read("a.txt"), repository.read("b.txt"), repository.temporaries()) == (
        "ONE\n",
        "TWO\n",
        [],
    )


def test_resume_puts_a_file_back_even_if_it_then_refuses(project, repository, apply, strike):
    project.nexa.finish(strike(apply, "link changed"), -signal.SIGKILL)
    expired = repository.approve({"proposal_id": apply[2]}, "--expires-in", "0")
    assert project.error(*expired, "--resume")["error"] == "approval_expired"
    assert repository.contents(OLD) == OLD


@pytest.mark.parametrize(
    ("moment", "path"),
    [
        ("move changed", "changed"),
        ("link changed", "changed"),
        ("link created", "sub/created"),
        ("move deleted", "untouched"),
    ],
)
def test_an_edit_in_the_middle_of_apply_is_kept(project, repository, apply, strike, moment, path):
    process = strike(apply, moment, signal.SIGSTOP)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    assert project.error(*apply, "--resume")["error"] == "operation_busy"
    assert project.error("open", "recover", apply[2])["error"] == "operation_busy"
    (repository.root / path).write_text("mine\n")
    process.send_signal(signal.SIGCONT)

    assert project.parse(project.nexa.finish(process, 1).stderr)["error"] == "workspace_conflict"
    assert (repository.read(path), repository.temporaries()) == ("mine\n", [])
    assert repository.recover(apply)["state"] == "conflict"
    assert project.error(*apply, "--resume")["error"] == "workspace_conflict"
    assert repository.read(path) == "mine\n"


def test_a_new_revision_stops_apply_before_its_next_file(project, repository, apply, strike):
    process = strike(apply, "link changed", signal.SIGSTOP)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    project.call(*project.words("open revise", SHOUT, "--expected-revision", "current"))
    process.send_signal(signal.SIGCONT)
    assert project.parse(project.nexa.finish(process, 1).stderr)["error"] == "evidence_stale"
    application = repository.recover(apply)
    assert (application["state"], application["written"]) == ("interrupted", ["changed"])


def test_an_altered_original_is_a_conflict_and_a_removed_one_is_not(project, repository, apply):
    first, second = (repository.root / kept["recovery_path"] for kept in project.call(*apply)["preserved"])
    shutil.rmtree(first.parent)
    application = repository.recover(apply)
    assert (application["state"], len(application["preserved"])) == ("applied", 1)
    second.write_text("written through a descriptor that was still open\n")
    assert repository.recover(apply)["state"] == "conflict"
