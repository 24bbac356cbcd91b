"""What a study declares to the engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any, Literal

from phasediag.arrays import Array
from phasediag.sweep.presentation import Presentation

Block = Mapping[str, Array]
"""Points to compute: one 1-D array for each parameter, fixed ones too, all of one length.

A random study also gets the integer arrays `trial` and `seed`.
"""

Options = Mapping[str, Any]
"""The keys of a config that say which variant of a study to run."""


@dataclass(frozen=True)
class Number:
    """A finite real or whole parameter. With no default, the config must give it."""

    name: str
    long_name: str
    minimum: float = -inf
    maximum: float = inf
    exclusive: bool = False  # whether the bounds themselves are refused
    integer: bool = False
    default: float | None = None  # NaN: the parameter may be left out


@dataclass(frozen=True)
class Choice:
    """A parameter that is one of a few words. Blocks hold it as an array of `str`."""

    name: str
    long_name: str
    choices: tuple[str, ...]
    default: str | None = None
    or_table: bool = False  # `fixed` may give rows of numbers: an object array of nested tuples


Parameter = Number | Choice


@dataclass(frozen=True)
class Output:
    """One value a point. With `flags` it is an int8 index into those names."""

    name: str
    long_name: str
    dtype: Literal["float64", "int32", "int8"] = "float64"
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Study:
    """A map from parameter arrays to output arrays. It never sees workers, shards or files.

    `compute` returns an array for each output. It may add `failure`, an array of strings that
    are empty except at points that it could not solve. If it raises, the engine finds the points
    at fault. The first output is the one that `plot` shows by default.
    """

    parameters: tuple[Parameter, ...]
    outputs: tuple[Output, ...]
    compute: Callable[[Block], Mapping[str, Array]]
    block_points: int
    """The most points in a block. Blocks depend only on the config, so results do too."""
    min_block_points: int = 1
    """Small sweeps get smaller blocks, to be shared out, but none smaller than this."""
    prefer: Literal["threads", "processes"] = "threads"
    random: bool = False
    check: Callable[[Block], None] | None = None
    """Raises InputError naming the first point whose parameters do not go together."""
    memory: Callable[[Block], float] | None = None
    """Bytes that a worker needs for the largest of these points."""
    smaller: str = "Make that point smaller"
    """The remedy for a point that does not fit in memory. ", or run with more memory." follows."""
    cost: Callable[[Block], Array] | None = None
    """Relative time of each point, where it varies much with the parameters."""
    options: Options = field(default_factory=dict)
    """The options that made it, as plain data in one spelling. The result records them."""
    presentation: Presentation = field(default_factory=Presentation)


@dataclass(frozen=True)
class Catalogue:
    """The studies that a config can name."""

    names: tuple[str, ...]
    """The first is the default."""
    options: tuple[str, ...]
    """Keys of a config that are the studies' business. The engine hands them over unread."""
    build: Callable[[str, Options], Study]
    """Raises InputError, naming the key, for an option that the study cannot take."""
