"""One spelling for the names that users type."""

from functools import lru_cache
from unicodedata import normalize

_GREEK = str.maketrans({"ρ": "rho", "σ": "sigma", "α": "alpha"})


@lru_cache
def canonical(name: str) -> str:
    """The name in lower case, with ρ, σ and α spelled out."""
    # NFKC folds the ϱ and 𝜌 that are pasted from a PDF.
    return normalize("NFKC", name).strip().casefold().translate(_GREEK)
