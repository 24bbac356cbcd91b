"""The best saved copy of each block, among the parts and the result file."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from phasediag.arrays import Array
from phasediag.sweep.layout import Failure, Layout
from phasediag.sweep.storage import checkpoint_format as parts
from phasediag.sweep.storage.checkpoint_folder import Folder
from phasediag.sweep.storage.result_reader import ResultFile

_MISSING, _IN_RESULT = -1, -2


def count_failed(failures: list[Failure]) -> int:
    return sum(failure.stop - failure.start for failure in failures)


class Saved:
    """What is on the disk at one moment. Of two copies, the one with fewer failures wins."""

    def __init__(self, layout: Layout, files: list[Path], result: ResultFile | None) -> None:
        self.layout = layout
        self._result = result
        self._parts = files
        self._source = np.full(layout.blocks, _IN_RESULT if result else _MISSING, np.int32)
        self._place = np.zeros((layout.blocks, 2), np.int64)  # offset and checksum
        self.failures_by_block: dict[int, list[Failure]] = {}
        for failure in result.failures if result else ():
            block = failure.start // layout.block_points
            self.failures_by_block.setdefault(block, []).append(failure)
        for number, path in enumerate(self._parts):
            with suppress(FileNotFoundError):
                for block, offset, checksum, failures in parts.scan(path, layout):
                    if self._improves(block, failures):
                        self._source[block], self._place[block] = number, (offset, checksum)
                        self.failures_by_block.pop(block, None)
                        if failures:
                            self.failures_by_block[block] = failures

    def _improves(self, block: int, failures: list[Failure]) -> bool:
        known = self.failures_by_block.get(block, [])
        return self._source[block] == _MISSING or count_failed(failures) <= count_failed(known)

    @property
    def missing(self) -> Array:
        """For each block, whether it has not been run."""
        return self._source == _MISSING

    @property
    def unfinished(self) -> Array:
        """For each block, whether it has not been run or has failed points."""
        unfinished = self.missing
        unfinished[list(self.failures_by_block)] = True
        return unfinished

    @property
    def failures(self) -> list[Failure]:
        return sorted(item for items in self.failures_by_block.values() for item in items)

    @property
    def is_finished(self) -> bool:
        """Whether the result file itself has every point done."""
        return self._result is not None and not self._result.failures

    def failures_in(self, blocks: Array) -> list[Failure]:
        return [f for f in self.failures if blocks[f.start // self.layout.block_points]]

    def points_left(self, blocks: Array) -> int:
        """How many points of the blocks marked true are missing or failed."""
        return self.layout.points_in(blocks & self.missing) + count_failed(self.failures_in(blocks))

    def load(self, block: int) -> dict[str, Array]:
        """All the columns of a block that has been run."""
        start, stop = self.layout.span(block)
        if self._result and self._source[block] == _IN_RESULT:
            return {name: self._result.read(name, start, stop) for name in self.layout.columns}
        offset, checksum = self._place[block].tolist()
        path = self._parts[self._source[block]]
        return parts.read_columns(path, self.layout, offset, checksum, stop - start)

    def read(self, name: str, start: int, stop: int) -> Array:
        """A column at a run of points, blank where they have not been run."""
        layout = self.layout
        values = (
            self._result.read(name, start, stop)
            if self._result
            else layout.blank(name, stop - start)
        )
        blocks = np.arange(start // layout.block_points, (stop - 1) // layout.block_points + 1)
        for block in blocks[self._source[blocks] >= 0].tolist():
            first, last = layout.span(block)
            low, high = max(first, start), min(last, stop)
            path, offset = self._parts[self._source[block]], int(self._place[block, 0])
            piece = values[low - start : high - start]
            parts.read_piece(path, layout, offset, last - first, name, low - first, piece)
        return values

    def close(self) -> None:
        if self._result:
            self._result.close()


def find_saved(output: Path, layout: Layout) -> Saved:
    """The result file counts only if it is of this sweep, and the sweep was not started again."""
    folder = Folder(output, layout.fingerprint)
    result = ResultFile(output) if output.exists() and not folder.restart.exists() else None
    if result and result.layout.fingerprint != layout.fingerprint:
        result.close()
        result = None
    return Saved(layout, folder.files("part"), result)
