"""Rooms of `fieldcraft host`: without a socket, or served on loopback from a thread of this process."""

import asyncio
import contextlib
import json
import math
import threading
from concurrent.futures import Future

from shapely import box

import fieldcraft as fc
from fieldcraft.scenes.load import load_any
from fieldcraft.server.access import Access
from fieldcraft.server.host.hosting import hosting, keep_time
from fieldcraft.server.host.menu import Menu
from fieldcraft.server.host.requests import PageRequests
from fieldcraft.server.host.room import COUNTDOWN_TICKS, MatchRoom


def yard(scale=1, y_down=False):
    """30 by 20 m. The spawns face each other, 10 m apart, and a wall runs behind red's."""
    bases = {"red": (10 * scale, 10 * scale), "blue": (20 * scale, 10 * scale)}
    spawns = {side: [base] for side, base in bases.items()}
    floor, wall = box(0, 0, 30 * scale, 20 * scale), box(6 * scale, 4 * scale, 7 * scale, 16 * scale)
    return fc.Level(floor, walls=[wall], bases=bases, spawns=spawns, scale=scale, y_down=y_down, name="yard")


def new_room(level=None, skill="hard", red="regular", blue="regular", **settings):
    level = load_any(level or yard())
    return MatchRoom(Menu(level, red, blue, skill, overrides={"seed": 1, "items": False} | settings))


class Guest:
    """A page without a socket. It keeps all that it is sent."""

    unread_bytes = 0

    def __init__(self, room, key):
        self.texts, self._number = [], 0
        self.member = room.arrive(key, key, self)
        self.ask = PageRequests(room, self.member)

    def send(self, message):
        self.texts.append(message)

    def latest(self, method):
        return next(each["params"] for each in map(json.loads, reversed(self.texts)) if each["method"] == method)

    @property
    def frame(self):
        return self.latest("frame")

    @property
    def body(self):
        frame = self.frame
        return next(bot for bot in frame["bots"] if bot["bot"] == frame["you"]["bot"])

    def steer(self, at, heading=0.0, **more):
        self._number += 1
        self.ask.steer(self.frame["you"]["epoch"], self._number, at, heading, **more)


def begin(room):
    room.start()
    play(room, COUNTDOWN_TICKS)


def play(room, ticks):
    for _ in range(ticks):
        room.tick()


def send_to(room, point):
    """Walks the first player's bot to a point, while blue stands still."""
    match, avatar = room.game.match, room.game.avatars[0]
    for enemy in range(room.choice.team_size, 2 * room.choice.team_size):
        match.drive(enemy)
    avatar.release()
    match.order(0, "move", point)
    for _ in range(400):
        if math.dist(match.positions[0], point) > 0.3:
            room.tick()
    assert math.dist(match.positions[0], point) <= 0.3
    avatar.resume()
    room.tick()


@contextlib.contextmanager
def served(room):
    """Gives the page's URL, and a function that runs another between two ticks."""
    started = Future()

    async def main():
        async with hosting(room, Access()) as endpoint:
            started.set_result((endpoint.url("http"), asyncio.get_running_loop(), asyncio.current_task()))
            with contextlib.suppress(asyncio.CancelledError):
                await keep_time(room)

    async def call(function):
        return function()

    thread = threading.Thread(target=asyncio.run, args=[main()], daemon=True)
    thread.start()
    url, loop, task = started.result(60)
    try:
        yield url, lambda function: asyncio.run_coroutine_threadsafe(call(function), loop).result(60)
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
