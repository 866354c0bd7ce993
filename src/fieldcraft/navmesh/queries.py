"""This module answers Python's questions about a navmesh: what a ray hits, the nearest wall, and where to stand."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import Direct, entry
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh, arriving_wall, tail, wall_normal
from fieldcraft.navmesh.nearest import ANY, component_at, nearest_border
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, along, distance, dot, sub, unit
from fieldcraft.primitives.tables import Floats, Ints


class Hit(NamedTuple):
    """A place on a wall.

    Attributes:
        point: where it is.
        normal: a unit vector from the wall into the open; (0, 0) for a ray that starts inside a wall.
        distance: from the point asked about, in the level's units.
    """

    point: Point
    normal: Point
    distance: float


def cast_ray(mesh: Mesh, start: Point, end: Point) -> Hit | None:
    is_clear, point, normal, reach = _CAST.call(mesh, start, end)
    return None if is_clear else Hit(point, normal, reach)


def closest_wall(mesh: Mesh, p: Point) -> Hit:
    """On a mesh that is not empty. The distance is negative if p is off the floor."""
    wall, foot, _ = nearest_border(mesh, *p, ANY)
    gap = math.dist(p, foot)
    if gap > 4.0 * mesh.frame["tolerance"].item():
        gap = -gap if component_at(mesh, *p) == NONE else gap
        return Hit(foot, ((p[0] - foot[0]) / gap, (p[1] - foot[1]) / gap), gap)
    a = mesh.edges[wall]
    b = mesh.edges[a.next]
    return Hit(foot, (float((a.y - b.y) / a.length), float((b.x - a.x) / a.length)), 0.0)


def snapped(mesh: Mesh, p: Point) -> Point:
    """p if it is on the floor or there is none, or else the nearest point that is."""
    return p if component_at(mesh, *p) != NONE else nearest_border(mesh, *p, ANY)[2]


def connected(mesh: Mesh, a: Point, b: Point) -> bool:
    return NONE != component_at(mesh, *a) == component_at(mesh, *b)


@entry
def _cast(mesh: Mesh, start: Point, end: Point) -> tuple[bool, Point, Point, float]:
    edges, face = mesh.edges, locate(mesh, start)
    if face == NONE:
        return False, start, (0.0, 0.0), 0.0
    ray = raycast(mesh, face, start, end)
    if ray.clear:
        return True, end, (0.0, 0.0), ray.reach
    heading = unit(sub(end, start))
    point, normal = along(start, heading, ray.reach), wall_normal(edges, ray.wall)
    if edges[ray.wall].twin != NONE or distance(point, tail(edges, ray.wall)) <= 4.0 * mesh.frame[0].tolerance:
        wall = mesh.vertices[edges[ray.wall].vertex].edge  # of the two at a corner, the one that is met more squarely
        one, other = wall_normal(edges, wall), wall_normal(edges, arriving_wall(edges, wall))
        normal = one if dot(one, heading) <= dot(other, heading) else other
    return False, point, normal, ray.reach


_CAST = Direct(_cast)


def cast_rays(mesh: Mesh, starts: Floats, ends: Floats | None = None) -> tuple[Ints, Floats]:
    """The face under each start, or NONE, and how far a ray gets from there towards its end: inf if all the way."""
    starts = np.array(starts, float, order="C").reshape(-1, 2)
    ends = starts if ends is None else np.array(ends, float, order="C").reshape(-1, 2)
    faces, reaches = np.empty(len(starts), np.int32), np.zeros(len(starts))
    _cast_rays(mesh, starts, ends, faces, reaches)
    return faces, reaches


@entry
def _cast_rays(mesh: Mesh, starts: Floats, ends: Floats, faces: Ints, reaches: Floats) -> None:
    for k in range(len(starts)):
        start = (starts[k, 0], starts[k, 1])
        faces[k] = locate(mesh, start)
        if faces[k] != NONE:
            ray = raycast(mesh, faces[k], start, (ends[k, 0], ends[k, 1]))
            reaches[k] = np.inf if ray.clear else ray.reach
