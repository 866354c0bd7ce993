"""Works out the area that a stroke paints, with caps, joins and dashes as SVG defines them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from fieldcraft.levels import limits
from fieldcraft.levels.reading.curves import STEPS_PER_QUARTER
from fieldcraft.levels.tracing import Points

_GENTLE = 0.99  # the cosine of a turn whose mitre is too small to see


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
    points = [point for point, _ in itertools.groupby(itertools.starmap(complex, path.points.tolist()))]
    half = pen.width / 2
    cap: Any = "flat" if pen.cap == "butt" else pen.cap
    if len(points) == 1:
        yield shapely.Point(path.points[0]).buffer(half, quad_segs=STEPS_PER_QUARTER, cap_style=cap)
        return
    if path.is_closed and points[0] != points[-1]:
        points.append(points[0])
    headings = [(b - a) / abs(b - a) for a, b in itertools.pairwise(points)]
    if not path.is_closed and points[0] == points[-1]:  # GEOS would join the ends, which have caps
        points[-1] += headings[-1] * half * 1e-6
    corners = range(0 if path.is_closed else 1, len(headings)) if pen.join == "miter" else ()
    turns = {i: headings[i] / headings[i - 1] for i in corners}
    mitred = [i for i, turn in turns.items() if (1 + turn.real) * pen.miter_limit**2 >= 2]
    # GEOS cuts a long mitre short where SVG bevels it. Then all corners are bevelled, and the other mitres are added.
    join: Any = pen.join if pen.join != "miter" else "mitre" if len(mitred) == len(turns) else "bevel"
    line = shapely.linestrings([(point.real, point.imag) for point in points])
    limit = 2 * pen.miter_limit
    yield shapely.buffer(line, half, quad_segs=STEPS_PER_QUARTER, cap_style=cap, join_style=join, mitre_limit=limit)
    for i in mitred if join == "bevel" else ():
        if turns[i].real < _GENTLE:
            outward = half * (-1j if turns[i].imag > 0 else 1j)
            first, second = outward * headings[i - 1], outward * headings[i]
            wedge = [0, first, (first + second) / (1 + turns[i].real), second]
            yield shapely.Polygon([((points[i] + one).real, (points[i] + one).imag) for one in wedge])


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
