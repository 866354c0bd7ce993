"""`fieldcraft tournament`: a round robin. `fieldcraft rematch`: one of its matches again."""

import contextlib
import dataclasses
import math
from pathlib import Path
from typing import Annotated

import typer

from fieldcraft.cli.lab_options import MAX_SEEDS, ClusterOption, WorkersOption
from fieldcraft.cli.level_options import LevelLoader, with_level_options
from fieldcraft.cli.match_options import SetOption, SettingsOption
from fieldcraft.cli.output import JsonFlag, report
from fieldcraft.cli.showing import NoOpenFlag, check_output, deliver
from fieldcraft.core.errors import ArgumentError
from fieldcraft.core.files import write_atomically

_TEAMS_HELP = "Bundled names, .toml files, file.py:Class, or folders of entries."
_LEVEL_HELP = "A level to play on; repeat it for more. Default: keep, quarry and marsh."


@with_level_options
def tournament(
    load: LevelLoader,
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

    from fieldcraft.game.settings import gather_settings, parse_assignments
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
        standings = tally(entries, games.results(database))
        if page is not None:
            from fieldcraft.lab.tournament.report import report_page

            write_atomically(page, report_page(games, standings, database))
        if csv is not None:
            output.write_standings(csv, standings)
        if matches_csv is not None:
            output.write_matches(matches_csv, games.results(database))
    facts = {"matches": len(games), "played": played, "teams": {team.label: team.facts() for team in standings}}
    lines = [f"{len(games):,} matches, of which {played:,} were played now. They are kept in {db}."]
    lines += [f"Wrote {file}." for file in outputs]
    report(as_json, facts, "\n".join([output.as_text(standings), "", *lines]))


def rematch(
    db: Annotated[Path, typer.Argument(metavar="DB", help="A tournament's database. Python teams in it are run.")],
    match: Annotated[str, typer.Argument(metavar="ID", help="The match's id, from the report or --matches-csv.")],
    replay: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the replay, as `play` does.")] = None,
    no_open: NoOpenFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Play a tournament's match again from its database alone, and watch it."""
    check_output(replay, db)

    from fieldcraft.lab.running.fixtures import engine_digest
    from fieldcraft.lab.running.runner import open_runner, play_all
    from fieldcraft.lab.tournament.database import Database
    from fieldcraft.viewer.replay import Replay

    with contextlib.closing(Database(db, create=False)) as database:
        (fixture, engine), stored = database.fixture(match), database.outcome(match)
    record = replay is not None or not as_json
    with open_runner(1) as runner:
        (now,) = play_all(runner, [dataclasses.replace(fixture, record=record)])

    same = (now.winner, now.reason, now.ticks, now.hash) == (stored.winner, stored.reason, stored.ticks, stored.hash)
    lines = [
        f"{fixture.red.name} (red) against {fixture.blue.name} (blue) on {fixture.venue.name}, seed {fixture.seed}: "
        f"{f'{now.winner} wins' if now.winner else 'no winner'} by {now.reason.replace('_', ' ')}.",
        *filter(None, now.faults),
    ]
    if same:
        lines.append("It is the same as the stored match.")
    elif engine != engine_digest():
        lines.append(f"It DIFFERS from the stored match, which Fieldcraft {engine} played. This is {engine_digest()}.")
    else:
        lines.append("It DIFFERS from the stored match. Does a team read the clock, a file or unseeded random numbers?")
    if record:
        shown = "No play was recorded, so there is no replay."
        lines.append(shown if now.match is None else deliver(Replay(now.match), replay, no_open or as_json)[1])
    facts = {"winner": now.winner, "reason": now.reason, "ticks": now.ticks, "hash": now.hash, "same": same}
    facts |= {"fault": " ".join(filter(None, now.faults))} if any(now.faults) else {}
    report(as_json, facts, "\n".join(lines))
