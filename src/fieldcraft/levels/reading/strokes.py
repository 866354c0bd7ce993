"""Works out the area that a stroke paints, with caps, joins and dashes as SVG defines them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels import limits
from fieldcraft.levels.reading.curves import STEPS_PER_QUARTER
from fieldcraft.levels.shapes import repaired_each
from fieldcraft.levels.tracing import Points


class Subpath(NamedTuple):
    points: Points
    is_closed: bool = False


class Pen(NamedTuple):
    width: float
    cap: str = "butt"  # or "round" or "square"
    join: str = "miter"  # or "round" or "bevel"
    miter_limit: float = 4.0
    dashes: tuple[float, ...] = ()  # lengths, on and off by turns
    dash_offset: float = 0.0


def stroked(paths: Sequence[Subpath], pen: Pen) -> BaseGeometry:
    if pen.dashes:
        paths = [dash for path in paths for dash in _dashes(path, pen)]
    areas = [area for path in paths for area in _areas(path, pen)]
    return areas[0] if len(areas) == 1 else shapely.union_all(areas) if areas else shapely.Polygon()


def _areas(path: Subpath, pen: Pen) -> Iterator[BaseGeometry]:
    points = np.vstack([path.points, path.points[:1]]) if path.is_closed else path.points
    points = points[np.append(True, (points[1:] != points[:-1]).any(axis=1))]
    half = pen.width / 2
    cap: Any = "flat" if pen.cap == "butt" else pen.cap
    if len(points) == 1:
        yield shapely.Point(points[0]).buffer(half, quad_segs=STEPS_PER_QUARTER, cap_style=cap)
        return
    steps = np.diff(points, axis=0)
    lengths = np.hypot(*steps.T)
    steps /= lengths[:, None]
    corners = np.arange(0 if path.is_closed else 1, len(steps))
    before, after = steps[corners - 1], steps[corners]
    cosines = (before * after).sum(axis=1)
    is_mitred = (pen.join == "miter") & ((1 + cosines) * pen.miter_limit**2 >= 2)
    is_plain = len(points) == 2 or (lengths.min() > pen.width and cosines.min() > -0.5)
    meets_itself = not path.is_closed and (points[0] == points[-1]).all()
    if is_plain and not meets_itself and (pen.join != "miter" or is_mitred.all()):
        join: Any = "mitre" if pen.join == "miter" else pen.join
        yield shapely.LineString(points).buffer(half, quad_segs=STEPS_PER_QUARTER, cap_style=cap, join_style=join)
        return

    # GEOS cuts a long mitre short where SVG bevels it, and rounds off short steps. So the stroke is built in pieces:
    # a bar for each step and a wedge for each corner, which share their vertices so that no crack is left.
    sides = half * steps[:, ::-1] * (-1, 1)
    tails, heads = points[:-1].copy(), points[1:].copy()
    if pen.cap == "square" and not path.is_closed:
        tails[0], heads[-1] = tails[0] - half * steps[0], heads[-1] + half * steps[-1]
    bars = np.stack([tails + sides, tails, tails - sides, heads - sides, heads, heads + sides], axis=1)
    yield from repaired_each(shapely.polygons(bars))
    ends = points[[0, -1]] if pen.cap == "round" and not path.is_closed else points[:0]
    turns = before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]
    is_round = (pen.join == "round") & (cosines < 0.99)
    for centre in np.vstack([ends, points[corners[is_round]]]):
        yield shapely.Point(centre).buffer(half, quad_segs=STEPS_PER_QUARTER)
    outward = np.where(turns > 0, -1.0, 1.0)[:, None]
    at, first, second = points[corners], outward * sides[corners - 1], outward * sides[corners]
    tips = (first + second) / np.where(is_mitred, 1 + cosines, 2)[:, None]
    wedges = shapely.polygons(np.stack([at, at + first, at + tips, at + second], axis=1)[(turns != 0) & ~is_round])
    yield from repaired_each(wedges)


def _dashes(path: Subpath, pen: Pen) -> Iterator[Subpath]:
    points = np.vstack([path.points, path.points[:1]]) if path.is_closed else path.points
    along = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
    pattern = np.cumsum([0, *pen.dashes * (1 + len(pen.dashes) % 2)])
    limits.check_limit(along[-1] / pattern[-1] * len(pattern) / 2, limits.DASHES, "dashes", "Make the line solid.")
    starts = np.arange(-(pen.dash_offset % pattern[-1]), along[-1], pattern[-1])
    spans = [
        (max(start, 0), min(end, along[-1]))
        for start, end in (starts[:, None] + pattern[:-1]).reshape(-1, 2).tolist()
        if (end > 0 or start == 0) and start < along[-1]
    ]
    dashes = []
    for start, end in spans:
        stops = np.concatenate([[start], along[np.searchsorted(along, start) : np.searchsorted(along, end)], [end]])
        dashes.append(np.column_stack([np.interp(stops, along, axis) for axis in points.T]))
    if path.is_closed and spans and spans[0][0] == 0 and spans[-1][1] == along[-1]:  # a dash runs across the start
        if len(spans) == 1:
            yield path
            return
        dashes[0] = np.vstack([dashes.pop(), dashes[0]])
    yield from map(Subpath, dashes)
