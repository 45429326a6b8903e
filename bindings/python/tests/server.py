"""One server in each framework. `server.py FRAMEWORK OPTIONS [PORT]` serves on stdio or on loopback."""

import json
import sys
from importlib.metadata import version

import anyio
import mcp
import uvicorn
from pydantic import BaseModel, ConfigDict, ValidationError

import schemacap

IS_SDK_1 = version("mcp").startswith("1.")
LOG = "".join(f"ok test_{n}\n" if n != 4321 else "FAIL test_checkout: expected 3\n" for n in range(9000))


class Filter(BaseModel):
    model_config = ConfigDict(extra="forbid")
    limit: int
    inner: "Filter | None" = None


class Row(BaseModel):
    id: int
    note: str


class Page(BaseModel):
    rows: list[Row]


def search(filter: Filter) -> str:
    return f"found {filter.limit}"


def log() -> str:
    return LOG


def rows() -> Page:
    return Page(rows=[Row(id=n, note=f"row {n}") for n in range(3000)])


def high_level(server, options):
    server.tool()(search)
    schemacap.protect(server, options)
    server.tool()(log)
    server.tool()(rows)
    return server


class Search(BaseModel):
    filter: Filter


def low_level(options):
    from mcp.server.lowlevel import Server

    schemas = {"search": Search.model_json_schema(), "log": {"type": "object"}, "rows": {"type": "object"}}
    listed = [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]
    listed[2]["outputSchema"] = Page.model_json_schema()
    tools = mcp.types.ListToolsResult.model_validate({"tools": listed})

    def call(name, arguments):
        more = {"structuredContent": rows().model_dump()} if name == "rows" else {}
        try:
            text = search(Search.model_validate(arguments).filter) if name == "search" else log()
        except ValidationError as error:
            text, more = str(error), {"isError": True}
        return mcp.types.CallToolResult.model_validate({"content": [{"type": "text", "text": text}], **more})

    async def list_tools(*_):
        return tools

    if IS_SDK_1:
        server = schemacap.protect(Server("test"), options)
        server.list_tools()(list_tools)

        @server.call_tool()
        async def call_tool(name, arguments):
            return call(name, arguments)

        return server

    async def on_call_tool(_, params):
        if params.name == "explode":
            raise mcp.MCPError(-32001, LOG)
        return call(params.name, params.arguments)

    return schemacap.protect(Server("test", on_list_tools=list_tools, on_call_tool=on_call_tool), options)


async def serve_low_level(server):
    async with mcp.server.stdio.stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


def main(framework, options, port=None):
    options = json.loads(options)
    if framework == "low-level":
        return anyio.run(serve_low_level, low_level(options))
    if framework == "fastmcp":
        from fastmcp import FastMCP as Server
    elif IS_SDK_1:
        from mcp.server.fastmcp import FastMCP as Server
    else:
        from mcp.server import MCPServer as Server
    server = high_level(Server("test"), options)
    if port is None:
        return server.run()
    app = server.http_app() if framework == "fastmcp" else server.streamable_http_app()
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
