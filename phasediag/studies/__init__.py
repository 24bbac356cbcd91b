"""Studies join the science to the sweep. Each module has `build(law)` and a `TEMPLATE` config."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from phasediag.errors import unknown

if TYPE_CHECKING:
    from phasediag.sweep.study import Study

STUDIES = ("phases", "curves", "boundaries", "potential", "simulation", "clustering", "voronoi")


def _module(name: str) -> ModuleType:
    if name not in STUDIES:
        raise unknown("study", name, STUDIES)
    return import_module(f"{__name__}.{name}")


def find_study(name: str, law: object) -> "Study":
    """The study of that name, for a config's `law` (None if it gives none)."""
    return _module(name).build(law)


def template(name: str) -> str:
    """A commented config for the study."""
    return _module(name).TEMPLATE
