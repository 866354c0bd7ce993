"""Which way the path to a place sets off, quickly enough to ask for every bot on every tick.

Field D* is run once from each vertex that a bot comes near, and leaves a signpost there. A bot's way is a blend of the
signposts at the corners of its face. It has no jumps, so it cannot send a bot to and fro as the raw field can.
"""

import math
from typing import NamedTuple

import numpy as np

from fieldcraft.brain.blackboard import FIRST_ITEM, FLAG_HOME, FLAG_NOW, View
from fieldcraft.brain.decision.atlas import Atlas
from fieldcraft.game.settings import Settings
from fieldcraft.game.setup.arena import Arena
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, tail
from fieldcraft.navmesh.raycast import raycast
from fieldcraft.paths.batches import UNLIMITED
from fieldcraft.paths.field_dstar.route import FieldSearch, follow_field, new_search, straight_cost
from fieldcraft.paths.field_dstar.search import propagate, restart, seed
from fieldcraft.primitives.geometry import Point, add, along, cross, distance_squared, scale, sub, unit
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, position, row_type, wide

# dx and dy lead from the vertex to the first waypoint of its path.
SIGNPOST = row_type(dx=np.float32, dy=np.float32, cost=np.float32, placed=np.bool_)
CHART = row_type(face=np.int64, idle=np.int64)  # idle: how many charts have been drawn since it was last read

RAYS = 8
RAY = row_type(
    x=np.float64,  # its direction
    y=np.float64,
    offset=np.float64,  # of its line to the left of the origin
    end=np.float64,  # along its direction, from the origin
    reach=np.float64,
    edge=np.uint32,  # by which it leaves the face that it is in
    queued=np.uint32,  # this column is a ring of the rays that are still going
)

_BEYOND_BASES_METRES = 60.0  # how much further than the further base a field to the flag reaches
_KEPT_BYTES, _BYTES_A_MATCH = 2**21, 600_000  # of charts
_CHARTS = 128  # beyond two for each match, more gain little
_NEAR_SIDES = 1.5  # of the goal's face
_DOUBT = 1.01
_TINY = 1e-300


class Compass(NamedTuple):
    """The map, and scratch for one side at a time. What it has kept changes no answer."""

    atlas: Atlas
    flag_fields: Floats  # [chart, vertex]: the cost of the way to a face that the flag has been in
    charts: Table
    signposts: Table  # [each chart and then each place up to the last item, vertex]
    search: FieldSearch
    points: Floats
    rays: Table
    order: Ints  # [allies or enemies, rank]
    keys: Floats


def new_compass(arena: Arena, settings: Settings, scale: float, matches: int = 1, levels: int = 1) -> Compass:
    """For that many matches in turn. Drawing a chart is dear, so many are kept; fewer among more `levels`."""
    mesh, vertices, team_size = arena.mesh, len(arena.mesh.vertices), settings.team_size
    size = (8 + SIGNPOST.itemsize) * vertices
    room = max(_KEPT_BYTES // levels, _BYTES_A_MATCH * matches)
    charts = min(len(mesh.weights), max(1, room // size), _CHARTS + 2 * matches) if settings.mode == "ctf" else 0
    search = new_search(mesh)
    search.field.state["cheapest"] = 0.0  # so that a wave leans towards nothing
    return Compass(
        arena.atlas(settings.sight_range * scale),
        np.empty((charts, vertices)),
        np.array([(NONE, 0)] * charts, CHART),
        np.zeros((charts + FIRST_ITEM + len(arena.items), vertices), SIGNPOST),
        search,
        np.empty((4, 2)),
        np.zeros(RAYS, RAY),
        np.zeros((2, team_size), np.int32),
        np.zeros(team_size),
    )


@kernel
def middle_of(edges: Table, face: int) -> Point:
    return scale(add(add(tail(edges, 3 * face), tail(edges, 3 * face + 1)), tail(edges, 3 * face + 2)), 1.0 / 3.0)


@kernel
def chart_flag(view: View, compass: Compass) -> int:
    """The chart that leads to the flag from anywhere in the area of play; NONE if the field to its start will do."""
    face, charts = view.places[FLAG_NOW].face, compass.charts
    if face == view.places[FLAG_HOME].face or len(charts) == 0:
        return NONE
    for chart in range(len(charts)):
        if charts[chart].face == face:
            charts[chart].idle = 0
            return chart
    stalest = 0
    for chart in range(len(charts)):
        charts[chart].idle += 1
        stalest = chart if charts[chart].idle > charts[stalest].idle else stalest
    _draw_chart(view, compass, stalest, face)
    return stalest


@kernel
def _draw_chart(view: View, compass: Compass, chart: int, face: int) -> None:
    mesh, wave = compass.atlas.walking, compass.search.field
    compass.charts[chart].face, compass.charts[chart].idle = face, 0
    reach = max(view.walks[face, 0], view.walks[face, 1]) + _BEYOND_BASES_METRES * view.situation[0].scale
    restart(wave, (0.0, 0.0), 0.0)
    seed(mesh, wave, middle_of(mesh.edges, face), face)
    propagate(mesh, wave, reach, UNLIMITED)
    for vertex in range(len(wave.costs)):
        compass.flag_fields[chart, vertex] = wave.costs[vertex] if wave.costs[vertex] < reach else math.inf
        compass.signposts[chart, vertex].placed = False


@kernel
def way_to(view: View, compass: Compass, chart: int, place: int, bot: Row) -> tuple[Point, float]:
    """The direction in which the path to a place sets off, and its cost. `chart` is from `chart_flag`."""
    mesh, row, here = compass.atlas.walking, view.places[place], position(bot)
    edges, goal = mesh.edges, (row.stand_x, row.stand_y)
    span = max(edges[3 * row.face].length, edges[3 * row.face + 1].length, edges[3 * row.face + 2].length)
    if distance_squared(here, goal) <= (_NEAR_SIDES * span) ** 2:  # signposts are too coarse for the last few steps
        line = raycast(mesh, bot.face, here, goal)
        if line.clear:
            return unit(sub(goal, here)), line.cost
    charted = place == FLAG_NOW and chart != NONE
    if charted:
        for e in range(3 * bot.face, 3 * bot.face + 3):  # far outside the area of play, first get back to it
            charted &= compass.flag_fields[chart, edges[e].vertex] < math.inf
    k = chart if charted else len(compass.charts) + (FLAG_HOME if place == FLAG_NOW else place)
    return _blend(view, compass, k, bot)


@kernel
def _blend(view: View, compass: Compass, k: int, bot: Row) -> tuple[Point, float]:
    mesh, here, first = compass.atlas.walking, position(bot), np.uint64(3 * bot.face)
    a, b, c = mesh.edges[first], mesh.edges[first + np.uint64(1)], mesh.edges[first + np.uint64(2)]
    to_a, to_b, to_c = sub(position(a), here), sub(position(b), here), sub(position(c), here)
    of_a, of_b, of_c = max(cross(to_b, to_c), _TINY), max(cross(to_c, to_a), _TINY), max(cross(to_a, to_b), _TINY)
    way, cost = (0.0, 0.0), 0.0
    for vertex, offset, share in ((a.vertex, to_a, of_a), (b.vertex, to_b, of_b), (c.vertex, to_c, of_c)):
        post = compass.signposts[np.uint64(k), np.uint32(vertex)]
        if not post.placed:
            _place_signpost(view, compass, k, vertex, post)
        way = along(way, unit((offset[0] + post.dx, offset[1] + post.dy)), share)
        cost += share * post.cost
    return unit(way), cost / (of_a + of_b + of_c)


@kernel
def _place_signpost(view: View, compass: Compass, k: int, vertex: int, post: Row) -> None:
    mesh, points, place = compass.atlas.walking, compass.points, k - len(compass.charts)
    if place >= 0:
        root_face = wide(view.places[place].face)
        field, root = compass.atlas.fields[place], (view.places[place].stand_x, view.places[place].stand_y)
    else:
        root_face = wide(compass.charts[k].face)
        field, root = compass.flag_fields[k], middle_of(mesh.edges, root_face)
    start, face = position(mesh.vertices[vertex]), wide(mesh.edges[mesh.vertices[vertex].edge].face)
    bound = straight_cost(mesh, start, face, root, root_face)
    count, cost = follow_field(mesh, compass.search, field, start, face, root, root_face, points, bound, _DOUBT)
    post.dx, post.dy = sub((points[1, 0], points[1, 1]) if count > 1 else root, start)
    post.cost, post.placed = cost, True
