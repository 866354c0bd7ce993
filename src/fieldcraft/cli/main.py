"""The command starts here. Subcommands import the library inside their bodies, so that `--help` is instant."""

import gc
import io
import logging
import sys
from typing import Annotated

import typer

from fieldcraft import __version__
from fieldcraft.cli.analyze import analyze
from fieldcraft.cli.convert import convert
from fieldcraft.cli.experiment import experiment
from fieldcraft.cli.host import host
from fieldcraft.cli.listing import list_things
from fieldcraft.cli.path import path
from fieldcraft.cli.play import play
from fieldcraft.cli.rematch import rematch
from fieldcraft.cli.serve import serve
from fieldcraft.cli.team import team
from fieldcraft.cli.tournament import tournament
from fieldcraft.cli.tune import tune
from fieldcraft.cli.view import view
from fieldcraft.cli.warm_up import warm_up
from fieldcraft.core.errors import FieldcraftError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(play)
app.command()(host)
app.command()(view)
app.command()(analyze)
app.command()(path)
app.command()(convert)
app.command()(tournament)
app.command()(rematch)
app.command()(tune)
app.command()(experiment)
app.command()(serve)
app.command("list")(list_things)
app.command()(warm_up)
app.add_typer(team, name="team")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"fieldcraft {__version__}")
        raise typer.Exit


@app.callback()
def fieldcraft(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Game bots that use the ground they fight on."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows redirects into a code page, which lacks most characters
        sys.stdout.reconfigure(errors="backslashreplace")
    progress = logging.getLogger("fieldcraft")
    progress.addHandler(logging.StreamHandler(sys.stderr))
    progress.setLevel(logging.INFO)
    gc.set_threshold(50_000)  # imports make many objects that stay, which the collector would go over often
    try:
        app(prog_name="fieldcraft")
    except FieldcraftError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # and once more on the way out
