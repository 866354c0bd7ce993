"""This module makes a squad's map data for the level as it is built, and spreads posts to patrol over it."""

import numpy as np

from fieldcraft.brain.context import MapData, new_map_data, with_analysis
from fieldcraft.brain.perception.vision import occluders_for
from fieldcraft.brain.settings import Settings
from fieldcraft.navmesh.build import build_mesh
from fieldcraft.navmesh.surfaces import seeing_region, weighted_mesh
from fieldcraft.paths.field_dstar.route import field_spacing
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats
from fieldcraft.tactics.spatial.build import analyse
from fieldcraft.tactics.spatial.inputs import flat_inputs, key_places
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

_FEWEST_POSTS, _MOST_POSTS = 6, 24
_SHAPED_BY = ("sight_range", "sight", "raster_cell_size", "eye_height", "crouch_height")
_SETTLING = 3  # rounds of Lloyd's method, which draw the posts out of the corners


def plain_map_data(nav: Navigator, settings: Settings) -> MapData:
    """With every door open, no obstacle and no places yet. The Navigator keeps it, for any squad."""
    agent_type, level = nav._standing_data().agent_type, nav.level

    def make() -> MapData:
        region, seeing = agent_type.region, build_mesh(seeing_region(level), level._precision)
        walking = weighted_mesh(region, agent_type.terrain, level._precision, field_spacing(region))
        ground = nav.with_radius(0.0)._nav_data().agent_type.region
        sight_range = max(settings.sight_range, 1.0) * level.scale
        sight = occluders_for(level, seeing, settings)
        graph = analyse(flat_inputs(level, ground, region, walking, sight), sight_range, key_places(level))[0]
        return with_analysis(new_map_data(walking, sight, np.zeros((0, 0))), graph)

    return agent_type.cached(("squad", *(getattr(settings, name) for name in _SHAPED_BY)), make)


def spread_posts(graph: SpotGraph) -> list[Point3]:
    """Spots that lie far apart, about one for each square of the sight range."""
    points = np.column_stack([graph.spots[axis] for axis in "xyz"])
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
    return [(x, y, z) for x, y, z in posts.tolist()]
