"""Turns a match into what a page is sent, in the page's metres.

A side's frame is made from its blackboard, which holds only what it knows. The exceptions are the scores and who
killed whom, which everybody is told, and shots, which `_told` filters. No event carries a position.
"""

import math
from typing import Any

from fieldcraft.brain.blackboard import Blackboard
from fieldcraft.game.match import Match
from fieldcraft.game.records import Event
from fieldcraft.game.simulation.aiming import TARGET_RADII
from fieldcraft.game.simulation.state import FLAG_NOW, WEAPONS
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Row
from fieldcraft.scenes.scene import Scene
from fieldcraft.viewer.map_data import PageFrame
from fieldcraft.viewer.page import pack

Message = dict[str, Any]

_RULES = (
    *("mode", "combat", "team_size", "kill_limit", "max_health", "turn_rate", "bot_radius", "sight_range"),
    *("view_angle", "shoot_range", "return_distance", "zone_radius", "crouch_speed", "eye_height", "crouch_height"),
)
_PUBLIC_EVENTS = ("kill", "pickup", "drop", "capture")


class Reporter:
    def __init__(self, match: Match) -> None:
        self._match, self._engine, self._page = match, match._engine, PageFrame(match.level)
        self._origin, self._factor = self._page.origin.tolist(), self._page.factor.tolist()

    def to_page(self, x: float, y: float, z: float = 0.0) -> list[float]:
        """Of a point in the level's inner frame. The height is 0 on a flat level."""
        (left, top), (across, down) = self._origin, self._factor
        return [round((float(x) - left) * across, 3), round((float(y) - top) * down, 3), round(float(z) * across, 2)]

    def _place_of(self, row: Row) -> list[float]:
        return self.to_page(row["x"], row["y"], row["z"])

    def to_level(self, point: Point) -> Point:
        x, y = self.way_in_level(point)
        return x + self._origin[0], y + self._origin[1]

    def way_in_level(self, way: Point) -> Point:
        return way[0] / self._factor[0], way[1] / self._factor[1]

    def stage(self) -> str:
        """What everybody knows before the match begins, packed: the map, the markers and the rules."""
        engine, page = self._engine, self._page
        arena, situation, settings = engine.arena, engine.situation, engine.settings
        seconds = float(situation["dt"])
        weapons = [
            {
                "name": weapon.name,
                "range": situation["weapon_range"][k] / situation["scale"],
                "power": situation["weapon_power"][k],
                "interval": max(seconds, weapon.interval * settings.shot_interval),
            }
            for k, weapon in enumerate(WEAPONS)
        ]
        return pack(
            {
                "ground": page.ground(float(situation["radius"])),
                "walking": page.mesh(arena.mesh),
                "seeing": None if isinstance(engine.level, Scene) else page.mesh(arena.occluders.mesh),
                "settings": {name: getattr(settings, name) for name in _RULES},
                "tick_seconds": seconds,
                "target_radius": TARGET_RADII * settings.bot_radius,
                "weapons": weapons,
                "bases": [self.to_page(*base.point) for base in arena.bases],
                "flag": self.to_page(*arena.flag.point) if settings.mode == "ctf" else None,
                "zones": [self.to_page(*zone.point) for zone in arena.zones],
                "items": [{"item": item, "at": self.to_page(*marker.point)} for item, marker in arena.items],
            }
        )

    def frame(self, side: int | None, events: tuple[Event, ...]) -> Message:
        """What one side knows now; for None, all that there is."""
        world, tick = self._engine.world, self._match.tick
        boards = world.boards if side is None else (world.boards[side],)
        bots = [bot for board in boards for bot in self._allies(board)]
        first, count = self._engine.situation[["first_item", "items"]].tolist()
        ready = world.stock if side is None else boards[0].news["ready"]
        noises = [noise for board in boards for noise in board.noises[board.noises["tick"] == tick]]
        return self._common() | {
            "bots": bots if side is None else bots + self._contacts(boards[0]),
            "items": (ready[first : first + count] <= tick).tolist(),
            "noises": [self._place_of(noise) for noise in noises],
            "events": [told for event in events if (told := self._told(event, side))],
        }

    def _common(self) -> Message:
        world, situation = self._engine.world, self._engine.situation
        tick, seconds, bots = int(situation["tick"]), float(situation["dt"]), world.bots
        counted = bots["kills" if situation["deathmatch"] else "alive"].reshape(2, -1).sum(axis=1).tolist()
        frame = {
            "tick": tick,
            "left": round((int(situation["time_limit"]) - tick) * seconds, 1),
            "scores": list(self._match.scores.values()) if situation["hill"] else counted,
            **{name: bots[name].tolist() for name in ("kills", "deaths", "alive")},
        }
        if situation["hill"]:
            first, holder, ends = int(situation["first_zone"]), int(situation["holder"]), int(situation["zone_ends"])
            hill = {"live": int(situation["flag_start"]) - first, "left": (ends - tick) / int(situation["zone_time"])}
            if ends < situation["time_limit"] and situation["zones"] > 1:
                hill["next"] = int(situation["next_zone"]) - first
            frame["hill"] = hill | ({} if holder == NONE else {"holder": holder})
        elif not situation["deathmatch"]:
            frame["flag"] = {"at": self._place_of(world.places[FLAG_NOW]), "carrier": self._match.carrier}
        return frame

    def _allies(self, board: Blackboard) -> list[Message]:
        first, tick = int(board.team[0]["first"]), self._match.tick
        return [
            self._body(first + me, bot) | {"boosted": bool(tick < bot["boost_ends"]), "crossing": bool(bot["crossing"])}
            for me, bot in enumerate(board.allies)
            if bot["alive"]
        ]

    def _contacts(self, board: Blackboard) -> list[Message]:
        first, tick = int(board.team[0]["first_enemy"]), self._match.tick
        known = [(j, contact) for j, contact in enumerate(board.enemies) if contact["tick"] == tick]
        return [self._body(first + j, contact) for j, contact in known if contact["alive"]]

    def _body(self, number: int, row: Row) -> Message:
        """Of a bot or a contact. An enemy that is known but not seen has no heading."""
        across, down = float(row["facing_x"]) * self._factor[0], float(row["facing_y"]) * self._factor[1]
        body = dict(zip("xyz", self._place_of(row), strict=True), bot=number, crouching=bool(row["crouching"]))
        heading = round(math.atan2(down, across), 4) if across or down else None
        return body | {"heading": heading, "health": round(float(row["health"]), 1)}

    def _told(self, event: Event, side: int | None) -> Message | None:
        told: Message = {"kind": event.kind, "bot": event.bot}
        if event.kind in _PUBLIC_EVENTS:
            return told | ({"other": event.target} if event.kind == "kill" else {})
        if event.kind == "shot" and self._knows(side, event.bot, 0):
            # A victim that has just died was last seen on the tick before.
            is_named = event.target is not None and self._knows(side, event.target, 1)
            return told | {"other": event.target if is_named else None, "damage": round(event.damage, 1)}
        if event.kind == "item" and side in (None, event.bot // self._engine.settings.team_size):
            return told | {"item": event.item}
        return None

    def _knows(self, side: int | None, bot: int, ticks_ago: int) -> bool:
        theirs, j = divmod(bot, self._engine.settings.team_size)
        if side is None or side == theirs:
            return True
        return bool(self._engine.world.boards[side].enemies[j]["tick"] >= self._match.tick - ticks_ago)
