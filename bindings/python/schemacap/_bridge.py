"""Values on their way to the library, and its warnings on their way back."""

import json
import logging
import os


def encode(value: object) -> str:
    """Compact JSON, which is what limits count."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain)
    # Half a surrogate pair is no UTF-8, and Python's escape for it is also JSON's.
    return text.encode(errors="backslashreplace").decode()


def log(warnings: list[str]) -> None:
    for warning in warnings:
        logging.getLogger("schemacap").warning(warning)


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if dump := getattr(value, "model_dump", None):
        # As the SDKs send their pydantic models.
        return dump(mode="json", by_alias=True, exclude_none=True)
    raise TypeError(f"a value of the type {type(value).__name__} is no JSON")
