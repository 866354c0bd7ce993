"""Reads a GeoJSON file's coordinate reference system, and projects longitude and latitude into metres."""

import math
import re
from typing import Any

import numpy as np
import shapely

from fieldcraft.core.errors import LevelError
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.levels.tracing import Points

_RADIUS, _ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3  # WGS 84
_FARTHEST = 500e3  # metres from the middle; lengths there are 0.3% short
# By their EPSG or ESRI codes. Those in metres are UTM zones and a few national grids.
_WEB_MERCATOR = re.compile(r"3857|3785|900913|102100|102113")
_DEGREES = re.compile(r"CRS8[34]H?|CRS27|4326|4979|4258|4269|4267|4283|7844|4490|4612|6668|4674|4167|4171")
_METRES = re.compile(r"32[67][0-6]\d|258[23]\d|269[012]\d|283[45]\d|27700|2154|2056|21781|28992|3006|3067|2193")


def apply_crs(crs: Any, parsed: ParsedMap, source: SourceFile, *, is_native: bool) -> None:
    """Project the features if the options ask for it, and otherwise set the scale or say what is in doubt."""
    facts = crs.get("properties") or {} if isinstance(crs, dict) else {"name": crs or ""}
    name = str(facts.get("name") or facts.get("code") or facts.get("href") or "")
    code = re.split(r"[:/]", name.strip().upper())[-1]
    shapes: Any = [feature.shape for feature in parsed.features]
    if not shapely.get_num_coordinates(shapes).any():
        return
    if source.options.project and not _METRES.fullmatch(code):
        degrees = shapely.transform(shapes, _from_web_mercator) if _WEB_MERCATOR.fullmatch(code) else shapes
        for feature, shape in zip(parsed.features, shapely.transform(degrees, _tangent), strict=True):
            feature.shape = shape
    elif is_native or _METRES.fullmatch(code):
        return
    elif _WEB_MERCATOR.fullmatch(code):
        latitude = math.radians(_from_web_mercator(shapely.total_bounds(shapes).reshape(2, 2))[:, 1].mean())
        # The stretch differs a little between east and north, so this is the one that keeps areas true.
        flattening = (1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2) / math.sqrt(1 - _ECCENTRICITY_SQUARED)
        parsed.scale = flattening / math.cos(latitude)
        source.account.append(f"scale: {parsed.scale:.4g} units a metre, because the crs is Web Mercator")
    elif _looks_geographic(parsed.features):
        source.warn("the coordinates look like longitude and latitude. Use --project to turn them into metres.")
    elif _DEGREES.fullmatch(code) and not source.options.scale:
        source.warn("the crs says that the coordinates are longitude and latitude. If so, use --project for metres.")
    elif name and not source.options.scale:
        source.warn(f"the crs '{name[:80]}' is not known, so a unit is taken as a metre. If it is not, use --scale.")


def _from_web_mercator(points: Points) -> Points:
    x, y = (points / _RADIUS).T
    return np.column_stack([np.degrees(x), np.degrees(np.arctan(np.sinh(y)))])


def _looks_geographic(features: list[MapFeature]) -> bool:
    shapes: Any = [feature.shape for feature in features]
    points = shapely.get_coordinates(shapes)
    return bool(len(points) and (np.abs(points) <= (180, 90)).all() and np.ptp(points, axis=0).max() < 0.5)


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
