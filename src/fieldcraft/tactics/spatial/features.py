"""This module defines what an `Analysis` reports: choke points, rooms, the medial axis's branches, and the spots."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import polygons_of
from fieldcraft.primitives.tables import Floats, Ints, Table
from fieldcraft.scenes.points import Coordinates, outer_point, outer_points
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.spatial.medial_axis import links_of
from fieldcraft.tactics.spatial.rooms import RoomGraph, portal_lines
from fieldcraft.tactics.spatial.sampling import spans


@dataclass(frozen=True)
class Chokepoint:
    """A neck between two wider spaces. Points and widths are in the level's units.

    Attributes:
        position: its middle.
        width: from wall to wall, whatever the agent's radius.
        ends: the two points of wall.
        rooms: the rooms on either side, as places in `Analysis.rooms`; the same twice if it divides none.
        traffic: from 0 to 1.
    """

    position: Coordinates
    width: float
    ends: tuple[Coordinates, Coordinates]
    rooms: tuple[int, int]
    traffic: float


@dataclass(frozen=True)
class Room:
    """A part of the open space, bounded by walls, choke points and the mouths of corridors.

    Attributes:
        centre: the middle of its widest part.
        area: in square units of the level.
        width: in the level's units, of the largest disc about a point in it.
        neighbours: the rooms that it opens onto, as places in `Analysis.rooms`.
        exits: how many openings lead to them.
    """

    kind: Literal["room", "corridor"]
    centre: Coordinates
    area: float
    width: float
    neighbours: tuple[int, ...]
    exits: int
    _borders: Table = field(repr=False, compare=False)

    @property
    def dead_end(self) -> bool:
        """Whether the only way out is the way in."""
        return self.exits == 1

    @cached_property
    def shape(self) -> MultiPolygon:
        """Its outline in plan, as Shapely geometry."""
        lines = shapely.MultiLineString(portal_lines(self._borders).tolist())
        return polygons_of(shapely.build_area(lines).simplify(1e-9 * self.width))


@dataclass(frozen=True, eq=False)
class Branch:
    """A stretch of the medial axis between two forks or ends.

    Attributes:
        points: an (n, 2) array, or (n, 3) on a scene.
        widths: of the open space at each point, in the level's units.
        curvatures: at each point, in radians for a unit of length; positive where it turns from +x towards +y.
        ends: numbers for its first and last point. Branches that share a number meet there.
    """

    points: Floats = field(repr=False)
    widths: Floats = field(repr=False)
    curvatures: Floats = field(repr=False)
    ends: tuple[int, int]


@dataclass(frozen=True, eq=False, repr=False)
class Spots:
    """Evenly spread places where the agent can stand, as arrays with a row for each. Scores run from 0 to 1.

    Attributes:
        points: an (n, 2) array, or (n, 3) on a scene. Like the lengths and areas, it is in the level's units.
        spacing: about how far apart they are.
        area: of the ground that each stands for.
        room: a place in `Analysis.rooms`.
        width: of the space that it lies in.
        choke_distance: the walk to the nearest choke point; infinite if none can be reached.
        sheltered: (n, 8): whether a wall stands within 2.5 m towards +x, and so on in eighths of a turn towards +y.
        cover: how near such a wall is.
        exposure: how much ground sees it, beside the most exposed spot of the level.
        traffic: how much it lies on the good ways between the key places.
        ambush: wins its fights: walkers first come into sight close by, in one direction, and looking elsewhere.
        watch: stops the most walkers: many first come into sight in one direction, from 6 m or more.
        hiding: seen from little ground and little traffic.
        low_cover: (n, 8): as `sheltered`, for something that hides those who crouch and not those who stand.
        crouch: the crouch hint: the share of the ground in sight from which crouching hides a bot.
        high_ground: how far it lies above the ground in sight, with 1 for three metres or more.
    """

    points: Floats
    spacing: float
    area: Floats
    room: Ints
    width: Floats
    choke_distance: Floats
    sheltered: NDArray[np.bool_]
    cover: Floats
    exposure: Floats
    traffic: Floats
    ambush: Floats
    watch: Floats
    hiding: Floats
    low_cover: NDArray[np.bool_] = field(default_factory=lambda: np.zeros((0, 8), np.bool_))
    crouch: Floats = field(default_factory=lambda: np.zeros(0))
    high_ground: Floats = field(default_factory=lambda: np.zeros(0))

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"<Spots: {len(self)}, about {self.spacing:.3g} apart>"


def spots_of(level: Level | Scene, table: Table, spacing: float) -> Spots:
    names = ("area", "width", "choke_distance", "cover", "exposure", "traffic", "ambush", "watch", "hiding")
    return Spots(
        points=outer_points(level, np.column_stack([table[axis] for axis in "xyz"])),
        spacing=spacing,
        room=table["room"].copy(),
        sheltered=_bits(table["sheltered"]),
        low_cover=_bits(table["low_cover"]),
        **{name: table[name].astype(float) for name in (*names, "crouch", "high_ground")},
    )


def _bits(column: Table) -> NDArray[np.bool_]:
    return np.unpackbits(column[:, None], axis=1, bitorder="little").astype(bool)


def chokepoints_of(level: Level | Scene, portals: Table, traffic: Floats) -> tuple[Chokepoint, ...]:
    found = [
        Chokepoint(
            outer_point(level, ((ax + bx) / 2, (ay + by) / 2, z)),
            abs(complex(bx - ax, by - ay)),
            (outer_point(level, (ax, ay, z)), outer_point(level, (bx, by, z))),
            (a, b),
            busy,
        )
        for (ax, ay, bx, by, z, a, b, _), busy in zip(portals.tolist(), traffic.tolist(), strict=True)
    ]
    return tuple(sorted(found, key=lambda choke: (-choke.traffic, choke.position)))


def rooms_of(level: Level | Scene, layout: RoomGraph) -> tuple[Room, ...]:
    pairs = np.column_stack([layout.portals["room"], layout.portals["other"]])
    ways = links_of(len(layout.rooms), pairs[pairs[:, 0] != pairs[:, 1]])
    firsts, ends = spans(layout.borders["room"], len(layout.rooms))
    return tuple(
        Room(
            "corridor" if is_corridor else "room",
            outer_point(level, centre),
            area,
            width,
            tuple(sorted({other for _, other in exits})),
            len(exits),
            layout.borders[first:end],
        )
        for (*centre, area, width, is_corridor), exits, first, end in zip(
            layout.rooms.tolist(), ways, firsts, ends, strict=True
        )
    )


def branches_of(level: Level | Scene, layout: RoomGraph) -> tuple[Branch, ...]:
    nodes = layout.nodes
    links = links_of(len(nodes), np.column_stack([layout.links["a"], layout.links["b"]]))
    chains, walked = [[node] for node in range(len(nodes)) if not links[node]], set()
    for first in sorted(range(len(nodes)), key=lambda node: len(links[node]) == 2):  # a ring has no fork to start at
        for link, node in links[first]:
            if link not in walked:
                chain = [first, node]
                walked.add(link)
                while len(links[node]) == 2 and node != first:
                    link, node = links[node][links[node][0][0] == link]
                    chain.append(node)
                    walked.add(link)
                chains.append(chain)
    numbers: dict[int, int] = {}
    ends = [numbers.setdefault(chain[k], len(numbers)) for chain in chains for k in (0, -1)]
    return tuple(_branch(level, nodes[chain], ends[2 * k], ends[2 * k + 1]) for k, chain in enumerate(chains))


def _branch(level: Level | Scene, nodes: Table, first: int, last: int) -> Branch:
    places, tolerance = nodes["x"] + 1j * nodes["y"], 16 * level._precision
    apart = np.abs(np.diff(places, prepend=np.inf)) > tolerance
    places, widths = places[apart], nodes["width"][apart]
    along = np.concatenate([[0.0], np.abs(np.diff(places)).cumsum()])
    # The turn between the chords behind and ahead, which are long enough to pass over the wobble of the samples.
    behind, ahead = np.minimum(widths / 2, along), np.minimum(widths / 2, along[-1] - along)
    before, after = (np.interp(along + step, along, places) for step in (-behind, ahead))
    turn = np.angle((after - places) * np.conj(places - before))
    curvatures = np.where((behind > 0) & (ahead > 0), 2 * turn / np.maximum(behind + ahead, tolerance), 0.0)
    points = outer_points(level, np.column_stack([nodes[axis][apart] for axis in "xyz"]))
    return Branch(points, widths, curvatures, (first, last))
