"""This module makes a squad's map data for the level as it is built, and spreads posts to patrol over it."""

import numpy as np

from fieldcraft.brain.context import MapData, new_map_data, with_analysis
from fieldcraft.brain.perception.vision import face_at, occluders_for
from fieldcraft.brain.settings import Settings
from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.mesh import Mesh
from fieldcraft.navmesh.queries import snapped
from fieldcraft.navmesh.surfaces import seeing_region, weighted_mesh
from fieldcraft.paths.field_dstar.route import field_spacing
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point
from fieldcraft.primitives.tables import Floats
from fieldcraft.tactics.spatial.build import analyse, key_places
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

_FEWEST_POSTS, _MOST_POSTS = 6, 24
_SETTLING = 3  # rounds of Lloyd's method, which draw the posts out of the corners


def plain_map_data(nav: Navigator, settings: Settings) -> MapData:
    """With every door open, no obstacle and no places yet. The Navigator keeps it, for any squad."""
    agent_type, level = nav._standing_data().agent_type, nav.level

    def make() -> MapData:
        region, seeing = agent_type.region, build_mesh(seeing_region(level), level._precision)
        walking = weighted_mesh(region, agent_type.terrain, level._precision, field_spacing(region))
        ground = nav.with_radius(0.0)._nav_data().agent_type.region
        sight_range = max(settings.sight_range, 1.0) * level.scale
        graph = analyse(level, ground, region, walking, seeing, sight_range, key_places(level))[0]
        return with_analysis(new_map_data(walking, occluders_for(level, seeing, settings), np.zeros((0, 0))), graph)

    return agent_type.cached(("squad", settings.sight_range, settings.sight, settings.raster_cell_size), make)


def standing_place(walking: Mesh, p: Point) -> tuple[Point, int]:
    p = snapped(walking, (float(p[0]), float(p[1])))
    return p, face_at(walking, p)


def spread_posts(graph: SpotGraph) -> list[Point]:
    """Spots that lie far apart, about one for each square of the sight range."""
    points = np.column_stack([graph.spots["x"], graph.spots["y"]])
    points = points[:: 1 + len(points) // 5000]
    count = int(np.clip(graph.spots["area"].sum() / graph.frame[0].sight_range ** 2, _FEWEST_POSTS, _MOST_POSTS))

    def gaps(posts: Floats) -> Floats:
        return np.asarray(((points[:, None] - posts) ** 2).sum(axis=2))

    posts = points[:1]
    while len(posts) < min(count, len(points)):
        posts = np.vstack([posts, points[gaps(posts).min(axis=1).argmax()]])
    for _ in range(_SETTLING):
        nearest = gaps(posts).argmin(axis=1)
        posts = points[gaps(np.array([points[nearest == k].mean(axis=0) for k in np.unique(nearest)])).argmin(axis=0)]
    return [(x, y) for x, y in posts.tolist()]
