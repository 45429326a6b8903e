"""Each framework's protected server, in a process of its own, before the SDK's client."""

import json
import os
import re
import socket
import sys
from contextlib import asynccontextmanager

import anyio
import fastmcp
import mcp
import pytest
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

import schemacap
import server

pytestmark = pytest.mark.anyio
FRAMEWORKS = ["fastmcp", "high-level", "low-level"]
SMALL = {"max_result_bytes": 2000}


def plain(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True, exclude_unset=True)


def nested(levels, limit):
    return {"limit": 1, "inner": nested(levels - 1, limit)} if levels else {"limit": limit}


@asynccontextmanager
async def session_over(transport):
    async with transport as streams, mcp.ClientSession(*streams[:2]) as session:
        await session.initialize()
        yield session


def stdio(framework, options):
    arguments = [server.__file__, framework, json.dumps(options)]
    return stdio_client(mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ)))


@asynccontextmanager
async def http(framework, options):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [sys.executable, server.__file__, framework, json.dumps(options), str(port)]
    async with await anyio.open_process(arguments, stdout=None, stderr=None) as process:
        try:
            while process.returncode is None:
                with socket.socket() as attempt:
                    if attempt.connect_ex(("127.0.0.1", port)) == 0:
                        break
                await anyio.sleep(0.1)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


async def assert_protected(client):
    async def call(name, **arguments):
        return plain(await client.call_tool(name, arguments))

    async def retrieved(**arguments):
        return (await call("schemacap_retrieve", **arguments))["content"][0]["text"]

    tools = plain(await client.list_tools())["tools"]
    assert sorted(tool["name"] for tool in tools) == ["log", "rows", "schemacap_retrieve", "search"]
    assert schemacap.check(tools)["findings"] == []
    assert "Filter" in json.loads(await retrieved(ref="schema://search"))["$defs"]

    assert (await call("search", filter=nested(12, 5)))["content"][0]["text"] == "found 1"
    # The mistake is below the cut, so only the full schema finds it.
    assert (await call("search", filter=nested(12, "many")))["isError"]

    log = json.dumps(await call("log"), ensure_ascii=False, separators=(",", ":"))
    assert len(log.encode()) <= 2000
    assert "FAIL test_checkout" in log
    assert "7001:ok test_7000" in await retrieved(ref=re.search(r"offload://\w+", log)[0], grep="test_7000")

    # The client validates this against the advertised output schema.
    page = (await call("rows"))["structuredContent"]
    assert page["rows"][0] == {"id": 0, "note": "row 0"}
    assert len(page["rows"]) < 100


@pytest.mark.parametrize("framework", FRAMEWORKS)
async def test_one_line_protects_a_server_on_stdio(framework):
    async with session_over(stdio(framework, SMALL)) as session:
        await assert_protected(session)


@pytest.mark.parametrize("framework", FRAMEWORKS[:2])
async def test_one_line_protects_a_server_over_http(framework):
    async with http(framework, SMALL) as url:
        async with session_over(streamable_http_client(url)) as session:
            await assert_protected(session)
        if not server.IS_SDK_1:
            async with mcp.Client(url) as client:
                assert client.protocol_version == "2026-07-28"
                await assert_protected(client)


@pytest.mark.parametrize("framework", FRAMEWORKS)
async def test_calls_are_repaired_without_a_list_and_hidden_tools_cannot_be_called(framework):
    async with session_over(stdio(framework, {"calls": "repair", "hide": "rows", "name": "shop"})) as session:
        repaired = await session.call_tool("search", {"filter": json.dumps({"limit": 7})})
        assert repaired.content[0].text == "found 7"
        assert {tool.name for tool in (await session.list_tools()).tools} == {
            "search",
            "log",
            "schemacap_retrieve_shop",
        }
        with pytest.raises(Exception, match="Unknown tool: rows"):
            await session.call_tool("rows", {})


async def test_fastmcp_s_client_still_gets_typed_data():
    async with fastmcp.Client(server.high_level(fastmcp.FastMCP("test"), SMALL)) as client:
        assert "FAIL test_checkout" in (await client.call_tool("log")).data
        assert (await client.call_tool("rows")).data is not None


@pytest.mark.skipif(server.IS_SDK_1, reason="version 1 turns a tool's error into a result")
async def test_a_protocol_error_is_capped_and_keeps_its_code():
    async with session_over(stdio("low-level", SMALL)) as session:
        with pytest.raises(mcp.MCPError, match="offload://") as raised:
            await session.call_tool("explode", {})
    assert raised.value.code == -32001
    assert len(raised.value.message) < 2000


def test_anything_else_is_refused():
    with pytest.raises(TypeError, match="not dict"):
        schemacap.protect({})
