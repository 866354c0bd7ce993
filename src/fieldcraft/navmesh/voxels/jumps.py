"""This module finds jumps between the connected parts of a navmesh, and picks those that are needed to join places.

Most ledges can be jumped onto or off, and every link slows a search. So a jump is kept only if it lies on the
cheapest way between the main part and a place that nothing else joins to it (Dijkstra's search over the parts).
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.levels.data import Link
from fieldcraft.navmesh.heights import height_at, locate_within
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail, wall_normal
from fieldcraft.navmesh.voxels.drops import DROP, SolidSpans, ground_under, has_room
from fieldcraft.primitives.geometry import Point, along, lerp
from fieldcraft.primitives.tables import Table

_PITCH = 0.3  # in heights: between the places that are tried along a wall
_LANDINGS = 2  # for each of those places, on average, at the most
_SHORTER = 0.4  # the share of its length that a jump loses by rising as far as it can


class _Jumper(NamedTuple):
    radius: float
    rise: float
    length: float
    fall: float


def find_jumps(mesh: Mesh, solids: SolidSpans, radius: float, rise: float, length: float, fall: float) -> Table:
    """Jumps straight out from the walls that end in another part, as rows like those of `find_drops`."""
    pitch = _PITCH * float(solids.grid[0].height)
    walls = mesh.edges["length"][mesh.edges["twin"] == NONE]
    found = np.zeros(_LANDINGS * int((walls / pitch + 2).sum()), DROP)
    jumper = _Jumper(float(radius), float(rise), float(length), float(fall))
    return found[: _find(mesh, solids, jumper, pitch, found)]


@entry
def _find(mesh: Mesh, solids: SolidSpans, jumper: _Jumper, pitch: float, found: Table) -> int:
    count = 0
    for e in range(len(mesh.edges)):
        if mesh.edges[e].twin == NONE:
            places = int(mesh.edges[e].length / pitch) + 1
            for k in range(places):
                p = lerp(tail(mesh.edges, e), head(mesh.edges, e), (k + 0.5) / places)
                count = _leap(mesh, solids, e, p, jumper, found, count)
    return count


@kernel
def _leap(mesh: Mesh, solids: SolidSpans, e: int, p: Point, jumper: _Jumper, found: Table, count: int) -> int:
    """Go out from wall e, over whatever is low enough, and note each part on which a body could come down."""
    grid, z, inward = solids.grid[0], height_at(mesh, e // 3, p), wall_normal(mesh.edges, e)
    body, own = max(jumper.radius - 2.0 * grid.cell, 0.0), mesh.edges[e].component
    last, feet = own, z
    for k in range(1, int((jumper.length + 2.0 * jumper.radius) / grid.cell)):
        q = along(p, inward, -k * grid.cell)
        ahead = along(q, inward, -body - grid.cell)
        if not has_room(solids, ahead, 0.0, math.inf, math.inf):  # off the grid
            break
        feet = max(feet, ground_under(solids, ahead, z + jumper.rise))
        if not has_room(solids, q, body, feet + grid.climb, feet + grid.height - grid.cell):
            break
        ground = ground_under(solids, q, feet + 0.5 * grid.climb)
        reach = jumper.length * (1.0 - _SHORTER * max(ground - z, 0.0) / jumper.rise) + 2.0 * jumper.radius
        face = locate_within(mesh, q, ground, 0.25 * grid.height) if z - ground <= jumper.fall else NONE
        if (
            face == NONE
            or k * grid.cell > reach
            or not has_room(solids, q, body, ground + grid.climb, feet + grid.height)
        ):
            continue
        part = mesh.edges[3 * face].component
        if part not in (own, last) and count < len(found):
            jump, last, count = found[count], part, count + 1
            jump.start[0], jump.start[1], jump.start[2] = p[0], p[1], z
            jump.end[0], jump.end[1], jump.end[2] = q[0], q[1], height_at(mesh, face, q)
            jump.component, jump.end_component = own, part
        if ground >= z - grid.climb:
            break
    return count


class PartGraph:
    """The connected parts of a mesh, the links between them, and the jumps that could be added."""

    def __init__(self) -> None:
        # By (tail, head): the length of a jump on offer and the jump; 0 and None where there is a link.
        self._edges: dict[tuple[int, int], tuple[float, Link | None]] = {}
        self._beside: dict[int, dict[int, None]] = defaultdict(dict)  # in either direction, in a fixed order

    def add(self, tail: int, head: int, two_way: bool = False) -> None:
        self._set(tail, head, 0.0, None)
        if two_way:
            self._set(head, tail, 0.0, None)

    def offer(self, tail: int, head: int, jump: Link) -> None:
        self._set(tail, head, math.dist(jump.start, jump.end), jump)

    def hub(self, starts: Sequence[int], goals: Sequence[int]) -> int:
        """The main part: many `starts` lead to it, and it is joined with many of them and of `goals`, there and back.

        So it is neither a room that players only spawn in, nor a pit that they only fall into.
        """

        def worth(part: int) -> int:
            leading, joined = self._ways(part, False, False), self.joined_with(part)
            return sum(start in leading for start in starts) ** 2 * sum(one in joined for one in (*starts, *goals))

        return max(dict.fromkeys([*starts, *goals]), key=worth)

    def joined_with(self, part: int) -> set[int]:
        """The parts that links lead to from this one, and back from."""
        return self._ways(part, True, False).keys() & self._ways(part, False, False).keys()

    def jumps_that_join(self, starts: Sequence[int], goals: Sequence[int]) -> list[Link]:
        """Take up the jumps that join `starts` and `goals`, and those that lead out of wherever a body can end up."""
        hub, taken = self.hub(starts, goals), []
        for part in dict.fromkeys([*starts, *goals]):
            there, back = self._ways(hub, True, True), self._ways(hub, False, True)
            if part in back and (part in there or part in starts):
                taken += self._take(back, part, False) + (self._take(there, part, True) if part in there else [])
        while True:
            back, free = self._ways(hub, False, True), self._ways(hub, False, False)
            traps = [part for part in self._ways(hub, True, False) if part in back and part not in free]
            if not traps:
                return taken
            taken += self._take(back, traps[0], False)

    def _set(self, tail: int, head: int, length: float, jump: Link | None) -> None:
        if tail != head and length < self._edges.get((tail, head), (math.inf, None))[0]:
            self._edges[tail, head] = length, jump
            self._beside[tail][head] = self._beside[head][tail] = None

    def _ways(self, hub: int, outward: bool, may_jump: bool) -> dict[int, int]:
        """For each part that is reached from the hub, or that reaches it, the next part towards the hub."""
        towards: dict[int, int] = {}
        heap = [(0.0, hub, hub)]
        while heap:
            cost, part, before = heapq.heappop(heap)
            if part not in towards:
                towards[part] = before
                for other in self._beside[part]:
                    edge = self._edges.get((part, other) if outward else (other, part))
                    if edge and other not in towards and (may_jump or edge[1] is None):
                        heapq.heappush(heap, (cost + edge[0], other, part))
        return towards

    def _take(self, towards: dict[int, int], part: int, outward: bool) -> list[Link]:
        taken = []
        while (other := towards[part]) != part:
            ends = (other, part) if outward else (part, other)
            if jump := self._edges[ends][1]:
                taken.append(jump)
                self.add(*ends)
            part = other
        return taken
