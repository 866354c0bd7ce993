"""This module runs the whole spatial analysis of a level once, and keeps the result on disk."""

import hashlib
import math
import sys
from collections.abc import Sequence

import numpy as np
from shapely import MultiPolygon

from fieldcraft.core.digests import source_digest
from fieldcraft.levels.level import Level
from fieldcraft.levels.shapes import merged
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.surfaces import walking_region
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats
from fieldcraft.tactics.spatial import store
from fieldcraft.tactics.spatial.corners import find_corners
from fieldcraft.tactics.spatial.rooms import BORDER, LINK, NODE, PORTAL, ROOM, RoomGraph, find_rooms, portal_lines
from fieldcraft.tactics.spatial.sampling import sample
from fieldcraft.tactics.spatial.scores import score_spots
from fieldcraft.tactics.spatial.spot_graph import CORNER, FACE, FRAME, RUN, SHARE, SPOT, STEP, SpotGraph
from fieldcraft.tactics.spatial.visibility import find_shelter, sight_runs

_SPACING_METRES = 1.6
_FEWEST_SQUARES, _MOST_SQUARES = 400, 200_000  # of the spacing, in the level's area
_MOST_SPACINGS_IN_SIGHT = 40  # so that the table of sight cannot grow with the square of the area
_COVER_METRES = 2.5

_ROW_TYPES = (SPOT, RUN, STEP, SHARE, FACE, CORNER, FRAME, NODE, LINK, PORTAL, ROOM, BORDER)


def graph_for(
    level: Level, region: MultiPolygon, walking: Mesh, seeing: Mesh, sight_range: float, places: Sequence[Point]
) -> SpotGraph:
    """The tables that kernels read, for a level whose doors stand as it has them. See `analyse`."""
    shut = [merged(door.shape, door.name) for door in level.doors if not door.open]
    return analyse(level, walking_region(level, 0.0, shut), region, walking, seeing, sight_range, places)[0]


def key_places(level: Level) -> Floats:
    """The bases, the flag and the items."""
    flag = [] if level.flag is None else [level.flag]
    return np.array([*level.bases.values(), *flag, *(point for _, point in level.items)], float).reshape(-1, 2)


def analyse(
    level: Level,
    ground: MultiPolygon,
    region: MultiPolygon,
    walking: Mesh,
    seeing: Mesh,
    sight_range: float,
    places: Sequence[Point] | Floats,
    cache: bool = True,
) -> tuple[SpotGraph, RoomGraph]:
    """Analyse a level, or load what an earlier call with the same arguments found.

    Args:
        ground: the open space, from wall to wall.
        region: where an agent's centre may be. It must not be empty.
        walking: a mesh of `region`, weighted by terrain.
        seeing: a mesh of where sight passes.
        places: the points that people travel between, the most important first.
    """
    ends = np.array(places, float).reshape(-1, 2)
    version = sys.modules["fieldcraft"].__version__, source_digest(__name__), sys.byteorder
    digest = hashlib.sha256(ascii((version, level.scale, level._precision, float(sight_range))).encode())
    arrays = [ends, walking.weights, *(mesh.edges[axis] for mesh in (walking, seeing) for axis in "xy")]
    for part in (ground.wkb, region.wkb, *(array.tobytes() for array in arrays)):
        digest.update(len(part).to_bytes(8, "little") + part)
    key = digest.hexdigest()[:32]

    tables = store.load(key, _ROW_TYPES) if cache else None
    if tables is not None:
        return SpotGraph(*tables[: len(SpotGraph._fields)]), RoomGraph(*tables[len(SpotGraph._fields) :])
    graph, layout = _analyse(level, ground, region, walking, seeing, float(sight_range), ends)
    if cache:
        store.save(key, [*graph, *layout])
    return graph, layout


def _analyse(
    level: Level,
    ground: MultiPolygon,
    region: MultiPolygon,
    walking: Mesh,
    seeing: Mesh,
    sight_range: float,
    places: Floats,
) -> tuple[SpotGraph, RoomGraph]:
    spacing = _spacing(region, level.scale, sight_range)
    bands, spots, steps, shares, faces = sample(region, walking, level._precision, spacing)
    runs = sight_runs(seeing, bands, spots, sight_range)
    frame = np.array([(spacing, sight_range, level.scale)], FRAME)
    graph = SpotGraph(spots, runs, steps, shares, faces, np.zeros(0, CORNER), frame)
    graph = graph._replace(corners=find_corners(graph, walking, seeing))
    find_shelter(seeing, bands.points, spots, max(_COVER_METRES * level.scale, spacing))

    layout = find_rooms(ground, walking, spots, level._precision, level.scale)
    score_spots(graph, walking, places, portal_lines(layout.portals[layout.portals["is_choke"]]).mean(axis=1))
    return graph, layout


def _spacing(region: MultiPolygon, scale: float, sight_range: float) -> float:
    side = math.sqrt(region.area)
    wanted = min(_SPACING_METRES * scale, side / math.sqrt(_FEWEST_SQUARES))
    return max(wanted, side / math.sqrt(_MOST_SQUARES), min(sight_range, side) / _MOST_SPACINGS_IN_SIGHT)
