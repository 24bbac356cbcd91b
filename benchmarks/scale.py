"""A hundred million points, and two workers against one. It needs 11 GB of temporary disk."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import PHASEDIAG, Row, peak_memory, side_by_side
from benchmarks.sweeps import Bench, plane
from phasediag.sweep.config.loading import load_sweep
from phasediag.sweep.run.progress import Progress
from phasediag.sweep.run.runner import Run
from phasediag.sweep.storage.output import Store
from phasediag.sweep.study import Block, Catalogue, Number, Output, Study

TITLE = "Scale"


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        bench = Bench(folder)
        yield from _large(bench)
        yield _two_workers(bench.folder)


def _large(bench: Bench) -> Iterator[Row]:
    smaller, _, _ = _sweep(bench, 1000)
    seconds, memory, files = _sweep(bench, 10_000)
    yield Row("`sweep`, 10⁸ points, a point", seconds / 1e8, "10⁷ points", smaller / 1e7, 1.3)
    yield Row("`sweep`, 10⁸ points, memory", memory, "the limit", 500, 1, "MB")
    yield Row("`sweep`, 10⁸ points, most files", files, "the limit", 1000, 1, "files")
    for command in ("plot", "show"):
        memory = peak_memory([*PHASEDIAG, command, "10000.h5"], bench.folder)
        yield Row(f"`{command}`, 10⁸ points, memory", memory, "the limit", 500, 1, "MB")


def _sweep(bench: Bench, rhos: int) -> tuple[float, float, int]:
    """The time, the peak memory and the most files at any moment."""
    bench.configure(plane(rhos, 10_000))
    command = [*PHASEDIAG, "sweep", "config.yaml", "-o", f"{rhos}.h5"]
    files = 0
    with ThreadPoolExecutor(1) as pool:
        began = time.perf_counter()
        memory = pool.submit(peak_memory, command, bench.folder)
        while not memory.done():
            files = max(files, len(list(bench.folder.glob(f"{rhos}.h5.parts/*"))))
            time.sleep(0.05)
        return time.perf_counter() - began, memory.result(), files


def _slow_point(block: Block) -> dict[str, np.ndarray]:
    """A fixed amount of arithmetic in short NumPy calls, as in a solver's loop."""
    y = np.linspace(0, 1, 400) + block["x"]
    for _ in range(170_000):
        np.cos(y, out=y)
    return {"y": y[:1]}


def _two_workers(folder: Path) -> Row:
    study = Study((Number("x", "x"),), (Output("y", "y"),), _slow_point, 1, prefer="processes")
    sweep = load_sweep({"grid": {"x": range(40)}}, Catalogue(("slow",), (), lambda *_: study))
    store = Store(folder / "slow.h5", sweep)

    def sweep_on(workers: int) -> None:
        Run(sweep, store, Progress(quiet=True), workers, force=True).execute()

    two, one = side_by_side(lambda: sweep_on(2), lambda: sweep_on(1), repeats=2)
    return Row("40 slow points, two workers", two, "one worker", one, 1 / 1.8)
