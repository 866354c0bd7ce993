"""The last route of a kept plan. While its far part still holds, only the way to that part is worked out again."""

import math

import numpy as np

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.paths.exact.queries import point
from fieldcraft.paths.field_dstar.painting import locate_piece
from fieldcraft.primitives.geometry import Point, distance, nearest_on_segment
from fieldcraft.primitives.tables import Floats, Ints

# A trail has a row for each point: x, y, the cost from there on, a vertex beside it, and what the field held there.
REMAINING, VERTEX, LEVEL = 2, 3, 4
NO_TRAIL = np.zeros((0, 5))

Box = tuple[float, float, float, float]
NOWHERE: Box = (math.inf, math.inf, -math.inf, -math.inf)

_STRAY = 0.05  # of the cost that remains: an agent further from the trail will hardly come back to it soon
_OVERLAP = 2  # points of the trail that the new way must be free to move
_UNCHANGED = 1e-4  # relative


@entry
def mark(mesh: Mesh, siblings: Ints, costs: Floats, trail: Floats, last: int) -> bool:
    """Fill in the rows before `last`, whose points are set. False if they cannot be followed."""
    face = locate_piece(mesh, siblings, point(trail, 0))
    for k in range(last):
        v = mesh.edges[3 * face].vertex
        leg = raycast(mesh, face, point(trail, k), point(trail, k + 1))
        if not leg.clear:
            return False
        trail[k, REMAINING], trail[k, VERTEX], trail[k, LEVEL], face = leg.cost, v, costs[v], leg.face
    for k in range(last - 1, -1, -1):
        trail[k, REMAINING] += trail[k + 1, REMAINING]
    return True


@entry
def find_join(costs: Floats, trail: Floats, p: Point, changed: Box) -> int:
    """A point well ahead of p, beyond which neither the ground nor the field has changed; or NONE."""
    nearest, gap, spoilt = 0, math.inf, 0
    for k in range(len(trail) - 1):
        a, b = point(trail, k), point(trail, k + 1)
        away = distance(p, nearest_on_segment(p, a, b))
        if away < gap:
            nearest, gap = k, away
        across = min(a[0], b[0]) <= changed[2] and max(a[0], b[0]) >= changed[0]
        if across and min(a[1], b[1]) <= changed[3] and max(a[1], b[1]) >= changed[1]:
            spoilt = k
    for k in range(max(nearest, spoilt) + 1 + _OVERLAP, len(trail) - 1):
        level = trail[k, LEVEL]
        if level < math.inf and abs(costs[int(trail[k, VERTEX])] - level) <= _UNCHANGED * level:
            return k if gap < _STRAY * trail[k, REMAINING] else NONE
    return NONE
