"""Studies join the science to the sweep. Each module has `build(options)` and a `TEMPLATE`."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from phasediag.errors import unknown

if TYPE_CHECKING:
    from phasediag.sweep.study import Options, Study

STUDIES = ("phases", "curves", "boundaries", "potential", "simulation", "clustering", "voronoi")
OPTIONS = ("law", "prior")


def _module(name: str) -> ModuleType:
    if name not in STUDIES:
        raise unknown("study", name, STUDIES)
    return import_module(f"{__name__}.{name}")


def find_study(name: str, options: "Options") -> "Study":
    """The study of that name, with a config's options."""
    return _module(name).build(options)


def template(name: str) -> str:
    """A commented config for the study."""
    return _module(name).TEMPLATE
