"""`--set KEY=VALUE`: changes to a config from the command line."""

from typing import Any

from phasediag.errors import InputError
from phasediag.sweep.config.names import canonical
from phasediag.sweep.config.values import within
from phasediag.sweep.config.yaml_text import parse

SECTIONS = ("study", "grid", "points", "fixed", "trials", "seed")


def apply_override(config: dict[str, Any], setting: str, keys: tuple[str, ...]) -> None:
    with within(f"--set {setting}"):
        key, equals, text = setting.partition("=")
        path = [canonical(word) for word in key.split(".")]
        if not equals or not all(path):
            raise InputError("write KEY=VALUE, such as sigma=0.5 or grid.rho.num=11.")
        value = parse(text.encode(errors="replace"))
        if path[0] not in keys:
            path.insert(0, "grid" if len(path) > 1 or _is_axis(value) else "fixed")
        _make_way(config, path, value)
        _parent(config, path)[path[-1]] = value


def _is_axis(value: Any) -> bool:
    is_table = isinstance(value, list) and any(isinstance(row, list) for row in value)
    return isinstance(value, list | dict) and not is_table


def _make_way(config: dict[str, Any], path: list[str], value: Any) -> None:
    """Drop whatever says otherwise about the same thing."""
    match path:
        case ["grid", _, "num" | "step" as spacing]:
            _parent(config, path).pop("step" if spacing == "num" else "num", None)
        case ["grid" | "points" as section] if value is not None:
            config.pop("points" if section == "grid" else "grid", None)
    match path:
        case ["grid", name, *_]:
            _drop(name, [config.get("fixed")])
        case ["fixed", name]:
            points = config.get("points")
            _drop(name, [config.get("grid"), *(points if isinstance(points, list) else [])])


def _drop(name: str, sections: list[Any]) -> None:
    for section in sections:
        if isinstance(section, dict):
            section.pop(name, None)


def _parent(config: dict[str, Any], path: list[str]) -> dict[str, Any]:
    for depth, key in enumerate(path[:-1], 1):
        if not isinstance(config.get(key) or {}, dict):
            parent = ".".join(path[:depth])
            raise InputError(f"{parent} has no keys in this config. Set the whole of {parent}.")
        config[key] = dict(config.get(key) or {})  # a copy, since an alias may share it
        config = config[key]
    return config
