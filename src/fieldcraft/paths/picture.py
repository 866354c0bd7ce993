"""This module draws routes, for notebooks and the command line."""

import math
from collections.abc import Sequence

import numpy as np

from fieldcraft.core.transient import Transient
from fieldcraft.drawing.picture import Picture
from fieldcraft.levels.data import Link
from fieldcraft.levels.level import Level
from fieldcraft.levels.picture import GROUND, ITEM, NOTEBOOK_SIZE, TEAM_COLOURS, draw_level, draw_links
from fieldcraft.paths.route import Route
from fieldcraft.primitives.tables import Floats
from fieldcraft.scenes.picture import draw_scene
from fieldcraft.scenes.scene import Scene, inner_links

_MOST_DRAWN = 200


def walks_of(routes: Sequence[Route]) -> list[Floats]:
    """The points of each part of the routes that is walked."""
    return [
        part for route in routes if route for part in np.split(route.points, [leg.index + 1 for leg in route.links])
    ]


def links_of(routes: Sequence[Route]) -> tuple[Link, ...]:
    """Each link that the routes take, once, in the direction taken."""
    return tuple(dict.fromkeys(Link(leg.start, leg.end, kind=leg.kind) for route in routes for leg in route.links))


def routes_on_scene(
    scene: Scene, routes: Sequence[Route], ends: Sequence[Sequence[float]], size: int = 1400
) -> Picture:
    """A panel for each storey, with the routes on it. `ends` are a start and a goal to mark, or none."""
    sheet = draw_scene(scene._with(links=()), size=size, markers=False)
    sheet.links(inner_links(links_of(routes), scene.up))
    is_single = len(routes) == 1
    sheet.lines(
        map(scene._inward, walks_of(routes)),
        TEAM_COLOURS["red"] + ("" if is_single else "90"),
        3.0 if is_single else 1.2,
    )
    for point, colour, name in zip(ends, (ITEM, TEAM_COLOURS["blue"]), ("start", "goal"), strict=False):
        sheet.point(scene._inward(point), colour, 6)
        sheet.label(scene._inward(point), name, above=17)
    return sheet.picture


def routes_svg(level: Transient[Level | Scene] | None, routes: Sequence[Route], caption: str) -> str:
    """The routes on their level; on plain ground if that is not known."""
    routes = [route for route in routes if route]
    routes = routes[:: math.ceil(len(routes) / _MOST_DRAWN) or 1]
    ground, drawn = None if level is None else level.value, [route.points[:, :2] for route in routes]
    if isinstance(ground, Scene):
        ends = routes[0].points[[0, -1]].tolist() if len(routes) == 1 else []
        picture = routes_on_scene(ground, routes, ends, NOTEBOOK_SIZE)
        picture.caption(caption)
        return picture.svg()
    if ground is not None:
        picture = draw_level(ground, size=NOTEBOOK_SIZE, markers=False)
    else:
        points = np.concatenate(drawn) if drawn else np.array([(0.0, 0.0), (1.0, 0.0)])
        low, high = points.min(axis=0), points.max(axis=0)
        spare = max(0.0, (high - low)[1] - (high - low)[0]) / 2 or (0.0 if (high > low).any() else 1.0)
        picture = Picture((low[0] - spare, low[1], high[0] + spare, high[1]), size=NOTEBOOK_SIZE, background=GROUND)
    is_single = len(drawn) == 1
    draw_links(picture, [Link(link.start[:2], link.end[:2], kind=link.kind) for link in links_of(routes)])
    picture.lines(
        [walk[:, :2] for walk in walks_of(routes)],
        TEAM_COLOURS["red"] + ("" if is_single else "90"),
        3.0 if is_single else 1.2,
    )
    for points in drawn:
        for end, colour in ((0, ITEM), (-1, TEAM_COLOURS["blue"])):
            picture.point(points[end], colour, 5 if is_single else 1.5)
    picture.caption(caption)
    return picture.svg()
