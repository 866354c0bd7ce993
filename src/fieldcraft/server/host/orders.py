"""A person's orders to the bots of their side. Under any of them, a bot still fights the enemies that it sees."""

import math
from collections.abc import Container
from typing import NamedTuple

from fieldcraft.game.match import Match
from fieldcraft.primitives.geometry import Point3
from fieldcraft.scenes.points import outer_point

ORDERS = ("follow", "hold", "go", "free")


class SquadOrder(NamedTuple):
    kind: str
    leader: int  # the bot of the person who gave it
    at: Point3  # in the level's inner frame


class Mates:
    """One side's bots, but for those that people drive. The latest order stands for them all."""

    def __init__(self, match: Match, side: int) -> None:
        self._match, self._board = match, match._engine.world.boards[side]
        self._first, self._first_enemy = self._board.team[["first", "first_enemy"]][0].tolist()
        self.order: SquadOrder | None = None
        self._given: dict[int, tuple[SquadOrder, int | None]] = {}  # to each bot, with the enemy to shoot

    def before_tick(self, driven: Container[int]) -> None:
        order, allies = self.order, self._board.allies
        if order and order.leader not in driven:
            order = self.order = None
        if order and order.kind == "follow" and not allies[order.leader - self._first]["alive"]:
            order = None
        for me in range(len(allies)):
            bot = self._first + me
            if bot in driven:
                self._given.pop(bot, None)
            elif order is None:
                if self._given.pop(bot, None):
                    self._match.release(bot)
            elif self._given.get(bot) != (wanted := (order, self._nearest_enemy(me))):
                self._given[bot] = wanted
                self._give(me, *wanted)

    def _nearest_enemy(self, me: int) -> int | None:
        bot, contacts = self._board.allies[me], self._board.enemies
        seen = self._board.sight[me].nonzero()[0].tolist()
        if not seen:
            return None
        nearest = min(seen, key=lambda j: math.hypot(contacts[j]["x"] - bot["x"], contacts[j]["y"] - bot["y"]))
        return int(self._first_enemy + nearest)

    def _give(self, me: int, order: SquadOrder, enemy: int | None) -> None:
        if order.kind == "follow":
            self._match.order(self._first + me, "defend", order.leader, shoot=enemy)
        else:
            point = outer_point(self._match.level, order.at)
            self._match.order(self._first + me, "camp", point, shoot=enemy, face=enemy)
