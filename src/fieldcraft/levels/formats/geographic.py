"""Longitude and latitude into metres."""

from typing import Any

import numpy as np
import shapely

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.outline import Points
from fieldcraft.levels.reading.sketch import Piece

_RADIUS, _ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3  # WGS 84
_FARTHEST = 500e3  # metres from the middle; lengths there are 0.3% short


def looks_geographic(pieces: list[Piece]) -> bool:
    shapes: Any = [piece.shape for piece in pieces]
    points = shapely.get_coordinates(shapes)
    return bool(len(points) and (np.abs(points) <= (180, 90)).all() and np.ptp(points, axis=0).max() < 0.5)


def project(pieces: list[Piece]) -> None:
    """Move the pieces onto the plane that touches the Earth at their middle: x runs east from there, and y north."""
    shapes: Any = [piece.shape for piece in pieces]
    if shapely.get_num_coordinates(shapes).any():
        for piece, shape in zip(pieces, shapely.transform(shapes, _tangent), strict=True):
            piece.shape = shape


def _tangent(degrees: Points) -> Points:
    for x, y in degrees[(np.abs(degrees) > (360, 90)).any(axis=1)][:1]:
        raise LevelError(f"({x:g}, {y:g}) is no longitude and latitude. Leave --project out.")
    angles = np.radians(degrees)
    angles[:, 0] = (angles[:, 0] - angles[0, 0] + np.pi) % (2 * np.pi) - np.pi  # whole across the date line
    middle = (angles.min(axis=0) + angles.max(axis=0)) / 2
    longitude, latitude = np.vstack([angles, middle]).T
    longitude = longitude - middle[0]
    normal = _RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    ring = normal * np.cos(latitude)
    space = np.array([ring * np.cos(longitude), ring * np.sin(longitude), normal * np.sin(latitude)])
    space[2] *= 1 - _ECCENTRICITY_SQUARED
    outward, east, polar = space[:, :-1] - space[:, -1:]
    if max(np.abs(outward).max(), np.abs(east).max(), np.abs(polar).max()) > _FARTHEST:
        raise LevelError(
            f"the map is over {2 * _FARTHEST / 1e3:,.0f} km across, too wide to flatten. Cut it down, or leave "
            "--project out if its coordinates are not degrees."
        )
    return np.column_stack([east, polar * np.cos(middle[1]) - outward * np.sin(middle[1])])
