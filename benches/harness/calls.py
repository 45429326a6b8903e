"""Calls through the proxy, as `proxy.mjs` times them."""

import json
import subprocess
from collections.abc import Iterator

from .measure import Command
from .setup import Bench
from .table import Row, size

TIMEOUT_SECONDS = 120
WORK = {
    "bytes": "a proxied call, {}, limit in bytes",
    "tokens": "a proxied call, {}, limit in tokens",
    "checked": "a checked call, {}",
    "piped": "a call through `cat`, {}",
}


def rows(bench: Bench) -> Iterator[Row]:
    command: Command = ["node", bench.node_script("proxy.mjs"), bench.schemacap, bench.scratch / "store"]
    measured = json.loads(subprocess.check_output(command, cwd=bench.scratch, timeout=TIMEOUT_SECONDS))
    for result, took in measured["steady"].items():
        for way in filter(took.__contains__, WORK):
            yield Row(WORK[way].format(result), took[way], "a direct call", took["direct"])
    first = measured["first"]
    memory = f"{size(first['privateBytes'])} of private memory" if first["privateBytes"] else ""
    ratio = f"{first['tokens'] - first['direct']:.1f} ms more"
    yield Row(
        "a proxy's first result over the token limit", first["tokens"], "a direct call", first["direct"], memory, ratio
    )
