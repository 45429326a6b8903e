"""One line for pydantic-ai: `Agent(model, capabilities=[Capped(profile="openai")])`."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from anyio import to_thread
from pydantic_ai import FunctionToolset, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.tools import ToolDefinition

from ._agent import Bounds
from ._bridge import merged
from ._types import AgentOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Capped"]


class Capped(AbstractCapability[Any]):
    """Fixes the tools' schemas, adds the retrieval tool, and sends the model a bounded view of the history.

    The run's own history keeps every result whole.
    """

    def __init__(self, options: AgentOptions | None = None, **more: Unpack[AgentOptions]) -> None:
        super().__init__()
        self._bounds = Bounds(merged(options, more))

    def get_toolset(self) -> FunctionToolset[Any]:
        def retrieve(**arguments: object) -> str:
            return self._bounds.retrieve(arguments)

        tool = self._bounds.retrieve_tool
        return FunctionToolset([Tool.from_schema(retrieve, tool["name"], tool["description"], tool["inputSchema"])])

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        return await to_thread.run_sync(self._prepared, request_context)

    def _prepared(self, request: ModelRequestContext) -> ModelRequestContext:
        parameters = request.model_request_parameters
        tools, outputs = self._fixed(parameters.function_tools), self._fixed(parameters.output_tools)
        counted = [
            [tool.name, tool.description, tool.parameters_json_schema]
            for tool in tools + outputs
            if not tool.defer_loading
        ]
        messages = self._bounds.view(request.messages, counted)
        if self._bounds.has_no_use([tool.name for tool in tools], request.messages, messages):
            tools = []
        return dataclasses.replace(
            request,
            messages=messages,
            model_request_parameters=dataclasses.replace(parameters, function_tools=tools, output_tools=outputs),
        )

    def _fixed(self, tools: list[ToolDefinition]) -> list[ToolDefinition]:
        fixed = self._bounds.fixed(
            [
                {"name": tool.name, "description": tool.description or "", "inputSchema": tool.parameters_json_schema}
                for tool in tools
            ]
        )
        return [
            dataclasses.replace(
                tool,
                description=new["description"] or tool.description,
                parameters_json_schema=new["inputSchema"],
                # A widened schema has open objects, which strict mode refuses.
                strict=tool.strict if new["inputSchema"] == tool.parameters_json_schema else False,
            )
            for tool, new in zip(tools, fixed, strict=True)
        ]
