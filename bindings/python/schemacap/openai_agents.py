"""One line for the OpenAI Agents SDK: `agent = capped(Agent(...), profile="openai")`."""

from __future__ import annotations

import asyncio
import copy
import functools
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from agents import Agent, FunctionTool, Model, ModelResponse, ModelSettings, MultiProvider, Tool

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
    model on the agent.
    """
    bounds = Bounds(merged(options, more))

    async def retrieve(_: object, arguments: str) -> str:
        return await asyncio.to_thread(bounds.retrieve, arguments)

    tool = bounds.retrieve_tool
    retrieval = FunctionTool(tool["name"], tool["description"], tool["inputSchema"], retrieve, strict_json_schema=False)
    model = _CappedModel(agent.model, bounds)
    return agent.clone(model=model, model_settings=agent.model_settings, tools=[*agent.tools, retrieval])


class _CappedModel(Model):
    """Stands before another model. It sees the tools of MCP servers too, which an agent lists only while it runs."""

    def __init__(self, model: str | Model | None, bounds: Bounds) -> None:
        self._given, self._bounds = model, bounds

    @functools.cached_property
    def _model(self) -> Model:
        # A name is looked up at the first call, since that needs the provider's key.
        return self._given if isinstance(self._given, Model) else MultiProvider().get_model(self._given)

    async def get_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: list[Tool],
        *args: Any,
        **kwargs: Any,
    ) -> ModelResponse:
        shown, tools = await asyncio.to_thread(self._prepared, system_instructions, input, tools)
        return await self._model.get_response(system_instructions, shown, model_settings, tools, *args, **kwargs)

    async def stream_response(
        self,
        system_instructions: str | None,
        input: Any,
        model_settings: ModelSettings,
        tools: list[Tool],
        *args: Any,
        **kwargs: Any,
    ) -> AsyncIterator[Any]:
        shown, tools = await asyncio.to_thread(self._prepared, system_instructions, input, tools)
        events = self._model.stream_response(system_instructions, shown, model_settings, tools, *args, **kwargs)
        async for event in events:
            yield event

    def get_default_model_settings(self) -> ModelSettings | None:
        return self._given.get_default_model_settings() if isinstance(self._given, Model) else None

    def get_live_input_mode(self) -> Literal["steer", "queue", "defer"]:
        return self._model.get_live_input_mode()

    def get_retry_advice(self, request: Any) -> Any:
        return self._model.get_retry_advice(request)

    async def close(self) -> None:
        await self._model.close()

    def _prepared(self, instructions: str | None, items: Any, tools: list[Tool]) -> tuple[Any, list[Tool]]:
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
        return view, [replaced.get(id(tool), tool) for tool in tools]
