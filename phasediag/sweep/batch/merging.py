"""Joining the work of shards, or saying which must run again."""

from contextlib import closing, suppress

from phasediag.errors import InputError, Stopped
from phasediag.sweep.batch.shards import as_ranges, shards_of
from phasediag.sweep.grid import Sweep
from phasediag.sweep.run.progress import Progress
from phasediag.sweep.run.resources import check_disk
from phasediag.sweep.run.signals import stopping_cleanly
from phasediag.sweep.storage.checkpoint_format import LostWork
from phasediag.sweep.storage.output import Store
from phasediag.sweep.storage.saved_work import Saved
from phasediag.sweep.units import counted


def merge_shards(sweep: Sweep, store: Store, progress: Progress, arguments: str) -> None:
    """`arguments` name the config and the output in the commands that messages suggest."""
    store.check()
    if not store.folder.files() and not store.output.exists():
        raise InputError(
            f"there is nothing to merge into {store.output}. Run the shards first, "
            "and give merge the same -o and --set as they had."
        )
    with stopping_cleanly(store.output) as signals:
        while True:  # damaged work is cut off when it is found, and then counts as missing
            with closing(store.saved()) as saved:
                if saved.is_finished:
                    progress.say(f"{store.output} is already finished.")
                    store.folder.remove()
                    return None
                if saved.missing.any():
                    raise _incomplete(sweep, store, saved, arguments)
            check_disk(store.output, sweep.layout, 0)
            with suppress(LostWork):
                return store.assemble({}, signals.check)


def _incomplete(sweep: Sweep, store: Store, saved: Saved, arguments: str) -> Stopped:
    lack = f"{store.output} still lacks {counted(sweep.layout.points_in(saved.missing), 'point')}"
    total = store.folder.shards()
    if total is None:
        return Stopped(f"{lack}. Continue with:\n  phasediag sweep {arguments}")
    missing = shards_of(sweep, total, saved.missing)
    rerun = f"phasediag sweep {arguments} --shard {missing[0]}/{total}"
    if len(missing) > 1:
        numbers = " ".join(map(str, missing))
        rerun = f"for i in {numbers}; do phasediag sweep {arguments} --shard $i/{total}; done"
    return Stopped(
        f"{lack}. Missing shards: {as_ranges(missing)} (of {total}). Run them, and merge again:\n"
        f"  {rerun}\nOr, under Slurm:\n  phasediag submit {arguments} --shards {total}"
    )
