"""Which way the path to a place sets off, quickly enough to ask for every bot on every tick.

Field D* is run once from each vertex that a bot comes near, and leaves a signpost there. A bot's way is a blend of the
signposts at the corners of its face. It has no jumps, so it cannot send a bot to and fro as the raw field can.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.core.geometry import Point, add, along, distance_squared, orient, scale, sub, unit
from fieldcraft.core.kernel import kernel
from fieldcraft.core.tables import Floats, Ints, Row, Table, position, row_type, wide
from fieldcraft.mesh.mesh import NONE, tail
from fieldcraft.mesh.rays import trace
from fieldcraft.paths.batches import UNLIMITED
from fieldcraft.paths.field.route import FieldSearch, follow_field, new_search, straight_cost
from fieldcraft.paths.field.wave import restart, seed, spread
from fieldcraft.teams.ground import Atlas
from fieldcraft.teams.knowledge import FLAG_HOME, FLAG_NOW, View

SIGNPOST = row_type(x=np.float64, y=np.float64, cost=np.float64, placed=np.bool_)  # x and y: the first waypoint

_BEYOND_BASES_METRES = 60.0  # how much further than the further base a field to the flag reaches
_KEPT_BYTES = 2**21
_NEAR_SIDES = 1.5  # of the goal's face
_DOUBT = 1.01
_TINY = 1e-300


class Compass(NamedTuple):
    """The map, and scratch for one side at a time. What it has kept changes no answer."""

    atlas: Atlas
    flag_fields: Floats  # [chart, vertex]: the cost of the way to a face that the flag has been in
    faces: Ints  # the face of each chart, or NONE; and last, the chart to overwrite next
    signposts: Table  # [each place and then each chart, vertex]
    search: FieldSearch
    points: Floats
    order: Ints  # [allies or enemies, rank]
    keys: Floats


def new_compass(atlas: Atlas, team_size: int, matches: int) -> Compass:
    """For that many matches in turn."""
    mesh, vertices = atlas.walking, len(atlas.walking.vertices)
    charts = min(len(mesh.weights), max(2 * matches, _KEPT_BYTES // ((8 + SIGNPOST.itemsize) * vertices)))
    search = new_search(mesh)
    search.wave.state["cheapest"] = 0.0  # so that a wave leans towards nothing
    return Compass(
        atlas,
        np.empty((charts, vertices)),
        np.array([NONE] * charts + [0], np.int32),
        np.zeros((len(atlas.fields) + charts, vertices), SIGNPOST),
        search,
        np.empty((4, 2)),
        np.zeros((2, team_size), np.int32),
        np.zeros(team_size),
    )


@kernel
def middle_of(edges: Table, face: int) -> Point:
    return scale(add(add(tail(edges, 3 * face), tail(edges, 3 * face + 1)), tail(edges, 3 * face + 2)), 1.0 / 3.0)


@kernel
def chart_flag(view: View, compass: Compass) -> int:
    """The chart that leads to the flag from anywhere in the area of play; NONE if the field to its start will do."""
    face, faces, charts = view.places[FLAG_NOW].face, compass.faces, len(compass.flag_fields)
    if face == view.places[FLAG_HOME].face:
        return NONE
    for chart in range(charts):
        if faces[chart] == face:
            return chart
    chart, mesh, wave = wide(faces[charts]), compass.atlas.walking, compass.search.wave
    faces[chart], faces[charts] = face, (chart + 1) % charts
    reach = max(view.walks[face, 0], view.walks[face, 1]) + _BEYOND_BASES_METRES * view.situation[0].scale
    restart(wave, (0.0, 0.0), 0.0)
    seed(mesh, wave, middle_of(mesh.edges, face), face)
    spread(mesh, wave, reach, UNLIMITED)
    for vertex in range(len(wave.costs)):
        compass.flag_fields[chart, vertex] = wave.costs[vertex] if wave.costs[vertex] < reach else math.inf
        compass.signposts[len(view.places) + chart, vertex].placed = False
    return chart


@kernel
def way_to(view: View, compass: Compass, chart: int, place: int, bot: Row) -> tuple[Point, float]:
    """The direction in which the path to a place sets off, and its cost. `chart` is from `chart_flag`."""
    mesh, row, here = compass.atlas.walking, view.places[place], position(bot)
    edges, goal = mesh.edges, (row.stand_x, row.stand_y)
    span = max(edges[3 * row.face].length, edges[3 * row.face + 1].length, edges[3 * row.face + 2].length)
    if distance_squared(here, goal) <= (_NEAR_SIDES * span) ** 2:  # signposts are too coarse for the last few steps
        line = trace(mesh, bot.face, here, goal)
        if line.clear:
            return unit(sub(goal, here)), line.cost
    k = place
    if place == FLAG_NOW:
        k = FLAG_HOME if chart == NONE else len(view.places) + chart
        for e in range(3 * bot.face, 3 * bot.face + 3):
            if chart != NONE and compass.flag_fields[chart, edges[e].vertex] == math.inf:
                k = FLAG_HOME  # far outside the area of play: first get back to it

    way, cost, whole = (0.0, 0.0), 0.0, 0.0
    for e in range(3 * bot.face, 3 * bot.face + 3):
        post = compass.signposts[np.uint64(k), np.uint32(edges[e].vertex)]
        if not post.placed:
            _place_signpost(view, compass, k, edges[e].vertex, post)
        share = max(_TINY, orient(here, tail(edges, edges[e].next), tail(edges, edges[e].prev)))
        way, cost, whole = along(way, unit(sub(position(post), here)), share), cost + share * post.cost, whole + share
    return unit(way), cost / whole


@kernel
def _place_signpost(view: View, compass: Compass, k: int, vertex: int, post: Row) -> None:
    mesh, chart = compass.atlas.walking, k - len(view.places)
    if chart < 0:
        field, root, root_face = (
            compass.atlas.fields[k],
            (view.places[k].stand_x, view.places[k].stand_y),
            wide(view.places[k].face),
        )
    else:
        root_face = wide(compass.faces[chart])
        field, root = compass.flag_fields[chart], middle_of(mesh.edges, root_face)
    start, face, points = (
        position(mesh.vertices[vertex]),
        wide(mesh.edges[mesh.vertices[vertex].edge].face),
        compass.points,
    )
    bound = straight_cost(mesh, start, face, root, root_face)
    count, cost = follow_field(mesh, compass.search, field, start, face, root, root_face, points, bound, _DOUBT)
    post.x, post.y = (points[1, 0], points[1, 1]) if count > 1 else root
    post.cost, post.placed = cost, True
