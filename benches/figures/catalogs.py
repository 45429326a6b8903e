"""What rewriting does to the tools of real catalogs."""

import json
import sys
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

from calls import mistakes, valid_calls
from judge import CANNOT_JUDGE, judge
from programs import HERE, Failure, binary, print_table, read_json, rewrite, schemacap

DEPTH = 10
VARIANTS = ["", "--cut keep", "--cut types", "--count written"]


def saved(folder: Path) -> list[Path]:
    if not (files := sorted(folder.glob("*.json"))):
        raise Failure(f"{folder} has no .json files")
    return files


def read(path: Path) -> list[tuple[str, Any]]:
    """The name and the input schema of each tool."""
    try:
        return [(tool["name"], {**tool["inputSchema"]}) for tool in read_json(path)["tools"]]
    except (KeyError, TypeError) as error:
        raise Failure(f'{path} is not a catalog like {{"tools": [{{"name": …, "inputSchema": {{…}}}}]}}') from error


def strict_tools(path: Path) -> int:
    """How many tools pass `openai-strict` as the proxy advertises them."""
    profile = ["--profile", "openai-strict"]
    server = [sys.executable, str(HERE / "replay.py"), str(path)]
    proxy = [str(binary()), "proxy", "--no-config", "--no-result-cap", *profile, "--", *server]
    checked = json.loads(schemacap("check", "--format", "json", *profile, "--", *proxy, accept=(0, 1)))
    refused = {finding["tool"] for finding in checked["findings"] if finding["severity"] == "error"}
    return sum(tool["name"] not in refused for tool in checked["tools"])


def report(files: list[Path], missing: list[str], seed: int) -> list[str]:
    """Prints the figures, and gives the valid calls that a rewrite rejects."""
    if not (tools := [tool for path in files for tool in read(path)]):
        raise Failure("there are no tools to measure")
    _, entries = rewrite([schema for _, schema in tools], f"--max-depth={DEPTH}", "--prove")
    depths = [entry["before"]["depth"] for entry in entries]
    deep = [index for index, depth in enumerate(depths) if depth is None or depth > DEPTH]
    proved = [n for n in deep if entries[n]["verdict"] == "proved" and entries[n]["presentation"] == "capped"]
    print("## Catalogs\n")
    if missing:
        print(f"These figures lack {', '.join(missing)}, which could not be listed.\n")
    rows = [
        ("Catalogs", len(files)),
        ("Tools", len(tools)),
        ("Tools that pass `openai-strict` after translation", sum(map(strict_tools, files))),
        (f"Tools deeper than {DEPTH} levels", len(deep)),
        ("Their rewrites that are proved", len(proved)),
        ("Their bytes before", sum(entries[index]["before"]["bytes"] for index in deep)),
        ("Their bytes after", sum(entries[index]["after"]["bytes"] for index in deep)),
    ]
    print_table(["Figure", "Value"], rows)
    return report_losses([tools[index] for index in deep], seed) if deep else []


def report_losses(tools: list[tuple[str, Any]], seed: int) -> list[str]:
    samples = []
    for name, schema in tools:
        dice = Random(f"{seed} {name}")
        try:
            calls = valid_calls(schema, dice)
            samples.append((name, calls, mistakes(schema, calls, dice)))
        except CANNOT_JUDGE as error:
            print(f"warning: Python cannot judge the calls of `{name}`: {str(error)[:200]}", file=sys.stderr)
            samples.append((name, [], []))
    rows, narrowed = [], []
    for flags in VARIANTS:
        rewritten, _ = rewrite([schema for _, schema in tools], f"--max-depth={DEPTH}", *flags.split())
        shares, lost = [], []
        for (name, calls, wrong), accepts in zip(samples, map(judge, rewritten), strict=True):
            lost += [f"`{name}` ({flags or 'default'}) rejects {json.dumps(c)}" for c in calls if not accepts(c)]
            if wrong:
                shares.append(mean(not accepts(call) for call in wrong))
        rows.append((f"`{flags}`" if flags else "default", f"{mean(shares):.1%}" if shares else "none", len(lost)))
        narrowed += lost
    print_table([f"Flags, at {DEPTH} levels", "Mistakes still rejected", "Valid calls rejected"], rows)
    valid, invalid = sum(len(calls) for _, calls, _ in samples), sum(len(wrong) for _, _, wrong in samples)
    measured = sum(bool(wrong) for _, _, wrong in samples)
    print(f"Seed {seed} gave {valid:,} valid calls and {invalid:,} mistakes, for {measured} of {len(tools)} tools.\n")
    return narrowed
