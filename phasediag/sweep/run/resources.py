"""Whether a sweep fits this machine's memory and disk."""

import resource
import shutil
from pathlib import Path

from phasediag.errors import InputError
from phasediag.sweep.grid import Sweep
from phasediag.sweep.layout import Layout
from phasediag.sweep.run.machine import usable_cores as usable_cores
from phasediag.sweep.run.machine import usable_memory
from phasediag.sweep.units import size

PROCESS_BYTES = 100e6
"""An interpreter with NumPy and SciPy loaded."""


def workers_that_fit(sweep: Sweep, wanted: int) -> tuple[int, str]:
    """How many workers to use and, if fewer than wanted, why."""
    if not sweep.study.memory:
        return wanted, ""
    needed, available = sweep.memory() + PROCESS_BYTES, usable_memory()
    facts = f"a worker needs {size(needed)} of memory, and {size(available)} is available"
    if needed > available:
        raise InputError(
            f"{sweep.source}: for the largest point {facts}. "
            f"{sweep.study.smaller}, or run with more memory."
        )
    fit = max(1, int((available - PROCESS_BYTES) // needed))
    return (wanted, "") if wanted <= fit else (fit, f"Using {fit} of {wanted} workers: {facts}.")


def result_bytes(layout: Layout) -> int:
    labels = sum(values.nbytes for values in (layout.axes | layout.coordinates).values())
    return layout.points * layout.point_bytes + labels + len(layout.config_text)


def check_disk(output: Path, layout: Layout, points_to_save: int) -> None:
    """The parts stay until the result is whole, so there must be room for both."""
    needed = points_to_save * layout.point_bytes + result_bytes(layout)
    free = shutil.disk_usage(output.parent).free
    if needed > free:
        raise InputError(
            f"{output}: the sweep needs {size(needed)} of disk, and {size(free)} is free. "
            "Use fewer points, or another disk with -o."
        )
    limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
    if limit != resource.RLIM_INFINITY and result_bytes(layout) > limit:
        raise InputError(
            f"{output}: the result takes {size(result_bytes(layout))}, and the limit on file "
            f"size is {size(limit)}. Use fewer points, or raise `ulimit -f`."
        )
