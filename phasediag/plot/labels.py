"""Names and values, set as a paper would set them."""

import re
from collections.abc import Mapping

from phasediag.plot.style import literal

_SYMBOLS = {
    "rho": r"$\rho$",
    "sigma": r"$\sigma$",
    "alpha": r"$\alpha$",
    "n": "$N$",
    "design_r": r"$R_\mathrm{opt}$",
}
_GREEK = {"α": r"\alpha", "ρ": r"\rho", "σ": r"\sigma", "γ": r"\gamma"}
_SYMBOL = re.compile(r"([αρσγ]|\b[NRV](?![A-Za-z]))(?:_(\w+))?")


def typeset(text: str) -> str:
    """Plain text in which symbols such as α_c become mathematics."""

    def symbol(match: re.Match[str]) -> str:
        letter, index = match.groups()
        return f"${_GREEK.get(letter, letter)}" + (rf"_\mathrm{{{index}}}$" if index else "$")

    return _SYMBOLS.get(text) or _SYMBOL.sub(symbol, literal(text))


def setting(name: str, value: object) -> str:
    """One parameter's value. A word speaks for itself."""
    if isinstance(value, str):
        return literal(value)
    if not isinstance(value, int | float):
        return f"given {literal(name)}"
    return f"{_SYMBOLS.get(name, literal(name))} = {value:.6g}".replace(" -", " −")


def settings(values: Mapping[str, object]) -> str:
    return ", ".join(setting(name, value) for name, value in values.items())


def is_overlap(name: str) -> bool:
    """Whether an output is an R, which may jump and is never drawn on a logarithmic scale."""
    return name.startswith(("r_", "overlap"))
