"""`Budget`, `compact` and `repair`, and values that are not plain JSON."""

import asyncio
import base64
import dataclasses
import inspect
import json
import os
import re
import subprocess
from datetime import date, datetime, timezone
from decimal import Decimal

import pydantic
import pytest

import schemacap

LOG = "".join(f"case {n} gave the coupon {n * 7919 % 10007}\n" for n in range(3000))
MESSAGES = [{"role": "user", "content": [{"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}}]}] + [
    message
    for n in range(4)
    for message in (
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": str(n), "name": "test", "input": {}}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": str(n), "content": [{"text": LOG}]}}]},
    )
]


class Invoice(pydantic.BaseModel):
    issued: datetime
    payer: str | None


@dataclasses.dataclass
class Payment:
    amounts: dict[date, Decimal]


INVOICE = Invoice(issued=datetime(2026, 1, 2, tzinfo=timezone.utc), payer=None)
PAYMENT = Payment({date(2026, 1, 2): Decimal("1.50")})


def reference(value):
    return re.search(r"offload://\w+", json.dumps(value))[0]


def test_calls_share_a_budget_until_it_is_reset():
    budget = schemacap.Budget(reply_bytes=15_000)

    @budget.wrap
    async def read(n: int) -> str:
        """Reads a log."""
        await asyncio.sleep(0)
        return f"run {n}\n{LOG}"

    async def reply():
        budget.reset()
        return await asyncio.gather(*map(read, range(15)))

    for _ in range(2):
        results = asyncio.run(reply())
        assert 7000 < len("".join(results)) <= 15_000
    assert (read.__name__, read.__doc__, str(inspect.signature(read))) == ("read", "Reads a log.", "(n: int) -> str")
    assert budget.retrieve_tool["name"] in results[0]
    assert "case 1137 " in budget.retrieve({"ref": reference(results[0]), "grep": "case 1137 "})


def test_a_call_that_fails_gives_its_share_back():
    budget = schemacap.Budget(reply_bytes=4000)
    with pytest.raises(ZeroDivisionError):
        budget.wrap(lambda: 1 / 0)()
    assert budget.wrap(lambda: LOG[:3900])() == LOG[:3900]


@pytest.mark.parametrize("value", [INVOICE, PAYMENT, (1, 2), {1, 2}, b"bytes", object()])
def test_a_result_that_fits_is_returned_itself(value):
    assert schemacap.cap(value) is value


def test_a_result_is_cut_as_its_own_library_writes_it_or_refused_by_name():
    whole = json.loads(schemacap.retrieve(reference(schemacap.cap([INVOICE, PAYMENT] * 99, max_result_bytes=900))))
    assert whole[:2] == [{"issued": "2026-01-02T00:00:00Z", "payer": None}, {"amounts": {"2026-01-02": "1.50"}}]
    with pytest.raises(TypeError, match="generator"):
        schemacap.cap(n for n in range(3))
    with pytest.raises(TypeError, match="type object"):
        schemacap.cap([object(), LOG], max_result_bytes=900)


def test_a_view_is_the_commands_and_keeps_the_callers_own_messages():
    view = schemacap.compact({"messages": MESSAGES}, window=4000)["messages"]
    assert view[0] is MESSAGES[0]
    log = json.dumps(MESSAGES[1:])
    printed = subprocess.run(
        [os.environ["SCHEMACAP"], "compact"], input=log, capture_output=True, text=True, check=True
    )
    assert view[1:] == json.loads(printed.stdout)


def test_a_call_is_repaired_or_refused():
    class Search(pydantic.BaseModel):
        limit: int = pydantic.Field(le=50)

    assert schemacap.repair({"limit": "8"}, Search) == {"limit": 8}
    with pytest.raises(ValueError, match="/limit"):
        schemacap.repair({"limit": 80}, Search.model_json_schema())
    with pytest.raises(ValueError, match="/size"):
        schemacap.repair({"size": "1e999"}, {"properties": {"size": {"type": "number"}}})


def test_a_budget_leaves_images_whole_and_cuts_the_text_beside_them():
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(bytes(range(256)) * 400).decode()}
    wrap = schemacap.Budget().wrap
    for whole in (image, [{"type": "text", "text": "The page."}, image]):
        assert wrap(lambda result: result)(whole) is whole
    text, kept = wrap(lambda: [image, {"type": "text", "text": LOG}])()
    assert (text["type"], kept) == ("text", image)
    assert schemacap.retrieve(reference(text)) == LOG
    listing = [{"type": "file", "url": f"https://example.com/{n}"} for n in range(5000)]
    assert len(wrap(lambda: listing)()) < len(listing)


def test_a_field_that_pydantic_excludes_is_neither_shown_nor_stored():
    @pydantic.dataclasses.dataclass
    class Account:
        log: str
        password: str = pydantic.Field(exclude=True, default="secret")

    assert json.loads(schemacap.retrieve(reference(schemacap.cap(Account(LOG))))) == {"log": LOG}


def test_a_small_model_that_pydantic_cannot_dump_is_returned_itself():
    class Upload(pydantic.BaseModel):
        data: bytes

    upload = Upload(data=b"\xff")
    assert schemacap.cap(upload) is upload
