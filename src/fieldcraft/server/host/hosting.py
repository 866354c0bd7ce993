"""Puts a room on the shared server, and keeps its time."""

import asyncio
import codecs
import contextlib
import functools
import secrets
from collections.abc import AsyncIterator

from fieldcraft.brain.settings import TICK_SECONDS
from fieldcraft.core.errors import ArgumentError
from fieldcraft.server.access import Access
from fieldcraft.server.connection import Connection, TrafficLimits
from fieldcraft.server.host.members import as_name
from fieldcraft.server.host.requests import PageRequests
from fieldcraft.server.host.room import MatchRoom
from fieldcraft.server.jsonrpc import Dispatcher
from fieldcraft.server.listener import Endpoint, WebPage, listen
from fieldcraft.viewer.page import render_page

LIMITS = TrafficLimits(message_bytes=1024, messages_per_second=120, burst_seconds=5, unread_bytes=2**24)
_MOST_TICKS_BEHIND = 3  # are caught up; after a longer stall the game goes on from there
_LONGEST_KEY = 64


@contextlib.asynccontextmanager
async def hosting(room: MatchRoom, access: Access) -> AsyncIterator[Endpoint]:
    """Let people into the room within the block. `keep_time` makes its matches go."""
    async with listen(functools.partial(_attend, room), access, LIMITS, functools.partial(_page, room)) as endpoint:
        yield endpoint


async def keep_time(room: MatchRoom, tick_seconds: float = TICK_SECONDS) -> None:
    """Ticks fall on a fixed grid, so that the time that each takes does not add up."""
    clock = asyncio.get_running_loop().time
    due = clock()
    while True:
        due = max(due + tick_seconds, clock() - _MOST_TICKS_BEHIND * tick_seconds)
        await asyncio.sleep(due - clock())
        room.tick()


async def _attend(room: MatchRoom, connection: Connection) -> None:
    key, name = connection.query.get("key", "")[:_LONGEST_KEY] or secrets.token_hex(), None
    with contextlib.suppress(ArgumentError):
        name = as_name(connection.query.get("name"))
    member = room.arrive(key, name, connection)
    dispatcher = Dispatcher(PageRequests(room, member).methods())
    try:
        async for message in connection:
            if member.outbox is not connection:
                break
            if message.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"["):
                await connection.close("Send one request in a message.")  # a batch would get round the rate limit
            elif answer := dispatcher.answer(message):
                connection.send(answer)
    finally:
        room.depart(member, connection)


def _page(room: MatchRoom, path: str) -> WebPage | None:
    if path == "/":
        return WebPage(render_page("live/page.html", title="Fieldcraft", data={}))
    replay = room.replay
    return WebPage(replay()) if path == "/replay" and replay else None
