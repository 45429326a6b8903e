"""`check` and `rewrite` on a catalog and on ten copies of it, and what any run of the binary costs."""

import json
from collections.abc import Iterator
from pathlib import Path

from . import inputs
from .measure import Command, medians, peak_bytes
from .setup import ROOT, SCHEMALINT_VERSION, Bench
from .table import Row, size

ROUNDS = 21


def lay_out(tools: list[inputs.Schema], copies: int, folder: Path) -> tuple[Path, Path]:
    """A minified catalog, and a folder with one of its input schemas in each file."""
    many = [{**tool, "name": f"{tool['name']}_{copy}"} for copy in range(copies) for tool in tools]
    schemas = folder / f"schemas-{copies}"
    schemas.mkdir()
    for index, tool in enumerate(many):
        inputs.write_json(schemas / f"{index}.json", tool["inputSchema"])
    return inputs.write_json(folder / f"catalog-{copies}.json", {"tools": many}), schemas


def rows(bench: Bench) -> Iterator[Row]:
    tools = json.loads(bench.catalog.read_bytes())["tools"] if bench.catalog else inputs.tools()
    schemalint = bench.schemalint()
    commands: dict[tuple[str, int], Command] = {}
    for copies in (1, 10):
        catalog, schemas = lay_out(tools, copies, bench.scratch)
        commands["check", copies] = [bench.schemacap, "check", "--format", "json", catalog]
        commands["rewrite", copies] = [bench.schemacap, "rewrite", catalog]
        profile = "openai.so.2026-04-30"
        commands["lint", copies] = [schemalint, "check", "--profile", profile, "--format", "json", schemas]
    took = dict(zip(commands, medians(list(commands.values()), bench.scratch, ROUNDS), strict=True))

    for copies in (1, 10):
        check, lint, count = took["check", copies], took["lint", copies], f"{len(tools) * copies:,} tools"
        peer = f"schemalint {SCHEMALINT_VERSION}"
        yield Row(f"`check`, {count}", check, peer, lint, ratio=f"{lint / check:.1f} times as fast")
        yield Row(f"`rewrite`, {count}", took["rewrite", copies], "`check`", check)
    for name in ("check", "rewrite"):
        peak = f"{size(peak_bytes(commands[name, 10], bench.scratch))} of memory"
        yield Row(f"`{name}`, {len(tools) * 10:,} tools", took[name, 10], f"{len(tools):,} tools", took[name, 1], peak)


def binary_rows(bench: Bench) -> Iterator[Row]:
    check: Command = [bench.schemacap, "check", ROOT / "schemas" / "catalog.json"]
    small, version, true = medians([check, [bench.schemacap, "--version"], ["true"]], bench.scratch, ROUNDS)
    yield Row("`check`, 4 tools", small, "`--version`", version, ratio=f"{small - version:.1f} ms more")
    binary = f"the binary has {size(bench.schemacap.stat().st_size)}"
    yield Row("`--version`", version, "`true`", true, binary, ratio=f"{version - true:.1f} ms more")
