"""From a config, as a user writes it, to a checked sweep."""

import json
from collections.abc import Mapping, Sequence
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError, unknown
from phasediag.sweep.config.axes import MAX_AXIS, resolve_axis
from phasediag.sweep.config.names import canonical
from phasediag.sweep.config.overrides import SECTIONS, apply_override
from phasediag.sweep.config.values import fixed_value, keyed, number, one_value, within
from phasediag.sweep.config.yaml_text import plain, read_document
from phasediag.sweep.grid import Sweep, build_sweep
from phasediag.sweep.study import Catalogue, Number, Parameter, Study

Config = str | Path | Mapping[str, Any]

_TRIALS = Number("trials", "repeats of each point", 1, MAX_AXIS, integer=True)
_SEED = Number("seed", "seed of the random streams", 0, integer=True)


def load_sweep(config: Config, catalogue: Catalogue, overrides: Sequence[str] = ()) -> Sweep:
    """Read a config file or mapping. Every fault is an InputError that says where it is."""
    source = "config" if isinstance(config, Mapping) else str(config)
    keys = (*SECTIONS, *catalogue.options)
    with within(source):
        given = plain(config) if isinstance(config, Mapping) else read_document(Path(config))
        if given is None:
            raise InputError("the config is empty. `phasediag init` prints one to start from.")
        keyed(given, "key", keys, "grid: {rho: [1, 2]}")
    for setting in overrides:
        apply_override(given, setting, keys)
    source += " with --set" if overrides else ""
    with within(source):
        present = {key: value for key, value in given.items() if value is not None}
        return _resolve(present, catalogue, source)


def _resolve(given: dict[str, Any], catalogue: Catalogue, source: str) -> Sweep:
    name = canonical(str(given.get("study", catalogue.names[0])))
    if name not in catalogue.names:
        raise InputError(f"study: {unknown('study', name, catalogue.names)}")
    options = {key: given[key] for key in catalogue.options if key in given}
    study = catalogue.build(name, options)
    resolved = {"study": name, **(study.options or options)}
    parameters = {parameter.name: parameter for parameter in study.parameters}
    axes: dict[str, Array] = {}
    coordinates: dict[str, Array] = {}
    sections: dict[str, Any] = {}
    if "points" not in given:
        sections["grid"], axes = _grid(given.get("grid", {}), parameters)
    elif "grid" in given:
        raise InputError("`points` replaces `grid`. Keep one of them.")
    else:
        sections["points"], coordinates = _points(given["points"], parameters)
        axes["point"] = np.arange(len(sections["points"]))
    sections["fixed"] = _fixed(given.get("fixed", {}), parameters, axes | coordinates)
    sections |= _randomness(given, study)
    if "trials" in sections:
        axes["trial"] = np.arange(sections["trials"])
    text = _dump(resolved | sections)
    return build_sweep(source, study, text, axes or {"point": np.arange(1)}, coordinates)


def _grid(given: Any, parameters: dict[str, Parameter]) -> tuple[dict[str, Any], dict[str, Array]]:
    with within("grid"):
        keyed(given, "parameter", parameters, "rho: [1, 2]")
    resolved, axes = {}, {}
    for name, axis in given.items():
        with within(f"grid.{name}"):
            resolved[name], axes[name] = resolve_axis(parameters[name], axis)
    return resolved, axes


def _points(
    given: Any, parameters: dict[str, Parameter]
) -> tuple[list[dict[str, Any]], dict[str, Array]]:
    if not isinstance(given, list) or not given:
        raise InputError("points: expected a list, such as [{rho: 1.1, sigma: 0.5}].")
    points = [_point(point, f"points[{index}]", parameters) for index, point in enumerate(given)]
    listed: set[str] = set().union(*points)
    coordinates = {}
    for name in [name for name in parameters if name in listed]:
        column = [point.get(name, parameters[name].default) for point in points]
        if None in column:
            raise InputError(f"points[{column.index(None)}]: {name} is missing. Give it a value.")
        coordinates[name] = np.array(column, _dtype(parameters[name]))
    return points, coordinates


def _point(given: Any, key: str, parameters: dict[str, Parameter]) -> dict[str, Any]:
    with within(key):
        keyed(given, "parameter", parameters, "{rho: 1.1, sigma: 0.5}")
    point = {}
    for name, parameter in parameters.items():
        if name in given:
            with within(f"{key}.{name}"):
                point[name] = one_value(parameter, given[name])
    return point


def _dtype(parameter: Parameter) -> type | None:
    return float if isinstance(parameter, Number) and not parameter.integer else None


def _fixed(given: Any, parameters: dict[str, Parameter], swept: dict[str, Array]) -> dict[str, Any]:
    with within("fixed"):
        keyed(given, "parameter", parameters, "sigma: 0.5")
    resolved = {}
    for name, parameter in parameters.items():
        default = parameter.default
        if name in given:
            with within(f"fixed.{name}"):
                if name in swept:
                    raise InputError(f"{name} is also swept. Keep it in one place.")
                resolved[name] = fixed_value(parameter, given[name])
        elif name in swept or (isinstance(default, float) and isnan(default)):
            continue
        elif default is None:
            raise InputError(f"{name} is missing. Give it under `grid`, or under `fixed`.")
        else:
            resolved[name] = one_value(parameter, default)
    return resolved


def _randomness(given: dict[str, Any], study: Study) -> dict[str, Any]:
    resolved: dict[str, Any] = {}
    for parameter in (_TRIALS, _SEED):
        if parameter.name in given:
            with within(parameter.name):
                if not study.random:
                    raise InputError("this study is not random. Remove the key.")
                resolved[parameter.name] = number(parameter, given[parameter.name])
    if study.random:
        resolved.setdefault("seed", 0)
    return resolved


def _dump(resolved: dict[str, Any]) -> str:
    """JSON, which is also YAML and is quick to read, with a line for each key."""
    lines = (
        f' "{key}": {json.dumps(value, ensure_ascii=False)}'
        for key, value in resolved.items()
        if value != {}
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"
