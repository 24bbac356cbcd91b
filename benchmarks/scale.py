"""A hundred million points. It needs 11 GB of temporary disk."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory

from benchmarks.harness import PHASEDIAG, Row, peak_memory
from benchmarks.sweeps import Bench, plane

TITLE = "Scale"


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        bench = Bench(folder)
        yield from _large(bench)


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
