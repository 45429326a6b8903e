"""What the modules for agent frameworks share: fixed tools, the retrieval tool, and the view for a model call."""

import functools
import json
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from . import _native
from ._bridge import answer, encode, run
from ._budget import ToolDefinition
from ._views import view


class Bounds:
    """The options of one agent. It keeps nothing about a run, so any number of runs may share it."""

    def __init__(self, options: str) -> None:
        self._options = options
        # A bad option fails here, and not at the first request.
        self.retrieve_tool: ToolDefinition = run("agent-retrieve-tool", None, options)
        # The tools seldom change from call to call, and a warning about them is worth giving once.
        self._rewrite = functools.lru_cache(maxsize=16)(
            lambda tools: json.dumps(answer(_native.run("agent-tools", tools, options)))
        )

    def fixed(self, tools: Sequence[ToolDefinition]) -> list[ToolDefinition]:
        """The tools in their order, each with a schema and a description that the provider takes."""
        return json.loads(self._rewrite(encode(tools))) if tools else []

    def retrieve(self, arguments: Mapping[str, object] | str) -> str:
        text: str = run("agent-retrieve", arguments, self._options)
        return text

    def view(self, messages: Sequence[Any], tools: Sequence[object], instructions: object = None) -> list[Any]:
        """The messages to send. The tools and the instructions count toward the window."""
        request = {"instructions": instructions, "tools": tools, "messages": list(messages)}
        shown: list[Any] = view("agent-view", request, self._options)["messages"]
        return shown

    def has_no_use(self, names: Sequence[str], messages: Sequence[object], shown: Sequence[object]) -> bool:
        """Whether retrieval would be the only tool, with nothing to retrieve. The model may take no tools at all."""
        is_whole = len(messages) == len(shown) and all(map(operator.is_, messages, shown))
        return is_whole and list(names) == [self.retrieve_tool["name"]]
