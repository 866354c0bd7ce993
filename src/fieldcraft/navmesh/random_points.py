"""This module draws uniformly random points of the floor, choosing faces by their area."""

import math
from collections.abc import Collection

import numpy as np

from fieldcraft.core.errors import ArgumentError
from fieldcraft.navmesh.draping import heights_at
from fieldcraft.navmesh.mesh import NONE, Mesh
from fieldcraft.navmesh.places import Location, component_of
from fieldcraft.navmesh.queries import cast_rays, snapped
from fieldcraft.primitives.tables import Floats, Table

_MOST_TRIES = 2**20  # at once


class Sampler:
    """The faces of a mesh that is not empty, by component, with their running area. On a scene points have heights."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh
        components = mesh.edges["component"][::3]
        self._faces = order = np.argsort(components, kind="stable")
        self._corners = np.column_stack([mesh.edges["x"], mesh.edges["y"]]).reshape(-1, 3, 2)[order]
        self._corners[:, 1:] -= self._corners[:, :1]
        self._area = np.append(0.0, np.abs(np.linalg.det(self._corners[:, 1:])).cumsum() / 2)
        self._first = np.searchsorted(components[order], np.arange(components.max() + 2))

    def anywhere(self, rng: np.random.Generator, count: int) -> Floats:
        return self._in_faces(rng, count, 0, self._first[-1])

    def near(
        self, rng: np.random.Generator, count: int, centre: Location, reach: float, linked: Floats, given: Location
    ) -> Floats:
        """Points within `reach` of the centre that are connected to it, or to the floor nearest to it.

        The components that hold the points `linked` count as connected too. `given` is the centre as the user knows it.
        """
        anchor = snapped(self._mesh, centre)
        if math.dist(anchor, centre) > reach:
            raise ArgumentError(f"The agent can stand nowhere within {reach:g} of {given}. Raise `within`.")
        component = component_of(self._mesh, anchor)
        first, end = self._first[component : component + 2]
        from_square = 4 * reach * reach < self._area[end] - self._area[first]  # draw from the smaller of the two
        components = {component, *(component_of(self._mesh, tuple(p)) for p in linked.tolist())} - {NONE}
        rows = self._rows_near(centre, reach, components) if len(centre) > 2 or len(components) > 1 else None
        found, tries = np.empty((0, len(centre))), 2 * count + 16
        while len(found) < count:
            if rows is not None:
                areas = np.diff(self._area)[rows]
                points = self._in_rows(rng, rng.choice(rows, tries, p=areas / areas.sum()))
            elif from_square:
                points = centre + rng.uniform(-reach, reach, (tries, 2))
                faces = cast_rays(self._mesh, points)[0]
                points = points[(faces != NONE) & (self._mesh.edges["component"][3 * faces] == component)]
            else:
                points = self._in_faces(rng, tries, first, end)
            points = points[np.hypot.reduce(points - centre, axis=1) <= reach]
            if tries >= _MOST_TRIES and len(points) < 100:  # next to no floor is in reach
                points = np.resize(points if len(points) else np.array(anchor), (count, len(centre)))
            found, tries = np.concatenate([found, points]), min(4 * tries, _MOST_TRIES)
        return found[:count]

    def _rows_near(self, centre: Location, reach: float, components: Collection[int]) -> Table:
        """The faces of these components whose bounds come within `reach` of the centre in plan."""
        rows = np.concatenate([np.arange(*self._first[part : part + 2]) for part in sorted(components)])
        offsets, sides = self._corners[rows, 0] - centre[:2], self._corners[rows, 1:]
        low, high = offsets + sides.min(axis=1).clip(max=0.0), offsets + sides.max(axis=1).clip(min=0.0)
        reach += 4.0 * self._mesh.frame[0].tolerance
        return np.asarray(rows[((low <= reach) & (high >= -reach)).all(axis=1)])

    def _in_faces(self, rng: np.random.Generator, count: int, first: int, end: int) -> Floats:
        drawn = rng.uniform(self._area[first], self._area[end], count)
        return self._in_rows(rng, np.clip(np.searchsorted(self._area, drawn, "right") - 1, first, end - 1))

    def _in_rows(self, rng: np.random.Generator, rows: Table) -> Floats:
        corners, shares = self._corners[rows], rng.random((len(rows), 2))
        shares = np.where(shares.sum(axis=1, keepdims=True) > 1, 1 - shares, shares)  # fold a parallelogram in half
        points: Floats = corners[:, 0] + shares[:, :1] * corners[:, 1] + shares[:, 1:] * corners[:, 2]
        if not len(self._mesh.rasters):
            return points
        return np.column_stack([points, heights_at(self._mesh, self._faces[rows].astype(np.int32), points)])
