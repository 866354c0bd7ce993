"""This module answers Python's questions about a navmesh: what a ray hits, the nearest wall, and where to stand."""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.jit.decorators import Direct, entry
from fieldcraft.navmesh.draping import heights_at
from fieldcraft.navmesh.heights import height_at, is_at_height, locate_at
from fieldcraft.navmesh.locate import locate
from fieldcraft.navmesh.mesh import NONE, Mesh, arriving_wall, tail, wall_normal
from fieldcraft.navmesh.nearest import ANY, component_at, nearest_border
from fieldcraft.navmesh.places import Location, ground_at, nearest_in
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.primitives.geometry import Point, along, distance, dot, sub, unit
from fieldcraft.primitives.tables import Floats, Ints


class Hit(NamedTuple):
    """A place on a wall.

    Attributes:
        point: where it is.
        normal: a unit vector from the wall into the open; zero for a ray that starts inside a wall.
        distance: from the point asked about, in the level's units.
    """

    point: tuple[float, ...]
    normal: tuple[float, ...]
    distance: float


def cast_ray(mesh: Mesh, start: Location, end: Location) -> Hit | None:
    """On a scene, a ray that ends over or under `end` stops there, and its normal is upright."""
    if len(start) == 2:
        is_clear, point, normal, reach, _ = _CAST.call(mesh, start, 0.0, end, 0.0)
        return None if is_clear else Hit(point, normal, reach)
    is_clear, point, normal, reach, z = _CAST.call(mesh, start[:2], start[2], end[:2], end[2])
    rise = math.copysign(1.0, z - end[2]) if normal == (0.0, 0.0) and ground_at(mesh, start)[0] != NONE else 0.0
    return None if is_clear else Hit((*point, z), (*normal, rise), reach)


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


def closest_wall_in_space(mesh: Mesh, p: Location) -> Hit:
    """As `closest_wall`, on a scene. The distance is in plan, and walls on the point's own storey come first."""
    walls = mesh.edges[(mesh.edges["twin"] == NONE) & (mesh.edges["component"] != NONE)]
    a, b = (np.column_stack([ends["x"], ends["y"]]) for ends in (walls, mesh.edges[walls["next"]]))
    ways = (b - a) / walls["length"][:, None]
    feet = a + ways * ((p[:2] - a) * ways).sum(axis=1).clip(0.0, walls["length"])[:, None]
    gaps, heights = np.hypot(*(p[:2] - feet).T), heights_at(mesh, walls["face"], feet)
    face, rises = ground_at(mesh, p)[0], np.abs(heights - p[2])
    order = np.argsort(gaps if face != NONE else np.hypot(gaps, rises), kind="stable").tolist()
    inside = feet + 8.0 * mesh.frame[0].tolerance * (p[:2] - feet) / np.maximum(gaps, 1e-300)[:, None]
    in_view = (k for k in order if face == NONE or cast_ray(mesh, p, (*inside[k].tolist(), float(heights[k]))) is None)
    k = next(in_view, order[0])
    gap = float(gaps[k] if face != NONE else -gaps[k]) if gaps[k] > 4.0 * mesh.frame[0].tolerance else 0.0
    normal = (p[:2] - feet[k]) / gap if gap else ways[k, ::-1] * [-1.0, 1.0]
    return Hit((*feet[k].tolist(), float(heights[k])), (*normal.tolist(), 0.0), gap)


def snapped(mesh: Mesh, p: Location) -> Location:
    """p if it is on the floor or there is none, or else the nearest point that is. On a scene it is on the ground."""
    if len(p) == 2:
        return p if component_at(mesh, p[0], p[1]) != NONE else nearest_border(mesh, p[0], p[1], ANY)[2]
    face, _, z = ground_at(mesh, p)
    return (p[0], p[1], z) if face != NONE else nearest_in(mesh, p, [ANY])


@entry
def _cast(mesh: Mesh, start: Point, z: float, end: Point, end_z: float) -> tuple[bool, Point, Point, float, float]:
    edges, face = mesh.edges, locate_at(mesh, start, z)
    if face == NONE:
        return False, start, (0.0, 0.0), 0.0, z
    ray = raycast(mesh, face, start, end)
    if ray.clear:
        return is_at_height(mesh, ray.face, end, end_z), end, (0.0, 0.0), ray.reach, height_at(mesh, ray.face, end)
    heading = unit(sub(end, start))
    point, normal = along(start, heading, ray.reach), wall_normal(edges, ray.wall)
    if edges[ray.wall].twin != NONE or distance(point, tail(edges, ray.wall)) <= 4.0 * mesh.frame[0].tolerance:
        wall = mesh.vertices[edges[ray.wall].vertex].edge  # of the two at a corner, the one that is met more squarely
        one, other = wall_normal(edges, wall), wall_normal(edges, arriving_wall(edges, wall))
        normal = one if dot(one, heading) <= dot(other, heading) else other
    return False, point, normal, ray.reach, height_at(mesh, ray.face, point)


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
