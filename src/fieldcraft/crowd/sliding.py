"""Moving a point over the floor, along whatever walls are in the way."""

from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, Mesh, head, inset, tail, turn
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, distance, distance_squared, lerp, nearest_on_segment
from fieldcraft.primitives.tables import wide


@kernel
def slide(mesh: Mesh, face: int, start: Point, target: Point) -> tuple[Point, int]:
    """The point nearest to `target` that a short walk from `start` reaches, and its face. It is never further away."""
    p, limit = start, distance(start, target) * (1.0 + 1e-9)
    for _ in range(4):
        ray = raycast(mesh, face, p, target)
        if ray.clear:
            return target, ray.face
        wall = _wall_towards(mesh, ray.wall, target)
        if wall == NONE:
            break
        a, b = tail(mesh.edges, wall), head(mesh.edges, wall)
        q = nearest_on_segment(target, a, b)
        if distance(start, q) > limit:
            foot = nearest_on_segment(start, a, b)
            near = distance(start, foot)
            q = lerp(foot, q, (limit - near) / (distance(start, q) - near)) if near < limit else p
        if distance_squared(q, target) >= distance_squared(p, target):
            break
        p, face = q, wide(mesh.edges[wall].face)
        if min(distance(q, a), distance(q, b)) > mesh.frame[0].tolerance:
            break  # the target lies square behind this wall
    return p, face


@kernel
def _wall_towards(mesh: Mesh, stopper: int, target: Point) -> int:
    """The wall to slide along when a ray stopped on edge `stopper`, or at its tail."""
    edges = mesh.edges
    if edges[stopper].twin == NONE and inset(edges, stopper, target) < 0.0:
        a, b = tail(edges, stopper), head(edges, stopper)
        if distance_squared(nearest_on_segment(target, a, b), a) > 0.0:
            return stopper
    corner = mesh.vertices[edges[stopper].vertex]
    if not corner.on_wall:
        return NONE
    leaving = last = wide(corner.edge)
    while turn(edges, last, leaving) != NONE:
        last = turn(edges, last, leaving)
    arriving = wide(edges[last].prev)
    return leaving if _miss(mesh, leaving, target) <= _miss(mesh, arriving, target) else arriving


@kernel
def _miss(mesh: Mesh, wall: int, target: Point) -> float:
    return distance_squared(nearest_on_segment(target, tail(mesh.edges, wall), head(mesh.edges, wall)), target)
