"""Listens on one port for WebSocket clients and for requests of a few pages, until the process is told to stop."""

import asyncio
import contextlib
import functools
import ipaddress
import logging
import os
import signal
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, NamedTuple

from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.http11 import Request, Response
from websockets.protocol import State

from fieldcraft.core.errors import ArgumentError
from fieldcraft.server.access import Access
from fieldcraft.server.connection import Connection, LimitedSocket, TrafficLimits

_LOG = logging.getLogger(__name__)
_HANDSHAKE_SECONDS = 30  # which includes making a page
_CLOSING_SECONDS = 1
_PAGE_HEADERS = {
    "Connection": "close",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",  # the URL holds the token
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
}

# The library reports each client that hangs up early, with a traceback. Our own faults are logged in `attend`.
_LIBRARY_LOG = logging.Logger("websockets", logging.CRITICAL)


class WebPage(NamedTuple):
    body: str | bytes
    content_type: str = "text/html; charset=utf-8"


Handler = Callable[[Connection], Awaitable[None]]
Pages = Callable[[str], WebPage | None]


@dataclass(frozen=True)
class Endpoint:
    """Where a running server can be reached."""

    host: str
    port: int
    token: str

    def url(self, scheme: str, path: str = "/") -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{scheme}://{host}:{self.port}{path}?token={self.token}"


@contextlib.asynccontextmanager
async def listen(
    handler: Handler, access: Access, limits: TrafficLimits, pages: Pages = lambda _: None
) -> AsyncIterator[Endpoint]:
    """Serve within the block. `handler` runs once for each client, and must return when the client has left.

    `pages` is given the path of a plain HTTP request. It runs in a thread, so it may take its time.
    """
    admitted: set[ServerConnection] = set()
    limited: Any = functools.partial(LimitedSocket, limits=limits, silent={})

    async def admit(client: ServerConnection, request: Request) -> Response | None:
        if refusal := access.refusal(request):
            return client.respond(refusal[0], f"{refusal[1]}\n")
        if "Upgrade" not in request.headers:
            page = await asyncio.to_thread(pages, request.path.partition("?")[0])
            return _as_response(page) if page else client.respond(HTTPStatus.NOT_FOUND, "There is no such page.\n")
        admitted.difference_update([each for each in admitted if each.state is State.CLOSED])
        if len(admitted) >= limits.connections:
            reason = f"The server is full: it takes {limits.connections} connections.\n"
            return client.respond(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        admitted.add(client)
        return None

    async def attend(client: ServerConnection) -> None:
        try:
            await handler(Connection(client, limits))
        except Exception:
            _LOG.exception("A connection was closed by a fault in the server.")
            raise
        finally:
            admitted.discard(client)

    try:
        # One address, because port 0 would give each of a name's addresses a port of its own.
        found = socket.getaddrinfo(access.address, access.port, type=socket.SOCK_STREAM)
        address = str(min(found, key=lambda each: each[0] != socket.AF_INET)[4][0])
        server = await serve(
            attend,
            address,
            access.port,
            create_connection=limited,
            process_request=admit,
            compression=None,
            server_header=None,
            max_size=limits.message_bytes,
            max_queue=4,
            open_timeout=_HANDSHAKE_SECONDS,
            close_timeout=_CLOSING_SECONDS,
            ping_interval=min(limits.silent_seconds, 20),
            ping_timeout=limits.silent_seconds,
            logger=_LIBRARY_LOG,
        )
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such address"
        raise ArgumentError(
            f"Cannot listen on {access.address}, port {access.port}: {cause}. See --address and --port."
        ) from None
    try:
        host = socket.gethostname() if ipaddress.ip_address(address).is_unspecified else access.address
        yield Endpoint(host, next(iter(server.sockets)).getsockname()[1], access.token)
    finally:
        server.close(reason="The server is stopping.")
        with contextlib.suppress(TimeoutError):  # a browser keeps spare sockets open, on which it says nothing
            await asyncio.wait_for(server.wait_closed(), 2 * _CLOSING_SECONDS)


def _as_response(page: WebPage) -> Response:
    body = page.body.encode() if isinstance(page.body, str) else page.body
    headers = Headers(_PAGE_HEADERS | {"Content-Type": page.content_type, "Content-Length": str(len(body))})
    return Response(HTTPStatus.OK, "OK", headers, body)


def run_until_stopped(main: Coroutine[Any, Any, None]) -> None:
    """Run `main`. Ctrl+C or SIGTERM cancels it, so that its `finally` blocks run, and is no error."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits "ignore"
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(main)
