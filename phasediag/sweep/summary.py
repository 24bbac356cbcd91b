"""A result in words: its grid, the count of each flag, what failed and what is missing."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import PhasediagError
from phasediag.sweep.layout import STATUS, Failure, Layout
from phasediag.sweep.results import Result
from phasediag.sweep.storage.saved_work import count_failed
from phasediag.sweep.study import Output
from phasediag.sweep.units import counted

_RUN_POINTS = 1 << 20
_MOST_LISTED = 6
_MOST_REASONS = 10


def describe_grid(path: Path, layout: Layout) -> Iterator[str]:
    config = layout.config
    yield f"{path}: study {config['study']}, {counted(layout.points, 'point')}"
    if "law" in config:
        yield f"  law: {_bare(config['law'])}"
    for name, values in layout.axes.items():
        yield f"  {name}: {_values(values)}"
    if layout.coordinates:
        yield f"  listed at each point: {', '.join(layout.coordinates)}"
    for name, value in config.get("fixed", {}).items():
        yield f"  {name} = {_bare(value)}"


def _bare(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace('"', "")


def _values(values: Array) -> str:
    if len(values) <= _MOST_LISTED or values.dtype.kind == "U":
        return ", ".join(map(str, values))
    return f"{len(values):,} values from {values[0]} to {values[-1]}"


def describe(result: Result) -> Iterator[str]:
    layout = result.layout
    yield from describe_grid(result.path, layout)
    yield f"outputs: {', '.join(result.outputs)}"
    status = _count_flags(result, STATUS)
    for output in result.outputs.values():
        if output.flags:
            yield from _table(output.name, _count_flags(result, output), layout.points)
    if status["done"] < layout.points:
        yield from _table(STATUS.name, status, layout.points)
    yield from describe_failures(layout, result.failures)
    if status["not_run"]:
        yield f"Unfinished: {counted(status['not_run'], 'point')} missing. Run the sweep again."


def _count_flags(result: Result, output: Output) -> dict[str, int]:
    counts = dict.fromkeys(output.flags, 0)
    for start in range(0, result.layout.points, _RUN_POINTS):
        values = result.read_flat(
            output.name, start, min(start + _RUN_POINTS, result.layout.points)
        )
        for value, flag in enumerate(output.flags):
            counts[flag] += int(np.count_nonzero(values == value))
    return counts


def _table(name: str, counts: dict[str, int], points: int) -> Iterator[str]:
    yield f"{name}:"
    width, digits = max(map(len, counts)), len(f"{points:,}")
    for flag, count in counts.items():
        yield f"  {flag:<{width}}  {count:>{digits},}  {count / points:6.1%}"


def describe_failures(layout: Layout, failures: list[Failure]) -> Iterator[str]:
    counts: Counter[str] = Counter()
    firsts: dict[str, int] = {}
    for start, stop, reason in failures:
        counts[reason] += stop - start
        firsts.setdefault(reason, start)
    for reason, count in counts.most_common(_MOST_REASONS):
        place = layout.locate(firsts[reason])
        yield f"{counted(count, 'point')} failed, first at {place}: {reason}"
    if len(counts) > _MOST_REASONS:
        yield f"`phasediag show --csv` gives the {len(counts) - _MOST_REASONS:,} other reasons."


def require_no_failures(failures: list[Failure]) -> None:
    if failures:
        raise PhasediagError(
            f"{counted(count_failed(failures), 'point')} failed. "
            "The next run of the sweep tries only those again."
        )
