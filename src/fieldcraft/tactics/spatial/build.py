"""This module runs the whole spatial analysis of a level once, and keeps the result on disk."""

import hashlib
import math
import sys

import numpy as np
from numpy.typing import ArrayLike

from fieldcraft.core.digests import source_digest
from fieldcraft.navmesh.faces import axes_of
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.primitives.tables import Floats, Table
from fieldcraft.tactics.spatial import store
from fieldcraft.tactics.spatial.corners import find_corners
from fieldcraft.tactics.spatial.inputs import AnalysisInputs
from fieldcraft.tactics.spatial.rooms import BORDER, LINK, NODE, PORTAL, ROOM, RoomGraph, find_rooms, portal_middles
from fieldcraft.tactics.spatial.sampling import sample
from fieldcraft.tactics.spatial.scores import score_spots, with_links
from fieldcraft.tactics.spatial.shelter import find_shelter
from fieldcraft.tactics.spatial.spot_graph import CORNER, FACE, FRAME, RUN, SHARE, SPOT, STEP, SpotGraph
from fieldcraft.tactics.spatial.visibility import sight_runs

_SPACING_METRES = 1.6
_FEWEST_SQUARES, _MOST_SQUARES = 400, 200_000  # of the spacing, in the level's area
_MOST_SPACINGS_IN_SIGHT = 40  # so that the table of sight cannot grow with the square of the area
_MOST_SCENE_RAYS = 2e7  # about; on a scene each pair of spots in range takes one
_COVER_METRES = 2.5

_ROW_TYPES = (SPOT, RUN, STEP, SHARE, FACE, CORNER, FRAME, NODE, LINK, PORTAL, ROOM, BORDER)


def analyse(
    inputs: AnalysisInputs, sight_range: float, places: ArrayLike, cache: bool = True
) -> tuple[SpotGraph, RoomGraph]:
    """Analyse a level, or load what an earlier call with the same arguments found.

    Args:
        places: the points that people travel between, the most important first.
    """
    ends = np.array(places, float).reshape(-1, len(axes_of(inputs.walking)))
    key = _key(inputs, float(sight_range), ends)
    tables = store.load(key, _ROW_TYPES) if cache else None
    if tables is not None:
        return SpotGraph(*tables[: len(SpotGraph._fields)]), RoomGraph(*tables[len(SpotGraph._fields) :])
    graph, layout = _analyse(inputs, float(sight_range), ends)
    if cache:
        store.save(key, [*graph, *layout])
    return graph, layout


def _key(inputs: AnalysisInputs, sight_range: float, places: Floats) -> str:
    level, ground, walking, sight = inputs.level, inputs.ground, inputs.walking, inputs.sight
    version = sys.modules["fieldcraft"].__version__, source_digest(__name__), sys.byteorder
    facts = version, level.scale, level._precision, sight_range, sight.eye, sight.crouched_eye, inputs.links.tolist()
    meshes = [walking, sight.mesh, *([ground] if isinstance(ground, Mesh) else [])]
    arrays: list[Table] = [places, walking.weights, walking.heights, sight.solids.triangles, sight.screens.triangles]
    arrays += [mesh.edges[axis] for mesh in meshes for axis in "xy"]
    digest = hashlib.sha256(ascii(facts).encode())
    for part in (b"" if isinstance(ground, Mesh) else ground.wkb, *(array.tobytes() for array in arrays)):
        digest.update(len(part).to_bytes(8, "little") + part)
    return digest.hexdigest()[:32]


def _analyse(inputs: AnalysisInputs, sight_range: float, places: Floats) -> tuple[SpotGraph, RoomGraph]:
    level, ground, walking, sight = inputs.level, inputs.ground, inputs.walking, inputs.sight
    spacing = _spacing(inputs, sight_range)
    bands, spots, steps, shares, faces = sample(inputs.fine(spacing), walking, spacing)
    runs = sight_runs(sight, bands, spots, sight_range)
    frame = np.array([(spacing, sight_range, level.scale)], FRAME)
    graph = SpotGraph(spots, runs, steps, shares, faces, np.zeros(0, CORNER), frame)
    find_shelter(graph, sight, max(_COVER_METRES * level.scale, spacing))
    graph = graph._replace(corners=find_corners(graph, walking, ground if isinstance(ground, Mesh) else sight.mesh))
    if len(inputs.links):
        graph = with_links(graph, inputs.links)

    layout = find_rooms(ground, walking, graph.spots, level._precision, level.scale)
    score_spots(graph, walking, places, portal_middles(layout.portals[layout.portals["is_choke"]], walking))
    return graph, layout


def _spacing(inputs: AnalysisInputs, sight_range: float) -> float:
    side = math.sqrt(inputs.area)
    wanted = min(_SPACING_METRES * inputs.level.scale, side / math.sqrt(_FEWEST_SQUARES))
    if isinstance(inputs.ground, Mesh):
        in_range = min(inputs.area, math.pi * sight_range**2)
        wanted = max(wanted, math.sqrt(math.sqrt(inputs.area * in_range / _MOST_SCENE_RAYS)))
    return max(wanted, side / math.sqrt(_MOST_SQUARES), min(sight_range, side) / _MOST_SPACINGS_IN_SIGHT)
