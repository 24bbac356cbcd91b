"""`phasediag cluster`: k-means with a proof of quality."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from phasediag.cli.output import echo_json
from phasediag.errors import InputError, PhasediagError, require_folder, write_file

if TYPE_CHECKING:
    from phasediag.kmeans.sdp import SDPSolution
    from phasediag.tables.points import Table

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=FILE)
@click.option("-k", type=int, required=True, metavar="K", help="The number of clusters.")
@click.option("--labels", metavar="COLUMN", help="Set this column aside as the true classes.")
@click.option("--columns", metavar="A,B,...", help="The features. [default: the numbers]")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("-o", "--output", type=FILE, metavar="CSV", help="Write each point's label.")
@click.option("--plot", type=FILE, metavar="FIGURE", help="Draw the points, raw and denoised.")
@click.option("--tol", type=float, help="The relative gap at which to stop. [default: 1e-4]")
@click.option("--max-iter", type=int, help="The most iterations. [default: 20000]")
def cluster(
    data: Path,
    k: int,
    labels: str | None,
    columns: str | None,
    as_json: bool,
    output: Path | None,
    plot: Path | None,
    **stopping: float | None,
) -> None:
    """Cluster points by the k-means SDP, with a proof of quality.

    DATA is CSV, TSV or .npy, one point a row. Give a column by its name, or its place from 1.

    \b
    Example:
      phasediag cluster points.csv -k 3 --labels species -o labels.csv --plot denoised.png
    """
    from phasediag.tables.points import Choices, read_table

    _check_destinations(data, output, plot)
    table = read_table(data, Choices(labels, columns=columns.split(",") if columns else ()))
    for note in table.notes:
        click.echo(note, err=True)
    solution = _solve(table, k, {key: v for key, v in stopping.items() if v is not None})
    result = _result(table, solution)
    if as_json:
        echo_json(result)
    else:
        click.echo(_summary(result))
    if output:
        write_file(output, "".join(f"{label}\n" for label in ["label", *solution.labels]).encode())
    if plot:
        from phasediag.figures.denoising import denoising_figure
        from phasediag.plot.style import save_figure

        arrays = table.points, solution.denoised, solution.labels
        save_figure(denoising_figure(*arrays, table.columns), plot)
    if not solution.converged:
        raise PhasediagError(
            f"the solver stopped at a gap of {solution.gap:.1e}, short of the tolerance. "
            "The bounds hold all the same. Raise --max-iter to narrow them."
        )


def _check_destinations(data: Path, output: Path | None, plot: Path | None) -> None:
    for path in filter(None, (output, plot)):
        if path.exists() and data.exists() and path.samefile(data):
            raise InputError(f"{path}: that is the data. Choose another name, to keep it.")
    if output and output.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise InputError(f"{output}: the labels are written as text. End the name in .csv.")
    if output:
        require_folder(output)
    if plot:
        from phasediag.plot.style import check_figure_path

        check_figure_path(plot)


def _solve(table: "Table", k: int, stopping: dict[str, Any]) -> "SDPSolution":
    from time import monotonic

    from phasediag.kmeans.sdp import solve_kmeans_sdp

    start = shown = monotonic()

    def progress(iterations: int, gap: float) -> None:
        nonlocal shown
        if monotonic() - shown > 2:
            shown = monotonic()
            click.echo(f"{shown - start:4.0f} s: iteration {iterations}, gap {gap:.1e}", err=True)

    return solve_kmeans_sdp(table.points, k, progress=progress, **stopping)


def _result(table: "Table", solution: "SDPSolution") -> dict[str, Any]:
    from phasediag.kmeans.partition import misclassified

    result: dict[str, Any] = {
        "points": len(table.points),
        "features": len(table.columns),
        "columns": table.columns,
        "k": len(solution.centers),
    }
    names = "sse sse_lower_bound suboptimality tight trace_dx_lower trace_dx_upper converged"
    result |= {name: getattr(solution, name) for name in [*names.split(), "iterations"]}
    if table.truth is not None:
        result["misclassified"] = misclassified(solution.labels, table.truth)
    return result


def _summary(result: dict[str, Any]) -> str:
    from decimal import ROUND_CEILING, Context

    columns = result["columns"]
    shown = columns if len(columns) <= 20 else [*columns[:10], "…", *columns[-5:]]
    quality = "optimal: the relaxation is tight"
    if not result["tight"]:
        excess = 100 * result["suboptimality"]
        percent = Context(prec=3, rounding=ROUND_CEILING).create_decimal_from_float(excess)
        quality = f"within {percent:f}% of optimal"
    ending = "converged" if result["converged"] else "NOT converged"
    lines = {
        "points": f"{result['points']:,} in {result['k']} clusters",
        "features": f"{len(columns):,}: {', '.join(shown)}",
        "sum of squares": f"{result['sse']:.6g}, {quality}",
        "lower bound": f"{result['sse_lower_bound']:.6g}, for every clustering",
        "Tr(DX)": f"{result['trace_dx_lower']:.7g} to {result['trace_dx_upper']:.7g}, "
        f"{ending} after {result['iterations']:,} iterations",
    }
    if "misclassified" in result:
        lines["misclassified"] = f"{result['misclassified']:.1%}"
    return "\n".join(f"{name:<16}{text}" for name, text in lines.items())
