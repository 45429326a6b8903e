"""The rows of the table, and the words in them."""

import math
from dataclasses import dataclass

from .measure import TIMEOUT_SECONDS

HEADER = "| Work | Time | Beside | Time | Result |\n|---|--:|---|--:|---|"


@dataclass(frozen=True)
class Row:
    """Times are in milliseconds. Without a `ratio`, it says how many times as long our work takes."""

    work: str
    ours: float
    beside: str
    theirs: float
    more: str = ""
    ratio: str = ""

    def __str__(self) -> str:
        ratio = self.ratio or f"{self.ours / self.theirs:.1f} times as long"
        result = "; ".join(filter(None, [ratio, self.more])) if math.isfinite(self.ours + self.theirs) else "not done"
        return f"| {self.work} | {duration(self.ours)} | {self.beside} | {duration(self.theirs)} | {result} |"


def duration(milliseconds: float) -> str:
    if math.isinf(milliseconds):
        return f"over {TIMEOUT_SECONDS} s"
    return f"{milliseconds:,.{2 if milliseconds < 10 else 1 if milliseconds < 100 else 0}f} ms"


def size(count: float) -> str:
    unit, name = (10**6, "MB") if count >= 10**6 else (10**3, "KB")
    return f"{count / unit:.{1 if count < 100 * unit else 0}f} {name}"
