"""Interception finds where to head off the enemy's carrier, by descending the distance field of its base."""

import math

from fieldcraft.brain.blackboard import Blackboard
from fieldcraft.brain.context import MapData
from fieldcraft.brain.decision.targets import walk_to
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Table, position, wide


@kernel
def intercept(board: Blackboard, me: int, map_data: MapData) -> tuple[Point, int]:
    """The narrowest point of the flag's way to the enemy's base that this bot can reach before a carrier does."""
    bot, situation, base = board.allies[me], board.situation[0], board.team[0].enemy_base
    best, best_face, least = (0.0, 0.0), NONE, math.inf
    if situation.deathmatch or situation.hill or situation.flag == NONE or base == NONE:
        return best, best_face
    edges, field, graph = map_data.walking.edges, map_data.fields[base], map_data.graph
    whole, face = walk_to(board, board.places[situation.flag], base), board.places[situation.flag].face
    for _ in range(len(graph.faces)):
        face = _downhill(edges, field, face)
        if face == NONE:
            break
        spot = graph.spots[graph.faces[face].spot]
        carried = (whole - board.walks[face, base]) / situation.carrier_speed
        to_base = walk_to(board, bot, base) - board.walks[face, base]
        run = max(1.2 * distance(position(bot), position(spot)), abs(to_base)) / situation.speed
        score = min(spot.choke_distance, situation.shoot_range) + 0.1 * run * situation.speed
        if run + 1.0 < carried and score < least:
            best, best_face, least = position(spot), wide(spot.face), score
    return best, best_face


@kernel
def _downhill(edges: Table, field: Floats, face: int) -> int:
    """A face at the lowest corner of this one that has a lower corner still; NONE at the bottom."""
    lowest = 3 * face
    for e in range(3 * face + 1, 3 * face + 3):
        if field[edges[e].vertex] < field[edges[lowest].vertex]:
            lowest = e
    best, least = NONE, field[edges[lowest].vertex]
    for clockwise in (False, True):
        spoke = lowest
        while spoke != NONE:
            value = min(field[edges[edges[spoke].next].vertex], field[edges[edges[spoke].prev].vertex])
            if value < least:
                best, least = wide(edges[spoke].face), value
            if clockwise:
                spoke = NONE if edges[spoke].twin == NONE else wide(edges[edges[spoke].twin].next)
            else:
                spoke = wide(edges[edges[spoke].prev].twin)
            spoke = NONE if spoke == lowest else spoke
    return best
