"""The names that users type, in whatever letter case."""

from collections.abc import Collection
from functools import lru_cache
from unicodedata import normalize

from phasediag.errors import unknown

_GREEK = str.maketrans({"ρ": "rho", "σ": "sigma", "α": "alpha"})


@lru_cache
def canonical(name: str) -> str:
    """The name in lower case, with ρ, σ and α spelled out."""
    # NFKC folds the ϱ and 𝜌 that are pasted from a PDF.
    return normalize("NFKC", name).strip().casefold().translate(_GREEK)


def respelled(name: str, known: Collection[str]) -> str:
    """The one known name that this stands for, or else the name itself. `T` and `t` may differ."""
    if name in known:
        return name
    alike = [other for other in known if canonical(other) == canonical(name)]
    return alike[0] if len(alike) == 1 else name


def known_name(kind: str, name: object, known: Collection[str]) -> str:
    """The known name that this stands for."""
    if (found := respelled(str(name), known)) not in known:
        raise unknown(kind, name, known)
    return found
