"""The options and the report. Generated from src/settings/options.rs and schemas/check.schema.json."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict


class ToolOptions(TypedDict, total=False):
    """The options for one tool, under `tools`."""

    exempt: str | Sequence[str]
    """The rules that do not apply to this tool: ids, globs for them, or `*` for all."""
    results: Literal["cap", "pass"]
    """With `pass`, this tool's results and output schema are left alone. Default: cap."""
    max_result_tokens: int
    """The most tokens in a result. Default: 10000 unless a limit in bytes is given; a proxy follows its client."""
    max_result_bytes: int
    """The most bytes in a result."""


class SchemaOptions(TypedDict, total=False):
    """The options of `check` and `rewrite`."""

    profile: str | PathLike[str] | Sequence[str | PathLike[str]]
    """The providers that must load the tools: names from `schemacap profiles`, or files."""
    max_depth: int
    """The most levels that a schema may have. Default: 10, unless a profile is given."""
    count: Literal["json", "written", "containers"]
    """What counts as a level. Default: json."""
    max_schema_bytes: int
    """The most bytes that a schema may have, as compact JSON."""
    max_description_chars: int
    """The most characters in the description of a tool."""
    max_catalog_tokens: int
    """The most tokens in all names, descriptions and input schemas together."""
    only: str | Sequence[str]
    """Keep only the tools whose names match."""
    hide: str | Sequence[str]
    """Leave out the tools whose names match."""
    cut: Literal["portable", "keep", "any", "types"]
    """What becomes of a subschema that cannot be kept whole. Default: portable."""
    hint_bytes: int
    """The most bytes for the sketch that describes a cut subschema; 0 for none. Default: 160."""
    prove: bool
    """Prove that each changed schema accepts every call that the original accepts."""


class CapOptions(TypedDict, total=False):
    """The options of `cap`."""

    max_result_tokens: int
    """The most tokens in a result. Default: 10000 unless a limit in bytes is given; a proxy follows its client."""
    max_result_bytes: int
    """The most bytes in a result."""
    max_media_bytes: int
    """The most bytes in an image, a sound or a PDF, which count toward no other limit. A larger image is scaled down. Default: 1 MiB."""
    max_image_side: int
    """The most pixels on either side of an image. A larger image is scaled down. Default: 8000, or less if a profile says so."""
    focus: str | Sequence[str]
    """Put the lines and records that contain this text first."""
    keep: str | Sequence[str]
    """Keep the lines that match, as if they were failures. The syntax is that of Rust's `regex` crate."""
    tokenizer: Literal["o200k", "chars4"]
    """How tokens are counted. Default: o200k."""
    text: bool
    """Take the input as plain text, such as a test log. Default: in the packages, true for a string."""
    output_schema: Mapping[str, object]
    """The tool's output schema, which `structuredContent` must go on satisfying."""
    retrieve_tool: str
    """Have notices tell the model to call the tool of this name, instead of running `schemacap retrieve`."""
    store: str | PathLike[str]
    """The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder."""
    store_max_age: str
    """How long an original is kept, such as 12h or 30d. Default: 7d."""
    store_max_bytes: int
    """Above this size, the oldest originals go. Default: 1 GiB."""
    no_store: bool
    """Store nothing, so that what is cut cannot be retrieved."""


class RetrieveOptions(TypedDict, total=False):
    """The options of `retrieve`."""

    pointer: str
    """Only the value at this JSON Pointer."""
    lines: str
    """Only these lines of the decoded text, counted from 1: `7`, `7-20`, or `7-` for all from there."""
    grep: str
    """Only the lines that match, with their numbers. The syntax is that of Rust's `regex` crate."""
    context: int
    """Also this many lines before and after each match."""
    store: str | PathLike[str]
    """The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder."""
    store_max_age: str
    """How long an original is kept, such as 12h or 30d. Default: 7d."""
    store_max_bytes: int
    """Above this size, the oldest originals go. Default: 1 GiB."""


class CompactOptions(TypedDict, total=False):
    """The options of `compact`."""

    keep: str | Sequence[str]
    """Keep the lines that match, as if they were failures. The syntax is that of Rust's `regex` crate."""
    tokenizer: Literal["o200k", "chars4"]
    """How tokens are counted. Default: o200k."""
    retrieve_tool: str
    """Have notices tell the model to call the tool of this name, instead of running `schemacap retrieve`."""
    policy: Literal["naive", "cap", "cap+errors", "full", "cache"]
    """How much is done to the conversation. An agent's line leaves old turns alone until its window is nearly full. Default: full."""
    window: int
    """The model's context window, in tokens. An agent's line assumes none. Default: 32000."""
    cap_above: int
    """A result with more tokens than this becomes a preview. Default: 1500."""
    preview: int
    """The most tokens in a preview. Default: 750."""
    recent_turns: int
    """How many of the last turns always stay and keep their results. Default: 2."""
    drop_above: int
    """Above this percentage of the window, the oldest turns go. Default: 85."""
    elide_batch: int
    """Shorten this many turns at a time, so that a prompt cache lasts between the steps. Default: 1."""
    store: str | PathLike[str]
    """The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder."""
    store_max_age: str
    """How long an original is kept, such as 12h or 30d. Default: 7d."""
    store_max_bytes: int
    """Above this size, the oldest originals go. Default: 1 GiB."""
    no_store: bool
    """Store nothing, so that what is cut cannot be retrieved."""


class BudgetOptions(TypedDict, total=False):
    """The options of `Budget`."""

    max_result_tokens: int
    """The most tokens in a result. Default: 10000 unless a limit in bytes is given; a proxy follows its client."""
    max_result_bytes: int
    """The most bytes in a result."""
    max_media_bytes: int
    """The most bytes in an image, a sound or a PDF, which count toward no other limit. A larger image is scaled down. Default: 1 MiB."""
    max_image_side: int
    """The most pixels on either side of an image. A larger image is scaled down. Default: 8000, or less if a profile says so."""
    focus: str | Sequence[str]
    """Put the lines and records that contain this text first."""
    keep: str | Sequence[str]
    """Keep the lines that match, as if they were failures. The syntax is that of Rust's `regex` crate."""
    tokenizer: Literal["o200k", "chars4"]
    """How tokens are counted. Default: o200k."""
    retrieve_tool: str
    """Have notices tell the model to call the tool of this name, instead of running `schemacap retrieve`."""
    reply_tokens: int
    """The most tokens that all the results of one model reply may have. Default: none in a proxy, 30000 in a `Budget`, and for an agent a quarter of its window up to 30000."""
    reply_bytes: int
    """The most bytes that all the results of one model reply may have."""
    store: str | PathLike[str]
    """The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder."""
    store_max_age: str
    """How long an original is kept, such as 12h or 30d. Default: 7d."""
    store_max_bytes: int
    """Above this size, the oldest originals go. Default: 1 GiB."""
    no_store: bool
    """Store nothing, so that what is cut cannot be retrieved."""


class AgentOptions(TypedDict, total=False):
    """The options of the line for an agent framework."""

    profile: str | PathLike[str] | Sequence[str | PathLike[str]]
    """The providers that must load the tools: names from `schemacap profiles`, or files."""
    max_depth: int
    """The most levels that a schema may have. Default: 10, unless a profile is given."""
    count: Literal["json", "written", "containers"]
    """What counts as a level. Default: json."""
    max_schema_bytes: int
    """The most bytes that a schema may have, as compact JSON."""
    max_description_chars: int
    """The most characters in the description of a tool."""
    max_catalog_tokens: int
    """The most tokens in all names, descriptions and input schemas together."""
    cut: Literal["portable", "keep", "any", "types"]
    """What becomes of a subschema that cannot be kept whole. Default: portable."""
    hint_bytes: int
    """The most bytes for the sketch that describes a cut subschema; 0 for none. Default: 160."""
    prove: bool
    """Prove that each changed schema accepts every call that the original accepts."""
    tools: Mapping[str, ToolOptions]
    """By the name of a tool, the options for that tool alone."""
    max_result_tokens: int
    """The most tokens in a result. Default: 10000 unless a limit in bytes is given; a proxy follows its client."""
    max_result_bytes: int
    """The most bytes in a result."""
    keep: str | Sequence[str]
    """Keep the lines that match, as if they were failures. The syntax is that of Rust's `regex` crate."""
    tokenizer: Literal["o200k", "chars4"]
    """How tokens are counted. Default: o200k."""
    retrieve_tool: str
    """Have notices tell the model to call the tool of this name, instead of running `schemacap retrieve`."""
    reply_tokens: int
    """The most tokens that all the results of one model reply may have. Default: none in a proxy, 30000 in a `Budget`, and for an agent a quarter of its window up to 30000."""
    reply_bytes: int
    """The most bytes that all the results of one model reply may have."""
    policy: Literal["naive", "cap", "cap+errors", "full", "cache"]
    """How much is done to the conversation. An agent's line leaves old turns alone until its window is nearly full. Default: full."""
    window: int
    """The model's context window, in tokens. An agent's line assumes none. Default: 32000."""
    recent_turns: int
    """How many of the last turns always stay and keep their results. Default: 2."""
    drop_above: int
    """Above this percentage of the window, the oldest turns go. Default: 85."""
    elide_batch: int
    """Shorten this many turns at a time, so that a prompt cache lasts between the steps. Default: 1."""
    store: str | PathLike[str]
    """The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder."""
    store_max_age: str
    """How long an original is kept, such as 12h or 30d. Default: 7d."""
    store_max_bytes: int
    """Above this size, the oldest originals go. Default: 1 GiB."""


class ProtectOptions(TypedDict, total=False):
    """The options of `protect`."""

    profile: str | PathLike[str] | Sequence[str | PathLike[str]]
    """The providers that must load the tools: names from `schemacap profiles`, or files."""
    max_depth: int
    """The most levels that a schema may have. Default: 10, unless a profile is given."""
    count: Literal["json", "written", "containers"]
    """What counts as a level. Default: json."""
    max_schema_bytes: int
    """The most bytes that a schema may have, as compact JSON."""
    max_description_chars: int
    """The most characters in the description of a tool."""
    max_catalog_tokens: int
    """The most tokens in all names, descriptions and input schemas together."""
    only: str | Sequence[str]
    """Keep only the tools whose names match."""
    hide: str | Sequence[str]
    """Leave out the tools whose names match."""
    cut: Literal["portable", "keep", "any", "types"]
    """What becomes of a subschema that cannot be kept whole. Default: portable."""
    hint_bytes: int
    """The most bytes for the sketch that describes a cut subschema; 0 for none. Default: 160."""
    prove: bool
    """Prove that each changed schema accepts every call that the original accepts."""
    name: str
    """The server's name, which keeps this server's retrieval tool apart from those of others."""
    calls: Literal["pass", "repair", "check"]
    """What to do with a call that the original schema rejects. Default: pass."""
    no_result_cap: bool
    """Let results and output schemas pass, and add no tool."""
    cap_resources: bool
    """Also cap the text of `resources/read`."""
    log: str | PathLike[str]
    """The file that gets a JSON line for each rewritten tool, cut result and retrieval. Default: for the proxy, one in the user's cache folder."""
    tools: Mapping[str, ToolOptions]
    """By the name of a tool, the options for that tool alone."""
    max_result_tokens: int
    """The most tokens in a result. Default: 10000 unless a limit in bytes is given; a proxy follows its client."""
    max_result_bytes: int
    """The most bytes in a result."""
    max_media_bytes: int
    """The most bytes in an image, a sound or a PDF, which count toward no other limit. A larger image is scaled down. Default: 1 MiB."""
    max_image_side: int
    """The most pixels on either side of an image. A larger image is scaled down. Default: 8000, or less if a profile says so."""
    focus: str | Sequence[str]
    """Put the lines and records that contain this text first."""
    keep: str | Sequence[str]
    """Keep the lines that match, as if they were failures. The syntax is that of Rust's `regex` crate."""
    tokenizer: Literal["o200k", "chars4"]
    """How tokens are counted. Default: o200k."""
    store: str | PathLike[str]
    """The folder that keeps the originals of what is cut. Default: schemacap/store in the user's cache folder."""
    store_max_age: str
    """How long an original is kept, such as 12h or 30d. Default: 7d."""
    store_max_bytes: int
    """Above this size, the oldest originals go. Default: 1 GiB."""
    no_store: bool
    """Store nothing, so that what is cut cannot be retrieved."""


class Depths(TypedDict):
    """A depth by each count. A recursive schema has none."""

    json: int | None
    written: int | None
    containers: int | None


class Measurement(TypedDict):
    """The size of one tool's input schema."""

    source: str
    name: str
    depth: int | None
    """Null for a recursive schema."""
    bytes: int
    """The input schema as compact JSON."""
    depths: Depths


class _Finding(TypedDict):
    """The fields that are always there."""

    rule: str
    severity: Literal["error", "warning"]
    source: str
    tool: str | None
    """Null in a finding about the whole catalog."""
    pointer: str
    """A JSON Pointer into the tool's input schema."""
    line: int
    column: int
    """In characters."""
    message: str
    more: int
    """Further places in this tool that break the rule."""
    mend: str | None
    """The flags with which rewrite fixes it."""
    profiles: list[str]
    provider_error: str | None
    """The provider's own error text, where known."""


class Finding(_Finding, total=False):
    """A rule that a tool breaks, or the whole list."""

    field: Literal["outputSchema", "description"]
    """The field of the tool that `pointer` leads into. Absent for the input schema."""
    path: str
    """The place in the input schema as an author names it, such as steps[].action(Webhook).retry. Absent if no argument reaches it."""


class Report(TypedDict):
    """What `check` returns, and `schemacap check --format json` prints."""

    version: Literal[1]
    tools: list[Measurement]
    findings: list[Finding]
    skipped: int
    """Files that held no tool list."""
