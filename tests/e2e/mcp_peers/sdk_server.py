"""A server on the official SDK: `sdk_server.py stdio`, or `sdk_server.py sse|json|stateless DESCRIPTOR`."""

import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("shop", log_level="ERROR")


class Item(BaseModel):
    name: str
    cents: int


@server.tool(name="cart.total")
async def total(items: list[Item], context: Context, discount: int | None = None) -> int:
    """Adds up a cart."""
    await context.report_progress(1, 2)
    return sum(item.cents for item in items) - (discount or 0)


@server.tool()
def sell(name: str) -> str:
    raise ToolError(f"no {name} in stock ☹")


if sys.argv[1] == "stdio":
    server.run()
else:
    mode = sys.argv[1]
    app = server.streamable_http_app(json_response=mode == "json", stateless_http=mode == "stateless")
    uvicorn.run(app, fd=int(sys.argv[2]), log_level="error")
