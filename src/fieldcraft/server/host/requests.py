"""The JSON-RPC methods that a page may call. Every value is the page's own, and is checked here."""

import reprlib
from collections.abc import Callable
from typing import Any

from fieldcraft.core.checks import as_index, as_point
from fieldcraft.core.errors import ArgumentError
from fieldcraft.levels.level import TEAMS
from fieldcraft.server.host.avatar import AimedShot, Pose
from fieldcraft.server.host.members import Member, as_name
from fieldcraft.server.host.orders import ORDERS
from fieldcraft.server.host.room import MatchRoom

_LARGEST = 10**6
_METHODS = ("rename", "join", "watch", "choose", "start", "pause", "end", "lobby", "steer", "fire", "order")


class PageRequests:
    def __init__(self, room: MatchRoom, member: Member) -> None:
        self._room, self._member = room, member

    def methods(self) -> dict[str, Callable[..., object]]:
        return {name: getattr(self, name) for name in _METHODS}

    def rename(self, name: object) -> None:
        self._member.name = as_name(name)
        self._room.announce()

    def join(self, side: object) -> None:
        self._room.join(self._member, _as_word(side, "side", TEAMS))

    def watch(self, side: object = None) -> None:
        self._room.watch(self._member, None if side is None else _as_word(side, "side", TEAMS))

    def choose(self, **changes: Any) -> None:
        self._room.choose(changes)

    def start(self) -> None:
        self._room.start()

    def pause(self, paused: object = True) -> None:
        self._room.pause(self._member, bool(paused))

    def end(self) -> None:
        self._room.end(self._member)

    def lobby(self) -> None:
        self._room.open_lobby()

    def steer(
        self, epoch: object, number: object, at: object, heading: object, way: object = (0, 0), crouch: object = False
    ) -> None:
        numbers = as_index(epoch, "epoch"), as_index(number, "number")
        pose = Pose(*numbers, as_point(at, "at"), _as_number(heading, "heading"), as_point(way, "way"), crouch is True)
        if self._member.avatar and self._room.is_under_way:
            self._member.avatar.steer(pose)

    def fire(self, heading: object, enemy: object = None, offset: object = (0, 0)) -> None:
        shown = None if enemy is None else as_index(enemy, "enemy")
        shot = AimedShot(_as_number(heading, "heading"), shown, as_point(offset, "offset"))
        if self._member.avatar and self._room.is_running:
            self._member.avatar.fire(shot)

    def order(self, kind: object, at: object = None, height: object = None) -> None:
        word, point = ORDERS[_as_word(kind, "kind", ORDERS)], None if at is None else as_point(at, "at")
        z = None if height is None else _as_number(height, "height")
        if not (self._member.avatar and self._room.game and self._room.is_under_way):
            raise ArgumentError("Only a player in a match can give orders.")
        self._room.game.order(self._member.avatar, word, point, z)


def _as_word(value: object, name: str, words: tuple[str, ...]) -> int:
    if value not in words:
        raise ArgumentError(f"{name} cannot be {reprlib.repr(value)}. Choose from: {', '.join(words)}.")
    return words.index(str(value))


def _as_number(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= _LARGEST:
        raise ArgumentError(f"{name} must be a number from -{_LARGEST} to {_LARGEST}, not {reprlib.repr(value)}.")
    return float(value)
