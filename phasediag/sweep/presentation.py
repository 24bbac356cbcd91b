"""How a study's results are best shown. A result stores this, so figures need not run the study.

It is plain data, written as JSON, and every field has a default that suits any study.
"""

from dataclasses import dataclass, field
from typing import Literal

Role = Literal["", "control", "size", "setting", "convergence", "stability"]
"""What a parameter or an output is for.

control      the parameter that one turns up: it runs along lines, and climbs maps
size         the size of the system: each value gets a shade of one colour
setting      changes how a point is computed but not what: titles leave it out
convergence  a flag that is 0 where a trial did not converge: titles count those
stability    a number that is above 1 where the solution is unstable: lines are dotted there
"""


@dataclass(frozen=True)
class Word:
    """How one value of a flag, or of a parameter that takes words, is drawn."""

    label: str = ""
    colour: str = ""
    brief: str = ""
    """A shorter label, to write inside a region or where room is short."""


@dataclass(frozen=True)
class Look:
    """How one parameter or output is drawn."""

    symbol: str = ""
    """Stands for the name in titles and legends."""
    quantity: str = ""
    """What it measures. Outputs of one quantity share an axis, with this label."""
    role: Role = ""
    usual: float | None = None
    """Titles leave the parameter out at this value."""
    order_parameter: bool = False
    """It is of order 1 and may jump: its scale is linear, and its line is broken at a jump."""
    branch_of: str = ""
    """Beside that other output, it is drawn only where the two differ."""
    words: dict[str, Word] = field(default_factory=dict)


@dataclass(frozen=True)
class Presentation:
    figure: str = ""
    """The named figure that is drawn by default, where the axes allow it."""
    subject: str = ""
    """What was studied, for titles."""
    outputs: tuple[str, ...] = ()
    """Drawn by default: all as lines, or the first as a map. With none, the study's first."""
    plane: tuple[str, ...] = ()
    """Two parameters, across and up, that make a map however few their values."""
    looks: dict[str, Look] = field(default_factory=dict)

    def look(self, name: str) -> Look:
        return self.looks.get(name, Look())
