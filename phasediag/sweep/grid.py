"""A study on a grid: which points there are, and what the study says of them before it runs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.sweep.config.values import within
from phasediag.sweep.layout import Layout
from phasediag.sweep.study import Block, Study

MAX_POINTS = 10**10
MAX_BLOCKS = 10**7

_FEWEST_BLOCKS = 8  # so that a small sweep can still be shared out
_SURVEY_POINTS = 65_536
_OWN_AXES = {"point": "index of the point", "trial": "index of the trial"}
_RESERVED = {*_OWN_AXES, "seed", "status", "failure", "failures"}


@dataclass(frozen=True)
class Sweep:
    """All that a config means."""

    source: str
    study: Study
    layout: Layout
    constants: dict[str, Array]
    """Each parameter that does not vary, as an array of one value."""

    def points(self, start: int, stop: int) -> Block:
        """A run of points along the flattened grid, as the study takes them."""
        varying = self.layout.values(start, stop)
        varying.pop("point", None)
        return varying | {name: one.repeat(stop - start) for name, one in self.constants.items()}

    def _survey(self) -> Iterator[Block]:
        """Every point, in bounded runs of whole blocks."""
        layout = self.layout
        step = layout.block_points * max(1, _SURVEY_POINTS // layout.block_points)
        for start in range(0, layout.points, step):
            yield self.points(start, min(start + step, layout.points))

    def check(self) -> None:
        if self.study.check:
            with within(self.source):
                for points in self._survey():
                    self.study.check(points)

    def memory(self) -> float:
        """Bytes that a worker needs for the largest point, or 0 if the study does not say."""
        return max(map(self.study.memory, self._survey())) if self.study.memory else 0.0

    def block_costs(self) -> Array:
        """The relative time of each block."""
        if not self.study.cost:
            return np.ones(self.layout.blocks)
        size = self.layout.block_points
        costs = (np.asarray(self.study.cost(points), float) for points in self._survey())
        return np.concatenate([np.add.reduceat(c, np.arange(0, len(c), size)) for c in costs])


def build_sweep(
    source: str, study: Study, config: str, axes: dict[str, Array], coordinates: dict[str, Array]
) -> Sweep:
    outputs = {output.name: output for output in study.outputs}
    long_names = {parameter.name: parameter.long_name for parameter in study.parameters}
    for name in long_names:
        if name in _RESERVED or name in outputs:
            raise InputError(f"law: a result uses the name '{name}'. Rename that parameter.")
    long_names |= _OWN_AXES | {name: output.long_name for name, output in outputs.items()}
    layout = Layout(
        config, axes, coordinates, long_names, outputs, study.block_points, study.presentation
    )
    limit = min(MAX_POINTS, MAX_BLOCKS * study.block_points)
    if layout.points > limit:
        raise InputError(
            f"the grid has {layout.points:,} points, and the limit for this study is {limit:,}. "
            "Use fewer values, or several sweeps."
        )
    size = min(study.block_points, max(study.min_block_points, layout.points // _FEWEST_BLOCKS))
    return Sweep(source, study, replace(layout, block_points=size), _constants(study, layout))


def _constants(study: Study, layout: Layout) -> dict[str, Array]:
    values: dict[str, Any] = {parameter.name: np.nan for parameter in study.parameters}
    values |= layout.config.get("fixed", {})
    if study.random:
        values |= {"trial": 0, "seed": layout.config["seed"]}
    varying = layout.axes | layout.coordinates
    return {name: _single(value) for name, value in values.items() if name not in varying}


def _single(value: Any) -> Array:
    if isinstance(value, list):
        return np.fromiter([tuple(map(tuple, value))], object)
    return np.array([value])
