"""Errors that reach the user as one message, with the cause and the remedy."""

from collections.abc import Iterable
from pathlib import Path


class PhasediagError(Exception):
    """The work could not be done."""

    exit_code = 1


class InputError(PhasediagError, ValueError):
    """The input is wrong, and nothing was computed."""

    exit_code = 2


class Stopped(PhasediagError):
    """A sweep stopped early. Running it again continues it."""

    exit_code = 75


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, suggesting the nearest."""
    from difflib import get_close_matches

    known = list(known)
    near = get_close_matches(str(name), known, n=1)
    hint = f"Did you mean '{near[0]}'? " if near else ""
    choices = f"Use one of: {', '.join(known)}." if known else "There are none."
    return InputError(f"unknown {kind} '{name}'. {hint}{choices}")


def require_folder(path: Path) -> None:
    """Refuse, before any work, a file whose folder does not exist."""
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder '{path.parent}'. Create it first.")


def write_file(path: Path, content: bytes) -> None:
    """Write a whole file that a user named, or say why it cannot be written."""
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Choose another path.") from None
