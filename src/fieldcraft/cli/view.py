"""`fieldcraft view` shows a replay file, or exports it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fieldcraft.cli.output import JsonFlag, NoOpenFlag, check_output, describe_result, report, result_facts, save_replay
from fieldcraft.core.errors import ArgumentError


def view(
    replay: Annotated[Path, typer.Argument(metavar="REPLAY", help="A file from `fieldcraft play --replay`.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the page (.html) or a GIF (.gif).")] = None,
    width: Annotated[int | None, typer.Option(metavar="PIXELS", help="A GIF's width. Default: 640.")] = None,
    speed: Annotated[float | None, typer.Option(metavar="X", help="A GIF's speed; 1 is real time.")] = None,
    start: Annotated[int | None, typer.Option(metavar="TICK", help="Where a GIF starts.")] = None,
    end: Annotated[int | None, typer.Option(metavar="TICK", help="Where a GIF ends.")] = None,
    no_open: NoOpenFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Watch a replay, or export it as a page or an animation."""
    if out is not None and out.suffix.lower() not in (".html", ".htm", ".gif"):
        raise ArgumentError(f"--out {out}: the name must end in .html or .gif.")
    given = {"width": width, "speed": speed, "start": start, "end": end}
    clip: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if clip and (out is None or out.suffix.lower() != ".gif"):
        raise ArgumentError(f"--{next(iter(clip))} applies to an animation. Add --out FILE.gif.")
    check_output(out, replay)

    from fieldcraft.viewer.hill import hill_history
    from fieldcraft.viewer.replay import load_replay

    loaded = load_replay(replay)
    recording, result = loaded._recording, loaded.result
    red, blue = recording.team_names
    held = hill.scores[-1].tolist() if (hill := hill_history(recording)) else None
    facts = result_facts(result, result.fault if result else None, held)
    facts |= {"ticks": recording.ticks, "level": recording.level.name, "red": red, "blue": blue}
    text = describe_result(result, (red, blue), recording.header["tick_seconds"], held)
    if recording.header["names"] is not None:
        seconds = recording.ticks * recording.header["tick_seconds"]
        text = f"A squad ({red}) on {recording.level.name}, for {seconds:.1f} s ({recording.ticks} ticks)."
    if out is not None and clip:
        loaded.save_gif(out, **clip)
        text += f"\nReplay: {out}"
    elif out is not None or not as_json:
        text += "\n" + save_replay(loaded, out, no_open or as_json)[1]
    report(as_json, facts, text)
