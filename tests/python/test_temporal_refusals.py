"""What `nexa.temporal` refuses before it asks a server. tests/temporal has the rest."""

import asyncio
from types import SimpleNamespace

import pytest
from nexa.temporal import run_flow
from temporalio import workflow
from temporalio.exceptions import ApplicationError


def test_a_cron_workflow_is_refused_since_its_firings_would_share_one_run(monkeypatch):
    monkeypatch.setattr(workflow, "info", lambda: SimpleNamespace(cron_schedule="@daily"))
    with pytest.raises(ApplicationError, match="Schedule") as raised:
        asyncio.run(run_flow("pay", "today"))
    assert raised.value.non_retryable
