"""What the subcommands share: the `--json` flag, how a result is printed, and where it may be written."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from fieldcraft.core.errors import FileError
from fieldcraft.core.system import check_writable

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
