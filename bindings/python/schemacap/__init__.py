"""Bounds the input schemas and the results of MCP tools, in a server's or an agent's own process.

Each function takes the command line's flags as keywords or as one dict. It raises `ValueError` for a bad
option or input, and logs what it could not fix or store to the logger `schemacap`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from . import _native
from ._bridge import capped, merged, run
from ._budget import Budget, ToolDefinition
from ._types import (
    AgentOptions,
    BudgetOptions,
    CapOptions,
    CompactOptions,
    Finding,
    Measurement,
    ProtectOptions,
    Report,
    RetrieveOptions,
    SchemaOptions,
    ToolOptions,
)
from ._views import view

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "AgentOptions",
    "Budget",
    "BudgetOptions",
    "CapOptions",
    "CompactOptions",
    "Finding",
    "Measurement",
    "ProtectOptions",
    "Report",
    "RetrieveOptions",
    "SchemaOptions",
    "ToolDefinition",
    "ToolOptions",
    "cap",
    "check",
    "compact",
    "protect",
    "repair",
    "retrieve",
    "rewrite",
]
__version__: str = _native.VERSION

_Log = TypeVar("_Log", bound="Sequence[object] | Mapping[str, object]")
_Server = TypeVar("_Server")


def check(tools: Sequence[object], options: SchemaOptions | None = None, **more: Unpack[SchemaOptions]) -> Report:
    """Measures each tool's input schema, and returns the report of `schemacap check --format json`."""
    return cast(Report, run("check", tools, merged(options, more)))


def rewrite(
    tools: Sequence[object], options: SchemaOptions | None = None, **more: Unpack[SchemaOptions]
) -> list[dict[str, Any]]:
    """Returns the tools with each schema that breaks a limit widened. Every valid call stays valid."""
    return cast("list[dict[str, Any]]", run("rewrite", tools, merged(options, more)))


def cap(result: object, options: CapOptions | None = None, **more: Unpack[CapOptions]) -> Any:
    """Returns a result itself if it fits the limit. Otherwise it stores the result, and returns its text or JSON cut."""
    return capped(result, lambda text: _native.run("cap", text, merged(options, more)))


def retrieve(reference: str, options: RetrieveOptions | None = None, **more: Unpack[RetrieveOptions]) -> str:
    """Returns the original behind an `offload://` reference, or the part of it that the options ask for."""
    return cast(str, run("retrieve", reference, merged(options, more)))


def compact(messages: _Log, options: CompactOptions | None = None, **more: Unpack[CompactOptions]) -> _Log:
    """Returns the view that a model reads next, of a list of messages or of a request that holds one."""
    return cast(_Log, view("compact", messages, merged(options, more)))


def repair(arguments: object, schema: object) -> Any:
    """Returns the arguments of a call themselves if `schema` accepts them, and otherwise a repaired copy.

    If they stay invalid, it raises a `ValueError` whose message is meant for the model.
    """
    call = [arguments, schema]
    repaired = run("repair", call, "{}")
    return arguments if repaired is call else repaired


def protect(server: _Server, options: ProtectOptions | None = None, **more: Unpack[ProtectOptions]) -> _Server:
    """Makes a server advertise capped schemas, cap its results and offer retrieval, and returns it.

    `server` is a FastMCP server, or a high-level or low-level one of the official SDK. It goes on
    validating each call against its full schema.
    """
    # The SDK is needed only here.
    from ._servers import install

    install(server, _native.Guard(merged(options, more)))
    return server
