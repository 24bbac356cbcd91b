"""`phasediag show`."""

import sys
from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--csv", is_flag=True, help="Print every point as a row of CSV.")
def show(file: Path, csv: bool) -> None:
    """Say what a result holds, what failed and what is missing.

    It also reads a sweep that is unfinished, or still running.

    \b
    Example:
      phasediag show config.h5
      phasediag show config.h5 --csv > config.csv
    """
    from phasediag.sweep.results import open_result

    with open_result(file) as result:
        if csv:
            from phasediag.sweep.csv_export import write_csv

            write_csv(result, sys.stdout.buffer)
        else:
            from phasediag.sweep.summary import describe

            click.echo("\n".join(describe(result)))
