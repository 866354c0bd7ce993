"""What the commands that show a match or a page share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from fieldcraft.game.records import Result
    from fieldcraft.lab.running.fixtures import Outcome
    from fieldcraft.viewer.replay import Replay

NoOpenFlag = Annotated[bool, typer.Option("--no-open", help="Print the page's path, and open no browser.")]


def offer(page: Path, what: str, no_open: bool) -> str:
    """Open a page if that is wanted and possible. Returns the line that says where it is."""
    from fieldcraft.viewer.browser import open_page

    return f"{what}: {page}" + ("" if no_open or open_page(page) else "\nOpen that file in a browser.")


def deliver(replay: "Replay", file: Path | None, no_open: bool) -> tuple[Path, str]:
    """Save a replay, as a page in the cache if there is no `file`. Returns its path, and what to tell the user."""
    from fieldcraft.viewer.replay import PAGE_SUFFIXES

    if file is None:
        file = replay._keep_page()
    else:
        replay.save(file)
    if file.suffix.lower() in PAGE_SUFFIXES:
        return file, offer(file, "Replay", no_open)
    return file, f"Replay: {file}" + ("" if file.suffix.lower() == ".gif" else "\nWatch it with `fieldcraft view`.")


def result_facts(result: "Result | Outcome | None", fault: str | None) -> dict[str, object]:
    """The JSON of a match."""
    facts = {key: getattr(result, key, None) for key in ("winner", "reason", "ticks", "hash")}
    return facts | ({"fault": fault} if fault else {})


def outcome(result: "Result | None", teams: tuple[str, str], tick_seconds: float) -> str:
    if result is None:
        return "The match was not over."
    red, blue = teams
    who = {"red": f"Red ({red}) beats blue ({blue})", "blue": f"Blue ({blue}) beats red ({red})"}
    verdict = who.get(result.winner or "", f"Red ({red}) and blue ({blue}) draw")
    how = f"by {result.reason}" if "limit" not in result.reason else f"at the {result.reason.replace('_', ' ')}"
    text = f"{verdict} {how}, after {result.ticks * tick_seconds:.1f} s ({result.ticks} ticks; hash {result.hash})."
    return f"{text}\n{result.fault}" if result.fault else text
