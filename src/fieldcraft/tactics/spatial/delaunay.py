"""This module remakes a scene's navmesh as the Delaunay triangulation of its finely divided outline.

Storeys overlap in plan, so no plane triangulator can do it. Edge flips (Lawson, 1977) need only each triangle's
neighbours: they take out the inner vertices, and then restore the Delaunay property as each wall is halved.
"""

import numpy as np

from fieldcraft.jit.decorators import entry, kernel
from fieldcraft.navmesh.build import linked_mesh
from fieldcraft.navmesh.faces import faces_under, on_ground
from fieldcraft.navmesh.mesh import LAYER, NONE, Mesh
from fieldcraft.primitives.geometry import distance, dot, orient, sub
from fieldcraft.primitives.tables import Floats, Ints, lengthened, point

_MOST_SPOKES = 256


def outline_mesh(ground: Mesh, step: float, precision: float) -> Mesh:
    """No piece of its outline is longer than `step`. Each face is level, at the height of the ground at its middle."""
    edges, vertices = ground.edges, ground.vertices
    pieces = int((2 * edges["length"][edges["twin"] == NONE] / step).sum()) + len(edges)
    points = np.zeros((len(vertices) + pieces, 3))
    points[: len(vertices)] = on_ground(ground, vertices["edge"] // 3, np.column_stack([vertices["x"], vertices["y"]]))
    tails, twins = (lengthened(edges[name].copy(), len(edges) + 3 * pieces, NONE) for name in ("vertex", "twin"))
    stack = np.empty(len(tails) + 2 * _MOST_SPOKES, np.int32)
    _remake(points, tails, twins, len(vertices), len(edges), step, stack)

    kept = np.flatnonzero(tails[::3] != NONE)
    renumbered = np.full(len(tails) // 3 + 1, NONE, np.int32)
    renumbered[kept] = np.arange(len(kept))
    corners = tails.reshape(-1, 3)[kept]
    mesh = linked_mesh(points[:, :2].copy(), corners, renumbered[twins.reshape(-1, 3)[kept] // 3], precision)
    middles = points[corners].mean(axis=1)
    heights = on_ground(ground, faces_under(ground, middles), middles[:, :2])[:, 2]
    rasters = np.zeros(len(kept), LAYER)
    rasters["columns"] = rasters["rows"] = 2
    rasters["first"], rasters["reach"] = 4 * np.arange(len(kept)), ground.rasters["reach"][0]
    layers = np.arange(len(kept), dtype=np.int32)
    return mesh._replace(layers=layers, rasters=rasters, heights=heights.astype(np.float32).repeat(4))


@kernel
def _next(e: int) -> int:
    return e - 2 if e % 3 == 2 else e + 1


@kernel
def _prev(e: int) -> int:
    return e + 2 if e % 3 == 0 else e - 1


@kernel
def _join(twins: Ints, e: int, twin: int) -> None:
    twins[e] = twin
    if twin != NONE:
        twins[twin] = e


@kernel
def _can_flip(points: Floats, tails: Ints, twins: Ints, e: int, slack: float) -> bool:
    """Whether the two faces make a convex quadrilateral. With `slack`, its corner at the tail of e may be straight."""
    a, b = point(points, tails[e]), point(points, tails[_next(e)])
    c, d = point(points, tails[_prev(e)]), point(points, tails[_prev(twins[e])])
    least = 1e-9 * dot(sub(c, d), sub(c, d))
    return orient(d, c, a) > (1.0 - slack) * least and orient(c, d, b) > least


@kernel
def _flip(tails: Ints, twins: Ints, e: int) -> None:
    """Afterwards the edges before and after e and its twin are the quadrilateral's sides."""
    f = twins[e] + 0
    e1, e2, f1, f2 = _next(e), _prev(e), _next(f), _prev(f)
    a, b, c, d = tails[e], tails[f], tails[e2], tails[f2]
    beyond = twins[e2], twins[f1], twins[f2], twins[e1]
    tails[e], tails[e1], tails[e2], tails[f], tails[f1], tails[f2] = d, c, a, c, d, b
    for k, side in enumerate((e1, e2, f1, f2)):
        _join(twins, side, beyond[k])


@kernel
def _is_illegal(points: Floats, tails: Ints, twins: Ints, e: int) -> bool:
    """Whether the angles that face the edge add up to more than half a turn."""
    if twins[e] == NONE:
        return False
    a, b = point(points, tails[e]), point(points, tails[_next(e)])
    c, d = point(points, tails[_prev(e)]), point(points, tails[_prev(twins[e])])
    one, other = dot(sub(a, c), sub(b, c)) * orient(b, a, d), dot(sub(a, d), sub(b, d)) * orient(a, b, c)
    return one + other < -1e-9 * (abs(one) + abs(other)) and _can_flip(points, tails, twins, e, 0.0)


@kernel
def _legalise(points: Floats, tails: Ints, twins: Ints, first: int, stack: Ints) -> None:
    stack[0], size = first, 1
    while size > 0:
        size -= 1
        e = stack[size] + 0
        if size + 4 <= len(stack) and _is_illegal(points, tails, twins, e):
            _flip(tails, twins, e)
            for side in (_next(e), _prev(e), _next(twins[e]), _prev(twins[e])):
                stack[size], size = side, size + 1


@kernel
def _list_spokes(twins: Ints, first: int, spokes: Ints) -> int:
    """The edges that leave an inner vertex, anticlockwise. Returns how many, or 0 for a vertex on a wall."""
    spoke, count = first, 0
    while spoke != NONE and count < _MOST_SPOKES:
        spokes[count], count, spoke = spoke, count + 1, twins[_prev(spoke)] + 0
        if spoke == first:
            return count
    return 0


@kernel
def _remove_vertex(points: Floats, tails: Ints, twins: Ints, e: int, spokes: Ints) -> None:
    """Flip its spokes away until three are left, and make their faces one."""
    count = _list_spokes(twins, e, spokes)
    while count > 3:
        chosen = NONE
        for k in range(2 * count):  # one that leaves a face with no area only if there is no other
            if chosen == NONE and _can_flip(points, tails, twins, spokes[k % count], 2.0 * (k >= count)):
                chosen = spokes[k % count] + 0
        if chosen == NONE:
            return
        _flip(tails, twins, chosen)
        count = _list_spokes(twins, _prev(chosen), spokes)
    if count == 3:
        rims = _next(spokes[0]), _next(spokes[1]), _next(spokes[2])
        corners = tails[rims[0]], tails[rims[1]], tails[rims[2]]
        beyond = twins[rims[0]], twins[rims[1]], twins[rims[2]]
        for k in range(9):
            side = 3 * (spokes[k // 3] // 3) + k % 3
            tails[side] = twins[side] = NONE
        for k in range(3):
            tails[3 * (rims[0] // 3) + k] = corners[k]
            _join(twins, 3 * (rims[0] // 3) + k, beyond[k])


@kernel
def _halve_wall(points: Floats, tails: Ints, twins: Ints, e: int, vertex: int, added: int) -> None:
    """The face of e keeps the first half, and the edges from `added` on make a face of the second."""
    a, b, c = tails[e], tails[_next(e)], tails[_prev(e)]
    for axis in range(3):
        points[vertex, axis] = 0.5 * (points[a, axis] + points[b, axis])
    tails[_next(e)], tails[added], tails[added + 1], tails[added + 2] = vertex, vertex, b, c
    _join(twins, added + 1, twins[_next(e)])
    _join(twins, added + 2, _next(e))


@entry
def _remake(points: Floats, tails: Ints, twins: Ints, vertices: int, edges: int, step: float, stack: Ints) -> None:
    for _ in range(3):  # flips move edges to rows that a pass has left behind
        for e in range(edges):
            if tails[e] != NONE:
                _remove_vertex(points, tails, twins, e, stack)
    is_done = False
    while not is_done:
        is_done = True
        for e in range(edges):
            if tails[e] == NONE:
                continue
            is_long = distance(point(points, tails[e]), point(points, tails[_next(e)])) > step
            if twins[e] == NONE and is_long and edges < len(tails):
                _halve_wall(points, tails, twins, e, vertices, edges)
                _legalise(points, tails, twins, edges + 1, stack)
                vertices, edges, is_done = vertices + 1, edges + 3, False
            elif _is_illegal(points, tails, twins, e):
                _legalise(points, tails, twins, e, stack)
                is_done = False
