"""Finding a user's source files, by following `import` statements without running any."""

import ast
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.util import decode_source, find_spec
from pathlib import Path
from traceback import walk_tb

Sources = dict[str, tuple[str, str]]
"""The file and the text of each module."""

_PACKAGE = Path(__file__).parents[2]


@cache
def is_own(file: str | None) -> bool:
    """Whether code is the user's, and not Python's, phasediag's or an installed library's."""
    path = Path(file or "")
    if not file or file.startswith("<frozen") or {"site-packages", "dist-packages"} & {*path.parts}:
        return False
    return not (path.is_relative_to(sysconfig.get_path("stdlib")) or path.is_relative_to(_PACKAGE))


def explain(error: BaseException, otherwise: str) -> str:
    """An exception, with the last line of the user's own code that it passed through."""
    lines = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    places = [f"{Path(file).name}, line {line}" for file, line in lines if is_own(file)]
    return f"{type(error).__name__}: {str(error)[:200]} ({[otherwise, *places][-1]})"


def read_sources(files: Mapping[str, Path], roots: Sequence[Path]) -> Sources:
    """These modules, and the user's others that they import, from `roots` or Python's path."""
    sources: Sources = {}
    waiting, seen = [*files.items()], {*files}
    while waiting:
        name, file = waiting.pop()
        sources[name] = str(file), decode_source(file.read_bytes())
        for other in set(_imports(name, file, sources[name][1])) - seen:
            seen.add(other)
            if found := locate(other, roots):
                waiting.append((other, found))
    return sources


def locate(module: str, roots: Sequence[Path]) -> Path | None:
    """The source file of a module, if it is the user's."""
    for root in (*roots, *_own_roots(module)):
        path = root.joinpath(*module.split("."))
        for file in (path / "__init__.py", path.with_name(f"{path.name}.py")):
            if file.is_file() and is_own(str(file)):
                return file
    return None


def _own_roots(module: str) -> Iterator[Path]:
    """The folders from which Python would import a module, unless pip installed it there."""
    try:
        spec = find_spec(module.partition(".")[0])
    except (ImportError, ValueError):
        return
    for place in (spec.submodule_search_locations or [spec.origin or ""]) if spec else []:
        root = Path(place).parent
        if root.is_absolute() and is_own(place) and not any(root.glob("*.dist-info")):
            yield root


def _imports(module: str, file: Path, text: str) -> Iterator[str]:
    """Every module that this one may cause to be imported, its own packages included."""
    package = module.split(".")[: None if file.name == "__init__.py" else -1]
    named = [package]
    for node in ast.walk(ast.parse(text, str(file))):
        if isinstance(node, ast.Import):
            named += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            base += node.module.split(".") if node.module else []
            named += [[*base, alias.name] for alias in node.names]
    for parts in named:
        yield from (".".join(parts[:length]) for length in range(1, len(parts) + 1))
