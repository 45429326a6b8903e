"""Puts a guard between a server's transports and its handlers.

FastMCP and the official SDK's high-level servers all rest on that SDK's low-level server. Its version 2
has middleware, and its version 1 a table of handlers. Either may be installed, so their types are `Any`.
"""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Awaitable, Callable
from typing import Any

from . import _native
from ._bridge import encode, log

Handler = Callable[[Any], Awaitable[Any]]
# The method and parameters of a request to hand the server, or `None` for the client's own.
Request = dict[str, Any] | None


def install(server: object, guard: _native.Guard) -> None:
    core: Any = getattr(server, "_mcp_server", None) or getattr(server, "_lowlevel_server", server)
    if hasattr(core, "get_request_handler"):
        # Last, so that the server's own middleware, such as a check of credentials, comes first.
        core.middleware[:] = [
            *(step for step in core.middleware if not isinstance(step, _Middleware)),
            _Middleware(guard),
        ]
    elif hasattr(core, "request_handlers"):
        core.request_handlers = _Handlers(core.request_handlers, guard)
    else:
        raise TypeError(f"expected a server of FastMCP or of the MCP SDK, not {type(server).__name__}")


class _Middleware:
    def __init__(self, guard: _native.Guard) -> None:
        self._guard = guard

    async def __call__(self, context: Any, call_next: Handler) -> Any:
        if context.method not in _native.METHODS or context.request_id is None:
            return await call_next(context)

        def handle(request: Request) -> Awaitable[Any]:
            return call_next(dataclasses.replace(context, **request) if request else context)

        return await _exchange(self._guard, context.method, context.params, context, handle, _SDK_2)


class _Handlers(dict[Any, Handler]):
    """Requests find their handler with `get`. The server lists its tools for validation with `[]`, past the guard."""

    def __init__(self, handlers: dict[Any, Handler], guard: _native.Guard) -> None:
        super().__init__(handlers)
        self._guard = guard

    def get(self, kind: Any, default: Any = None) -> Any:
        if kind not in self or kind.model_fields["method"].default not in _native.METHODS:
            return super().get(kind, default)
        return self._guarded

    async def _guarded(self, original: Any) -> Any:
        async def handle(request: Request) -> Any:
            parsed = _sdk().types.ClientRequest.model_validate(request).root if request else original
            return await self[type(parsed)](parsed)

        context = _sdk().server.lowlevel.server.request_ctx.get(None)
        return await _exchange(self._guard, original.method, original.params, context, handle, _SDK_1)


def _sdk() -> Any:
    import mcp

    return mcp


@dataclasses.dataclass(frozen=True)
class _Spelling:
    """How one version of the SDK takes a result and an error from a handler."""

    error_class: str
    result: Callable[[dict[str, Any]], Any]
    error: Callable[[Any], Exception]


_SDK_1 = _Spelling(
    "McpError",
    # An empty result allows any member.
    result=lambda result: _sdk().types.ServerResult(_sdk().types.EmptyResult.model_validate(result)),
    error=lambda error: _sdk().McpError(error),
)
_SDK_2 = _Spelling("MCPError", result=lambda result: result, error=lambda error: _sdk().MCPError.from_error_data(error))


def _caller(context: Any) -> dict[str, object]:
    """Who sent the request. Only a transport over HTTP has a request with headers."""
    headers = getattr(getattr(context, "request", None), "headers", None)
    return {
        "headers": None if headers is None else list(headers.items()),
        "initialize": getattr(getattr(context, "session", None), "client_params", None),
    }


async def _exchange(
    guard: _native.Guard,
    method: str,
    params: object,
    context: Any,
    handle: Callable[[Request], Awaitable[Any]],
    sdk: _Spelling,
) -> Any:
    from anyio import to_thread

    exchange = guard.begin(method, encode(params or {}), encode(_caller(context)))
    protocol_error = getattr(_sdk(), sdk.error_class)
    reply: str | None = None
    outcome: Any = None
    while True:
        # Capping or searching a large result would hold up every other request.
        step = json.loads(await to_thread.run_sync(exchange.step, reply))
        log(step["warnings"])
        if "pass" in step:
            if isinstance(outcome, protocol_error):
                raise outcome
            return outcome
        if answer := step.get("answer"):
            if "error" in answer:
                raise sdk.error(_sdk().types.ErrorData.model_validate(answer["error"]))
            return sdk.result(answer["result"])
        try:
            outcome = await handle(step.get("ask"))
            reply = encode({"result": outcome})
        except protocol_error as failure:
            outcome, reply = failure, encode({"error": failure.error})
