"""This module finds where the ground of a scene enters a sphere, for routes that stop within a distance of a goal."""

import math

import numpy as np
from numpy.typing import NDArray

from fieldcraft.navmesh.draping import heights_at
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.places import Location, grounds_at, storeys_through
from fieldcraft.primitives.tables import Floats

_HALVINGS, _BEARINGS = 24, 48


def rim_points(mesh: Mesh, centre: Location, radius: float) -> Floats:
    """Points of the ground just inside the sphere, all round it."""
    if not len(mesh.weights):
        return np.zeros((0, 3))
    return np.concatenate([_on_edges(mesh, centre, radius), _on_bearings(mesh, centre, radius)])


def _on_bearings(mesh: Mesh, centre: Location, radius: float) -> Floats:
    """Outwards from each storey that lies over or under the centre, since a face may be larger than the sphere."""
    hubs = np.array([(*centre[:2], z) for z in storeys_through(mesh, centre)]).reshape(-1, 3)
    hubs, angles = hubs[_inside(hubs, centre, radius)], np.linspace(0.0, math.tau, _BEARINGS, endpoint=False)
    spokes = radius * np.column_stack([np.cos(angles), np.sin(angles), 0.0 * angles])
    return _crossings(mesh, hubs.repeat(_BEARINGS, axis=0), (hubs[:, None] + spokes).reshape(-1, 3), centre, radius)


def _on_edges(mesh: Mesh, centre: Location, radius: float) -> Floats:
    edges = mesh.edges
    own = np.flatnonzero((edges["component"] != NONE) & (edges["twin"] < np.arange(len(edges))))
    plan = np.column_stack([edges["x"], edges["y"]])
    a, b = plan[own], plan[edges["next"][own]]
    shares = (((centre[:2] - a) * (b - a)).sum(axis=1) / edges["length"][own] ** 2).clip(0.0, 1.0)
    feet = a + shares[:, None] * (b - a)
    near = np.flatnonzero(np.hypot(*(feet - centre[:2]).T) < radius)
    faces, found = edges["face"][own[near]], []
    feet, a, b = (np.column_stack([p[near], heights_at(mesh, faces, p[near])]) for p in (feet, a, b))
    for ends in (a, b):
        crosses = _inside(feet, centre, radius) & ~_inside(ends, centre, radius)
        found.append(_crossings(mesh, feet[crosses], ends[crosses], centre, radius))
    return np.concatenate(found)


def rim_on_route(mesh: Mesh, points: Floats, centre: Location, radius: float) -> Floats:
    """The point, if any, at which a draped route from outside the sphere first has a corner inside it."""
    first = int(_inside(points, centre, radius).argmax())
    return (
        _crossings(mesh, points[first : first + 1], points[first - 1 : first], centre, radius) if first else points[:0]
    )


def _inside(points: Floats, centre: Location, radius: float) -> NDArray[np.bool_]:
    return np.asarray(np.linalg.norm(points - centre, axis=1) <= radius * (1.0 - 1e-9))


def _crossings(mesh: Mesh, inner: Floats, outer: Floats, centre: Location, radius: float) -> Floats:
    """By bisection along the ground between each inner point and its outer one."""
    for _ in range(_HALVINGS if len(inner) else 0):
        middle = (inner + outer) / 2
        faces, middle[:, 2] = grounds_at(mesh, middle, math.inf)
        is_in = (_inside(middle, centre, radius) & (faces != NONE))[:, None]
        inner, outer = np.where(is_in, middle, inner), np.where(is_in, outer, middle)
    return inner
