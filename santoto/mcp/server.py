"""A session, served over stdio by the official SDK."""

from __future__ import annotations

import asyncio
from contextlib import closing
from importlib import metadata
from typing import Any

from santoto.mcp.session import START, Session
from santoto.types import Call

try:
    from mcp import types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.stdio import stdio_server
except ImportError as error:
    raise ImportError('This command needs the MCP SDK: pip install "mcp>=2.4,<3"') from error


def serve(session: Session) -> None:
    """Answer one client until it disconnects."""

    async def list_tools(*_: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters)
            for tool in session.tools
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        # Nothing here is awaited, so concurrent calls run one at a time.
        client = context.session.client_params
        name = client.client_info.name if client else ""
        answer = session.call(name, Call(request.name, request.arguments))
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text) for text in answer.texts],
            is_error=answer.is_error,
        )

    # The low-level server checks no arguments, which leaves that to the benchmark and its journal.
    server = Server(
        "santoto",
        version=metadata.version("santoto"),
        instructions=f"Call {START.name} first, and follow what it says.",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    with closing(session):
        asyncio.run(run())
