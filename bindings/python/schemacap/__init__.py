"""Bounds the input schemas and the results of MCP tools, in the server's own process.

Each function takes the command line's flags as keywords or as one dict. It raises `ValueError` for a bad
option or input, and logs what it could not mend or store to the logger `schemacap`.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from . import _native
from ._bridge import encode, log
from ._types import CapOptions, Finding, Measurement, ProtectOptions, Report, RetrieveOptions, SchemaOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "CapOptions",
    "Finding",
    "Measurement",
    "ProtectOptions",
    "Report",
    "RetrieveOptions",
    "SchemaOptions",
    "cap",
    "check",
    "protect",
    "retrieve",
    "rewrite",
]
__version__: str = _native.VERSION

_Server = TypeVar("_Server")


def check(tools: Sequence[object], options: SchemaOptions | None = None, **more: Unpack[SchemaOptions]) -> Report:
    """Measures each tool's input schema, and returns the report of `schemacap check --format json`."""
    return cast(Report, _run("check", tools, options, more))


def rewrite(
    tools: Sequence[object], options: SchemaOptions | None = None, **more: Unpack[SchemaOptions]
) -> list[dict[str, Any]]:
    """Returns the tools with each schema that breaks a limit widened. Every valid call stays valid."""
    return cast("list[dict[str, Any]]", _run("rewrite", tools, options, more))


def cap(result: object, options: CapOptions | None = None, **more: Unpack[CapOptions]) -> Any:
    """Returns a tool result, any other JSON value or a text within the limit, after storing the original."""
    return _run("cap", result, options, more)


def retrieve(reference: str, options: RetrieveOptions | None = None, **more: Unpack[RetrieveOptions]) -> str:
    """Returns the original behind an `offload://` reference, or the part of it that the options ask for."""
    return cast(str, _run("retrieve", reference, options, more))


def protect(server: _Server, options: ProtectOptions | None = None, **more: Unpack[ProtectOptions]) -> _Server:
    """Makes a server advertise capped schemas, cap its results and offer retrieval, and returns it.

    `server` is a FastMCP server, or a high-level or low-level one of the official SDK. It goes on
    validating each call against its full schema.
    """
    # The SDK is needed only here.
    from ._servers import install

    install(server, _native.Guard(_merged(options, more)))
    return server


def _merged(options: Mapping[str, object] | None, more: Mapping[str, object]) -> str:
    return encode({**(options or {}), **more})


def _run(job: str, value: object, options: Mapping[str, object] | None, more: Mapping[str, object]) -> object:
    output, warnings = _native.run(job, encode(value), _merged(options, more))
    log(warnings)
    return json.loads(output)
