"""Prints a command's result as text or JSON, checks where it may write, and hands pages to the user."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fieldcraft.core.errors import FileError
from fieldcraft.core.system import check_writable

if TYPE_CHECKING:
    from fieldcraft.game.records import Result
    from fieldcraft.lab.running.jobs import Outcome
    from fieldcraft.viewer.replay import Replay

Held = Sequence[float] | None  # red's and blue's seconds on the hill; None in the other modes
NoOpenFlag = Annotated[bool, typer.Option("--no-open", help="Print the page's path, and open no browser.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout and open nothing.")]


def report(as_json: bool, facts: Mapping[str, object], text: str) -> None:
    """Print `facts` for a program, or `text` for a person."""
    print(json.dumps(facts, allow_nan=False) if as_json else text)


def check_output(path: Path | None, *inputs: str | Path | None) -> None:
    """Refuse a file that cannot be written, or is one of the `inputs`, before any work is done for it."""
    if path is None:
        return
    target = Path(os.path.realpath(path))
    if any(given and _is_same_file(target, given) for given in inputs):
        raise FileError(f"{path}: this command reads that file, and will not write over it. Choose another name.")
    try:
        if target.exists() and not target.is_file():
            raise FileError(f"{path}: cannot be written, because it is a folder or a device. Name a file.")
        check_writable(target.parent)
    except FileNotFoundError:
        raise FileError(f"{path}: cannot be written, because its folder does not exist. Make it first.") from None
    except OSError as error:
        raise FileError(f"{path}: cannot be written: {error.strerror}. Choose another place.") from None


def _is_same_file(target: Path, other: str | Path) -> bool:
    """Two names may differ in letter case, on macOS and Windows, and still be one file."""
    try:
        return target.samefile(other)
    except OSError:  # one of them is yet to be made
        return target == Path(os.path.realpath(other))


def offer_page(page: Path, what: str, no_open: bool) -> str:
    """Open a page if that is wanted and possible. Returns the line that says where it is."""
    from fieldcraft.viewer.browser import open_page

    return f"{what}: {page}" + ("" if no_open or open_page(page) else "\nOpen that file in a browser.")


def save_replay(replay: "Replay", file: Path | None, no_open: bool) -> tuple[Path, str]:
    """Save a replay, as an unnamed page if there is no `file`. Returns its path, and what to tell the user."""
    from fieldcraft.viewer.replay import PAGE_SUFFIXES

    if file is None:
        file = replay._keep_page()
    else:
        replay.save(file)
    if file.suffix.lower() in PAGE_SUFFIXES:
        return file, offer_page(file, "Replay", no_open)
    return file, f"Replay: {file}" + ("" if file.suffix.lower() == ".gif" else "\nWatch it with `fieldcraft view`.")


def result_facts(result: "Result | Outcome | None", fault: str | None, held: Held) -> dict[str, object]:
    """The JSON of a match."""
    facts = {key: getattr(result, key, None) for key in ("winner", "reason", "ticks", "hash")}
    facts |= {"scores": {"red": held[0], "blue": held[1]}} if held else {}
    return facts | ({"fault": fault} if fault else {})


def describe_hill(held: Sequence[float]) -> str:
    return f"on the hill, by {max(held):.1f} s to {min(held):.1f} s"


def describe_result(result: "Result | None", teams: tuple[str, str], tick_seconds: float, held: Held) -> str:
    if result is None:
        return "The match was not over."
    red, blue = teams
    who = {"red": f"Red ({red}) beats blue ({blue})", "blue": f"Blue ({blue}) beats red ({red})"}
    verdict = who.get(result.winner or "", f"Red ({red}) and blue ({blue}) draw")
    how = f"by {result.reason}" if "limit" not in result.reason else f"at the {result.reason.replace('_', ' ')}"
    if held and result.reason == "time_limit":
        how = describe_hill(held)
    text = f"{verdict} {how}, after {result.ticks * tick_seconds:.1f} s ({result.ticks} ticks; hash {result.hash})."
    return f"{text}\n{result.fault}" if result.fault else text
