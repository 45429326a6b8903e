"""One line for the OpenAI Agents SDK: `agent = capped(Agent(...), profile="openai")`."""

from __future__ import annotations

import asyncio
import copy
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from agents import Agent, AgentOutputSchemaBase, FunctionTool, Handoff, Model, ModelResponse, ModelSettings, Tool

from ._agent import Bounds
from ._bridge import merged
from ._types import AgentOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["capped"]

_Context = TypeVar("_Context")


def capped(
    agent: Agent[_Context], options: AgentOptions | None = None, **more: Unpack[AgentOptions]
) -> Agent[_Context]:
    """Returns a copy of `agent` with the retrieval tool, whose model gets fixed schemas and a bounded view.

    The run's own items keep every result whole. A `model` in a `RunConfig` would replace the bounded one, so set the
    model on the agent. It must be a `Model`, and not a name.
    """
    # The SDK tells a model nothing of the run's provider, and a guess would send the conversation elsewhere.
    if not isinstance(agent.model, Model):
        raise TypeError(
            f"the agent `{agent.name}` needs a `Model`, since only the run knows which provider serves a name; "
            f"give it `model=provider.get_model({agent.model!r})`, where the SDK's default provider is `MultiProvider()`"
        )
    bounds = Bounds(merged(options, more))

    async def retrieve(_: object, arguments: str) -> str:
        return await asyncio.to_thread(bounds.retrieve, arguments)

    tool = bounds.retrieve_tool
    retrieval = FunctionTool(tool["name"], tool["description"], tool["inputSchema"], retrieve, strict_json_schema=False)
    return agent.clone(model=_CappedModel(agent.model, bounds), tools=[*agent.tools, retrieval])


class _CappedModel(Model):
    """Stands before another model. It sees the tools of MCP servers too, which an agent lists only while it runs."""

    def __init__(self, model: Model, bounds: Bounds) -> None:
        self._model, self._bounds = model, bounds

    async def get_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: list[Tool],
        output_schema: AgentOutputSchemaBase | None,
        handoffs: list[Handoff[Any, Any]],
        *args: Any,
        **kwargs: Any,
    ) -> ModelResponse:
        shown, tools, handoffs = await asyncio.to_thread(self._prepared, system_instructions, input, tools, handoffs)
        return await self._model.get_response(
            system_instructions, shown, model_settings, tools, output_schema, handoffs, *args, **kwargs
        )

    async def stream_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: list[Tool],
        output_schema: AgentOutputSchemaBase | None,
        handoffs: list[Handoff[Any, Any]],
        *args: Any,
        **kwargs: Any,
    ) -> AsyncIterator[Any]:
        shown, tools, handoffs = await asyncio.to_thread(self._prepared, system_instructions, input, tools, handoffs)
        events = self._model.stream_response(
            system_instructions, shown, model_settings, tools, output_schema, handoffs, *args, **kwargs
        )
        async for event in events:
            yield event

    def get_default_model_settings(self) -> ModelSettings | None:
        return self._model.get_default_model_settings()

    def get_live_input_mode(self) -> Literal["steer", "queue", "defer"]:
        return self._model.get_live_input_mode()

    def get_retry_advice(self, request: Any) -> Any:
        return self._model.get_retry_advice(request)

    async def close(self) -> None:
        await self._model.close()

    def _fixed_handoffs(self, handoffs: list[Handoff[Any, Any]]) -> list[Handoff[Any, Any]]:
        fixed = self._bounds.fixed(
            [
                {"name": one.tool_name, "description": one.tool_description, "inputSchema": one.input_json_schema}
                for one in handoffs
            ]
        )
        shown = [copy.copy(one) for one in handoffs]
        for one, new in zip(shown, fixed, strict=True):
            if new["inputSchema"] != one.input_json_schema:
                one.input_json_schema, one.strict_json_schema = new["inputSchema"], False
        return shown

    def _prepared(
        self, instructions: str | None, items: Any, tools: list[Tool], handoffs: list[Handoff[Any, Any]]
    ) -> tuple[Any, list[Tool], list[Handoff[Any, Any]]]:
        functions = [tool for tool in tools if isinstance(tool, FunctionTool)]
        fixed = self._bounds.fixed(
            [
                {"name": tool.qualified_name, "description": tool.description, "inputSchema": tool.params_json_schema}
                for tool in functions
            ]
        )
        replaced: dict[int, Tool] = {}
        for tool, new in zip(functions, fixed, strict=True):
            shown = replaced[id(tool)] = copy.copy(tool)
            shown.description = new["description"]
            if new["inputSchema"] != tool.params_json_schema:
                # A widened schema has open objects, which strict mode refuses.
                shown.params_json_schema, shown.strict_json_schema = new["inputSchema"], False
        counted = [new for tool, new in zip(functions, fixed, strict=True) if not tool.defer_loading]
        view = items if isinstance(items, str) else self._bounds.view(items, counted, instructions)
        has_no_use = self._bounds.has_no_use([tool.name for tool in tools], items, view)
        offered = [] if has_no_use else [replaced.get(id(tool), tool) for tool in tools]
        return view, offered, self._fixed_handoffs(handoffs)
