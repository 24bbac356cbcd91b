"""`phasediag curve`."""

from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

import click

from phasediag.cli.output import echo_json
from phasediag.errors import InputError, PhasediagError, write_file

if TYPE_CHECKING:
    from phasediag.theory.laws.law import Law


@click.command()
@click.option("--rho", type=float, help="Two clusters at ±RHO …")
@click.option("--sigma", type=float, help="… each of this width.")
@click.option("--weights", metavar="LIST", help="A Gaussian mixture's weights, joined by commas.")
@click.option("--means", metavar="LIST", help="Its means.")
@click.option("--sigmas", metavar="LIST", help="Its widths.")
@click.option("--law", "name", metavar="NAME", help="two-cluster (the default) or perceptron.")
@click.option("--json", "as_json", is_flag=True, help="Print the thresholds as JSON.")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the learning curves to a .png, .pdf, .svg or .csv.",
)
@click.option("--alpha-max", type=float, help="Where those curves end.  [default: past the jumps]")
def curve(
    rho: float | None,
    sigma: float | None,
    weights: str | None,
    means: str | None,
    sigmas: str | None,
    name: str | None,
    as_json: bool,
    output: Path | None,
    alpha_max: float | None,
) -> None:
    """Print the phase and thresholds of one law, and what they mean.

    \b
    Example:
      phasediag curve --rho 1.1 --sigma 0.5 -o curve.png
      phasediag curve --weights 0.1,0.9 --means=-2.7,0.3 --sigmas 0.6,0.6
      phasediag curve --law perceptron --json
    """
    from phasediag.cli.explain import explain
    from phasediag.studies.phases import OUTPUTS
    from phasediag.theory.thresholds import Phase, thresholds
    from phasediag.theory.whole_curve import jumps

    if alpha_max is not None and not (isfinite(alpha_max) and alpha_max > 0):
        raise InputError(f"--alpha-max is {alpha_max}. Give a finite number above 0.")
    if output and output.suffix.lower() not in (".png", ".pdf", ".svg", ".csv"):
        raise InputError(f"{output}: end the name in .png, .pdf, .svg or .csv.")
    numbers = {"rho": rho, "sigma": sigma}
    law, title = _read_law(name, numbers, {"weights": weights, "means": means, "sigmas": sigmas})
    found = thresholds(law)
    if not found.converged:
        raise PhasediagError("the solver did not converge for this law.")
    if output:
        _write(law, alpha_max, title, output)
        click.echo(f"Wrote {output}.", err=True)
    values = {each.name: getattr(found, each.name).item() for each in OUTPUTS}
    values["phase"] = Phase(values["phase"]).name
    if as_json:
        echo_json(values)
    else:
        click.echo(explain(title, values, jumps(law)))


def _read_law(
    name: str | None, numbers: dict[str, float | None], lists: dict[str, str | None]
) -> tuple["Law", str]:
    """The law that the options give, and a title for it."""
    import numpy as np

    from phasediag.studies.shared.laws import law_family

    mixture = {key: text.strip("[] ").split(",") for key, text in lists.items() if text is not None}
    if mixture and name:
        raise InputError("--law and a mixture's lists both give a law. Give only one.")
    family = law_family(mixture or name)
    given = {key: value for key, value in numbers.items() if value is not None}
    needed = [parameter.name for parameter in family.parameters]
    for key in needed:
        if key not in (*numbers, "noise", "flip"):
            raise InputError(f"'{key}' is not a number. Write the lists as in --weights 0.1,0.9.")
        if key not in given and key in numbers:
            raise InputError(f"--{key} is missing. Give a law as in --rho 1.1 --sigma 0.5.")
    for key in given.keys() - needed:
        raise InputError(f"this law has no --{key}. Leave it out.")
    words = [f"{key} {', '.join(map(str.strip, entries))}" for key, entries in mixture.items()]
    symbols = [f"{'ρ' if key == 'rho' else 'σ'} = {value:.12g}" for key, value in given.items()]
    title = "; ".join([*words, *filter(None, [", ".join(symbols)])]) or str(name).lower()
    return family.make(
        {key: np.array(value) for key, value in ({"noise": 0, "flip": 0} | given).items()}
    ), title


def _write(law: "Law", alpha_max: float | None, title: str, path: Path) -> None:
    if path.suffix.lower() == ".csv":
        from phasediag.studies.curves import curve_table

        write_file(path, curve_table(law, alpha_max).encode())
    else:
        from phasediag.figures.learning_curve import plot_curve
        from phasediag.plot.style import save_figure

        save_figure(plot_curve(law, alpha_max, title), path)
