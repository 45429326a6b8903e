"""How many of the critical lines of CI logs a preview keeps."""

import gzip
import re
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from programs import Failure, print_table, read_json, schemacap

LIMITS = [1000, 4000]
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# The weights of previews were chosen on these cases of LogDx-CI.
TUNED_ON = {
    "airflow-precommit-tsc-middle-v2-001",
    "cargo-tokio-001",
    "cpython-tcl-windows-matrix-v2-001",
    "jest-nextjs-001",
    "lint-react-001",
    "moby-buildx-bake-v2-001",
    "mypy-pandas-001",
    "numpy-pytest-segfault-argsort-v2-001",
    "pip-pytest-network-github-v2-001",
    "pnpm-jest-config-v2-001",
    "pytest-pandas-001",
    "pytest-sklearn-stress-001",
    "pytest-sklearn-stress-002",
    "rust-compiletest-wasm-exceptions-asm-v2-001",
}


@dataclass(frozen=True)
class Case:
    """A log, and for each of its critical lines the spellings of which one must be kept."""

    name: str
    log: bytes
    signals: list[list[str]]


def plain(log: bytes) -> str:
    return COLOUR.sub("", log.decode(errors="replace"))


def upstream_signals(labels: Path) -> list[list[str]]:
    signals = []
    for signal in read_json(labels)["required_signals"]:
        if signal["importance"] == "critical":
            spellings = filter(None, [signal.get("value"), signal.get("file"), *signal.get("aliases", [])])
            # Any text would contain a bare exit code.
            signals.append([f"exit code {text}" if text.isdigit() else text for text in spellings])
    return signals


def read_case(path: Path) -> Case:
    try:
        if path.name == "raw.log":
            name, log = path.parent.name, path.read_bytes()
            signals = upstream_signals(path.with_name("ground_truth.json"))
        else:
            name, log = path.name.removesuffix(".log.gz"), gzip.decompress(path.read_bytes())
            signals = read_json(path.with_name(f"{name}.json"))["signals"]
        if not all(isinstance(signal, list) for signal in signals):
            raise TypeError("each signal must be a list of strings")
        text = plain(log)
        present = ([spelling for spelling in signal if spelling in text] for signal in signals)
        return Case(name, log, [signal for signal in present if signal])
    except (AttributeError, KeyError, TypeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise Failure(f"{path} or its labels cannot be read: {error!r}") from error


def read(folder: Path) -> list[Case]:
    if not (paths := sorted([*folder.glob("cases/**/raw.log"), *folder.glob("*.log.gz")])):
        raise Failure(f"{folder} has neither cases/**/raw.log, as LogDx does, nor NAME.log.gz with NAME.json")
    if not (cases := [case for case in map(read_case, paths) if case.signals]):
        raise Failure(f"no log in {folder} contains any of its critical lines")
    return cases


def recall(case: Case, tokens: int) -> float:
    # The notice of a stored result takes its share of the limit, so there must be a store.
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["--text", f"--max-result-tokens={tokens}", "--store=store"]
        preview = plain(schemacap("cap", *flags, input=case.log, cwd=scratch))
    return mean(any(spelling in preview for spelling in signal) for signal in case.signals)


def report(cases: list[Case]) -> None:
    parts = {
        "used to choose the weights": [case for case in cases if case.name in TUNED_ON],
        "not used for that": [case for case in cases if case.name not in TUNED_ON],
    }
    rows = [
        [f"{len(part)} {label}", *(f"{mean(recall(case, limit) for case in part):.1%}" for limit in LIMITS)]
        for label, part in parts.items()
        if part
    ]
    print("## Logs\n")
    print_table(["Logs", *(f"Critical lines kept in {limit:,} tokens" for limit in LIMITS)], rows)
