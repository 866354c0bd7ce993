"""A tactical team takes in items as via points, on the way to wherever its rules send it."""

from fieldcraft.brain import items
from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import Blackboard, ticks_in
from fieldcraft.brain.context import MapData
from fieldcraft.brain.decision.rule_set import TacticalSettings
from fieldcraft.brain.decision.targets import location_of, pick_enemy, walk_to
from fieldcraft.brain.link_map import has_links
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE, tail
from fieldcraft.primitives.geometry import Point, distance, orient
from fieldcraft.primitives.tables import Floats, Row, position, wide
from fieldcraft.tactics.routing.costs import detour_rate

_FIGHT_SECONDS = 1.5
_RESOLVE = 1.3  # the edge of the item that a bot is already going for
_IN_PASSING = 0.3  # what a second item is worth on the way to the first


@kernel
def choose_detour(
    board: Blackboard, me: int, map_data: MapData, tactical: TacticalSettings, goal: Point, face: int
) -> int:
    """The place of an item that is worth taking in on the way to the goal, or NONE."""
    bot, situation, weighting, via = board.allies[me], board.situation[0], tactical.weighting[0], NONE
    just_hit = situation.tick - bot.last_hit < ticks_in(_FIGHT_SECONDS, situation)
    fighting = just_hit or pick_enemy(board, me, words.VISIBLE_ENEMY) != NONE
    share = tactical.appetites[words.UNDER_FIRE] if fighting else 1.0
    errand = wide(bot.subject) if words.ITEM <= bot.target < words.HERE else NONE
    for _ in range(2):
        direct = distance(position(bot), goal)
        for place in range(len(board.places)):  # every place is a landmark that bounds the walk from below
            lead = board.walks[bot.face, place] - board.walks[face, place]
            direct = max(direct, lead if has_links(map_data.links) else abs(lead))
        best, most = NONE, 0.0
        for place in range(situation.first_item, situation.first_item + situation.items):
            worth = weighting.items * share * _need(board, bot, place, errand, tactical.appetites) * situation.scale
            if worth > 0.0:
                there = cost_to_place(map_data, board, place, position(bot), bot.face)
                onward = cost_to_place(map_data, board, place, goal, face)
                rate = detour_rate(worth, there, onward, direct, situation.scale)
                best, most = (place, rate) if rate > most else (best, most)
        if best == NONE:
            break
        errand = via = best
        (goal, face), share = location_of(board, words.ITEM, best), share * _IN_PASSING
    return via


@kernel
def _need(board: Blackboard, bot: Row, place: int, errand: int, appetites: Floats) -> float:
    """On the way to one item only nearer ones count, or each of two would be a detour on the way to the other."""
    situation, item, walk = board.situation[0], board.places[place].holds, walk_to(board, bot, place)
    back_in_time = (board.news[place].ready - situation.tick) * situation.dt * situation.speed <= walk
    if not back_in_time or (errand != NONE and walk >= walk_to(board, bot, errand)):
        return 0.0
    appetite: float = appetites[min(item, items.FIRST_WEAPON)] * (_RESOLVE if place == bot.via else 1.0)
    return appetite * items.need(bot, item, situation)


@kernel
def cost_to_place(map_data: MapData, board: Blackboard, place: int, p: Point, face: int) -> float:
    """The place's distance field at p, interpolated between the corners of its face."""
    there = board.places[place]
    if face == there.face:
        return distance(p, (there.stand_x, there.stand_y))
    edges, total, weight = map_data.walking.edges, 0.0, 0.0
    for e in range(3 * face, 3 * face + 3):
        area = abs(orient(p, tail(edges, edges[e].next), tail(edges, edges[e].prev))) + 1e-300
        total, weight = total + area * map_data.fields[place, edges[e].vertex], weight + area
    return min(total / weight, board.walks[face, place] + board.situation[0].walk_error)
