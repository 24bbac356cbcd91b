"""`phasediag plot`."""

from pathlib import Path

import click

from phasediag.errors import InputError


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]...")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FIGURE",
    help="A .png, .pdf or .svg.  [default: a .png beside FILE]",
)
@click.option(
    "--show",
    multiple=True,
    metavar="OUTPUT",
    help="The output to draw. Repeat it for several lines.",
)
@click.option(
    "--at",
    multiple=True,
    metavar="AXIS=VALUE",
    help="Hold an axis at one of its values. May be repeated.",
)
def plot(
    files: tuple[Path, ...], output: Path | None, show: tuple[str, ...], at: tuple[str, ...]
) -> None:
    """Draw a result: with no FILE, the newest in this folder.

    A second FILE, of `study: boundaries`, is laid over the first.

    \b
    Example:
      phasediag plot
      phasediag plot fig6.h5 --show alpha_g -o alpha_g.pdf
      phasediag plot fig6.h5 --at sigma=0.5 -o slice.png
    """
    from phasediag.figures.result import plot_result
    from phasediag.plot.style import check_figure_path, save_figure
    from phasediag.sweep.results import newest_result

    held = {}
    for setting in at:
        name, equals, held[name] = setting.partition("=")
        if not equals:
            raise InputError(f"--at {setting} has no value. Write it as in --at sigma=0.5.")
    if len(held) < len(at):
        raise InputError("--at names an axis twice. Give it one value, or none to draw them all.")
    if not files:
        files = (newest_result(Path()),)
        click.echo(f"Drawing {files[0]}, the newest result here.", err=True)
    path = output or Path(str(files[0]).removesuffix(".parts")).absolute().with_suffix(".png")
    check_figure_path(path)
    save_figure(plot_result(*files, show=show, at=held), path)
    click.echo(output or files[0].parent / path.name)
