"""The command line. Commands are thin, and import what is heavy only when they run."""

from importlib import import_module
from typing import Any

import click

from phasediag import __version__
from phasediag.errors import PhasediagError

COMMANDS = ("init", "sweep", "plot", "show", "curve", "paper", "cluster", "submit", "merge")


class Commands(click.Group):
    """Loads each command from the module of its name, and turns errors into messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PhasediagError as error:
            click.echo(f"phasediag: {error}", err=True)
            ctx.exit(error.exit_code)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="phasediag")
def main() -> None:
    """Phase diagrams of unsupervised learning in high dimensions.

    \b
    Example:
      phasediag init > config.yaml
      phasediag sweep config.yaml
      phasediag plot
    """
