"""The part of a result that one figure shows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array, Floats, Ints
from phasediag.errors import InputError, unknown
from phasediag.plot.labels import settings, typeset
from phasediag.sweep.config.names import canonical
from phasediag.sweep.layout import DONE, FAILED, NOT_RUN
from phasediag.sweep.results import Result

_MAX_ALONG, _MAX_IN_ALL = 20_000, 2_500_000  # points that are read: more than a figure resolves


class Axis(NamedTuple):
    name: str
    values: Array
    label: str
    log: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind in "fi"

    @property
    def positions(self) -> Array:
        """Where the values are drawn. Words stand one apart, in the order of their first use."""
        if self.is_numeric:
            return self.values
        words = list(dict.fromkeys(self.values))
        return np.array([words.index(word) for word in self.values])


@dataclass(frozen=True)
class View:
    """A result with some axes held at one value, and the long ones thinned."""

    result: Result
    index: dict[str, int | slice]
    held: dict[str, Any]
    rows: Ints | None = None
    """With `points:`, those that are shown."""

    @cached_property
    def axes(self) -> list[Axis]:
        """What still varies, apart from the trial. With `points:`, they share one dimension."""
        if self.rows is not None:
            columns = {name: x[self.rows] for name, x in self.result.coordinates.items()}
            return [self._axis(name, x) for name, x in columns.items() if name not in self.held]
        free = {name: at for name, at in self.index.items() if isinstance(at, slice)}
        return [self._axis(n, self.result.axes[n][at]) for n, at in free.items() if n != "trial"]

    def _axis(self, name: str, values: Array) -> Axis:
        axis = Axis(name, values, typeset(self.result.long_names[name]))
        if not axis.is_numeric or values.size < 3 or values.min() <= 0:
            return axis
        steps = np.diff(np.log(np.sort(values)))
        geometric = steps.max() < 1.5 * steps.min() and values.max() >= 8 * values.min()
        given = self.result.config.get("grid", {}).get(name)
        return axis._replace(
            log=given.get("scale") == "log" if isinstance(given, dict) else geometric
        )

    def at(self, axis: Axis, place: int) -> "View":
        """The view with one more axis held."""
        step = getattr(self.index[axis.name], "step", 1) or 1
        held = self.held | {axis.name: axis.values[place].item()}
        return replace(self, index=self.index | {axis.name: place * step}, held=held)

    def read(self, name: str) -> Array:
        """An output over the axes and, last, the trials."""
        values = self.result.read(name, tuple(self.index.values()))
        values = values if isinstance(self.index.get("trial"), slice) else values[..., None]
        return values if self.rows is None else values[self.rows]

    @cached_property
    def status(self) -> Array:
        return self.read("status")

    def mean(self, name: str) -> tuple[Floats, Floats]:
        """The mean over the trials that are done, and its standard error."""
        values, done = self.read(name).astype(float, copy=False), self.status == DONE
        if values.shape[-1] == 1:
            return np.where(done, values, np.nan)[..., 0], np.broadcast_to(np.nan, done.shape[:-1])
        count = done.sum(axis=-1)
        with np.errstate(invalid="ignore", divide="ignore"):
            mean = values.sum(axis=-1, where=done) / count
            squares = np.square(values - mean[..., None]).sum(axis=-1, where=done)
            return mean, np.sqrt(squares / (count * (count - 1)))

    def commonest(self, name: str) -> Array:
        """The most frequent flag over the trials, or -1 where none is done."""
        values = self.read(name)
        if values.shape[-1] == 1:
            return values[..., 0]
        flags = range(len(self.result.outputs[name].flags))
        counts = np.array([(values == flag).sum(axis=-1) for flag in flags])
        return np.where(counts.any(axis=0), counts.argmax(axis=0), -1)

    def unconverged(self) -> Array:
        """How many trials at each point say that they did not converge."""
        if "converged" not in self.result.outputs:
            return np.zeros(self.status.shape[:-1], dtype=int)
        return (self.read("converged") == 0).sum(axis=-1)

    def label(self, name: str) -> str:
        return typeset(self.result.long_names[name])

    def title(self) -> str:
        """The parameters that are held, and what is amiss with the points."""
        trials = self.status.shape[-1]
        first = [settings(self.held), f"{trials} trials" if trials > 1 else ""]
        amiss = {
            "not run": np.count_nonzero(self.status == NOT_RUN),
            "failed": np.count_nonzero(self.status == FAILED),
            "did not converge (included)": self.unconverged().sum(),
        }
        second = [
            f"{count:,} of {self.status.size:,} {what}" for what, count in amiss.items() if count
        ]
        return "\n".join(filter(None, (", ".join(filter(None, line)) for line in (first, second))))


def select(result: Result, at: Mapping[str, object]) -> View:
    """The view in which each axis of `at` is held at its value."""
    at = {canonical(name): value for name, value in at.items()}
    labels = result.axes | result.coordinates
    for name in at.keys() - labels.keys():
        if name not in result.fixed:
            raise unknown("axis", name, labels)
        _matches(name, np.array([result.fixed[name]]), at.pop(name))
    held = dict(result.fixed)
    index: dict[str, int | slice] = {}
    for name, values in result.axes.items():
        if name != "point" and (name in at or values.size == 1):
            index[name] = place = int(_matches(name, values, at.get(name, values[0])).argmax())
            if name in at or name != "trial":
                held[name] = values[place].item()
        else:
            index[name] = slice(None)
    if "point" not in index:
        return View(result, _thinned(result, index), held)

    keep = np.ones(result.axes["point"].size, dtype=bool)
    for name in at.keys() - {"trial"}:
        keep &= _matches(name, labels[name], at[name])
    if not keep.any():
        raise InputError(f"no point has all of {settings(at)}. `phasediag show --csv` lists them.")
    columns = {name: values[keep] for name, values in result.coordinates.items()}
    held |= {name: x[0].item() for name, x in columns.items() if (x == x[0]).all()}
    return View(result, index, held, np.flatnonzero(keep))


def _matches(name: str, values: Array, wanted: Any) -> Array:
    if values.dtype.kind not in "fi":
        if canonical(str(wanted)) not in values:
            raise unknown(name, wanted, dict.fromkeys(values.tolist()))
        return values == canonical(str(wanted))
    try:
        distance = np.abs(values - float(wanted))
    except ValueError:
        raise InputError(f"{name} = '{wanted}' is not a number. Write it as in 0.5.") from None
    nearest = values[distance.argmin()]
    if not distance.min() <= 1e-6 * abs(nearest):
        raise InputError(
            f"the result has no {name} = {wanted}. The nearest value is {nearest:.7g}."
        )
    return values == nearest


def _thinned(result: Result, index: dict[str, int | slice]) -> dict[str, int | slice]:
    sizes = {name: result.axes[name].size for name, at in index.items() if isinstance(at, slice)}
    trials = sizes.pop("trial", 1)
    steps = {name: -(-size // _MAX_ALONG) for name, size in sizes.items()}
    while sizes and trials * prod(sizes[name] / steps[name] for name in sizes) > _MAX_IN_ALL:
        steps[max(sizes, key=lambda name: sizes[name] / steps[name])] += 1
    return index | {name: slice(None, None, step) for name, step in steps.items()}
