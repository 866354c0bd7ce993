"""Checks a floor that was guessed from a name, a property or a colour against the rest of the map.

A real floor is most of the ground that the walls leave open, or has most of the walls on it or beside it. A trigger
called "Second floor" does neither. Both shares are estimated at evenly spread points.
"""

import math
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from fieldcraft.levels.reading.cells import GridCells, corners_of, in_cells, masks
from fieldcraft.levels.reading.curves import moved
from fieldcraft.levels.reading.naming import is_doubtful
from fieldcraft.levels.reading.options import list_names
from fieldcraft.levels.reading.parsed_map import MapFeature, ParsedMap, Reason, has_extent, is_triangle
from fieldcraft.levels.reading.source_file import SourceFile
from fieldcraft.levels.tracing import Points

SET_ASIDE = Reason("other", "it is too little of the map to be its floor")
_ENOUGH, _NEARLY_ALL, _ALL = 0.5, 0.9, 0.99  # the shares that a plain name needs, a longer name, and white
_BESIDE = 0.25  # how near a wall must be, as a share of the side of a square as large as the floor
_PROBES = 200  # on the walls
_LATTICE = (np.indices((32, 32)).reshape(2, -1).T + np.array([0.47, 0.53])) / 32
_RINGS = np.array([(r * math.cos(a * math.pi / 4), r * math.sin(a * math.pi / 4)) for r in (0.5, 1) for a in range(8)])


def check_floor(parsed: ParsedMap, source: SourceFile) -> None:
    floors = parsed.of_kind("floor")
    if not floors or any(feature.reason.basis in ("option", "kind") or feature.fallback for feature in floors):
        return
    walls = [feature for feature in parsed.of_kind("wall") if has_extent(feature)]
    evidence = walls
    if not walls and all(feature.reason.basis in ("name", "class") for feature in floors):
        others = [one for one in parsed.of_kind(None) if not one.marker and not one.link]
        evidence = [one for one in others if one.visible and has_extent(one)]
    if not evidence:
        return
    ground = floors + [feature for feature in parsed.of_kind("terrain") if parsed.grey_is_cost or _is_cells(feature)]
    if parsed.grey_is_cost and len(ground) > 1 and all(map(is_triangle, ground)):
        return  # a mesh, whose walls are triangles beside its own
    # On a page, white is only the paper unless the whole drawing lies on it.
    is_paper = parsed.page is not None and all(feature.reason.basis == "colour" for feature in floors)
    needed = _ALL if is_paper else _NEARLY_ALL if all(is_doubtful(one.reason) for one in floors) else _ENOUGH
    share = _share(parsed, ground, walls, evidence)
    if share < needed:
        label = floors[0].reason.label
        if not is_paper:
            source.warn(
                f"'{label}' is not taken as the floor, because most of the map lies away from it. If it is the floor, "
                f"say so with --floor. {list_names(floors)}"
            )
        for feature in floors:
            feature.kind, feature.reason = "terrain" if feature.cost else None, SET_ASIDE
    elif share < 0.75:
        source.warn(
            f"'{floors[0].reason.label}' is taken as the floor, though much of the map lies away from it. To say what "
            "the floor is, use --floor or --ignore."
        )


def _is_cells(feature: MapFeature) -> bool:
    return isinstance(feature.shape, GridCells)


def _drawn(features: list[MapFeature]) -> Any:
    return np.array([feature.shape for feature in features if not _is_cells(feature)], dtype=object)


def _share(parsed: ParsedMap, floors: list[MapFeature], walls: list[MapFeature], evidence: list[MapFeature]) -> float:
    """The greater of the floor's share of the open ground and the share of `evidence` that is on or beside it."""
    drawn = _drawn(floors)
    if len(drawn) == 1 and not any(map(_is_cells, evidence)) and _frames(drawn[0], _drawn(evidence)):
        return 1.0
    outlines = shapely.get_dimensions(drawn) == 1
    drawn[outlines] = shapely.build_area(drawn[outlines])
    cells = [feature.shape for feature in floors if _is_cells(feature)]

    low, high = _extent(parsed, floors + evidence)
    spots = low + _LATTICE * (high - low)
    is_floor = in_cells(cells, spots) | _within(drawn, spots)
    is_open = ~(in_cells((feature.shape for feature in walls), spots) | _within(_drawn(walls), spots))
    if isinstance(parsed.page, GridCells):
        is_open &= in_cells([parsed.page], spots)
    covered = (is_floor & is_open).sum() / max(is_open.sum(), 1)
    if covered >= _ALL:
        return float(covered)

    probes, cell_size = _probes(evidence)
    reach = max(_BESIDE * math.sqrt(is_floor.mean() * (high - low).prod()), 1.01 * cell_size)
    around = (probes[:, None] + reach * np.vstack([_RINGS, (0, 0)])).reshape(-1, 2)
    is_beside = in_cells(cells, around).reshape(len(probes), len(_RINGS) + 1).any(axis=1)
    is_beside |= _within(drawn, probes, reach)
    return float(max(covered, is_beside.mean() if len(probes) else 1.0))


def _frames(floor: Any, others: Any) -> bool:
    """The usual case, which needs no probes: one shape that nearly fills a box with everything else in it."""
    box, rest = floor.bounds, shapely.total_bounds(others)
    whole = (np.maximum(box[2:], rest[2:]) - np.minimum(box[:2], rest[:2])).prod()
    return bool(floor.area >= _NEARLY_ALL * whole)


def _extent(parsed: ParsedMap, features: list[MapFeature]) -> tuple[Points, Points]:
    """The corners of the page, or else of the box round the features."""
    if isinstance(parsed.page, GridCells):
        corners = corners_of(parsed.page)
        return corners.min(axis=0), corners.max(axis=0)
    low, high = np.reshape(shapely.total_bounds(parsed.page or _drawn(features)), (2, 2))
    return low, high


def _within(shapes: Any, points: Points, distance: float = 0) -> NDArray[np.bool_]:
    found = np.zeros(len(points), bool)
    if len(shapes) and len(points):
        tree, parts = shapely.STRtree(np.asarray(shapely.points(points))), shapely.get_parts(shapes)
        found[(tree.query(parts, "dwithin", distance) if distance else tree.query(parts, "intersects"))[1]] = True
    return found


def _probes(features: list[MapFeature]) -> tuple[Points, float]:
    """Points spread evenly over cells and along outlines, and the side of the largest cell."""
    lines = shapely.get_parts(shapely.get_parts(_drawn(features)))
    areas = shapely.get_dimensions(lines) == 2
    lines = shapely.get_parts(np.append(shapely.boundary(lines[areas]), lines[~areas]))
    lines = lines[shapely.length(lines) > 0]
    grids = [(np.flatnonzero(mask.cells), mask) for mask in masks(feature.shape for feature in features)]
    sides = [float(np.hypot(*mask.frame[:2, :2]).max()) for _, mask in grids]
    # A row of cells has two sides, as an outline has.
    lengths = np.append(shapely.length(lines), [2 * len(at) * side for (at, _), side in zip(grids, sides, strict=True)])
    if not lengths.sum() > 0:
        return np.empty((0, 2)), 0.0
    ends = np.cumsum(lengths)
    along = (np.arange(_PROBES) + 0.5) / _PROBES * ends[-1]
    owner = np.searchsorted(ends, along)
    part = 1 - (ends[owner] - along) / lengths[owner]
    on_line = owner < len(lines)
    spots = shapely.line_interpolate_point(lines[owner[on_line]], part[on_line], normalized=True)
    probes = [shapely.get_coordinates(spots)]
    for i, (at, mask) in enumerate(grids, len(lines)):
        y, x = np.divmod(at[(part[owner == i] * len(at)).astype(np.intp).clip(0, len(at) - 1)], mask.cells.shape[1])
        probes.append(moved(np.column_stack([x, y]) + 0.5, mask.frame))
    return np.vstack(probes), max(sides, default=0.0)
