"""This module gives the height of the ground, and finds places on a navmesh whose storeys lie over each other.

A place is a face and a point in plan. Between two meshes of one scene it travels as a point and a height. On a flat
level the ground is at height 0, and each function does what its counterpart in plan does.
"""

import math

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.locate import depth, faces_in, faces_near, locate, within_box
from fieldcraft.navmesh.mesh import NONE, Mesh, head, tail
from fieldcraft.navmesh.nearest import ANY, step_inside
from fieldcraft.navmesh.raycast import RayHit, raycast
from fieldcraft.primitives.geometry import Point, distance_squared, nearest_on_segment


@kernel
def has_heights(mesh: Mesh) -> bool:
    """Whether it is a scene's."""
    return len(mesh.rasters) > 0


@kernel
def height_at(mesh: Mesh, face: int, p: Point) -> float:
    """Of the ground at p, which lies in `face`: bilinear between samples, or the nearest one beside a ledge."""
    if not has_heights(mesh) or face == NONE:
        return 0.0
    raster = mesh.rasters[mesh.layers[face]]
    u = min(max((p[0] - raster.left) * raster.per_unit, 0.0), raster.columns - 1.000001)
    v = min(max((p[1] - raster.bottom) * raster.per_unit, 0.0), raster.rows - 1.000001)
    at = raster.first + int(v) * raster.columns + int(u)
    u, v = u - int(u), v - int(v)
    a, b = float(mesh.heights[at]), float(mesh.heights[at + 1])
    c, d = float(mesh.heights[at + raster.columns]), float(mesh.heights[at + raster.columns + 1])
    if max(a, b, c, d) - min(a, b, c, d) > raster.step:
        return (a if u < 0.5 else b) if v < 0.5 else (c if u < 0.5 else d)
    return float((a + (b - a) * u) * (1.0 - v) + (c + (d - c) * u) * v)


@kernel
def storey_reach(mesh: Mesh) -> float:
    """How far above or below the ground a point may be, and still be on it."""
    return float(mesh.rasters[0].reach) if has_heights(mesh) else math.inf


@kernel
def locate_at(mesh: Mesh, p: Point, z: float) -> int:
    """As `locate`, on the storey that height z belongs to."""
    return locate_within(mesh, p, z, storey_reach(mesh))


@kernel
def locate_within(mesh: Mesh, p: Point, z: float, reach: float) -> int:
    """The unblocked face that holds p and whose ground is nearest to height z, if that is within `reach`; or NONE."""
    if not has_heights(mesh):
        return locate(mesh, p)
    near, best, least = mesh.frame[0].tolerance, NONE, reach
    first, end = faces_near(mesh, p)
    for k in range(first, end):
        face: int = mesh.cells[k]
        inside = depth(mesh.edges, face, p)
        if inside >= -near and mesh.weights[face] < math.inf and within_box(mesh.edges, face, p, 2.0 * near):
            gap = abs(height_at(mesh, face, p) - z) - min(inside, 0.0)
            if gap < least:
                best, least = face, gap
    return best


@kernel
def locate_near(mesh: Mesh, face: int, start: Point, p: Point) -> int:
    """The face that holds p, on the storey that a straight walk from `start` in `face` comes to, or nearest to that."""
    if not has_heights(mesh):
        return locate(mesh, p)
    ray = raycast(mesh, face, start, p)
    return ray.face if ray.clear else locate_within(mesh, p, height_at(mesh, face, start), math.inf)


@kernel
def is_at_height(mesh: Mesh, face: int, p: Point, z: float) -> bool:
    """Whether height z is on the storey of `face`, which holds p."""
    return not has_heights(mesh) or abs(height_at(mesh, face, p) - z) <= storey_reach(mesh)


@kernel
def same_place(mesh: Mesh, face: int, other: int, p: Point) -> bool:
    """Whether two faces that both hold p hold it on one storey."""
    return face == other or not has_heights(mesh) or is_at_height(mesh, face, p, height_at(mesh, other, p))


@kernel
def raycast_to(mesh: Mesh, face: int, p: Point, q: Point, z: float) -> RayHit:
    """As `raycast`, but a ray that ends over or under height z is not clear. It then has no wall."""
    ray = raycast(mesh, face, p, q)
    return RayHit(ray.clear and is_at_height(mesh, ray.face, q, z), ray.reach, ray.cost, ray.face, ray.wall)


@kernel
def nearest_place(mesh: Mesh, p: Point, z: float, component: int) -> tuple[int, Point]:
    """The face of a component, or of `ANY`, that comes nearest to (p, z) in space, and its point nearest to p in plan.

    The point is surely on the floor. The face is NONE if there is none. Searches the grid in growing square rings.
    """
    grid, edges = mesh.frame[0], mesh.edges
    column = int(min(max((p[0] - grid.left) * grid.cells_per_unit, 0.0), grid.columns - 1.0))
    row = int(min(max((p[1] - grid.bottom) * grid.cells_per_unit, 0.0), grid.rows - 1.0))
    best, place, least = NONE, p, math.inf
    for ring in range(max(grid.columns, grid.rows)):
        for r in range(max(row - ring, 0), min(row + ring + 1, grid.rows)):
            for c in range(column - ring, column + ring + 1, 1 if abs(r - row) == ring else 2 * ring):
                first, end = faces_in(mesh, r, c) if 0 <= c < grid.columns else (0, 0)
                for k in range(first, end):
                    face: int = mesh.cells[k]
                    if mesh.weights[face] < math.inf and (component == ANY or edges[3 * face].component == component):
                        q = _nearest_in_face(mesh, face, p)
                        gap = distance_squared(p, q)
                        if gap < least and has_heights(mesh):
                            gap += (height_at(mesh, face, q) - z) ** 2
                        if gap < least:
                            best, place, least = face, q, gap
        if least <= (ring / grid.cells_per_unit) ** 2:
            break
    if best != NONE and place != p:
        place = step_inside(edges, best, place, 4.0 * grid.tolerance)
    return best, place


@kernel
def _nearest_in_face(mesh: Mesh, face: int, p: Point) -> Point:
    if depth(mesh.edges, face, p) >= 0.0:
        return p
    best, least = p, math.inf
    for e in range(3 * face, 3 * face + 3):
        q = nearest_on_segment(p, tail(mesh.edges, e), head(mesh.edges, e))
        if distance_squared(p, q) < least:
            best, least = q, distance_squared(p, q)
    return best
