"""`fieldcraft play` plays one match and shows its replay."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from fieldcraft.cli.level_options import LevelArgument, LevelLoader, with_level_options
from fieldcraft.cli.options import BlueOption, RedOption, SetOption, SettingsOption
from fieldcraft.cli.output import JsonFlag, NoOpenFlag, check_output, describe_result, report, result_facts, save_replay
from fieldcraft.warming.background import rest_compiled_meanwhile

_REPLAY_HELP = "Write the page (.html), an animation (.gif), or a replay file (any other name, such as match.replay)."


@with_level_options
def play(
    load: LevelLoader,
    level: LevelArgument = "keep",
    red: RedOption = "regular",
    blue: BlueOption = "regular",
    seed: Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same match.")] = None,
    assignments: SetOption = None,
    settings: SettingsOption = None,
    replay: Annotated[Path | None, typer.Option(metavar="FILE", help=_REPLAY_HELP)] = None,
    no_open: NoOpenFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Play a match and watch its replay."""
    check_output(replay, level, settings, red, blue, *(team.rpartition(":")[0] for team in (red, blue)))

    from fieldcraft.brain.settings import TICK_SECONDS, parse_assignments
    from fieldcraft.game.match import Match

    overrides = parse_assignments(assignments or ()) | ({} if seed is None else {"seed": seed})
    record = replay is not None or not as_json
    with rest_compiled_meanwhile(), contextlib.redirect_stdout(sys.stderr):  # a Python team may print
        match = Match(load(level), red, blue, settings=settings, record=record, **overrides)
        result = match.run()
    held = tuple(match.scores.values()) if match.zones else None
    text = describe_result(result, match._names, TICK_SECONDS, held)
    if record:
        from fieldcraft.viewer.replay import Replay

        text += "\n" + save_replay(Replay(match), replay, no_open or as_json)[1]
    report(as_json, result_facts(result, result.fault, held), text)
