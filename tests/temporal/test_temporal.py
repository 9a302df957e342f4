"""The example's worker against Temporal's development server, which `TEMPORAL_BINARY` names."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from temporalio.client import WorkflowFailureError
from temporalio.testing import WorkflowEnvironment

REPOSITORY = Path(__file__).resolve().parents[2]
EXAMPLE = REPOSITORY / "examples/temporal"
PACKAGE_FOLDER = Path(os.environ["NEXA_BINARY"]).resolve().parent / "python"
sys.path[:0] = [str(PACKAGE_FOLDER), str(EXAMPLE), str(REPOSITORY / "tests/e2e")]

import nexa  # noqa: E402
from ledger import Ledger  # noqa: E402
from refunds import Refunds  # noqa: E402


class Desk:
    def __init__(self, client, ledger, folder):
        self.client, self.ledger, self.folder = client, ledger, folder
        self.workers = []

    def start_worker(self):
        environment = {
            "PYTHONPATH": str(PACKAGE_FOLDER),
            "LEDGER": self.ledger.url,
            "TEMPORAL_ADDRESS": self.client.service_client.config.target_host,
        }
        command = [sys.executable, EXAMPLE / "worker.py"]
        self.workers.append(subprocess.Popen(command, cwd=self.folder, env=environment))

    def replace_worker(self, by_signal):
        self.workers[-1].send_signal(by_signal)
        time.sleep(1)  # The payment stays in flight meanwhile.
        self.start_worker()

    async def start(self, orders, cents=100):
        self.start_worker()
        return await self.client.start_workflow(
            Refunds.run, args=[orders, cents], id="w", task_queue="refunds"
        )

    def runs(self):
        return nexa.Client(self.folder / ".nexa/store.sqlite3").runs()


async def question_of(handle):
    while not (questions := await handle.query(Refunds.pending)):
        await asyncio.sleep(0.1)
    return questions[0]


@pytest.fixture
def at_desk(tmp_path):
    async def run(scenario):
        server = WorkflowEnvironment.start_local(dev_server_existing_path=os.environ["TEMPORAL_BINARY"])
        async with await server as temporal, asyncio.timeout(180):
            with Ledger() as ledger:
                desk = Desk(temporal.client, ledger, tmp_path)
                try:
                    await scenario(desk)
                finally:
                    for worker in desk.workers:
                        worker.kill()
                        worker.wait()

    return lambda scenario: asyncio.run(run(scenario))


def test_a_retry_after_a_kill_resumes_the_run_and_reports_the_write_in_doubt(at_desk):
    async def scenario(desk):
        desk.ledger.plan += [None, lambda: desk.replace_worker(signal.SIGKILL)]
        handle = await desk.start(["A1", "B2", "C3"])

        doubt = await question_of(handle)
        assert (doubt.kind, doubt.arguments["data"]["order"]) == ("unknown", "B2")
        await handle.signal(Refunds.decide, doubt.happened({"status": 200, "body": "found B2"}))

        assert (await handle.result()).result == ["receipt A1", "found B2", "receipt C3"]
        assert desk.ledger.orders() == ["A1", "B2", "C3"]
        assert len(desk.runs()) == 1

    at_desk(scenario)


def test_a_worker_that_shuts_down_leaves_the_run_to_the_next(at_desk):
    async def scenario(desk):
        desk.ledger.plan += [None, lambda: desk.replace_worker(signal.SIGTERM)]
        outcome = await (await desk.start(["A1", "B2", "C3"])).result()

        assert outcome.status == "completed"
        assert desk.ledger.orders() == ["A1", "B2", "C3"]

    at_desk(scenario)


def test_an_approval_reaches_the_workflow_and_a_repeated_one_releases_nothing_else(at_desk):
    async def scenario(desk):
        handle = await desk.start(["A1", "B2"], cents=50_000)
        first = await question_of(handle)
        assert (first.kind, first.arguments) == ("approval", {"order": "A1", "cents": 50_000})
        await handle.signal(Refunds.decide, first.approve())
        while (second := await question_of(handle)) == first:
            await asyncio.sleep(0.1)

        await handle.signal(Refunds.decide, first.approve())
        await handle.signal(Refunds.decide, second.deny("too much"))

        outcome = await handle.result()
        assert outcome.status == "failed" and "too much" in outcome.error
        assert desk.ledger.orders() == ["A1"]

    at_desk(scenario)


def test_cancelling_the_workflow_cancels_the_run(at_desk):
    async def scenario(desk):
        desk.ledger.usual = lambda: time.sleep(0.2)
        handle = await desk.start([f"A{number}" for number in range(500)])
        while not desk.ledger.payments:
            await asyncio.sleep(0.1)

        await handle.cancel()

        with pytest.raises(WorkflowFailureError):
            await handle.result()
        assert [run.status for run in desk.runs()] == ["cancelled"]

    at_desk(scenario)
