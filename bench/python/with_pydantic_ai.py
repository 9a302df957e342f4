"""Pydantic AI. Not durable. It traces only when it is told to."""

import asyncio

from pydantic_ai import Agent, Tool, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from workload import INSTRUCTIONS, MAX_REQUESTS, RUNS, TASK, add, add_without_a_thread

tool = Tool(add_without_a_thread, name="add", description=add.__doc__)
agent = Agent(OpenAIChatModel("mock"), instructions=INSTRUCTIONS, tools=[tool])


async def main() -> None:
    for _ in range(RUNS):
        result = await agent.run(TASK, usage_limits=UsageLimits(request_limit=MAX_REQUESTS))
        print(result.output)


asyncio.run(main())
