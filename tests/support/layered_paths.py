"""Slow and obvious checks of routes on meshes that overlap themselves. They share no code with the planners."""

import itertools

import numpy as np

_NEAR = 1e-7


class VisibilityOracle:
    """Shortest walks in plan, by Floyd and Warshall's method over every pair of wall corners that see each other.

    A place is a point and a face. One sees another if a chain of neighbouring faces covers the segment between them.
    """

    def __init__(self, mesh):
        edges = mesh.edges
        self.mesh, self.across = mesh, np.where(edges["twin"] < 0, -1, edges["twin"] // 3).reshape(-1, 3).tolist()
        self.a = np.column_stack([edges["x"], edges["y"]]).reshape(-1, 3, 2)
        sides = np.roll(self.a, -1, axis=1) - self.a
        self.normals = sides[..., ::-1] * [-1, 1] / np.linalg.norm(sides, axis=2, keepdims=True)
        angles = np.arccos(np.clip(-(self.normals * np.roll(self.normals, 1, axis=1)).sum(axis=2), -1, 1))
        fans = np.bincount(edges["vertex"], angles.ravel())
        reflex = mesh.vertices[mesh.vertices["on_wall"] & (fans > np.pi + 1e-9)]
        self.corners = [(np.array([x, y]), edge // 3) for x, y, edge, _ in reflex.tolist()]
        half = np.array([self._lines(corner, self.corners[k:], k) for k, corner in enumerate(self.corners)])
        self.between = closure(np.minimum(half, half.T)) if self.corners else np.zeros((0, 0))

    def place(self, point):
        """Of the faces that hold a point in plan, the one whose raster is nearest to its height."""
        p, mesh = np.array(point[:2], float), self.mesh
        faces = np.flatnonzero((((p - self.a) * self.normals).sum(axis=2) >= -_NEAR).all(axis=1))
        if len(point) == 2:
            return p, faces[0]
        rasters = mesh.rasters[mesh.layers[faces]]
        column = np.rint((p[0] - rasters["left"]) * rasters["per_unit"]).clip(0, rasters["columns"] - 1)
        row = np.rint((p[1] - rasters["bottom"]) * rasters["per_unit"]).clip(0, rasters["rows"] - 1)
        heights = mesh.heights[(rasters["first"] + row * rasters["columns"] + column).astype(int)]
        return p, faces[np.abs(heights - point[2]).argmin()]

    def sees(self, one, other):
        return bool(self._lines(one, [other])[0] < np.inf)

    def walks(self, points):
        """The matrix of the shortest walks between points."""
        places = [self.place(point) for point in points]
        direct = np.array([self._lines(place, places[k:], k) for k, place in enumerate(places)])
        direct = np.minimum(direct, direct.T)
        if not self.corners:
            return direct
        out = np.array([self._lines(place, self.corners) for place in places])
        to_corners = (out[:, :, None] + self.between).min(axis=1)
        return np.minimum(direct, (to_corners[:, None, :] + out).min(axis=2))

    def _lines(self, place, others, skipped=0):
        """The distance to each of the others that the place sees, after `skipped` infinities."""
        (p, face), ends = place, np.array([q for q, _ in others])
        depth = ((p - self.a) * self.normals).sum(axis=2) + _NEAR
        gain = np.einsum("nk,fsk->nfs", ends - p, self.normals)
        with np.errstate(divide="ignore", invalid="ignore"):
            at = -depth / gain
        enter = np.where(gain > 0, at, np.where((gain == 0) & (depth < 0), np.inf, 0)).max(axis=2).clip(min=0)
        leave = np.where(gain < 0, at, 1).min(axis=2).clip(max=1)
        lengths = [np.inf] * skipped
        for (q, goal), first, last in zip(others, enter, leave, strict=True):
            seen, waiting = {face}, [face]
            while waiting:
                here = waiting.pop()
                for beyond in self.across[here]:
                    meets = beyond >= 0 and max(first[here], first[beyond]) <= min(last[here], last[beyond])
                    if meets and beyond not in seen:
                        seen.add(beyond)
                        waiting.append(beyond)
            lengths.append(np.linalg.norm(q - p) if goal in seen else np.inf)
        return lengths


def closure(costs):
    costs = costs.copy()
    for k in range(len(costs)):
        np.minimum(costs, costs[:, k, None] + costs[k], out=costs)
    return costs


def plan_length(points):
    return float(np.hypot(*np.diff(points[:, :2], axis=0).T).sum())


def samples_along(points, step=0.2):
    pieces = [np.linspace(a, b, int(np.linalg.norm(b - a) / step) + 2) for a, b in itertools.pairwise(points)]
    return np.concatenate([points[:1], *pieces])


def gaps_to_ground(triangles, points):
    """How far each point is above or below the nearest triangle that faces up."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    triangles, normals = triangles[normals[:, 2] > 1e-9], normals[normals[:, 2] > 1e-9]
    sides, offsets = np.roll(triangles, -1, axis=1) - triangles, points[:, None, None, :] - triangles
    holds = (sides[..., 0] * offsets[..., 1] - sides[..., 1] * offsets[..., 0] >= -1e-9).all(axis=2)
    return np.where(holds, np.abs((offsets[:, :, 0] * normals).sum(axis=2) / normals[:, 2]), np.inf).min(axis=1)
