"""Picks the best spots and the longest sight lines from a spatial analysis, by non-maximum suppression."""

import math

import numpy as np
import shapely
from shapely import MultiPolygon

from fieldcraft.jit.decorators import entry
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.queries import cast_rays
from fieldcraft.primitives.geometry import distance
from fieldcraft.primitives.tables import Floats, point
from fieldcraft.tactics.occluders import Occluders, passes_solids
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

_MOST_EYES, _MOST_SCENE_EYES, _HEADINGS = 3000, 400, 48
_ALIKE = math.sin(math.radians(20))  # lines closer than this in direction are one, if they also lie together


def peaks(points: Floats, scores: Floats, count: int, apart: float) -> Floats:
    """The best points, each at least `apart` from those before it. None has a score of zero."""
    chosen: list[int] = []
    scores = scores.copy()
    while len(chosen) < count and scores.max() > 0:
        chosen.append(int(scores.argmax()))
        scores[np.linalg.norm(points - points[chosen[-1]], axis=1) <= apart] = 0.0
    return np.asarray(points[np.array(chosen, int)])


def refuge(graph: SpotGraph) -> Floats:
    """How much exposure each spot spares someone who ducks into it from two steps away."""
    spots = graph.spots
    owners = np.repeat(np.arange(len(spots)), spots["end_step"] - spots["first_step"])
    most = spots["exposure"].astype(float)
    for _ in range(2):
        np.maximum.at(most, owners, most[graph.steps["spot"]])
    return np.asarray((most - spots["exposure"]) * spots["cover"] * (1.0 + spots["traffic"]))


def longest_lines(seeing: Mesh, ground: MultiPolygon, points: Floats, count: int, apart: float) -> Floats:
    """Long and unlike lines of sight that begin and end on `ground`, longest first, as an (n, 2, 2) array."""
    angles = np.arange(_HEADINGS) * math.pi / _HEADINGS
    eyes = np.repeat(points[:: -(-len(points) // _MOST_EYES)], _HEADINGS, axis=0)
    ways = np.tile(np.column_stack([np.cos(angles), np.sin(angles)]), (len(eyes) // _HEADINGS, 1))
    grid = seeing.frame[0]
    far = math.hypot(grid.columns, grid.rows) / grid.cells_per_unit
    back, forth = (cast_rays(seeing, eyes, eyes + sign * far * ways)[1] for sign in (-1, 1))
    lines = np.stack([eyes - back[:, None] * ways, eyes + forth[:, None] * ways], axis=1)
    lengths, trimmed = back + forth, np.zeros(len(lines), bool)

    chosen: list[int] = []
    while len(chosen) < count and lengths.max() > 0:
        best = int(lengths.argmax())
        if not trimmed[best]:  # nobody stands in a pit
            on_ground = shapely.get_coordinates(shapely.intersection(shapely.LineString(lines[best]), ground))
            reaches = np.append((on_ground - eyes[best]) @ ways[best], 0.0)
            lines[best] = eyes[best] + np.outer([reaches.min(), reaches.max()], ways[best])
            lengths[best], trimmed[best] = np.ptp(reaches), True
            continue
        chosen.append(best)
        _suppress_alike(lines, ways, lengths, best, apart)
    return np.asarray(lines[np.array(chosen, int)])


def longest_views(graph: SpotGraph, sight: Occluders, eyes: Floats, count: int, apart: float) -> Floats:
    """As `longest_lines` on a scene, where a line runs from each of `eyes` to the furthest spot that it sees."""
    eyes, spots = eyes[:: -(-len(eyes) // _MOST_SCENE_EYES)], np.column_stack([graph.spots[axis] for axis in "xyz"])
    lines = np.stack([eyes, eyes], axis=1)
    _find_furthest(sight, spots, lines)
    offsets = lines[:, 1, :2] - lines[:, 0, :2]
    lengths = np.hypot(*offsets.T)
    ways, chosen = offsets / np.maximum(lengths, 1e-300)[:, None], list[int]()
    while len(chosen) < count and lengths.max() > 0:
        chosen.append(int(lengths.argmax()))
        _suppress_alike(lines[..., :2], ways, lengths, chosen[-1], apart)
    return np.asarray(lines[np.array(chosen, int)])


def _suppress_alike(lines: Floats, ways: Floats, lengths: Floats, best: int, apart: float) -> None:
    across = np.array([-ways[best, 1], ways[best, 0]])
    middles = lines.mean(axis=1) - lines[best].mean(axis=0)
    is_beside = (np.abs(middles @ across) <= apart) & (np.abs(middles @ ways[best]) <= lengths[best] / 2)
    lengths[is_beside & (np.abs(ways @ across) < _ALIKE)] = 0.0


@entry
def _find_furthest(sight: Occluders, spots: Floats, lines: Floats) -> None:
    for line in lines:
        eye, most = (line[0, 0], line[0, 1], line[0, 2] + sight.eye), 0.0
        for k in range(len(spots)):
            apart = distance((eye[0], eye[1]), point(spots, k))
            if apart > most and passes_solids(sight, eye, (spots[k, 0], spots[k, 1], spots[k, 2] + sight.eye)):
                most, line[1, 0], line[1, 1], line[1, 2] = apart, spots[k, 0], spots[k, 1], spots[k, 2]
