"""Timing two things side by side, and the table row that compares them."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

PHASEDIAG = [sys.executable, "-m", "phasediag"]


@dataclass(frozen=True)
class Row:
    """A measurement beside its floor or peer. `at_most` is the target for ours / theirs."""

    what: str
    ours: float
    beside: str
    theirs: float
    at_most: float | None = None
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.ours / self.theirs
        target = ""
        if self.at_most is not None:
            target = f"{_ratio(self.at_most)}: {'met' if ratio <= self.at_most else 'MISSED'}"
        ours, theirs = (_quantity(value, self.unit) for value in (self.ours, self.theirs))
        return f"| {self.what} | {ours} | {self.beside} | {theirs} | {_ratio(ratio)} | {target} |"


HEADER = "| what | phasediag | beside | | ratio | target |\n|---|--:|---|--:|--:|---|"


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def _ratio(ratio: float) -> str:
    return f"{_figure(ratio)}" if ratio > 0.6 else f"1/{_figure(1 / ratio)}"


def _quantity(value: float, unit: str) -> str:
    if unit != "s":
        return f"{_figure(value)} {unit}"
    for scale, name in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")):
        if value >= scale:
            return f"{_figure(value / scale)} {name}"
    return f"{_figure(value * 1e9)} ns"


def span(start: float, stop: float, num: int) -> dict[str, float]:
    """An axis of a config."""
    return {"start": start, "stop": stop, "num": num}


def side_by_side(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """The best wall time of each job. They take turns, so that drift hits them alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for i, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[i] = min(best[i], time.perf_counter() - start)
    return best


def run(command: Sequence[str | Path], cwd: Path) -> None:
    """Run a command that must succeed."""
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr.decode()}")


# A child starts with its parent's peak, so a small process stands between.
_MEASURE = """import pathlib, resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
pathlib.Path("peak").write_text(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
"""


def peak_memory(command: Sequence[str | Path], cwd: Path) -> float:
    """Run a command, and return the peak memory of its largest process in MB."""
    run([sys.executable, "-c", _MEASURE, *command], cwd)
    return int((cwd / "peak").read_text()) * 1024 / 1e6
