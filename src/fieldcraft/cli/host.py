"""`fieldcraft host` lets people play against the bots in a browser."""

import contextlib
import gc
import sys
from typing import Annotated

import typer

from fieldcraft.cli.level_options import LevelArgument, LevelLoader, with_level_options
from fieldcraft.cli.options import BlueOption, RedOption, SetOption, SettingsOption
from fieldcraft.cli.server_options import (
    AddressOption,
    OriginOption,
    PortOption,
    TokenOption,
    UrlJsonFlag,
    access_from,
    announce,
)


@with_level_options
def host(
    load: LevelLoader,
    level: LevelArgument = "keep",
    red: RedOption = "regular",
    blue: BlueOption = "regular",
    skill: Annotated[
        str, typer.Option("--skill", metavar="SKILL", help="The opponents' skill: easy, normal, hard or expert.")
    ] = "normal",
    assignments: SetOption = None,
    settings: SettingsOption = None,
    port: PortOption = 0,
    address: AddressOption = None,
    token: TokenOption = None,
    origins: OriginOption = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Print the address, and open no browser.")] = False,
    as_json: UrlJsonFlag = False,
) -> None:
    """Play against the bots in a browser, alone or with friends."""
    from fieldcraft.brain.settings import parse_assignments
    from fieldcraft.server.host.hosting import hosting, keep_time
    from fieldcraft.server.host.menu import Menu
    from fieldcraft.server.host.room import MatchRoom
    from fieldcraft.server.listener import run_until_stopped
    from fieldcraft.viewer.browser import open_address

    access = access_from(address, port, token, origins)
    with contextlib.redirect_stdout(sys.stderr):  # a Python team may print
        room = MatchRoom(Menu(load(level), red, blue, skill, settings, parse_assignments(assignments or ())))
    gc.freeze()  # or a full collection would go over all that was imported, in the middle of a tick

    async def run() -> None:
        async with hosting(room, access) as endpoint:
            url = endpoint.url("http")
            announce(as_json, {"url": url}, f"Play at {url}")
            if not (no_open or as_json):
                open_address(url)
            with contextlib.redirect_stdout(sys.stderr):
                await keep_time(room)

    run_until_stopped(run())
