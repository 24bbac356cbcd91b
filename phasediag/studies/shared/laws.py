"""A config's `law`: the parameters that it brings, and the laws at a block of points."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from phasediag.arrays import Array, Ints
from phasediag.errors import InputError, unknown
from phasediag.sweep.config.names import canonical
from phasediag.sweep.study import Block, Number, Output, Parameter, Study
from phasediag.theory.checks import BadValue
from phasediag.theory.laws.law import Law
from phasediag.theory.laws.mixture import Mixture, check_lengths
from phasediag.theory.laws.perceptron import Perceptron
from phasediag.theory.laws.two_cluster import MAX_LENGTH, TwoCluster, check_clusters

RHO = Number("rho", "cluster separation ρ", -MAX_LENGTH, MAX_LENGTH)
SIGMA = Number("sigma", "cluster width σ", 0, MAX_LENGTH)
_LISTS = ("weights", "means", "sigmas")


@dataclass(frozen=True)
class Family:
    """Laws that depend on named parameters."""

    parameters: tuple[Number, ...]
    make: Callable[[Block], Law]
    quick_check: Callable[[Block], object] | None = None  # raises what `make` would
    closed_form: bool = False  # then a point takes under a microsecond

    def at(self, block: Block) -> Law:
        """The flat batch of laws at these points."""
        points = len(next(iter(block.values()))) if block else 1
        return self.make(block).flat((points,))

    def distinct(self, block: Block, *also: str) -> tuple[Ints, Ints]:
        """One point for each different law (and value of `also`), and which of them each has."""
        points = len(next(iter(block.values())))
        columns = [block[name] for name in (*(p.name for p in self.parameters), *also)]
        order = np.lexsort(columns) if columns else np.arange(points)
        new = np.arange(points) == 0
        for column in columns:
            ordered = column[order]
            new[1:] |= (ordered[1:] != ordered[:-1]) & (ordered[1:] == ordered[1:])
        which = np.empty(points, dtype=int)
        which[order] = np.cumsum(new) - 1
        return order[new], which

    def check(self, block: Block) -> None:
        """Refuse the first point at which the law makes no sense."""
        try:
            (self.quick_check or self.make)(block)
        except BadValue as error:
            point = ", ".join(f"{p.name} = {block[p.name][error.index]:g}" for p in self.parameters)
            place = f"at {point}, " if point else ""
            raise InputError(f"law: {place}{error} Change the law or the grid.") from None

    def study(
        self,
        own: tuple[Parameter, ...],
        outputs: tuple[Output, ...],
        compute: Callable[[Block], Mapping[str, Array]],
        points_a_law: int = 1,
    ) -> Study:
        """A study over the law's parameters and its own, in blocks that suit the law's speed."""
        for name in {p.name for p in self.parameters} & {p.name for p in own}:
            raise InputError(f"the study already has a parameter '{name}'. Rename the law's.")
        return Study(
            (*self.parameters, *own),
            outputs,
            compute,
            block_points=TwoCluster.batch_size
            if self.closed_form
            else points_a_law * Law.batch_size,
            prefer="threads" if self.closed_form else "processes",
            check=self.check,
        )


LAWS = {
    "two-cluster": Family(
        (RHO, SIGMA),
        lambda b: TwoCluster(b["rho"], b["sigma"]),
        lambda b: check_clusters(b["rho"], b["sigma"]),
        closed_form=True,
    ),
    "perceptron": Family((), lambda _: Perceptron()),
}


def law_family(law: object) -> Family:
    """The family that a config's `law` describes. With none, it is the two clusters."""
    if isinstance(law, Mapping):
        return _mixture_family({canonical(str(key)): value for key, value in law.items()})
    name = "two-cluster" if law is None else "-".join(str(law).lower().replace("_", " ").split())
    if name not in LAWS:
        raise unknown("law", law, [*LAWS, "{weights: [...], means: [...], sigmas: [...]}"])
    return LAWS[name]


def _mixture_family(law: Mapping[str, object]) -> Family:
    from phasediag.studies.shared.expressions import Expression

    for key in law:
        if key not in _LISTS:
            raise unknown("key", key, _LISTS)
    for key in _LISTS:
        if law.get(key) is None:
            raise InputError(f"'{key}' is missing. A mixture needs weights, means and sigmas.")
    entries = [
        value if isinstance(value, list | tuple) else [value] for value in map(law.get, _LISTS)
    ]
    check_lengths(*map(len, entries))
    lists = [[Expression(entry) for entry in each] for each in entries]
    names = dict.fromkeys(name for each in lists for entry in each for name in entry.names)
    return Family(
        tuple(Number(name, name) for name in names),
        lambda block: Mixture(*([entry(block) for entry in each] for each in lists)),
    )
