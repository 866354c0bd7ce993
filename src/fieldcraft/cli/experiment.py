"""`fieldcraft experiment` repeats a published experiment."""

from pathlib import Path
from typing import Annotated

import typer

from fieldcraft.cli.level_options import LevelLoader, with_level_options
from fieldcraft.cli.options import MAX_SEEDS, SetOption, WorkersOption
from fieldcraft.cli.output import JsonFlag, report
from fieldcraft.core.errors import ArgumentError, FileError, suggest
from fieldcraft.core.extras import MissingExtraError
from fieldcraft.lab.experiments import EXPERIMENTS

_NAME_HELP = " ".join(f"{name}: {meaning}." for name, meaning in EXPERIMENTS.items())


@with_level_options
def experiment(
    load: LevelLoader,
    name: Annotated[str, typer.Argument(metavar="NAME", help=_NAME_HELP)],
    levels: Annotated[
        list[str] | None, typer.Option("--level", metavar="LEVEL", help="A level to use instead; repeat it for more.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", min=1, max=MAX_SEEDS, help="Trials of each case.")] = None,
    assignments: SetOption = None,
    workers: WorkersOption = None,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where NAME.csv and NAME.png go.")] = Path(),
    as_json: JsonFlag = False,
) -> None:
    """Repeat a published experiment: a table beside the published figures, a plot, and CSV."""
    if name not in EXPERIMENTS:
        raise ArgumentError(f"There is no experiment '{name}'. {suggest(name, EXPERIMENTS)}")

    from fieldcraft.brain.settings import parse_assignments
    from fieldcraft.lab.experiments.harness import ExperimentOptions, run_experiment

    options = ExperimentOptions(
        [load(level) for level in levels or ()], seeds, parse_assignments(assignments or ()), workers
    )
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"{out}: the folder cannot be made: {error.strerror}. Choose another --out.") from None
    result = run_experiment(name, options)
    csv, plot = out / f"{name}.csv", out / f"{name}.png"
    result.write_csv(csv)
    files = {"csv": str(csv), "plot": None}
    try:
        result.write_plot(plot)
        files["plot"] = str(plot)
    except MissingExtraError as error:  # the figures are worth having without it
        typer.echo(f"warning: {error}", err=True)
    facts = {"experiment": name, **result.summary, "rows": result.rows, **files}
    report(as_json, facts, f"{result.text}\n\nWrote {' and '.join(filter(None, files.values()))}.")
