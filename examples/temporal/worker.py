"""Works the task queue `refunds` of the Temporal server at TEMPORAL_ADDRESS."""

import asyncio
import os
import signal
from pathlib import Path

import nexa
from nexa.temporal import flow_activity
from refunds import Refunds
from temporalio.client import Client
from temporalio.worker import Worker


async def main() -> None:
    program = nexa.load(Path(__file__).with_name("refund.nx"))
    client = await Client.connect(os.environ.get("TEMPORAL_ADDRESS", "localhost:7233"))
    activity = flow_activity(program.refund_all, "refund_all")
    stopping = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    async with Worker(client, task_queue="refunds", workflows=[Refunds], activities=[activity]):
        await stopping.wait()


if __name__ == "__main__":
    asyncio.run(main())
