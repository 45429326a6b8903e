"""One budget for the results of all the tools that a model calls in one reply."""

from __future__ import annotations

import functools
import inspect
import json
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from typing import TYPE_CHECKING, Any, ParamSpec, TypedDict, overload

from . import _native
from ._bridge import capped, encode, merged
from ._types import BudgetOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Arguments = ParamSpec("_Arguments")


class ToolDefinition(TypedDict):
    """A tool as MCP lists it."""

    name: str
    description: str
    inputSchema: dict[str, Any]


class Budget:
    """Holds each result to its own limit, and all the results of one reply to one total.

    Calls that run at the same time get equal shares. Use one budget for each conversation.
    """

    def __init__(self, options: BudgetOptions | None = None, **more: Unpack[BudgetOptions]) -> None:
        self._budget = _native.Budget(merged(options, more))

    def reset(self) -> None:
        """Starts a reply, with the whole budget."""
        self._budget.reset()

    @overload
    def wrap(self, tool: Callable[_Arguments, Awaitable[Any]]) -> Callable[_Arguments, Coroutine[Any, Any, Any]]: ...
    @overload
    def wrap(self, tool: Callable[_Arguments, Any]) -> Callable[_Arguments, Any]: ...
    def wrap(self, tool: Callable[_Arguments, Any]) -> Callable[_Arguments, Any]:
        """Returns `tool` with its result capped. A result that fits is returned itself."""

        @functools.wraps(tool)
        def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Any:
            running = self._budget.begin()
            try:
                result = tool(*args, **kwargs)
            except BaseException:
                running.end()
                raise
            return _later(result, running) if inspect.isawaitable(result) else _now(result, running)

        @functools.wraps(tool)
        async def call_async(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Any:
            return await call(*args, **kwargs)

        return call_async if inspect.iscoroutinefunction(tool) else call

    @property
    def retrieve_tool(self) -> ToolDefinition:
        """The tool that the notices name. Offer it to the model, and answer its calls with `retrieve`."""
        tool: ToolDefinition = json.loads(self._budget.retrieve_tool())
        return tool

    def retrieve(self, arguments: Mapping[str, object] | str) -> str:
        """Answers a call of the retrieval tool, within the limit and the budget. The text also tells of a bad call."""
        text: str = json.loads(self._budget.retrieve(encode(arguments)))
        return text


def _now(result: object, running: _native.RunningCall) -> Any:
    try:
        return capped(result, running.cap)
    finally:
        running.end()


async def _later(result: Awaitable[object], running: _native.RunningCall) -> Any:
    try:
        return capped(await result, running.cap)
    finally:
        running.end()
