"""This module tells whether a place counts as having reached a goal that is a range or an area."""

from fieldcraft.crowd.members import has_area, target_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, distance, orient
from fieldcraft.primitives.tables import Floats, Row


@kernel
def side_of(outlines: Floats, k: int) -> tuple[Point, Point]:
    return (outlines[k, 0], outlines[k, 1]), (outlines[k, 2], outlines[k, 3])


@kernel
def is_inside(outlines: Floats, first: int, end: int, p: Point) -> bool:
    """By the even-odd rule, over the sides outlines[first:end]."""
    inside = False
    for k in range(first, end):
        a, b = side_of(outlines, k)
        if (a[1] > p[1]) != (b[1] > p[1]) and (orient(a, b, p) > 0.0) == (b[1] > a[1]):
            inside = not inside
    return inside


@kernel
def is_in_range(mesh: Mesh, outlines: Floats, agent: Row, p: Point, face: int) -> bool:
    """Whether p is in the agent's area, or within its reach of the target with no wall between.

    A target may lie in a building, or too near a wall to stand on. What covers it does not count as a wall between.
    """
    if has_area(agent):
        return is_inside(outlines, agent.area, agent.area_end, p)
    target, anchor = target_of(agent), (agent.anchor_x, agent.anchor_y)
    apart = distance(p, target)
    if apart > agent.reach + 0.02 * agent.girth:
        return False
    ray = raycast(mesh, face, p, target)
    return bool(
        ray.clear or apart - ray.reach <= 2.0 * distance(anchor, target) or raycast(mesh, face, p, anchor).clear
    )
