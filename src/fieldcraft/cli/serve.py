"""`fieldcraft serve` lets other programs call the library."""

from typing import Annotated

import typer

from fieldcraft.cli.server_options import (
    AddressOption,
    OriginOption,
    PortOption,
    TokenOption,
    UrlJsonFlag,
    access_from,
    announce,
)

LimitOption = Annotated[
    list[str] | None,
    typer.Option("--limit", metavar="KEY=VALUE", help="Change a limit, such as connections=4. May be repeated."),
]


def serve(
    port: PortOption = 8766,
    address: AddressOption = None,
    token: TokenOption = None,
    origins: OriginOption = None,
    limit: LimitOption = None,
    as_json: UrlJsonFlag = False,
) -> None:
    """Offer paths, crowds, analysis and squads to other programs, as JSON-RPC over WebSocket."""
    import asyncio

    from fieldcraft.server.listener import run_until_stopped
    from fieldcraft.server.service import PROTOCOL
    from fieldcraft.server.service.limits import read_limits
    from fieldcraft.server.service.relay import serving

    access, limits = access_from(address, port, token, origins), read_limits(limit or ())

    async def run() -> None:
        async with serving(access, limits) as endpoint:
            url = endpoint.url("ws")
            announce(
                as_json, {"url": url, "protocol": PROTOCOL}, f"Serving version {PROTOCOL} of the protocol at {url}"
            )
            await asyncio.Future()

    run_until_stopped(run())
