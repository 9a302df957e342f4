"""LangGraph with its SQLite checkpointer and its default durability, one thread for each run."""

from typing import Any

from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from workload import INSTRUCTIONS, MAX_REQUESTS, RUNS, TASK, add

model = ChatOpenAI(model="mock", use_responses_api=False).bind_tools([add])


def ask(state: MessagesState) -> dict[str, Any]:
    return {"messages": [model.invoke([("system", INSTRUCTIONS), *state["messages"]])]}


builder = StateGraph(MessagesState)
builder.add_node("model", ask)
builder.add_node("tools", ToolNode([add]))
builder.add_edge(START, "model")
builder.add_conditional_edges("model", tools_condition)
builder.add_edge("tools", "model")

with SqliteSaver.from_conn_string("checkpoints.sqlite") as checkpointer:
    graph = builder.compile(checkpointer=checkpointer)
    for index in range(RUNS):
        config = {"configurable": {"thread_id": str(index)}, "recursion_limit": 2 * MAX_REQUESTS + 1}
        print(graph.invoke({"messages": [("user", TASK)]}, config)["messages"][-1].content)
