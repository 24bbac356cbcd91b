"""Whether a sweep fits this machine's cores, memory and disk."""

import os
import resource
import shutil
from contextlib import suppress
from pathlib import Path

from phasediag.errors import InputError
from phasediag.sweep.grid import Sweep
from phasediag.sweep.layout import Layout
from phasediag.sweep.units import size

PROCESS_BYTES = 100e6
"""An interpreter with NumPy and SciPy loaded."""

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def _slurm(name: str) -> int:
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0


def usable_cores() -> int:
    """The cores of the Slurm allocation, or else those that this process may use."""
    if allocated := _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE"):
        return allocated
    from joblib import cpu_count

    return cpu_count()


def usable_memory() -> float:
    """Bytes that are free now, within the limits of a container or a Slurm allocation."""
    import psutil

    limits = [psutil.virtual_memory().available]
    if megabytes := _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * usable_cores():
        limits.append(megabytes * 2**20)
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def workers_that_fit(sweep: Sweep, wanted: int) -> tuple[int, str]:
    """How many workers to use and, if fewer than wanted, why."""
    if not sweep.study.memory:
        return wanted, ""
    needed, available = sweep.memory() + PROCESS_BYTES, usable_memory()
    facts = f"a worker needs {size(needed)} of memory, and {size(available)} is available"
    if needed > available:
        raise InputError(
            f"{sweep.source}: for the largest point {facts}. "
            "Make that point smaller, or run with more memory."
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
