"""The time and the memory of whole commands."""

import math
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

Command = Sequence[str | Path]

TIMEOUT_SECONDS = 15


def once(command: Command, folder: Path) -> float:
    """Milliseconds, or infinity if it had to be ended."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        # `wait` with a timeout polls, which would round the time up.
        signal.signal(signal.SIGALRM, lambda *_: process.kill())
        signal.alarm(TIMEOUT_SECONDS)
        status = process.wait()
        signal.alarm(0)
    seconds = time.perf_counter() - start
    if seconds >= TIMEOUT_SECONDS:
        return math.inf
    if status not in (0, 1):
        raise SystemExit(f"{' '.join(map(str, command))} exited {status}")
    return seconds * 1000


def medians(commands: Sequence[Command], folder: Path, rounds: int) -> list[float]:
    """They take turns, so that a busy moment costs all alike. One that had to be ended is not run again."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, samples in zip(commands, times, strict=True):
            samples.append(math.inf if math.inf in samples else once(command, folder))
    return [statistics.median(samples) for samples in times]


def peak_bytes(command: Command, folder: Path) -> int:
    """Measured by a fresh interpreter, since a child's peak starts from its parent's size."""
    probe = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-S", "-c", probe, *command], cwd=folder))
    return peak if sys.platform == "darwin" else peak * 1024


def output(command: Command, folder: Path) -> bytes:
    return subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
