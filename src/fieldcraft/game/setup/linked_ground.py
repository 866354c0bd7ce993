"""`LinkedGround` is the part of a scene, or of a flat level with links, on which a match is played.

Links run one way, so it is the best strongly connected set of the mesh's components, in which every place has a way to
every other, with the ledges from which spawns lead into it.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import MultiPolygon

from fieldcraft.brain.link_map import costs_by_links, link_map_for, spacing_with_links
from fieldcraft.core.errors import LevelError
from fieldcraft.game.setup.zones import RAYS
from fieldcraft.navmesh.build import compacted
from fieldcraft.navmesh.faces import middles_of, walks_straight
from fieldcraft.navmesh.links import place_nearest
from fieldcraft.navmesh.mesh import NONE, centroids
from fieldcraft.paths.field_dstar.route import solve_field
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats, Ints
from fieldcraft.scenes.scene import Scene
from fieldcraft.tactics.ground import carved_mesh, links_on
from fieldcraft.tactics.occluders import Occluders
from fieldcraft.tactics.spatial.inputs import AnalysisInputs, flat_inputs, scene_inputs
from fieldcraft.tactics.spatial.sampling import face_areas

_SLACK_METRES = 0.6  # beyond a bot's radius, by which a marker may miss the ground


class LinkedGround:
    """Points are in the inner frame, with three coordinates.

    Attributes:
        is_main: for each face, whether every bot can get there.
        spots: the middle of each face.
    """

    def __init__(self, nav: Navigator, spawns: Sequence[Point3], others: Sequence[Point3]) -> None:
        level, radius = nav.level, nav.radius
        self._nav, self._level, self._slack = nav, level, radius + _SLACK_METRES * level.scale
        self.spacing = spacing_with_links(nav._agent_type)
        self._whole = whole = carved_mesh(nav, radius, self.spacing)
        if not len(whole.weights):
            raise LevelError(
                f"{level.name}: there is no room anywhere for a bot of radius {radius / level.scale:g} m. Lower "
                f"bot_radius, or check the level's scale, which is {level.scale:g} units in a metre."
            )
        links = links_on(nav, whole).rows
        components = whole.edges["component"][::3]
        starts, marked = (components[[f for f in map(self._face_under, own) if f != NONE]] for own in (spawns, others))
        areas, marked = np.bincount(components, face_areas(whole)), np.concatenate([starts, marked])
        worth = areas / areas.sum() + np.bincount(marked, minlength=len(areas)) / max(len(marked), 1)
        main, kept = _played_on(worth, starts, components[links["face"]], components[links["end_face"]])

        is_kept = kept[components]
        self._numbers = np.append(np.where(is_kept, is_kept.cumsum() - 1, NONE), NONE)
        self.mesh = compacted(whole._replace(weights=np.where(is_kept, whole.weights, math.inf)))
        links["face"], links["end_face"] = self._numbers[links["face"]], self._numbers[links["end_face"]]
        self.links = link_map_for(self.mesh, links[(links["face"] != NONE) & (links["end_face"] != NONE)], level.scale)
        self.is_main: NDArray[np.bool_] = main[components][is_kept]
        middles = middles_of(self.mesh)
        self.spots: Floats = np.pad(middles, ((0, 0), (0, 3 - middles.shape[1])))

    def _face_under(self, point: Point3) -> int:
        """Of the whole mesh."""
        place, face = place_nearest(self._whole, point)
        height = self._level.height if isinstance(self._level, Scene) else 0.0
        return face if math.dist(place[:2], point[:2]) <= self._slack and abs(place[2] - point[2]) <= height else NONE

    def face_under(self, point: Point3) -> int:
        """NONE if the point is off the ground, or on a part that is not played on."""
        return int(self._numbers[self._face_under(point)])

    def standing_place(self, point: Sequence[float]) -> tuple[Point3, int]:
        return place_nearest(self.mesh, point)

    def costs(self, point: Sequence[float]) -> tuple[Floats, Floats]:
        """Of the way from a point to each face, and of the way back."""
        (x, y, _), face = self.standing_place(point)
        walks = solve_field(self.mesh, (x, y), face)[self.mesh.edges["vertex"]].reshape(-1, 3).mean(axis=1)
        if not len(self.links.links):
            return walks, walks
        there, back = costs_by_links(self.links, face, slice(None)), costs_by_links(self.links, slice(None), face)
        return np.minimum(walks, there), np.minimum(walks, back)

    def reaches(self, faces: Ints, reach: float) -> Floats:
        """[face, ray]: the share of `reach` that a bot could walk straight from the middle, all round."""
        starts = np.repeat(self.spots[faces, :2], len(RAYS), axis=0)
        ends = starts + reach * np.tile(RAYS, (len(faces), 1))
        walks = walks_straight(self.mesh, np.repeat(faces, len(RAYS)), starts, ends)
        return np.asarray(np.minimum(walks / reach, 1.0).reshape(-1, len(RAYS)))

    def analysis_inputs(self, sight: Occluders) -> AnalysisInputs:
        nav, level, links = self._nav, self._level, self.links.links
        if isinstance(level, Scene):
            return scene_inputs(level, partial(carved_mesh, nav), nav.radius, self.mesh, sight, links)
        parts = shapely.get_parts(nav._nav_data().region)
        kept = np.unique(shapely.STRtree(parts).query_nearest(shapely.points(centroids(self.mesh)))[1])
        ground = nav.with_radius(0.0)._nav_data().region
        return flat_inputs(level, ground, MultiPolygon(list(parts[kept])), self.mesh, sight, links)


def _played_on(worth: Floats, starts: Ints, tails: Ints, heads: Ints) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The components of the main set, and those with the ones that lead to it from `starts`."""
    count = len(worth)
    reached = _reached(count, starts if len(starts) else np.arange(count), tails, heads)
    left, main = reached.copy(), np.zeros(count, np.bool_)
    while worth[left].sum() > worth[main].sum():
        first = np.array([np.where(left, worth, -1.0).argmax()])
        joined = _reached(count, first, tails, heads) & _reached(count, first, heads, tails)
        main = joined if worth[joined].sum() > worth[main].sum() else main
        left &= ~joined
    return main, main | (_reached(count, starts, tails, heads) & _reached(count, np.flatnonzero(main), heads, tails))


def _reached(count: int, new: NDArray[np.integer], tails: Ints, heads: Ints) -> NDArray[np.bool_]:
    reached = np.zeros(count, np.bool_)
    while len(new):
        reached[new] = True
        new = heads[reached[tails] & ~reached[heads]]
    return reached
