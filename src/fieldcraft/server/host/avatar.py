"""An avatar is a bot that a person drives.

The page moves its own copy at once (client-side prediction), and reports where that has got to. On each tick the bot
is driven towards that point by `Match.drive`, so its speed, its turning and the walls bind it whatever a page says.
"""

import math
from collections import deque
from typing import NamedTuple

from fieldcraft.brain.items import BOOST_SPEED
from fieldcraft.game.match import Match
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point
from fieldcraft.scenes.points import outer_point
from fieldcraft.server.host.knowledge import Message, Reporter

_SILENT_TICKS = 50  # without input, as from a hidden tab, after which the team's rules take over
_SHOT_TICKS = 3  # for which a shot waits for the weapon
_AT_REST = 0.02  # of a stride: a bot this near to its pose is there, but for rounding
_JUMP_METRES = 0.75  # a bot that has gone this much further than it can walk in a tick has taken a link
_LAG_TICKS = 5  # the most that a page's picture of an enemy may be behind


class Pose(NamedTuple):
    """Where the page has its bot. Poses are numbered, and one from before the latest `epoch` is out of date."""

    epoch: int
    number: int
    at: Point
    heading: float
    way: Point = (0.0, 0.0)  # of the keys that are held
    crouch: bool = False


class AimedShot(NamedTuple):
    """`enemy` was nearest to the line of fire, and was shown at `offset` from the shooter."""

    heading: float
    enemy: int | None = None
    offset: Point = (0.0, 0.0)


class Avatar:
    def __init__(self, match: Match, reporter: Reporter, bot: int, epoch: int) -> None:
        self.bot, self.epoch, self.is_driven = bot, epoch, True
        self._match, self._reporter, self._situation = match, reporter, match._engine.situation
        self._row, self._board = match._engine.world.bots[bot], match._engine.world.boards[self.side]
        self._pose: Pose | None = None
        self._shots: deque[tuple[int, AimedShot]] = deque(maxlen=2)
        self._heard, self._followed, self._before = match.tick, 0, self._row.copy()

    @property
    def side(self) -> int:
        return self.bot // int(self._situation["team_size"])

    def steer(self, pose: Pose) -> None:
        self._heard = self._match.tick
        if not self.is_driven:
            self.resume()
        elif pose.epoch == self.epoch:
            self._pose = pose

    def fire(self, shot: AimedShot) -> None:
        self._shots.append((self._match.tick, shot))

    def resume(self) -> None:
        """Take the bot back from its team's rules."""
        self.is_driven, self._heard = True, self._match.tick
        self._start_afresh()

    def release(self) -> None:
        if self.is_driven:
            self.is_driven = False
            self._match.release(self.bot)

    def _start_afresh(self) -> None:
        """The bot is somewhere that the page did not walk it to."""
        self.epoch, self._pose = self.epoch + 1, None
        self._shots.clear()

    def before_tick(self) -> None:
        self._before = self._row.copy()
        if self._match.tick - self._heard > _SILENT_TICKS:
            self.release()
        if not self.is_driven:
            return
        level, pose, shot = self._match.level, self._pose, self._due_shot()
        aim = shot or pose
        face = None if aim is None else self._reporter.way_in_level((math.cos(aim.heading), math.sin(aim.heading)))
        self._match.drive(
            self.bot,
            move=outer_point(level, self._move_to(pose) if pose and not self._row["crossing"] else (0.0, 0.0)),
            face=face and outer_point(level, face),
            shoot="ahead" if shot else None,
            crouch=bool(pose and pose.crouch),
        )
        if shot:
            self._compensate_for_lag(shot)

    def after_tick(self) -> None:
        before, row, situation = self._before, self._row, self._situation
        gone = math.dist(*([each[axis] for axis in "xyz"] for each in (before, row)))
        has_jumped = gone > self._speed() * situation["dt"] / self._cost() + _JUMP_METRES * situation["scale"]
        has_landed = not row["crossing"] and (before["crossing"] or has_jumped)
        if has_landed or not (before["alive"] and row["alive"]):
            self._start_afresh()

    def _move_to(self, pose: Pose) -> Point:
        """In strides. A page's bot stops at a ledge, so there the keys say whether it means to go over."""
        (x, y), self._followed = self._reporter.to_level(pose.at), pose.number
        speed = self._speed() * (self._situation["crouch_speed"] if pose.crouch else 1.0)
        stride = speed * self._situation["dt"] / self._cost()
        move = (x - self._row["x"]) / stride, (y - self._row["y"]) / stride
        if math.hypot(*move) > _AT_REST:
            return move
        way = self._reporter.way_in_level(pose.way)
        share = _AT_REST / (math.hypot(*way) or 1.0)
        return way[0] * share, way[1] * share

    def _cost(self) -> float:
        return float(self._match._engine.arena.mesh.weights[self._row["face"]])

    def _speed(self) -> float:
        """On the coming tick, on plain ground."""
        speed = self._situation["carrier_speed" if self._match.carrier == self.bot else "speed"]
        return float(speed * (BOOST_SPEED if self._match.tick < self._row["boost_ends"] else 1.0))

    def _due_shot(self) -> AimedShot | None:
        tick = self._match.tick
        while self._shots and tick - self._shots[0][0] > _SHOT_TICKS:
            self._shots.popleft()
        return self._shots.popleft()[1] if self._shots and tick + 1 >= self._row["next_shot"] else None

    def _compensate_for_lag(self, shot: AimedShot) -> None:
        """The page is believed only about an enemy that it was lately shown, and only as far as bots can have moved."""
        row, situation = self._row, self._situation
        row["shown"], j = NONE, NONE if shot.enemy is None else shot.enemy - int(self._board.team[0]["first_enemy"])
        if not 0 <= j < len(self._board.enemies):
            return
        contact, offset = self._board.enemies[j], self._reporter.way_in_level(shot.offset)
        drift = math.dist(offset, (contact["x"] - row["x"], contact["y"] - row["y"]))
        is_recent = self._match.tick - int(contact["tick"]) <= _LAG_TICKS
        if is_recent and drift <= _LAG_TICKS * situation["speed"] * situation["dt"]:
            row["shown"], row["shown_x"], row["shown_y"] = j, *offset

    def status(self) -> Message:
        """What the page needs to predict its bot, and to fill in the HUD."""
        row, situation = self._row, self._situation
        seen = self._board.sight[self.bot % int(situation["team_size"])].nonzero()[0]
        wait = max(0, int(row["respawn"]) - self._match.tick) * float(situation["dt"])
        return {
            "bot": self.bot,
            "driven": self.is_driven,
            "epoch": self.epoch,
            "followed": self._followed,
            "sees": (seen + self._board.team[0]["first_enemy"]).tolist(),
            "face": int(row["face"]),
            "speed": self._speed() / float(situation["scale"]),
            "weapon": int(row["weapon"]),
            "rounds": row["rounds"][: situation["weapons"]].tolist(),
            "adrenaline": int(row["adrenaline"]),
            "respawn": round(wait, 1),
        }
