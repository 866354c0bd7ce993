"""Flow fields say which way the path to a place sets off, quickly enough to ask for every bot on every tick.

Field D* is run once from each vertex that a bot comes near, and leaves a vector there. A bot's way is a blend of the
vectors at the corners of its face. It has no jumps, so it cannot send a bot to and fro as the raw field can.
Where a link is the quicker way, the vectors lead to its start.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldcraft.brain.blackboard import Blackboard, ground_of
from fieldcraft.brain.context import MapData
from fieldcraft.brain.link_map import best_link, has_links
from fieldcraft.brain.settings import Settings
from fieldcraft.env.near_walls import NearWalls, new_near_walls
from fieldcraft.game.setup.arena import Arena
from fieldcraft.game.simulation.state import FIRST_ITEM, FLAG_HOME, FLAG_NOW
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.heights import raycast_to
from fieldcraft.navmesh.links import INSTANT
from fieldcraft.navmesh.mesh import NONE, tail
from fieldcraft.paths.batches import UNLIMITED
from fieldcraft.paths.field_dstar.route import FieldSearch, find_route, follow_field, new_search, straight_cost
from fieldcraft.paths.field_dstar.search import propagate, restart, seed
from fieldcraft.primitives.geometry import Point, add, along, cross, distance, distance_squared, scale, sub, unit
from fieldcraft.primitives.tables import Floats, Ints, Row, Table, position, row_type, wide

# dx and dy lead from the vertex to the first waypoint of its path, and `link` is the first link on that, or NONE.
FLOW_VECTOR = row_type(dx=np.float32, dy=np.float32, cost=np.float32, link=np.int16, placed=np.bool_)
FLAG_FIELD = row_type(face=np.int64, idle=np.int64)  # idle: how many fields have been solved since it was last read

RAYS = 8

_BEYOND_BASES_METRES = 60.0  # how much further than the further base a field to the flag reaches
_KEPT_BYTES, _BYTES_A_MATCH = 2**21, 600_000  # of fields to the flag
_SPARE_FIELDS = 128  # beyond two for each match, more gain little
_NEAR_SIDES = 1.5  # of the goal's face
_AT_LINK_METRES = 1.0  # from a link's start, within which the way leads along it
_DOUBT = 1.01
_TINY = 1e-300


class FlowFields(NamedTuple):
    """The map, and scratch for one side at a time. What it has kept changes no answer."""

    map_data: MapData
    flag_fields: Floats  # [slot, vertex]: the cost of the way to a face that the flag has been in
    cached: Table
    vectors: Table  # [each slot and then each place up to the last item, or zone; vertex]
    search: FieldSearch
    points: Floats
    reaches: Floats  # of each ray
    near: NearWalls
    order: Ints  # [allies or enemies, rank]
    keys: NDArray[np.int64]
    watchers: Ints  # the spots of the enemies that are known
    ways: Floats  # [place, `way_to`]


def new_flow_fields(arena: Arena, settings: Settings, scale: float, matches: int = 1, levels: int = 1) -> FlowFields:
    """For that many matches in turn. A field to the flag is dear, so many are kept; fewer among more `levels`."""
    mesh, vertices, team_size = arena.mesh, len(arena.mesh.vertices), settings.team_size
    size = (8 + FLOW_VECTOR.itemsize) * vertices
    room = max(_KEPT_BYTES // levels, _BYTES_A_MATCH * matches)
    cached = min(len(mesh.weights), max(1, room // size), _SPARE_FIELDS + 2 * matches) if settings.mode == "ctf" else 0
    places = len(arena.places) if arena.zones else FIRST_ITEM + len(arena.items)
    search = new_search(mesh)
    search.field.state["cheapest"] = 0.0  # so that a wave leans towards nothing
    return FlowFields(
        arena.map_data(settings.sight_range * scale),
        np.empty((cached, vertices)),
        np.array([(NONE, 0)] * cached, FLAG_FIELD),
        np.zeros((cached + places, vertices), FLOW_VECTOR),
        search,
        np.empty((4, 2)),
        np.zeros(RAYS),
        new_near_walls(mesh, 2 * team_size * matches),
        np.zeros((2, team_size), np.int32),
        np.zeros(team_size, np.int64),
        np.zeros(team_size, np.int32),
        np.zeros((4, 3)),
    )


@kernel
def middle_of(edges: Table, face: int) -> Point:
    return scale(add(add(tail(edges, 3 * face), tail(edges, 3 * face + 1)), tail(edges, 3 * face + 2)), 1.0 / 3.0)


@kernel
def flag_field(board: Blackboard, flow: FlowFields) -> int:
    """The slot of a field to the flag from all the area of play; NONE if the field to its start will do."""
    face, cached = board.places[FLAG_NOW].face, flow.cached
    if face == board.places[FLAG_HOME].face or len(cached) == 0:
        return NONE
    for slot in range(len(cached)):
        if cached[slot].face == face:
            cached[slot].idle = 0
            return slot
    stalest = 0
    for slot in range(len(cached)):
        cached[slot].idle += 1
        stalest = slot if cached[slot].idle > cached[stalest].idle else stalest
    _solve_flag_field(board, flow, stalest, face)
    return stalest


@kernel
def _solve_flag_field(board: Blackboard, flow: FlowFields, slot: int, face: int) -> None:
    mesh, wave = flow.map_data.walking, flow.search.field
    flow.cached[slot].face, flow.cached[slot].idle = face, 0
    reach = max(board.walks[face, 0], board.walks[face, 1]) + _BEYOND_BASES_METRES * board.situation[0].scale
    restart(wave, (0.0, 0.0), 0.0)
    seed(mesh, wave, middle_of(mesh.edges, face), face)
    propagate(mesh, wave, reach, UNLIMITED)
    for vertex in range(len(wave.costs)):
        flow.flag_fields[slot, vertex] = wave.costs[vertex] if wave.costs[vertex] < reach else math.inf
        flow.vectors[slot, vertex].placed = False


@kernel
def way_to(board: Blackboard, flow: FlowFields, slot: int, place: int, bot: Row) -> tuple[Point, float]:
    """A vector along which the path to a place sets off, and its cost. `slot` is from `flag_field`."""
    mesh, links, row = flow.map_data.walking, flow.map_data.links, board.places[place]
    here, goal = ground_of(bot), (row.stand_x, row.stand_y)
    if _is_near(mesh.edges, row.face, here, goal):
        line = raycast_to(mesh, bot.face, here, goal, row.z)
        if line.clear:
            return sub(goal, here), line.cost
    solved = place == FLAG_NOW and slot != NONE
    if solved and not (has_links(links) and best_link(links, bot.face, row.face)[0] != NONE):
        for e in range(3 * bot.face, 3 * bot.face + 3):  # far outside the area of play, first get back to it
            solved &= flow.flag_fields[slot, mesh.edges[e].vertex] < math.inf
    k = slot if solved else len(flow.cached) + (board.situation[0].flag_start if place == FLAG_NOW else place)
    way, cost = _blend(board, flow, k, bot)
    return _onto_link(board, flow, k, bot, way) if has_links(links) else way, cost


@kernel
def _is_near(edges: Table, face: int, here: Point, goal: Point) -> bool:
    """Whether the vectors are too coarse for the last few steps to a goal in `face`."""
    span = max(edges[3 * face].length, edges[3 * face + 1].length, edges[3 * face + 2].length)
    return bool(distance_squared(here, goal) <= (_NEAR_SIDES * span) ** 2)


@kernel
def _onto_link(board: Blackboard, flow: FlowFields, k: int, bot: Row, otherwise: Point) -> Point:
    """Near a link that a corner of the bot's face leads to: straight to its start, and then along it."""
    mesh, here = flow.map_data.walking, ground_of(bot)
    way, least = otherwise, math.inf
    for e in range(3 * bot.face, 3 * bot.face + 3):
        row = flow.vectors[k, mesh.edges[e].vertex].link
        if row == NONE:
            continue
        link = flow.map_data.links.links[row]
        start, across = position(link), sub((link.end_x, link.end_y), position(link))
        is_nearest = distance(here, start) < least and _is_near(mesh.edges, link.face, here, start)
        if is_nearest and raycast_to(mesh, bot.face, here, start, link.z).clear:
            least = distance(here, start)
            is_there = least <= _AT_LINK_METRES * board.situation[0].scale
            way = across if is_there and link.motion != INSTANT and across != (0.0, 0.0) else sub(start, here)
    return way


@kernel
def _blend(board: Blackboard, flow: FlowFields, k: int, bot: Row) -> tuple[Point, float]:
    mesh, here, e = flow.map_data.walking, ground_of(bot), np.uint64(3 * bot.face)
    a, b, c = mesh.edges[e], mesh.edges[e + np.uint64(1)], mesh.edges[e + np.uint64(2)]
    to_a, to_b, to_c = sub(position(a), here), sub(position(b), here), sub(position(c), here)
    of_a, of_b, of_c = max(cross(to_b, to_c), _TINY), max(cross(to_c, to_a), _TINY), max(cross(to_a, to_b), _TINY)
    first, second, third = _vector(board, flow, k, a), _vector(board, flow, k, b), _vector(board, flow, k, c)
    way = scale(unit(_onward(to_a, first)), of_a)
    way = along(way, unit(_onward(to_b, second)), of_b)
    way = along(way, unit(_onward(to_c, third)), of_c)
    cost = of_a * first.cost + of_b * second.cost + of_c * third.cost
    return way, cost / (of_a + of_b + of_c)


@kernel
def _onward(offset: Point, vector: Row) -> Point:
    return offset[0] + vector.dx, offset[1] + vector.dy


@kernel
def _vector(board: Blackboard, flow: FlowFields, k: int, corner: Row) -> Row:
    vector = flow.vectors[np.uint64(k), np.uint32(corner.vertex)]
    if not vector.placed:
        _fill_vector(board, flow, k, corner.vertex, vector)
    return vector


@kernel
def _fill_vector(board: Blackboard, flow: FlowFields, k: int, vertex: int, vector: Row) -> None:
    mesh, points, place = flow.map_data.walking, flow.points, k - len(flow.cached)
    if place >= 0:
        root_face = wide(board.places[place].face)
        field, root = flow.map_data.fields[place], (board.places[place].stand_x, board.places[place].stand_y)
    else:
        root_face = wide(flow.cached[k].face)
        field, root = flow.flag_fields[k], middle_of(mesh.edges, root_face)
    start, face = position(mesh.vertices[vertex]), wide(mesh.edges[mesh.vertices[vertex].edge].face)
    bound = straight_cost(mesh, start, face, root, root_face)
    count, cost = follow_field(mesh, flow.search, field, start, face, root, root_face, points, bound, _DOUBT)
    link, by_links, _ = best_link(flow.map_data.links, face, root_face)
    vector.link = link if by_links < cost else NONE
    if vector.link != NONE:
        row, cost = flow.map_data.links.links[link], by_links
        root = position(row)
        count = find_route(mesh, flow.search, field[:0], start, face, root, wide(row.face), points)
    vector.dx, vector.dy = sub((points[1, 0], points[1, 1]) if count > 1 else root, start)
    vector.cost, vector.placed = cost, True
