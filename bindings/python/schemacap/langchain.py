"""One line for LangChain: `create_agent(model, tools, middleware=[Capped(profile="openai")])`."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_function

from ._agent import Bounds
from ._bridge import merged
from ._budget import ToolDefinition
from ._types import AgentOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Capped"]


class Capped(AgentMiddleware[Any, Any, Any]):
    """Fixes the tools' schemas, adds the retrieval tool, and sends the model a bounded view of the history.

    The agent's state keeps every result whole.
    """

    def __init__(self, options: AgentOptions | None = None, **more: Unpack[AgentOptions]) -> None:
        super().__init__()
        self._bounds = Bounds(merged(options, more))

        def retrieve(**arguments: object) -> str:
            return self._bounds.retrieve(arguments)

        self.tools = [_tool(self._bounds.retrieve_tool, func=retrieve)]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._prepared(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._prepared, request))

    def _prepared(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        # A tool that is a dict is one of the provider's own.
        own = [tool for tool in request.tools if isinstance(tool, BaseTool)]
        old = [_definition(tool) for tool in own]
        fixed = self._bounds.fixed(old)
        # The model only reads these. The agent runs the original of the same name, which validates the call.
        changed = {
            tool.name: _tool(new, extras=tool.extras, metadata=tool.metadata)
            for tool, before, new in zip(own, old, fixed, strict=True)
            if new != before
        }
        counted = [new for tool, new in zip(own, fixed, strict=True) if not (tool.extras or {}).get("defer_loading")]
        system = request.system_message.content if request.system_message else None
        messages = self._bounds.view(request.messages, counted, system)
        names = [tool.name if isinstance(tool, BaseTool) else "" for tool in request.tools]
        tools = [changed.get(name, tool) for name, tool in zip(names, request.tools, strict=True)]
        has_no_use = self._bounds.has_no_use(names, request.messages, messages)
        return request.override(tools=[] if has_no_use else tools, messages=messages)


def _definition(tool: BaseTool) -> ToolDefinition:
    function = convert_to_openai_function(tool)
    schema = function.get("parameters", {"type": "object"})
    return {"name": tool.name, "description": function.get("description", ""), "inputSchema": schema}


def _tool(tool: ToolDefinition, **more: Any) -> StructuredTool:
    return StructuredTool(name=tool["name"], description=tool["description"], args_schema=tool["inputSchema"], **more)
