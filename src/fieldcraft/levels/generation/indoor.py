"""Generates buildings: rooms by binary space partitioning, and doorways by a random spanning tree with loops."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Polygon, box

from fieldcraft.levels.data import Point
from fieldcraft.levels.generation.layout import PortableRandom, SymmetricLayout, bevelled, square

_WALL = 0.5  # half the thickness
_SMALLEST_ROOM, _LARGEST_ROOM = 9, 23
_DOORWAY = 3.0
_CORNER = 1.5  # a doorway keeps this far from a room's corner
_AISLE = 3.0  # furniture keeps this far from the middle of a wall


class IndoorRoom(NamedTuple):
    """A rectangle whose sides run along the middle of its walls."""

    x0: float
    y0: float
    x1: float
    y1: float

    def turned(self) -> "IndoorRoom":
        return IndoorRoom(-self.x1, -self.y1, -self.x0, -self.y0)

    @property
    def middle(self) -> Point:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2


def indoor(rng: PortableRandom, width: int, height: int, home: Point) -> SymmetricLayout:
    x, y = width / 2, height / 2
    hall_x = min(rng.between(7, 11, 1), width // 5 - 1)
    hall_y = rng.between(6, 10, 1)
    hall_y = hall_y if y - hall_y >= _SMALLEST_ROOM else y
    hall = IndoorRoom(-hall_x, -hall_y, hall_x, hall_y)
    rooms = [hall, *_divided(rng, IndoorRoom(-x, -y, -hall_x, y))]
    if hall_y < y:
        rooms += _divided(rng, IndoorRoom(-hall_x, hall_y, hall_x, y))
    base = next(i for i, room in enumerate(rooms) if room.x0 <= home[0] < room.x1 and room.y0 <= home[1] < room.y1)

    doorways = _doorways(rng, rooms, base)
    exits = Counter(room for a, b, _ in doorways for room in (a, b))
    dead_ends = {room for room, count in exits.items() if count == 1} - {0, base}
    half = SymmetricLayout(base=rooms[base].middle)
    half.floor = [shape for a, b, shape in doorways if not dead_ends & {a, b}]
    for i, room in enumerate(rooms):
        if i not in dead_ends:
            inside = (room.x0 + _WALL, room.y0 + _WALL, room.x1 - _WALL, room.y1 - _WALL)
            half.floor.append(bevelled(*inside, _CORNER - _WALL) if i == 0 else box(*inside))
            if i == 0:
                _add_pillars(half, hall)
            elif i != base:
                _furnish(rng, half, room)
    return half


def _divided(rng: PortableRandom, room: IndoorRoom) -> list[IndoorRoom]:
    x0, y0, x1, y1 = room
    if max(x1 - x0, y1 - y0) <= rng.between(2 * _SMALLEST_ROOM, _LARGEST_ROOM):
        return [room]
    low, high = (x0, x1) if x1 - x0 > y1 - y0 else (y0, y1)
    margin = max(_SMALLEST_ROOM, (high - low) // 4)
    cut = rng.between(low + margin, high - margin, 1)
    parts = (room._replace(x1=cut), room._replace(x0=cut))
    if x1 - x0 <= y1 - y0:
        parts = (room._replace(y1=cut), room._replace(y0=cut))
    return [small for part in parts for small in _divided(rng, part)]


def _doorways(rng: PortableRandom, rooms: list[IndoorRoom], base: int) -> list[tuple[int, int, Polygon]]:
    """A spanning tree and some loops. A room and its turned copy share a number; the hall joins the two halves."""
    both = rooms + [room.turned() for room in rooms]
    boxes = np.asarray(shapely.box(*np.array(both).T))
    touching = sorted(shapely.STRtree(boxes).query(boxes[: len(rooms)]).T.tolist())
    groups = list(range(len(rooms)))

    def group(room: int) -> int:
        while groups[room] != room:
            groups[room] = groups[groups[room]]
            room = groups[room]
        return room

    found = []
    for a, other in rng.shuffled([(a, other) for a, other in touching if a < other % len(rooms)]):
        b = other % len(rooms)
        shape = None if (a == 0 and other != b) else _doorway(rng, both[a], both[other])
        if shape and (group(a) != group(b) or {a, b} & {0, base} or rng.chance(0.6)):
            groups[group(a)] = group(b)
            found.append((a, b, shape))
    return found


def _doorway(rng: PortableRandom, a: IndoorRoom, b: IndoorRoom) -> Polygon | None:
    x0, y0, x1, y1 = max(a.x0, b.x0), max(a.y0, b.y0), min(a.x1, b.x1), min(a.y1, b.y1)
    low, high = (y0 + _CORNER, y1 - _CORNER) if x0 == x1 else (x0 + _CORNER, x1 - _CORNER)
    if high - low < _DOORWAY:
        return None
    wide = rng.between(_DOORWAY, min(high - low, 7.0 if rng.chance(0.25) else 3.5), 0.5)
    start = rng.between(low, high - wide, 0.5)
    if x0 == x1:
        return box(x0 - _WALL, start, x0 + _WALL, start + wide)
    return box(start, y0 - _WALL, start + wide, y0 + _WALL)


def _add_pillars(half: SymmetricLayout, room: IndoorRoom) -> None:
    x0, y0, x1, y1 = room.x0 + _AISLE + 1, room.y0 + _AISLE + 1, room.x1 - _AISLE - 1, room.y1 - _AISLE - 1
    if min(x1 - x0, y1 - y0) >= 4:
        half.walls += [square(x, y, 1.5) for x in (x0, x1) for y in (y0, y1)]


def _furnish(rng: PortableRandom, half: SymmetricLayout, room: IndoorRoom) -> None:
    x0, y0, x1, y1 = room.x0 + _AISLE, room.y0 + _AISLE, room.x1 - _AISLE, room.y1 - _AISLE
    (x, y), short = room.middle, min(x1 - x0, y1 - y0)
    kind = rng.pick(["bare", "crate", "crate", "screen", "screen", "flooded", "pit", "pit", "pillars", "pillars"])
    if kind == "flooded":
        pool = bevelled(room.x0 + 1.5, room.y0 + 1.5, room.x1 - 1.5, room.y1 - 1.5, 1)
        half.terrain.setdefault(2.0, []).append(pool)
    elif kind == "pit" and short >= 3:
        half.pits.append(bevelled(x0, y0, x1, y1, 0.75))
    elif kind == "pillars" and short >= 6:
        _add_pillars(half, room)
    elif kind == "screen" and short >= 1 and max(x1 - x0, y1 - y0) >= 4:
        half.walls.append(box(x0, y - 0.5, x1, y + 0.5) if x1 - x0 > y1 - y0 else box(x - 0.5, y0, x + 0.5, y1))
    elif kind != "bare" and short >= 2:
        half.walls.append(square(rng.between(x0 + 1, x1 - 1), rng.between(y0 + 1, y1 - 1), 2))
