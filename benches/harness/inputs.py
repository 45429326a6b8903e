"""Generated inputs. Each is the same in every run."""

import json
import random
import struct
import zlib
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

PARTS = ["basket", "catalog", "checkout", "coupon", "delivery", "ledger", "login", "payment", "refund", "stock"]


def minified(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def write_json(path: Path, value: Any) -> Path:
    path.write_text(minified(value), encoding="utf-8")
    return path


def tree(levels: int, seed: int) -> Schema:
    fields: Schema = {
        f"field_{n}": {"type": "string", "minLength": 1, "description": f"Field {n} of record {seed}."}
        for n in range(6)
    }
    if levels:
        fields["rows"] = {"type": "array", "items": tree(levels - 1, seed * 2 + 1)}
        fields["extra"] = {"anyOf": [tree(levels - 1, seed * 2), {"type": "null"}]}
    return {"type": "object", "properties": fields, "required": ["field_0"], "additionalProperties": False}


def tools() -> list[Schema]:
    return [
        {"name": f"tool_{n}", "inputSchema": tree(1 if n % 6 else 5, n), "outputSchema": tree(4, n)} for n in range(120)
    ]


def ring(length: int) -> Schema:
    """Closed objects with three fields, each a union of three of the objects that follow in the ring."""
    links = [{"$ref": f"#/$defs/D{place % length}"} for place in range(length + 5)]
    definitions = {}
    for place in range(length):
        ahead = links[place + 1 :]
        properties = {f"p{field}": {"anyOf": ahead[field : field + 3]} for field in range(3)}
        definitions[f"D{place}"] = {"type": "object", "properties": properties, "additionalProperties": False}
    return {"type": "object", "properties": {"r": links[0]}, "$defs": definitions}


def union(branches: int) -> Schema:
    """Open objects, each with a property of its own that is too deep for the default limit."""

    def holding(names: list[str], innermost: Schema) -> Schema:
        for name in reversed(names):
            innermost = {"type": "object", "properties": {name: innermost}}
        return innermost

    return holding(["u"], {"anyOf": [holding([f"p{n}", *"kkkk"], {"type": "string"}) for n in range(branches)]})


def records(size: int) -> list[dict[str, Any]]:
    """Small records of about `size` bytes in all, with a failed one now and then."""
    dice = random.Random(0)

    def record(n: int) -> dict[str, Any]:
        status = "failed" if n % 50_000 == 7_000 else dice.choice(["done", "open", "held"])
        return {"id": n, "name": f"{dice.choice(PARTS)}-{n}", "status": status, "ms": dice.randrange(900), "paid": True}

    made: list[dict[str, Any]] = []
    while size > 0:
        batch = [record(len(made) + n) for n in range(1000)]
        size -= len(minified(batch))
        made += batch
    return made


def write_log(path: Path, size: int) -> None:
    """A service's log, with timestamps, colour, identifiers and now and then a failure."""
    dice = random.Random(0)
    with path.open("w") as log:
        line = 0
        while size > 0:
            line += 1
            stamp = f"2026-01-01T{line // 60000 % 24:02}:{line // 1000 % 60:02}:{line // 20 % 60:02}.{line % 1000:03}Z"
            level = "\x1b[31mERROR\x1b[0m" if line % 5000 == 0 else "\x1b[32mINFO\x1b[0m"
            request = f"GET /{dice.choice(PARTS)}/{dice.randrange(10**5)} {dice.randrange(900)}ms"
            size -= log.write(f"{stamp} {level} {dice.choice(PARTS)} {request} trace={dice.getrandbits(64):016x}\n")


def screenshot(width: int, height: int) -> bytes:
    """A PNG of dark marks on white, in lines like those of text."""
    dice = random.Random(0)
    ink, paper = b"\x20\x20\x28", b"\xff\xff\xff"
    glyphs = [[b"".join(dice.choices([ink, paper], [1, 2], k=12)) for _ in range(16)] for _ in range(40)]
    rows: list[bytes] = []
    while len(rows) < height:
        line = dice.choices(glyphs, k=dice.randrange(width // 12))
        rows += [b"".join(glyph[y] for glyph in line) for y in range(16)] + [b""] * 12
    pixels = b"".join(b"\0" + row.ljust(width * 3, b"\xff") for row in rows[:height])

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, b"IDAT" + zlib.compress(pixels), b"IEND"]))


def conversation(turns: int) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [{"role": "user", "content": "Run the tests."}]
    for turn in range(turns):
        call = {"id": f"call_{turn}", "type": "function", "function": {"name": "test", "arguments": "{}"}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": f"case {turn} passed\n" * 50})
    return messages
