"""Runs schemacap and other programs, reads JSON and prints tables."""

import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR") or ROOT / "target").resolve()
WORK = TARGET / "figures"


class Failure(Exception):
    """A problem that is reported without a traceback."""


def run(*command: str | Path, accept: Sequence[int] = (0,), **options: Any) -> bytes:
    """The output of a program whose exit code is one of `accept`."""
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    done = subprocess.run(command, capture_output=True, check=False, **options)
    if done.returncode not in accept:
        last = done.stderr.decode(errors="replace").strip().splitlines()[-8:]
        raise Failure("\n  ".join([f"{Path(command[0]).name} exited with {done.returncode}", *last]))
    return bytes(done.stdout)


def python_environment(home: Path, requirements: Sequence[str]) -> Path:
    """The interpreter of a virtual environment, which is made again when its requirements change."""
    python, stamp, wanted = home / "bin" / "python", home / "installed.txt", "\n".join(requirements)
    if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
        run(Path(sys.executable).resolve(), "-m", "venv", "--clear", home)
        run(python, "-m", "pip", "install", "--only-binary", ":all:", *requirements)
        stamp.write_text(wanted)
    return python


@functools.cache
def binary() -> Path:
    if named := os.environ.get("SCHEMACAP"):
        if not (found := shutil.which(named)):
            raise Failure(f"SCHEMACAP names {named}, which is not a program")
        return Path(found).resolve()
    print("building schemacap", file=sys.stderr)
    run("cargo", "build", "--release", "--locked", "--target-dir", TARGET, cwd=ROOT)
    return TARGET / "release" / "schemacap"


def schemacap(subcommand: str, *arguments: str | Path, **options: Any) -> bytes:
    return run(binary(), subcommand, "--no-config", *arguments, **options)


def rewrite(schemas: Sequence[Any], *flags: str) -> tuple[list[Any], list[Any]]:
    """Each schema after `schemacap rewrite`, and its entry in the report."""
    tools = [{"name": f"tool_{index}", "inputSchema": schema} for index, schema in enumerate(schemas)]
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        catalog = json.dumps({"tools": tools}, ensure_ascii=False).encode()
        output = schemacap("rewrite", "-", "--report", report, *flags, input=catalog, accept=(0, 1))
        return [tool["inputSchema"] for tool in json.loads(output)["tools"]], read_json(report)["tools"]


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise Failure(f"{path} is not JSON: {error}") from error


def print_table(header: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
    """A Markdown table, with a label and then figures in each row."""
    lines = ["| " + " | ".join(f"{c:,}" if isinstance(c, int) else c for c in row) + " |" for row in [header, *rows]]
    print(lines[0], "|---|" + "--:|" * (len(header) - 1), *lines[1:], sep="\n", end="\n\n", flush=True)
