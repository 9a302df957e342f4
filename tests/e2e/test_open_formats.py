"""`open migrate` and `open schema`."""

import contextlib
import json
import sqlite3

import jsonschema
import pytest
from open_project import ENVIRONMENT, IMAGE, program_with

SCHEMAS = [
    *(
        "program",
        "check-report",
        "environment",
        "artifact",
        "lock",
        "evidence",
        "activity",
        "patch",
        "approval",
    ),
    *("application", "capsule", "migration", "author-protocol", "head", "error"),
]
SOURCE = "old runs?#%41.sqlite3"
MIGRATE = ("open", "migrate", SOURCE, "--target", "new/store.sqlite3")


def row(run_id, **fields):
    state = {"schema_version": 1, "run_id": run_id, "revision": 3, "tool_journal": {}} | fields
    return run_id, 3, json.dumps(state)


@contextlib.contextmanager
def legacy(project, *rows):
    with contextlib.closing(sqlite3.connect(project.folder / SOURCE, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute(
            "CREATE TABLE runs (run_id TEXT PRIMARY KEY, revision INTEGER NOT NULL, state TEXT NOT NULL)"
        )
        database.executemany("INSERT INTO runs VALUES (?, ?, ?)", rows)
        yield


def source_files(project):
    return {path.name: path.read_bytes() for path in project.folder.glob("old*")}


def test_good_rows_are_archived_and_the_source_is_left_alone(project):
    calls = {"c1": {"status": "completed"}, "c2": {"status": "started"}}
    with legacy(project, row("x", tool_journal=calls), row("y", schema_version=7)):
        pass
    before = source_files(project)

    report = project.call(*MIGRATE, code=1)
    assert (report["imported"], report["errors"]) == (
        ["x"],
        [{"run_id": "y", "code": "legacy_state_invalid"}],
    )
    assert [step for step in report["next_steps"] if "c1" in step or "c2" in step] == [
        "Find out whether tool call c2 of run x took effect before you repeat it."
    ]
    assert source_files(project) == before
    stored = b"".join(path.read_bytes() for path in (project.folder / "new").iterdir())
    assert b'"resume_allowed":false' in stored and b'"unknown_effects":["c2"]' in stored
    assert project.nexa.json("runs", "--store", MIGRATE[-1]) == []
    assert project.error(*MIGRATE)["error"] == "migration_target_exists"
    assert project.error(*MIGRATE[:-1], SOURCE)["error"] == "migration_target_exists"


def test_rows_that_are_only_in_the_log_are_read(project):
    with legacy(project, row("x")):
        before = source_files(project)
        assert project.call(*MIGRATE)["imported"] == ["x"]
        for name in (SOURCE, SOURCE + "-wal"):
            assert source_files(project)[name] == before[name]


def test_each_kind_of_bad_row_is_reported(project):
    bad = [
        row("a", revision=4),
        ("b", 3, row("other")[2]),
        row("c", schema_version=True),
        row("d", tool_journal=[]),
        row("e", tool_journal={"c": {"status": "lost"}}),
        row("f", tool_journal={"c": "started"}),
        ("g", 3, "{"),
        ("h", 3, b"\xff"),
        ("i", "three", row("i")[2]),
    ]
    with legacy(project, *bad):
        report = project.call(*MIGRATE, code=1)
    assert (report["imported"], [error["run_id"] for error in report["errors"]]) == ([], list("abcdefghi"))


def test_a_source_that_cannot_be_used_leaves_no_target(project):
    assert project.error(*MIGRATE)["error"] == "legacy_database_invalid"
    with contextlib.closing(sqlite3.connect(project.folder / SOURCE)) as database:
        database.execute("CREATE TABLE runs (id)")
    assert project.error(*MIGRATE)["error"] == "legacy_schema_unsupported"
    project.nexa.write(SOURCE, "This is no database. " * 20)
    assert project.error(*MIGRATE)["error"] == "legacy_database_invalid"
    assert not (project.folder / "new").exists()


@pytest.mark.parametrize("name", SCHEMAS)
def test_each_schema_is_valid_and_refuses_what_is_not_its_own(project, name):
    for value in ([], {"unheard_of": 1}):
        with pytest.raises(jsonschema.ValidationError):
            project.validate(name, value)


def test_an_unknown_schema_is_refused_with_the_list(project):
    error = project.error("open", "schema", "digest")
    assert error["error"] == "schema_unknown"
    assert all(name in error["message"] for name in SCHEMAS)


def test_no_field_of_a_lock_can_be_left_out_or_changed_in_type(project):
    project.build(program_with('goal g() -> Int { intent "One" implementation value 1 }'))
    lock = project.read_json("app.nx.lock")
    result = lock["artifact"]["results"][0]
    for part in (
        lock,
        lock["artifact"],
        result,
        result["candidate"],
        result["policy"],
        result["evidence"][0],
    ):
        for key, value in list(part.items()):
            for is_left_out in (False, True):
                part[key] = [[]]
                if is_left_out:
                    del part[key]
                with pytest.raises(jsonschema.ValidationError):
                    project.validate("lock", lock)
            part[key] = value


@pytest.mark.parametrize(
    ("fields", "is_valid"),
    [
        ({"image": IMAGE, "limits": {"seconds": 0.5}, "provider": None, "capabilities": []}, True),
        ({"image": "python:3"}, False),
        ({"provider": {"api_key_env": "key"}}, False),
        ({"limits": {"fuel": 0}}, False),
        ({"checks": [{"name": "c", "cases": []}]}, False),
        (
            {
                "checks": [
                    {"name": "c", "cases": [{"expected_json": "1"}, {"argv": ["a"], "expected_output": ""}]}
                ]
            },
            False,
        ),
    ],
)
def test_the_environments_schema_agrees_with_its_reader(project, fields, is_valid):
    project.set_environment(**fields)
    project.nexa(*project.words("build", program_with()), code=0 if is_valid else 1)
    with contextlib.nullcontext() if is_valid else pytest.raises(jsonschema.ValidationError):
        project.validate("environment", ENVIRONMENT | fields)


def test_an_authors_request_must_have_its_methods_parameters(project):
    call = {"jsonrpc": "2.0", "id": 1, "method": "activity/read"}
    project.validate("author-protocol", call | {"params": {"object_id": "a"}})
    project.validate("author-protocol", call | {"method": "initialize"})
    for wrong in (call, call | {"params": {"source": ""}}, call | {"method": "other"}):
        with pytest.raises(jsonschema.ValidationError):
            project.validate("author-protocol", wrong)
