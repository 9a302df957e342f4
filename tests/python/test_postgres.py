"""The package keeps its runs in PostgreSQL when it is given a URL."""

import nexa
import pytest
from desk_parts import clerk, payments, requests
from postgres_cluster import PASSWORD, cluster


def test_a_killed_call_is_resolved_and_finished_from_another_process(shell, monkeypatch, tmp_path):
    url = cluster().new_database()
    shell.crash(f"clerk(after=die).execute('go', id='run', store={url!r})")
    monkeypatch.setenv("NEXA_STORE", url)
    store = nexa.SQLiteCheckpointStore()

    assert clerk().execute("go", id="run").status == "outcome_unknown"
    state = clerk().execute(state=store.resolve_tool("run", "c1", "found it", success=True))

    assert (state.output, payments(), len(requests())) == ("done", ["A1"], 2)
    assert shell.json("show", "run", "--store", url)["status"] == "completed"
    assert PASSWORD not in repr(store) + repr(state) + repr(state.to_dict())
    assert not list(tmp_path.glob("**/*.sqlite3"))
    with pytest.raises(KeyError):
        store.load("other")
