"""Times whole commands, and prints Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

KBEVAL = (sys.executable, "-m", "kbeval")
# Generated inputs are kept between runs.
SCRATCH = Path(os.environ.get("KBEVAL_BENCH_DIR", Path(__file__).parents[1] / "build" / "bench"))

# A child starts with its parent's peak memory, so a small process stands between the two.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[2:])
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
open(sys.argv[1], "w").write(f"{seconds} {peak}")
sys.exit(code)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # peak resident memory
    output: str


def run(command: Sequence[object], repeats: int = 1, keep_output: bool = True) -> Run:
    """The fastest of `repeats` runs of a command that must succeed."""
    return min((_once(command, keep_output) for _ in range(repeats)), key=lambda r: r.seconds)


def _once(command: Sequence[object], keep_output: bool) -> Run:
    with tempfile.NamedTemporaryFile("r") as usage:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, usage.name, *map(str, command)],
            stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
            text=True,
            check=True,
        )
        seconds, peak = map(float, usage.read().split())
    return Run(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), done.stdout or "")


def seconds(work, repeats: int = 1) -> float:
    """The fastest of `repeats` calls in this process."""
    taken = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return min(taken)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
