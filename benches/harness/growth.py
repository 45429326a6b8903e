"""`rewrite` on schemas that are recursive or very wide, beside `check` with the same flags."""

import json
import math
from collections.abc import Iterator

from . import inputs
from .measure import Command, medians, output, peak_bytes
from .setup import Bench
from .table import Row, size

ROUNDS = 5


def rewriting(bench: Bench, name: str, schema: inputs.Schema, flags: str = "") -> Row:
    catalog = inputs.write_json(bench.scratch / "catalog.json", {"tools": [{"name": "tool", "inputSchema": schema}]})
    rewrite: Command = [bench.schemacap, "rewrite", *flags.split(), catalog]
    check: Command = [bench.schemacap, "check", "--format", "json", *flags.split(), catalog]
    ours, theirs = medians([rewrite, check], bench.scratch, ROUNDS)
    more = ""
    if math.isfinite(ours):
        before, after = catalog.stat().st_size, len(output(rewrite, bench.scratch))
        more = f"{size(before)} to {size(after)}; {size(peak_bytes(rewrite, bench.scratch))} of memory"
    return Row(f"`{f'rewrite {flags}'.strip()}`, {name}", ours, "`check`", theirs, more)


def rows(bench: Bench) -> Iterator[Row]:
    vega_lite = json.loads(bench.npm_file("vega-lite", "6.4.3", "build/vega-lite-schema.json"))
    renovate = json.loads(bench.npm_file("renovate", "44.115.4", "renovate-schema.json"))
    yield rewriting(bench, "Vega-Lite", vega_lite)
    yield rewriting(bench, "Vega-Lite", vega_lite, "--profile moonshot")
    yield rewriting(bench, "Renovate", renovate)
    yield rewriting(bench, "a ring of 14", inputs.ring(14), "--profile meta")
    narrow, wide = (rewriting(bench, f"a union of {n:,}", inputs.union(n)) for n in (1000, 10_000))
    yield from (wide, Row(wide.work, wide.ours, "a union of 1,000", narrow.ours))
