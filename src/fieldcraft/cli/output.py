"""What the subcommands share: the `--json` flag and how a result is printed."""

import json
from collections.abc import Mapping
from typing import Annotated

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout and open nothing.")]


def report(as_json: bool, facts: Mapping[str, object], text: str) -> None:
    """Print `facts` for a program, or `text` for a person."""
    print(json.dumps(facts, allow_nan=False) if as_json else text)
