"""Each agent framework with its one line, against that framework's own fake model.

A runner gives a script what the model is sent at each call, and makes the calls that the script returns.
"""

import asyncio
import json
import re
from dataclasses import dataclass

import pydantic
import pytest

import schemacap

FACT = "case 1137 gave the coupon 7610"
LOG = "".join(f"case {n} gave the coupon {n * 7919 % 10007}\n" for n in range(3000))


class Filter(pydantic.BaseModel):
    any_of: list["Filter"]


def read_log(run: int, where: Filter | None = None) -> str:
    """Reads the log of a run."""
    return f"run {run}\n{LOG}"


@dataclass
class Sent:
    schemas: dict[str, dict]
    results: list[str]


def run_pydantic_ai(script, options):
    from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
    from pydantic_ai.models.function import FunctionModel

    from schemacap.pydantic_ai import Capped

    def results(messages):
        return [part.content for message in messages for part in message.parts if isinstance(part, ToolReturnPart)]

    def model(messages, info):
        calls = script(
            Sent({tool.name: tool.parameters_json_schema for tool in info.function_tools}, results(messages))
        )
        return ModelResponse(
            [ToolCallPart(name, arguments, id) for id, name, arguments in calls] or [TextPart("Done.")]
        )

    agent = Agent(FunctionModel(model), tools=[read_log], capabilities=[Capped(options)])
    return results(agent.run_sync("Find the coupon.").all_messages())


def run_langchain(script, options):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage, ToolMessage
    from langchain_core.utils.function_calling import convert_to_openai_function

    from schemacap.langchain import Capped

    def results(messages):
        return [message.content for message in messages if isinstance(message, ToolMessage)]

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self.bind(schemas={tool.name: convert_to_openai_function(tool)["parameters"] for tool in tools})

        def _generate(self, messages, schemas, **_):
            calls = [
                {"id": id, "name": name, "args": args} for id, name, args in script(Sent(schemas, results(messages)))
            ]
            self.messages = iter([AIMessage("" if calls else "Done.", tool_calls=calls)])
            return super()._generate(messages)

    agent = create_agent(Model(messages=iter([])), [read_log], middleware=[Capped(options)])
    return results(agent.invoke({"messages": "Find the coupon."})["messages"])


def run_openai_agents(script, options):
    from agents import Agent, RunConfig, Runner, function_tool
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

    from schemacap.openai_agents import capped

    def results(items):
        return [item["output"] for item in items if item.get("type") == "function_call_output"]

    def respond(call):
        calls = script(Sent({tool.name: tool.params_json_schema for tool in call.tools}, results(call.input)))
        return [function_call(name, args, call_id=id) for id, name, args in calls] or [assistant_message("Done.")]

    model = ScriptedModel([ModelStep.respond(respond)] * 50)
    agent = capped(Agent("finder", model=model, tools=[function_tool(read_log)]), options)
    run = Runner.run(agent, "Find the coupon.", max_turns=50, run_config=RunConfig(tracing_disabled=True))
    return results(asyncio.run(run).to_input_list())


RUNNERS = pytest.mark.parametrize("run", [run_pydantic_ai, run_langchain, run_openai_agents])


def reads(turn, count):
    return [(f"call_{turn}_{n}", "read_log", {"run": turn * 100 + n}) for n in range(count)]


@RUNNERS
def test_fifteen_calls_share_a_budget_and_a_cut_fact_is_retrieved(run):
    seen = []

    def script(sent):
        seen.append(sent)
        if len(seen) == 2:
            reference = re.search(r"offload://\w+", sent.results[0])[0]
            return [("call_again", "schemacap_retrieve_agent", {"ref": reference, "grep": "case 1137 "})]
        return reads(0, 15) if len(seen) == 1 else []

    history = run(script, {"reply_bytes": 20_000, "profile": "meta", "max_depth": 4})
    tools = [{"name": name, "inputSchema": schema} for name, schema in seen[0].schemas.items()]
    assert len(tools) == 2
    assert schemacap.check(tools, profile="meta", max_depth=4)["findings"] == []
    assert len(seen[1].results) == 15
    assert 10_000 < len("".join(seen[1].results)) <= 20_000
    assert FACT not in "".join(seen[1].results)
    assert FACT in seen[2].results[-1]
    assert history[0] == read_log(0)


@RUNNERS
def test_a_long_run_stays_within_its_window(run, caplog):
    seen = []

    def script(sent):
        seen.append(sent)
        return reads(len(seen), 4) if len(seen) < 20 else []

    run(script, {"window": 4000, "tokenizer": "chars4"})
    assert len(seen) == 20
    assert max(len(json.dumps(sent.schemas) + "".join(sent.results)) for sent in seen) // 4 <= 4000
    assert all(len("".join(sent.results[-4:])) > 2400 for sent in seen[1:])
    assert not [record for record in caplog.records if record.name == "schemacap"]


@RUNNERS
@pytest.mark.parametrize("options", [{}, {"window": 200_000}])
def test_old_turns_stay_while_the_window_has_room(run, options):
    seen = []

    def script(sent):
        seen.append(sent)
        return reads(len(seen), 1) if len(seen) < 7 else []

    run(script, options)
    assert len(seen[1].results[0]) > 10_000
    assert seen[-1].results[0] == seen[1].results[0]


def test_openai_agents_never_guesses_the_provider_of_a_name():
    from agents import Agent

    from schemacap.openai_agents import capped

    with pytest.raises(TypeError, match="get_model\\('mine'\\)"):
        capped(Agent("finder", model="mine"))


def test_langchain_needs_no_tools_and_takes_any_metadata():
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage, ToolMessage

    from schemacap.langchain import Capped

    earlier = AIMessage("Hello.", response_metadata={"logprob": float("-inf"), "raw": object()})
    agent = create_agent(GenericFakeChatModel(messages=iter(["Done."])), [], middleware=[Capped()])
    assert agent.invoke({"messages": ["Hi.", earlier, "Go."]})["messages"][-1].content == "Done."
    result = ToolMessage([{"type": "json", "json": {"log": LOG}}], tool_call_id="1", artifact=object())
    shown = schemacap.compact([earlier, {"role": "user", "content": "Go."}, result])[-1]
    assert shown.artifact is result.artifact
    assert len(str(shown.content)) < 10_000
