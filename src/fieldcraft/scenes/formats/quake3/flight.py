"""Follows a Quake III player through the air, in small steps, to where a fall, a jump pad or a teleporter lands it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fieldcraft.navmesh.bvh import build_bvh
from fieldcraft.navmesh.bvh_rays import cast_ray
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.formats.quake3 import player
from fieldcraft.scenes.formats.quake3.entities import Entity
from fieldcraft.scenes.formats.quake3.geometry import MapGeometry
from fieldcraft.scenes.frames import normals_of
from fieldcraft.scenes.parsed import FLOOR

_TICK, _TICKS = 0.04, 250
_CHAIN = 6  # triggers in one flight, at the most
_DEEPEST = 4096.0  # that an item falls
_NEAR_FLOOR = 64.0  # a trigger with no floor so far under it hangs in the air
_EXIT_SPEED = 400.0  # out of a teleporter
_SLIDE = 6.0  # in a tick, off a slope that is too steep
_FEET = [(0.0, 0.0), *((x * 0.8 * player.HALF_WIDTH, y * 0.8 * player.HALF_WIDTH) for x in (-1, 1) for y in (-1, 1))]
_LEVEL = math.cos(math.radians(player.SLOPE))


class Trigger(NamedTuple):
    """A volume that throws or moves whoever touches it."""

    entity: Entity
    velocity: Floats  # of a pad
    destination: Entity | None  # of a teleporter


class Landing(NamedTuple):
    point: Point3
    seconds: float


class Flights:
    """Positions are those of a player's feet."""

    def __init__(self, geometry: MapGeometry, entities: Sequence[Entity]) -> None:
        self._bvh = build_bvh(geometry.triangles)
        normals = normals_of(self._bvh.triangles)
        self._normals = normals / np.linalg.norm(normals, axis=1, keepdims=True)
        is_deadly = (geometry.flags & FLOOR == 0) & (normals_of(geometry.triangles)[:, 2] > 0)
        self._deadly = {triangle.tobytes() for triangle in geometry.triangles[is_deadly]}
        self._gravity = max(entities[0].number("gravity", player.GRAVITY), 1.0)
        self._named: dict[str, list[Entity]] = defaultdict(list)
        for one in entities:
            if name := one.keys.get("targetname"):
                self._named[name.lower()].append(one)
        self.triggers = [trigger for one in entities if one.model and (trigger := self._trigger(one))]
        self._in_air = [one for one in self.triggers if self._hangs(one.entity)]
        body = [[-player.HALF_WIDTH, -player.HALF_WIDTH, -player.HEIGHT], [player.HALF_WIDTH, player.HALF_WIDTH, 0.0]]
        self._reaches = np.array([one.entity.box + body for one in self._in_air]).reshape(-1, 2, 3)

    def is_clear(self, a: Sequence[float] | Floats, b: Sequence[float] | Floats) -> bool:
        return self._cast(a, b)[1] == NONE

    def ground_under(self, point: Sequence[float] | Floats, depth: float = _DEEPEST) -> Point3 | None:
        """Where a thing as wide as a player comes to rest; None over lava or the void."""
        x, y, z = map(float, point)
        found = []
        for dx, dy in _FEET:
            share, row = self._cast((x + dx, y + dy, z + 1.0), (x + dx, y + dy, z + 1.0 - depth))
            if row != NONE and self._normals[row, 2] > 0 and not self._is_deadly(row):
                found.append((x + dx, y + dy, round(z + 1.0 - share * depth, 3)))
        highest = max((z for _, _, z in found), default=0.0)
        return next((one for one in found if one[2] >= highest - player.STEP), None)

    def arrival(self, entity: Entity) -> Point3 | None:
        """Where a player lands who appears at a spawn or at a teleporter's destination."""
        if ground := self.ground_under(np.add(entity.origin, (0, 0, 8.0)), 2 * player.HEIGHT):
            return ground
        landing = self.fly(entity.origin, np.zeros(3)) or self.fly(entity.origin, _EXIT_SPEED * entity.direction())
        return landing.point if landing else None

    def fly(self, start: Sequence[float] | Floats, velocity: Floats, used: tuple[Entity, ...] = ()) -> Landing | None:
        """None if the flight ends in lava or the void. The player keeps pressing on, and so slides up walls."""
        at, velocity = np.array(start, float), velocity.copy()
        for tick in range(1, _TICKS):
            self._move_across(at, velocity[:2] * _TICK)
            rise = (velocity[2] - 0.5 * self._gravity * _TICK) * _TICK
            velocity[2] -= self._gravity * _TICK
            knees = np.add(at, (0, 0, player.STEP))
            if rise > 0:
                is_free = self.is_clear(knees, np.add(at, (0, 0, player.HEIGHT + rise)))
                at[2], velocity[2] = (at[2] + rise, velocity[2]) if is_free else (at[2], 0.0)
            else:
                share, row = self._cast(knees, np.add(at, (0, 0, rise)))
                at[2] += player.STEP + share * (rise - player.STEP)
                if row != NONE and self._is_deadly(row):
                    return None
                if row != NONE and abs(self._normals[row, 2]) >= _LEVEL:
                    x, y, z = at.round(3).tolist()
                    return Landing((x, y, z), tick * _TICK)
                if row != NONE:
                    self._move_across(at, _SLIDE * self._normals[row, :2])
            for k in np.flatnonzero(((self._reaches[:, 0] <= at) & (at <= self._reaches[:, 1])).all(axis=1)):
                if (trigger := self._in_air[k]).entity not in used and len(used) < _CHAIN:
                    onward = trigger.destination.origin if trigger.destination else at
                    landing = self.fly(onward, trigger.velocity, (*used, trigger.entity))
                    return landing and Landing(landing.point, landing.seconds + tick * _TICK)
        return None

    def _move_across(self, at: Floats, step: Floats) -> None:
        """Take the step, or the part of it that runs along a wall."""
        knees = np.add(at, (0, 0, player.STEP))
        for _ in range(2):
            if (length := math.hypot(*step)) < 1e-6:
                return
            row = self._cast(knees, knees + np.append(step * (1 + 0.5 * player.HALF_WIDTH / length), 0.0))[1]
            if row == NONE:
                at[:2] += step
                return
            normal = self._normals[row, :2]
            step = step - normal * (normal @ step) / max(normal @ normal, 1e-9)

    def _cast(self, a: Sequence[float] | Floats, b: Sequence[float] | Floats) -> tuple[float, int]:
        return cast_ray(self._bvh, (float(a[0]), float(a[1]), float(a[2])), (float(b[0]), float(b[1]), float(b[2])))

    def _is_deadly(self, row: int) -> bool:
        return self._bvh.triangles[row].tobytes() in self._deadly

    def _hangs(self, entity: Entity) -> bool:
        return self.ground_under(entity.middle, 0.5 * float(np.ptp(entity.box[:, 2])) + _NEAR_FLOOR) is None

    def _targets(self, entity: Entity) -> list[Entity]:
        return self._named.get(entity.keys.get("target", "").lower(), [])

    def _trigger(self, entity: Entity) -> Trigger | None:
        """A trigger_multiple does what its targets do."""
        for actor in self._targets(entity) if entity.kind == "trigger_multiple" else [entity]:
            target = next(iter(self._targets(actor)), None)
            if actor.kind in ("trigger_teleport", "target_teleporter") and target:
                is_for_spectators = actor is entity and entity.has_flag(1)
                return None if is_for_spectators else Trigger(entity, np.zeros(3), target)
            if actor.kind in ("trigger_push", "target_push") and target:
                way = np.subtract(target.origin, actor.middle)  # the target is the top of the flight
                seconds = math.sqrt(2.0 * max(way[2], 1.0) / self._gravity)
                return Trigger(entity, np.append(way[:2] / seconds, seconds * self._gravity), None)
            if actor.kind == "target_push":
                return Trigger(entity, actor.direction() * (actor.number("speed") or 1000.0), None)
        return None
