"""This module draws uniformly random points of the floor, choosing faces by their area."""

import math

import numpy as np

from fieldcraft.core.errors import ArgumentError
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.nearest import component_at
from fieldcraft.navmesh.queries import cast_rays, snapped
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats

_MOST_TRIES = 2**20  # at once


class Sampler:
    """The faces of a mesh that is not empty, by component, with their running area."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh
        components = mesh.edges["component"][::3]
        order = np.argsort(components, kind="stable")
        self._corners = np.column_stack([mesh.edges["x"], mesh.edges["y"]]).reshape(-1, 3, 2)[order]
        self._corners[:, 1:] -= self._corners[:, :1]
        self._area = np.append(0.0, np.abs(np.linalg.det(self._corners[:, 1:])).cumsum() / 2)
        self._first = np.searchsorted(components[order], np.arange(components.max() + 2))

    def anywhere(self, rng: np.random.Generator, count: int) -> Floats:
        return self._in_faces(rng, count, 0, self._first[-1])

    def near(self, rng: np.random.Generator, count: int, centre: Point, reach: float) -> Floats:
        """Points within `reach` of the centre that are connected to it, or to the floor nearest to it."""
        anchor = snapped(self._mesh, centre)
        if math.dist(anchor, centre) > reach:
            raise ArgumentError(f"The agent can stand nowhere within {reach:g} of {centre}. Raise `within`.")
        component = component_at(self._mesh, *anchor)
        first, end = self._first[component : component + 2]
        from_square = 4 * reach * reach < self._area[end] - self._area[first]  # draw from the smaller of the two
        found, tries = np.empty((0, 2)), 2 * count + 16
        while len(found) < count:
            if from_square:
                points = centre + rng.uniform(-reach, reach, (tries, 2))
                faces = cast_rays(self._mesh, points)[0]
                points = points[(faces != NONE) & (self._mesh.edges["component"][3 * faces] == component)]
            else:
                points = self._in_faces(rng, tries, first, end)
            points = points[np.hypot(*(points - centre).T) <= reach]
            if tries >= _MOST_TRIES and len(points) < 100:  # next to no floor is in reach
                points = np.resize(points if len(points) else np.array(anchor), (count, 2))
            found, tries = np.concatenate([found, points]), min(4 * tries, _MOST_TRIES)
        return found[:count]

    def _in_faces(self, rng: np.random.Generator, count: int, first: int, end: int) -> Floats:
        drawn = rng.uniform(self._area[first], self._area[end], count)
        corners = self._corners[np.clip(np.searchsorted(self._area, drawn, "right") - 1, first, end - 1)]
        shares = rng.random((count, 2))
        shares = np.where(shares.sum(axis=1, keepdims=True) > 1, 1 - shares, shares)  # fold a parallelogram in half
        return np.asarray(corners[:, 0] + shares[:, :1] * corners[:, 1] + shares[:, 1:] * corners[:, 2])
