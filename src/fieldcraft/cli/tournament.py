"""`fieldcraft tournament` plays a round robin."""

import contextlib
import math
from pathlib import Path
from typing import Annotated

import typer

from fieldcraft.cli.level_options import LevelLoader, with_level_options
from fieldcraft.cli.options import MAX_SEEDS, ClusterOption, SetOption, SettingsOption, WorkersOption
from fieldcraft.cli.output import JsonFlag, check_output, report
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.files import write_atomically
from fieldcraft.core.system import core_count
from fieldcraft.lab.running.processes import started_early

_TEAMS_HELP = "Bundled names, .toml files, file.py:Class, or folders of entries."
_LEVEL_HELP = "A level to play on; repeat it for more. Default: keep, quarry and marsh."


@with_level_options
def tournament(
    load: LevelLoader,
    context: typer.Context,
    teams: Annotated[list[str], typer.Argument(metavar="TEAM...", help=_TEAMS_HELP)],
    levels: Annotated[list[str] | None, typer.Option("--level", metavar="LEVEL", help=_LEVEL_HELP)] = None,
    seeds: Annotated[int, typer.Option(metavar="N", min=1, max=MAX_SEEDS, help="Seeds for each pair and level.")] = 10,
    assignments: SetOption = None,
    settings: SettingsOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    db: Annotated[Path, typer.Option(metavar="FILE", help="Where results are kept.")] = Path("tournament.db"),
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="The longest a Python team may think.")] = 5.0,
    ban_extending: Annotated[
        bool, typer.Option("--ban-extending-bundled", help="An entry that extends a bundled team forfeits.")
    ] = False,
    page: Annotated[Path | None, typer.Option("--report", metavar="FILE.html", help="Write a report.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the standings as CSV.")] = None,
    matches_csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write every match as CSV.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Play every team against every other, from both sides. Run again, it plays only what is new."""
    if not (math.isfinite(timeout) and timeout > 0):
        raise ArgumentError(f"--timeout must be a number of seconds above zero, not {timeout:g}.")

    if cluster is None:  # the first worker is this process
        context.with_resource(started_early(min(workers or core_count(), 2 * seeds) - 1))

    from fieldcraft.brain.settings import gather_settings, parse_assignments
    from fieldcraft.lab.running.runner import open_runner
    from fieldcraft.lab.tournament import output
    from fieldcraft.lab.tournament.database import Database
    from fieldcraft.lab.tournament.entries import gather_entries
    from fieldcraft.lab.tournament.schedule import Tournament
    from fieldcraft.lab.tournament.standings import tally
    from fieldcraft.levels.load import bundled_levels

    chosen = gather_settings(settings, parse_assignments(assignments or ()))
    grounds = [load(level) for level in levels or bundled_levels()]
    entries = gather_entries(teams, timeout=timeout, ban_extending=ban_extending)
    inputs = [settings, *(levels or ()), *(file.name for entry in entries for file in entry.entrant.sources)]
    outputs = [file for file in (page, csv, matches_csv) if file is not None]
    for k, file in enumerate(outputs):
        if file.resolve() in (other.resolve() for other in (db, *outputs[:k])):
            raise ArgumentError(f"{file}: two options name this file. Give each its own.")
        check_output(file, *inputs)
    games = Tournament(entries, grounds, chosen, seeds, timeout)

    with open_runner(workers, cluster) as runner, contextlib.closing(Database(db)) as database:
        played = games.play(database, runner)
        standings = tally(games, games.results(database))
        if page is not None:
            write_atomically(page, output.report_page(games, standings, database))
        if csv is not None:
            output.write_standings(csv, standings)
        if matches_csv is not None:
            output.write_matches(matches_csv, games.results(database))
    facts = {
        "matches": len(games),
        "played": played,
        "levels": [level.name for level in games.levels],
        "teams": {team.label: team.facts() for team in standings},
    }
    lines = [f"{len(games):,} matches, of which {played:,} were played now. They are kept in {db}."]
    lines += [f"Wrote {file}." for file in outputs]
    report(as_json, facts, "\n".join([output.as_text(games, standings), "", *lines]))
