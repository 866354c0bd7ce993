"""This module tells whether a place counts as having reached a goal that is a range or an area.

A row of `outlines` is one side of an area: x and y of its two ends, and the least and greatest height of the area.
"""

from fieldcraft.crowd.members import has_area, target_of
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import has_heights, height_at, is_at_height, raycast_to
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.primitives.geometry import Point, along, distance, orient, sub, unit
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
def is_on_storey_of_area(mesh: Mesh, outlines: Floats, side: int, face: int, p: Point) -> bool:
    return not has_heights(mesh) or bool(outlines[side, 4] <= height_at(mesh, face, p) <= outlines[side, 5])


@kernel
def is_in_range(mesh: Mesh, outlines: Floats, agent: Row, p: Point, face: int) -> bool:
    """Whether p is in the agent's area, or within its reach of the target with no wall between.

    A target may lie in a building, or too near a wall to stand on. What covers it does not count as a wall between.
    """
    if has_area(agent):
        return is_inside(outlines, agent.area, agent.area_end, p) and is_on_storey_of_area(
            mesh, outlines, agent.area, face, p
        )
    target, anchor = target_of(agent), (agent.anchor_x, agent.anchor_y)
    apart = distance(p, target)
    if apart > agent.reach + 0.02 * agent.girth:
        return False
    ray = raycast_to(mesh, face, p, target, agent.known_z)
    is_beside = apart - ray.reach <= 2.0 * distance(anchor, target)
    if ray.clear or (
        is_beside and is_at_height(mesh, ray.face, along(p, unit(sub(target, p)), ray.reach), agent.known_z)
    ):
        return True
    return raycast_to(mesh, face, p, anchor, agent.anchor_z).clear
