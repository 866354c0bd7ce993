"""The commands that listen on a port share these options, and the line that says where they listen."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from fieldcraft.cli.output import report

if TYPE_CHECKING:
    from fieldcraft.server.access import Access

PortOption = Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The port. 0 takes any free one.")]
AddressOption = Annotated[
    str | None,
    typer.Option(
        "--address",
        metavar="ADDRESS",
        help="Listen here, and not on 127.0.0.1. With 0.0.0.0 other machines can connect, without encryption.",
    ),
]
TokenOption = Annotated[
    str | None,
    typer.Option(
        "--token",
        metavar="TEXT",
        envvar="FIELDCRAFT_TOKEN",
        help="The secret that clients give in the URL. Default: FIELDCRAFT_TOKEN, or else a new random one.",
    ),
]
OriginOption = Annotated[
    list[str] | None,
    typer.Option(
        "--allow-origin",
        metavar="ORIGIN",
        help="Let pages from here connect: http://localhost:8000, say, or null for a file. May be repeated.",
    ),
]
UrlJsonFlag = Annotated[bool, typer.Option("--json", help="Print one line of JSON with the URL, and go on running.")]


def access_from(address: str | None, port: int, token: str | None, origins: list[str] | None) -> "Access":
    from fieldcraft.server.access import LOOPBACK, Access, new_token

    address, token = LOOPBACK if address is None else address, new_token() if token is None else token
    return Access(address, port, token, tuple(origins or ()))


def announce(as_json: bool, facts: Mapping[str, object], text: str) -> None:
    """Say where the server listens, at once: the program that started it is waiting for this line."""
    report(as_json, facts, f"{text}\nPress Ctrl+C to stop.")
    sys.stdout.flush()
