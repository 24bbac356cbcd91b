"""The part of a result that one figure shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil, prod
from typing import Any

import numpy as np

from phasediag.arrays import Array, Bools, Floats, Ints
from phasediag.plot.axis import Axis
from phasediag.plot.shown import Shown, parse_shown
from phasediag.plot.style import PURPLE, VERMILION, Pair
from phasediag.sweep.layout import DONE, FAILED
from phasediag.sweep.presentation import Presentation, Role, Word
from phasediag.sweep.results import Result
from phasediag.sweep.selection import held_values
from phasediag.sweep.study import flag_dtype

ALL_FAILED, NONE_RUN = -2, -1  # in place of a flag, where no trial is done
MISSING = {ALL_FAILED: Word("failed", VERMILION), NONE_RUN: Word("not run", PURPLE)}
_MAX_ALONG, _MAX_IN_ALL = 20_000, 2_500_000  # points that are read: more than a figure resolves
_LEAST_ALONG = 100


@dataclass(frozen=True)
class View:
    """A result with some axes held at one value, and the long ones thinned."""

    result: Result
    presentation: Presentation
    index: dict[str, int | slice]
    held: dict[str, Any]
    """The value of every parameter that does not vary."""
    rows: Ints | None = None
    """With `points:`, those that are shown."""
    shown: tuple[Shown, ...] = ()
    own: dict[str, Any] = field(default_factory=dict)
    """What tells it from the other views in its figure."""
    thin: bool = True
    """Whether to skip points that a figure could not resolve."""

    @cached_property
    def axes(self) -> list[Axis]:
        """What still varies, apart from the trial. With `points:`, they share one dimension."""
        if self.rows is not None:
            columns = {name: x[self.rows] for name, x in self.result.coordinates.items()}
            return [self._axis(name, x, x) for name, x in columns.items() if name not in self.held]
        free = {n: at for n, at in self._thinned.items() if isinstance(at, slice) and n != "trial"}
        return [
            self._axis(n, self.result.axes[n][at], self.result.axes[n]) for n, at in free.items()
        ]

    def _axis(self, name: str, values: Array, whole: Array) -> Axis:
        log = self.result.layout.is_logarithmic(name, whole) and whole.min() > 0
        look, label = self.presentation.look(name), self.result.long_names[name]
        return Axis(name, values, (label == name and look.symbol) or label, look, log)

    def axis(self, name: str) -> Axis:
        return next(axis for axis in self.axes if axis.name == name)

    @property
    def trials(self) -> int:
        return self.result.axes["trial"].size if isinstance(self.index.get("trial"), slice) else 1

    @cached_property
    def _thinned(self) -> dict[str, int | slice]:
        """The index with strides, lengthened along the longest axis until few enough are read."""
        if not self.thin:
            return self.index
        free = {n: at for n, at in self.index.items() if isinstance(at, slice)}
        sizes = {n: self.result.axes[n][free[n]].size for n in free.keys() - {"trial", "point"}}
        steps = {name: ceil(sizes[name] / _MAX_ALONG) for name in sorted(sizes)}
        while self.trials * prod(sizes[n] / steps[n] for n in steps) > _MAX_IN_ALL:
            longest = max(steps, key=lambda n: sizes[n] / steps[n], default=None)
            if longest is None or sizes[longest] / steps[longest] < _LEAST_ALONG:
                break
            steps[longest] += 1
        return self.index | {n: slice(free[n].start, free[n].stop, steps[n]) for n in steps}

    def at(self, name: str, value: Any) -> "View":
        """The view with one more axis held, as a panel has it."""
        index = self.index | {name: int(np.argmax(self.result.axes[name] == value))}
        one = {name: value}
        return replace(self, index=index, held=self.held | one, own=self.own | one)

    def within(self, name: str, limits: Pair | None) -> "View":
        """The view without what lies beyond the limits of an axis, but for a point on each side."""
        if limits is None or self.rows is not None or not self.axis(name).is_numeric:
            return self
        order = np.argsort(values := self.result.axes[name])
        first, last = np.searchsorted(values[order], sorted(limits))
        first = min(max(first - 1, 0), values.size - 2)
        kept = order[first : max(last + 1, first + 2)]
        return replace(self, index=self.index | {name: slice(kept.min(), kept.max() + 1)})

    def parse(self, text: str) -> Shown:
        """An output of this result, or a condition on one."""
        fractions = self.trials > 1 and bool(self.axes)
        return parse_shown(text, self.result.outputs, self.presentation, fractions)

    def read(self, name: str) -> Array:
        """An output over the axes and, last, the trials."""
        values = self.result.read(name, tuple(self._thinned.values()))
        free = [name for name, at in self.index.items() if isinstance(at, slice)]
        values = (
            np.moveaxis(values, free.index("trial"), -1) if self.trials > 1 else values[..., None]
        )
        if self.rows is None:
            return values
        return values[self.rows] if self.axes else values[self.rows[0]]

    def values(self, shown: Shown) -> Array:
        values = self.read(shown.output)
        if shown.test:
            return shown.test(values).astype(np.int8)
        return self.flag_codes(shown)[values] if shown.flags else values

    def flag_codes(self, shown: Shown) -> Ints:
        """The place of each of the result's flags among the figure's, and last ALL_FAILED."""
        places = [shown.flags.index(flag) for flag in self.result.outputs[shown.output].flags]
        return np.array([*places, ALL_FAILED], flag_dtype(shown.flags))

    @cached_property
    def status(self) -> Array:
        return self.read("status")

    def mean(self, shown: Shown) -> tuple[Floats, Floats]:
        """The mean over the trials that are done, and its standard error."""
        values, done = self.values(shown).astype(float, copy=False), self.status == DONE
        if self.trials == 1:
            return np.where(done, values, np.nan)[..., 0], np.broadcast_to(np.nan, done.shape[:-1])
        count = done.sum(axis=-1)
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            mean = values.sum(axis=-1, where=done) / count
            squares = np.square(values - mean[..., None]).sum(axis=-1, where=done)
            return mean, np.sqrt(squares / (count * (count - 1)))

    def commonest(self, shown: Shown) -> Array:
        """The most frequent flag over the trials that are done, or why there is none."""
        values, done = self.values(shown), self.status == DONE
        if self.trials == 1:
            return self.with_missing(values[..., 0])
        counts = [((values == flag) & done).sum(axis=-1) for flag in range(len(shown.flags))]
        return self.with_missing(np.argmax(counts, axis=0))

    def with_missing(self, flags: Array | int) -> Array:
        """The flags, with ALL_FAILED or NONE_RUN where no trial is done."""
        failed = (self.status == FAILED).any(axis=-1)
        lacking = np.where(failed, np.int8(ALL_FAILED), np.int8(NONE_RUN))
        return np.where((self.status == DONE).any(axis=-1), flags, lacking)

    def _output(self, role: Role) -> str | None:
        return next(
            (n for n in self.result.outputs if self.presentation.look(n).role == role), None
        )

    @cached_property
    def unconverged(self) -> Ints:
        """How many trials at each point say that they did not converge."""
        name = self._output("convergence")
        return (
            (self.read(name) == 0).sum(axis=-1) if name else np.zeros(self.status.shape[:-1], int)
        )

    @cached_property
    def unstable(self) -> Bools:
        if (name := self._output("stability")) is None:
            return np.zeros(self.status.shape[:-1], bool)
        return self.mean(self.parse(name))[0].round(5) > 1  # 1 itself is marginal


def select(result: Result, presentation: Presentation, at: Mapping[str, object]) -> View:
    """The view in which each axis of `at` is held at its value."""
    wanted = held_values(result, at)
    held = dict(result.fixed)
    index: dict[str, int | slice] = dict.fromkeys(result.axes, slice(None))
    for name, values in result.axes.items():
        if name in wanted or (values.size == 1 and name != "point"):
            index[name] = place = int(np.argmax(values == wanted.get(name, values[0])))
            if name in wanted or name != "trial":
                held[name] = values[place].item()
    if "point" not in index:
        return View(result, presentation, index, held)

    keep = np.ones(result.axes["point"].size, dtype=bool)
    for name in wanted.keys() - {"trial"}:
        keep &= result[name] == wanted[name]
    columns = {name: values[keep] for name, values in result.coordinates.items()}
    held |= {name: x[0].item() for name, x in columns.items() if (x == x[0]).all()}
    return View(result, presentation, index | {"point": slice(None)}, held, np.flatnonzero(keep))
