"""`cap`, `retrieve` and `compact` on very large inputs."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from . import inputs
from .measure import Command, medians, output, peak_bytes
from .setup import Bench, built_bare_parse
from .table import Row, size

ROUNDS = 3
JSON_BYTES = 32 * 10**6


def memory(bench: Bench, command: Command, input_bytes: int) -> str:
    peak = peak_bytes(command, bench.scratch)
    return f"{size(peak)} of memory, {peak / input_bytes:.1f} times the input"


def log_rows(bench: Bench) -> Iterator[Row]:
    log = bench.scratch / "large.log"
    inputs.write_log(log, 10**8)
    cap: Command = [bench.schemacap, "cap", "--text", "--store", "store", log]
    ours, theirs = medians([cap, ["gzip", "-1", "-c", log]], bench.scratch, ROUNDS)
    yield Row("`cap`, 100 MB of log", ours, "`gzip -1`", theirs, memory(bench, cap, log.stat().st_size))


def results() -> Iterator[tuple[str, Any]]:
    """Each has about JSON_BYTES. JSON in a string grows by a fifth, as its quotes are escaped."""

    def in_text(data: Any) -> dict[str, Any]:
        return {"content": [{"type": "text", "text": inputs.minified(data)}]}

    yield "records", inputs.records(JSON_BYTES)
    yield "records in a text block", in_text(inputs.records(JSON_BYTES * 10 // 12))
    data = {"rows": inputs.records(JSON_BYTES * 10 // 22)}
    yield "records as text and as `structuredContent`", in_text(data) | {"structuredContent": data}


def json_rows(bench: Bench) -> Iterator[Row]:
    bare_parse = built_bare_parse()
    for name, result in results():
        file = inputs.write_json(bench.scratch / "result.json", result)
        cap: Command = [bench.schemacap, "cap", "--store", "store", file]
        reference = re.findall(r"offload://\w+", output(cap, bench.scratch).decode())[0]
        grep: Command = [bench.schemacap, "retrieve", "--store", "store", "--grep", "failed", reference]
        *times, theirs = medians([cap, grep, [bare_parse, file]], bench.scratch, ROUNDS)
        for work, command, ours in zip(["cap", "retrieve --grep"], [cap, grep], times, strict=True):
            peak = memory(bench, command, file.stat().st_size)
            yield Row(f"`{work}`, {JSON_BYTES // 10**6} MB of {name}", ours, "a bare serde_json parse", theirs, peak)


def image_rows(bench: Bench) -> Iterator[Row]:
    data = base64.b64encode(inputs.screenshot(3840, 2160)).decode()
    result = {"content": [{"type": "image", "mimeType": "image/png", "data": data}]}
    cap: Command = [bench.schemacap, "cap", "--store", "store", inputs.write_json(bench.scratch / "image.json", result)]
    scaled, whole = medians([[*cap, "--max-image-side", "2000"], cap], bench.scratch, ROUNDS)
    work = "`cap`, a 4K screenshot scaled to 2,000 pixels"
    yield Row(work, scaled, "passing it whole", whole, ratio=f"{scaled - whole:.0f} ms more")


def compact_rows(bench: Bench) -> Iterator[Row]:
    logs = [inputs.write_json(bench.scratch / f"{turns}.json", inputs.conversation(turns)) for turns in (2000, 20000)]
    replays: list[Command] = [[bench.schemacap, "compact", "--replay", "--tokenizer", "chars4", log] for log in logs]
    short, long = medians(replays, bench.scratch, ROUNDS)
    yield Row("`compact --replay`, 20,000 turns", long, "2,000 turns", short)
