"""`fieldcraft rematch` plays one of a tournament's matches again."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from fieldcraft.cli.output import JsonFlag, NoOpenFlag, check_output, describe_hill, report, result_facts, save_replay


def rematch(
    db: Annotated[Path, typer.Argument(metavar="DB", help="A tournament's database. Python teams in it are run.")],
    match: Annotated[str, typer.Argument(metavar="ID", help="The match's id, from the report or --matches-csv.")],
    replay: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the replay, as `play` does.")] = None,
    no_open: NoOpenFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Play a tournament's match again from its database alone, and watch it."""
    check_output(replay, db)

    from fieldcraft.lab.running.jobs import engine_digest
    from fieldcraft.lab.running.runner import open_runner, play_all
    from fieldcraft.lab.tournament.database import Database
    from fieldcraft.viewer.replay import Replay

    with contextlib.closing(Database(db, create=False)) as database:
        (job, engine), stored = database.job(match), database.outcome(match)
        red, blue = database.labels(match)
    record = replay is not None or not as_json
    with open_runner(1) as runner:
        (now,) = play_all(runner, [dataclasses.replace(job, record=record)])

    same = (now.winner, now.reason, now.ticks, now.hash) == (stored.winner, stored.reason, stored.ticks, stored.hash)
    held = now.hill_seconds if job.settings.mode == "hill" else None
    how = describe_hill(held) if held and now.reason == "time_limit" else f"by {now.reason.replace('_', ' ')}"
    lines = [
        f"Red is {red} and blue is {blue}, on {job.level.name}, seed {job.seed}: "
        f"{f'{now.winner} wins' if now.winner else 'no winner'} {how}.",
        *filter(None, now.faults),
    ]
    if same:
        lines.append("It is the same as the stored match.")
    elif engine != engine_digest():
        lines.append(f"It DIFFERS from the stored match, which Fieldcraft {engine} played. This is {engine_digest()}.")
        if job.level.lacks_markers:
            lines.append("The level leaves some markers to be placed, and that version may have put them elsewhere.")
    else:
        lines.append("It DIFFERS from the stored match. Does a team read the clock, a file or unseeded random numbers?")
    if now.match is not None:
        watched = Replay(now.match)
        for team, label in zip(watched._recording.header["teams"], (red, blue), strict=True):
            team["name"] = label
        lines.append(save_replay(watched, replay, no_open or as_json)[1])
    elif record:
        lines.append("No play was recorded, so there is no replay.")
    facts = result_facts(now, " ".join(filter(None, now.faults)), held) | {"same": same, "red": red, "blue": blue}
    report(as_json, facts, "\n".join(lines))
