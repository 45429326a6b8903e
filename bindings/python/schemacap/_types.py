"""The options, which are the command line's flags, and the report."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict


class SchemaOptions(TypedDict, total=False):
    """The options of `check` and `rewrite`."""

    profile: str | PathLike[str] | Sequence[str | PathLike[str]]
    max_depth: int
    count: Literal["json", "written", "containers"]
    max_schema_bytes: int
    max_description_chars: int
    max_catalog_tokens: int
    only: str | Sequence[str]
    hide: str | Sequence[str]
    cut: Literal["portable", "keep", "any", "types"]
    hint_bytes: int
    prove: bool


class _StoreOptions(TypedDict, total=False):
    store: str | PathLike[str]
    store_max_age: str
    store_max_bytes: int


class _ResultOptions(_StoreOptions, total=False):
    max_result_tokens: int
    max_result_bytes: int
    max_media_bytes: int
    tokenizer: Literal["o200k", "chars4"]
    keep: str | Sequence[str]
    focus: str | Sequence[str]
    no_store: bool


class CapOptions(_ResultOptions, total=False):
    """The options of `cap`."""

    text: bool
    output_schema: Mapping[str, object]
    retrieve_tool: str


class RetrieveOptions(_StoreOptions, total=False):
    """The options of `retrieve`."""

    pointer: str
    lines: str
    grep: str
    context: int


class ProtectOptions(SchemaOptions, _ResultOptions, total=False):
    """The options of `protect`."""

    calls: Literal["pass", "repair", "check"]
    name: str
    no_result_cap: bool


class Measurement(TypedDict):
    """One tool's input schema. A recursive one has no depth."""

    source: str
    name: str
    depth: int | None
    bytes: int


class Finding(TypedDict):
    """A rule that a tool breaks, or the whole list if `tool` is `None`."""

    rule: str
    severity: Literal["error", "warning"]
    source: str
    tool: str | None
    pointer: str
    line: int
    column: int
    message: str
    profiles: list[str]


class Report(TypedDict):
    """What `check` returns."""

    version: int
    tools: list[Measurement]
    findings: list[Finding]
