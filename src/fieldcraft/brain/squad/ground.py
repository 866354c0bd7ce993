"""This module makes a squad's map data for the level as it is built, and spreads posts to patrol over it."""

import numpy as np

from fieldcraft.brain.context import MapData, new_map_data, with_analysis
from fieldcraft.brain.link_map import spacing_with_links
from fieldcraft.brain.perception.vision import occluders_for
from fieldcraft.brain.settings import Settings
from fieldcraft.levels.level import Level
from fieldcraft.paths.field_dstar.route import field_spacing
from fieldcraft.paths.navigator import Navigator
from fieldcraft.primitives.geometry import Point3
from fieldcraft.primitives.tables import Floats
from fieldcraft.tactics.ground import plain_inputs, plain_sight
from fieldcraft.tactics.spatial.build import analyse
from fieldcraft.tactics.spatial.inputs import NO_LINK_ROWS, key_places
from fieldcraft.tactics.spatial.scores import with_links
from fieldcraft.tactics.spatial.spot_graph import SpotGraph

_FEWEST_POSTS, _MOST_POSTS = 6, 24
_SHAPED_BY = ("sight_range", "sight", "raster_cell_size", "eye_height", "crouch_height")
_SETTLING = 3  # rounds of Lloyd's method, which draw the posts out of the corners


def plain_map_data(nav: Navigator, settings: Settings) -> MapData:
    """With every door open, and no obstacle, link or place yet. The Navigator keeps it, for any squad."""
    agent_type, level = nav._standing_data().agent_type, nav.level

    def make() -> MapData:
        walking, seeing = agent_type.mesh(mesh_spacing(nav)), plain_sight(agent_type).mesh
        sight = occluders_for(level, seeing if isinstance(level, Level) else None, settings)
        sight_range = max(settings.sight_range, 1.0) * level.scale
        graph = analyse(plain_inputs(agent_type, walking, sight), sight_range, key_places(level))[0]
        if agent_type.links.own:  # a squad puts in those that its bots may take
            graph = with_links(graph, NO_LINK_ROWS)
        return with_analysis(new_map_data(walking, sight, np.zeros((0, 0))), graph)

    return agent_type.cached(("squad", *(getattr(settings, name) for name in _SHAPED_BY)), make)


def mesh_spacing(nav: Navigator) -> float:
    agent_type = nav._agent_type
    is_plain = isinstance(nav.level, Level) and not agent_type.links.own
    return field_spacing(agent_type.region) if is_plain else spacing_with_links(agent_type)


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
