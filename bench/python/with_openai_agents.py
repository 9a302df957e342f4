"""OpenAI Agents SDK. Not durable. Tracing is off, or it would upload to OpenAI."""

import asyncio

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI
from workload import INSTRUCTIONS, MAX_REQUESTS, RUNS, TASK, add, add_without_a_thread

set_tracing_disabled(True)

tool = function_tool(add_without_a_thread, name_override="add", description_override=add.__doc__)
model = OpenAIChatCompletionsModel("mock", AsyncOpenAI())
agent = Agent(name="Adder", model=model, instructions=INSTRUCTIONS, tools=[tool])


async def main() -> None:
    for _ in range(RUNS):
        result = await Runner.run(agent, TASK, max_turns=MAX_REQUESTS)
        print(result.final_output)


asyncio.run(main())
