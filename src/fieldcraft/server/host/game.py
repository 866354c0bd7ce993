"""A `LiveGame` is a `Match` with people in it. It knows no socket and no clock, so scripts can play it at any speed."""

from collections.abc import Container

from fieldcraft.brain.handicap import set_handicap
from fieldcraft.game.match import Match
from fieldcraft.game.records import Event
from fieldcraft.primitives.geometry import Point
from fieldcraft.server.host.avatar import Avatar
from fieldcraft.server.host.knowledge import Message, Reporter
from fieldcraft.server.host.orders import Mates, SquadOrder
from fieldcraft.server.host.skills import handicap_of

_EPOCHS_APART = 10**6  # so that no pose for one avatar passes for another's


class LiveGame:
    def __init__(self, match: Match, skill: str) -> None:
        self.match, self.skill, self.reporter = match, skill, Reporter(match)
        self.stage = self.reporter.stage()
        self.avatars: list[Avatar] = []
        self._mates, self._made = [Mates(match, side) for side in range(2)], 0

    def free_bot(self, side: int, also: Container[int] = ()) -> int | None:
        """One that nobody has, or that is among `also`; a living one if there is any."""
        size, alive = self.match.settings["team_size"], self.match.alive
        taken = {avatar.bot for avatar in self.avatars}
        free = [bot for bot in range(side * size, (side + 1) * size) if bot not in taken or bot in also]
        return min(free, key=lambda bot: (bot in taken, not alive[bot]), default=None)

    def take(self, bot: int) -> Avatar:
        self._made += 1
        self.avatars.append(Avatar(self.match, self.reporter, bot, self._made * _EPOCHS_APART))
        return self.avatars[-1]

    def give_up(self, avatar: Avatar) -> None:
        avatar.release()
        self.avatars.remove(avatar)

    def order(self, avatar: Avatar, kind: str, at: Point | None, height: float | None) -> None:
        """`at` and `height` are in the page's metres; by default they are the avatar's own."""
        row = self.match._engine.world.bots[avatar.bot]
        x, y = (float(row["x"]), float(row["y"])) if at is None else self.reporter.to_level(at)
        z = float(row["z"]) if height is None else height * self.match.level.scale
        point, _ = self.match._engine.arena.standing_place((x, y, z))
        self._mates[avatar.side].order = None if kind == "free" else SquadOrder(kind, avatar.bot, point)

    def step(self) -> tuple[Event, ...]:
        peopled = {avatar.side for avatar in self.avatars}
        for avatar in self.avatars:
            avatar.before_tick()
        for side, board in enumerate(self.match._engine.world.boards):
            set_handicap(board, handicap_of(self.skill, 1 - side in peopled, side in peopled))
            self._mates[side].before_tick({avatar.bot for avatar in self.avatars if avatar.is_driven})
        self.match.step()
        for avatar in self.avatars:
            avatar.after_tick()
        return self.match.events

    def frame(self, side: int | None, events: tuple[Event, ...] = ()) -> Message:
        frame, order = self.reporter.frame(side, events), None if side is None else self._mates[side].order
        if order is not None:
            frame["order"] = {"kind": order.kind, "bot": order.leader, "at": self.reporter.to_page(*order.at)}
        return frame
