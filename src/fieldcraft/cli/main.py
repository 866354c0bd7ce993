"""The command's entry point. Subcommands import the library inside their bodies, so that `--help` is instant."""

import logging
import sys

import typer

from fieldcraft.cli.analyze import analyze
from fieldcraft.cli.convert import convert
from fieldcraft.cli.experiment import experiment
from fieldcraft.cli.listing import list_things
from fieldcraft.cli.path import path
from fieldcraft.cli.play import play
from fieldcraft.cli.team import team
from fieldcraft.cli.tournament import rematch, tournament
from fieldcraft.cli.tune import tune
from fieldcraft.cli.view import view
from fieldcraft.core.errors import FieldcraftError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(play)
app.command()(view)
app.command()(analyze)
app.command()(path)
app.command()(convert)
app.command()(tournament)
app.command()(rematch)
app.command()(tune)
app.command()(experiment)
app.command("list")(list_things)
app.add_typer(team, name="team")


@app.callback()
def fieldcraft() -> None:
    """Game bots that use the ground they fight on."""


def main() -> None:
    progress = logging.getLogger("fieldcraft")
    progress.addHandler(logging.StreamHandler(sys.stderr))
    progress.setLevel(logging.INFO)
    try:
        app(prog_name="fieldcraft")
    except FieldcraftError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
