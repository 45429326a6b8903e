"""Values on their way to the library as JSON, and its answers and warnings on their way back."""

import base64
import dataclasses
import datetime
import decimal
import enum
import json
import logging
import os
import sys
import uuid
from collections import deque
from collections.abc import Callable, Mapping
from collections.abc import Set as AbstractSet
from typing import Any

from . import _native

# The packages whose pydantic models go on the wire without their fields that are `None`.
_MCP_PACKAGES = ("mcp", "mcp_types", "fastmcp")


def plain(value: object) -> object:
    """What the value's own library makes of it in JSON. Raises `TypeError` if there is no such thing."""
    if isinstance(value, type):
        if schema := getattr(value, "model_json_schema", None):
            return schema()
    elif dump := getattr(value, "model_dump", None):
        return dump(mode="json", by_alias=True, exclude_none=type(value).__module__.split(".")[0] in _MCP_PACKAGES)
    elif serializer := getattr(value, "__pydantic_serializer__", None):
        return serializer.to_python(value, mode="json", by_alias=True)
    elif dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal | uuid.UUID | datetime.timedelta):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, AbstractSet | deque | range):
        return list(value)
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.ndarray | numpy.generic):
        return value.tolist()
    raise TypeError(f"a value of the type {type(value).__name__} is no JSON")


def encode(value: object, convert: Callable[[object], object] = plain) -> str:
    """Compact JSON, which is what limits count."""
    try:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=convert)
    except TypeError:
        # `json` asks for no conversion of a key, such as a date.
        text = json.dumps(_with_plain_keys(value, convert), ensure_ascii=False, separators=(",", ":"))
    # Half a surrogate pair is no UTF-8, and Python's escape for it is also JSON's.
    return text.encode(errors="backslashreplace").decode()


def _with_plain_keys(value: object, convert: Callable[[object], object]) -> object:
    if isinstance(value, dict):
        return {_key(key, convert): _with_plain_keys(item, convert) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_plain_keys(item, convert) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    return _with_plain_keys(convert(value), convert)


def _key(key: object, convert: Callable[[object], object]) -> str:
    converted = _with_plain_keys(key, convert)
    return converted if isinstance(converted, str) else json.dumps(converted)


def merged(options: Mapping[str, object] | None, more: Mapping[str, object]) -> str:
    """The options that were given as one dict and as keywords."""
    return encode({**(options or {}), **more})


def log(warnings: list[str]) -> None:
    for warning in warnings:
        logging.getLogger("schemacap").warning(warning)


def answer(output: tuple[str | None, list[str]], given: object = None) -> Any:
    """The value in the library's output. That is `given` itself, if the library has left it as it is."""
    text, warnings = output
    log(warnings)
    return given if text is None else json.loads(text)


def run(job: str, value: object, options: str) -> Any:
    return answer(_native.run(job, encode(value), options), value)


def capped(result: object, cap: Callable[[str], tuple[str | None, list[str]]]) -> Any:
    """`result` itself if it fits, and else what `cap` makes of its JSON.

    An object that has no JSON is measured by its text. It cannot be cut, since its content could not be stored.
    """
    refusals: list[Exception] = []

    def convert(value: object) -> object:
        try:
            return plain(value)
        except (TypeError, ValueError) as refusal:
            # The content of these is still to come, so nothing shows that they fit.
            if any(hasattr(value, name) for name in ("__await__", "__next__", "__anext__")):
                raise
            refusals.append(refusal)
            return str(value)

    output = cap(encode(result, convert))
    if refusals and output[0] is not None:
        raise refusals[0]
    return answer(output, result)
