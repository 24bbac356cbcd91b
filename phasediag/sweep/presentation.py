"""How a study's results are best shown. A result stores this, so figures need not run the study."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Look:
    """How one parameter or output is drawn."""

    symbol: str = ""
    """Stands for the name in titles and legends."""
    quantity: str = ""
    """What it measures. Outputs of one quantity share an axis, with this label."""


@dataclass(frozen=True)
class Presentation:
    """Plain data only: it is stored as JSON. Every field has a default that suits any study."""

    figure: str = ""
    """A named figure that is drawn by default, where the axes allow it."""
    subject: str = ""
    """What was studied, for titles."""
    looks: dict[str, Look] = field(default_factory=dict)
