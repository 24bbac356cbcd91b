"""When a sweep may not build on, or replace, what is already at its output."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from phasediag.arrays import Ints
from phasediag.errors import InputError
from phasediag.sweep.config.difference import difference
from phasediag.sweep.config.loading import load_sweep
from phasediag.sweep.grid import Sweep
from phasediag.sweep.layout import Layout
from phasediag.sweep.storage.growth import is_same_grid, old_places
from phasediag.sweep.storage.result_reader import ResultFile

_START_AGAIN = "Choose another output with -o, or start again with --force."


def check_result(sweep: Sweep, output: Path, result: ResultFile) -> bool:
    """Refuse a result that the sweep cannot grow from. Says whether it has all that is asked."""
    if result.failures.points == result.layout.points and not result.is_altered:
        return False  # nothing would be lost
    old, new = _restated(result.layout, sweep), sweep.layout
    is_same = is_same_grid(old, new, _require_points(old, new, f"{output} is a result"))
    if (
        is_same
        and not result.failures
        and new.config.get("trace") in (None, old.config.get("trace"))
    ):
        return True
    _require_version(old, new, output)
    if result.is_altered:
        raise InputError(
            f"{output} was changed by another program, and adding to it would lose that. "
            f"{_START_AGAIN}"
        )
    return False


def check_unfinished(sweep: Sweep, output: Path, header: Layout) -> None:
    """Refuse an unfinished sweep that this one cannot grow from."""
    _require_points(_restated(header, sweep), sweep.layout, f"{output} is an unfinished sweep")
    _require_version(header, sweep.layout, output)


def _restated(old: Layout, sweep: Sweep) -> Layout:
    """An earlier version's layout, with the defaults that its study has gained since."""
    if old.version != sweep.layout.version and old.config["study"] in sweep.catalogue.names:
        with suppress(InputError):
            now = load_sweep(old.config, sweep.catalogue).layout
            return replace(old, config_text=now.config_text, fixed=now.fixed | old.fixed)
    return old


def _require_points(old: Layout, new: Layout, what: str) -> list[Ints]:
    before, now = old.config, new.config
    if before["study"] == now["study"] and before.get("code") != now.get("code"):
        raise InputError(
            f"{what} of another config: the code of {now['study']}, or data that it uses, "
            f"has changed. {_START_AGAIN}"
        )
    if (places := old_places(old, new)) is None:
        raise InputError(
            f"{what} of another config:\n{difference(before, now)}\n"
            f"Only adding values, points or trials keeps its work. {_START_AGAIN}"
        )
    return places


def _require_version(old: Layout, new: Layout, output: Path) -> None:
    if old.version != new.version:
        raise InputError(
            f"{output} was begun by phasediag {old.version}, and this is {new.version}. "
            f"The points of two versions are never mixed. {_START_AGAIN}"
        )
