"""A sweep as a Slurm array of shards, and a job that merges them."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from phasediag.errors import InputError, PhasediagError
from phasediag.sweep.batch.shards import MAX_SHARDS, as_ranges, shards_of
from phasediag.sweep.grid import Sweep
from phasediag.sweep.run.resources import check_disk
from phasediag.sweep.storage.output import Store

PROGRAM = [sys.executable, "-m", "phasediag"]


@dataclass(frozen=True)
class Submission:
    sweep: Sweep
    store: Store
    shards: int
    options: Sequence[str]
    """The user's own options for sbatch."""
    force: bool

    def __post_init__(self) -> None:
        if not 1 <= self.shards <= MAX_SHARDS:
            raise InputError(f"--shards {self.shards}: use 1 to {MAX_SHARDS:,}.")
        for option in self.options:
            if option.startswith(("-a", "--array", "--wrap")):
                raise InputError(f"{option}: phasediag makes the array itself. Remove the option.")
        if "\\" in str(self._jobs_folder):
            raise InputError("Slurm cannot log to a path with a backslash. Choose another -o.")

    @property
    def _output(self) -> Path:
        return self.store.output.absolute()

    @property
    def _jobs_folder(self) -> Path:
        """The logs, and the config as it was submitted: later edits must not reach queued jobs."""
        return self._output.with_name(f"{self._output.name}.slurm")

    @property
    def _config(self) -> Path:
        return self._jobs_folder / f"{self.sweep.layout.fingerprint}.yaml"

    @property
    def _name(self) -> str:
        return f"phasediag-{sha256(bytes(self._output.resolve())).hexdigest()[:8]}"

    def submit(self, dry_run: bool) -> Iterator[str]:
        """Queue what is missing, or only show how. Yields lines for the user."""
        store, layout = self.store, self.sweep.layout
        store.check(self.force)
        with closing(store.saved(self.force)) as saved:
            if saved.is_finished:
                yield f"{store.output} is already finished. --force starts again."
                return
            check_disk(store.output, layout, layout.points_in(saved.unfinished))
            self.sweep.check()
            missing = as_ranges(shards_of(self.sweep, self.shards, saved.unfinished))
        yield from self._scripts(missing) if dry_run else self._queue(missing)

    def _scripts(self, missing: str) -> Iterator[str]:
        jobs = (
            [self._array_job(missing), self._merge_job("ARRAY")]
            if missing
            else [self._merge_job("")]
        )
        for command, script in jobs:
            yield f"# {shlex.join(command)}\n{script}"

    def _queue(self, missing: str) -> Iterator[str]:
        self._prepare()
        array = ""
        if missing:
            array = _job_id(_call(*self._array_job(missing)))
            yield f"Submitted shards {missing} (of {self.shards}) as job {array}."
        merge = _job_id(_call(*self._merge_job(array)))
        yield f"Submitted the merge as job {merge}. The logs go to {self._jobs_folder}."

    def _prepare(self) -> None:
        if not shutil.which("sbatch"):
            raise InputError(
                "sbatch is not on the PATH. Submit from a Slurm login node, "
                "or run `phasediag sweep --shard I/N` under your own scheduler."
            )
        # A second array would only repeat the work of the first.
        listing = ["squeue", "--me", "-h", "-t", "PENDING,RUNNING", "-n", self._name, "-o", "%F"]
        if queued := " ".join(sorted(set(_call(listing).split()))):
            raise PhasediagError(
                f"shards of {self.store.output} are still in the queue. "
                f"Wait for them, or stop them with `scancel {queued}`."
            )
        self.store.prepare(self.force)
        try:
            self.store.folder.note_shards(self.shards)
            self._jobs_folder.mkdir(exist_ok=True)
            with self.store.folder.writing(self._config) as file:
                file.write(self.sweep.layout.config_text.encode())
        except OSError as error:
            raise InputError(
                f"cannot write {self._config}: {error.strerror}. Choose another output with -o."
            ) from None

    def _array_job(self, missing: str) -> tuple[list[str], str]:
        command = [*self._sbatch(self._name, "shard-%A_%a"), f"--array={missing}"]
        # The count is written out, since Slurm's own shrinks when a few shards run again.
        return command, self._script("sweep", f' --shard "$SLURM_ARRAY_TASK_ID/{self.shards}"')

    def _merge_job(self, array: str) -> tuple[list[str], str]:
        # With afterok, one failed shard would leave the merge waiting for ever.
        after = [f"--dependency=afterany:{array}"] if array else []
        command = [*self._sbatch(f"{self._name}-merge", "merge-%j"), "--cpus-per-task=1", *after]
        return command, self._script("merge")

    def _sbatch(self, name: str, log: str) -> list[str]:
        logs = str(self._jobs_folder).replace("%", "%%")
        return [
            "sbatch",
            "--parsable",
            f"--job-name={name}",
            f"--output={logs}/{log}.log",
            *self.options,
        ]

    def _script(self, verb: str, tail: str = "") -> str:
        command = shlex.join([*PROGRAM, verb, str(self._config), "-o", str(self._output)])
        # Without exec, Slurm's signal would stop the shell, and leave no time to save.
        return f"#!/bin/sh\nexec {command}{tail}\n"


def _job_id(reply: str) -> str:
    return reply.strip().partition(";")[0]


def _call(command: list[str], script: str = "") -> str:
    done = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
    if done.returncode:
        raise PhasediagError(
            f"{' '.join(done.stderr.split())}\nCheck the options after `--`, and that --shards "
            "is within the site's MaxArraySize."
        )
    return done.stdout
