"""The Python snippets of the README and the guides run, given the names that a reader would have."""

import asyncio
import re
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[3]
PAGES = ["README.md", "docs/writing-a-server.md", "docs/agents.md"]
SNIPPETS = [
    code for page in PAGES for code in re.findall(r"```python\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)
]


def read_log(run: int) -> str:
    """Reads the log of a run."""
    return f"run {run} passed"


def in_pydantic_ai(snippet):
    from pydantic_ai import Agent
    from pydantic_ai.models.test import TestModel

    names = {"Agent": Agent, "model": TestModel(call_tools=["read_log"]), "tools": [read_log]}
    exec(snippet, names)
    assert "passed" in names["agent"].run_sync("Go.").output


def in_langchain(snippet):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self

    names = {"create_agent": create_agent, "model": Model(messages=iter(["Done."])), "tools": [read_log]}
    exec(snippet, names)
    assert names["agent"].invoke({"messages": "Go."})["messages"][-1].content == "Done."


def in_openai_agents(snippet):
    from agents import Agent, RunConfig, Runner, function_tool
    from agents.testing import ModelStep, ScriptedModel, assistant_message

    model = ScriptedModel([ModelStep.respond(lambda _: [assistant_message("Done.")])])
    names = {"Agent": Agent, "model": model, "tools": [function_tool(read_log)]}
    exec(snippet, names)
    run = Runner.run(names["agent"], "Go.", run_config=RunConfig(tracing_disabled=True))
    assert asyncio.run(run).final_output == "Done."


def in_a_loop(snippet):
    class Asked(Exception):
        pass

    def ask_the_model(view, tools):
        raise Asked(view, [tool["name"] for tool in tools])

    messages = [{"role": "user", "content": "Go."}]
    tools = [{"name": "read_log", "inputSchema": {"type": "object"}}]
    names = {"my_functions": {"read_log": read_log}, "my_tools": tools, "messages": messages}
    with pytest.raises(Asked) as asked:
        exec(snippet, names | {"ask_the_model": ask_the_model})
    assert asked.value.args == (messages, ["read_log", "schemacap_retrieve"])


def in_a_server(snippet):
    from fastmcp import Client

    async def listed(server):
        async with Client(server) as client:
            return [tool.name for tool in await client.list_tools()]

    names = {}
    exec(snippet, names)
    assert asyncio.run(listed(names["server"])) == ["schemacap_retrieve"]


RUNNERS = {
    "schemacap.pydantic_ai": in_pydantic_ai,
    "schemacap.langchain": in_langchain,
    "schemacap.openai_agents": in_openai_agents,
    "schemacap.Budget": in_a_loop,
    "schemacap.protect": in_a_server,
}


@pytest.mark.parametrize("snippet", SNIPPETS)
def test_a_snippet_runs(snippet):
    (run,) = [run for sign, run in RUNNERS.items() if sign in snippet]
    run(snippet)
