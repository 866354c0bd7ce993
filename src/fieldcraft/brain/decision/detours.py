"""Items as via points: what a tactical team takes in on the way to wherever its rules send it."""

from fieldcraft.brain import items
from fieldcraft.brain import vocabulary as words
from fieldcraft.brain.blackboard import Blackboard, ticks_in
from fieldcraft.brain.context import MapData
from fieldcraft.brain.decision.influences import note
from fieldcraft.brain.decision.rule_set import TacticalSettings
from fieldcraft.brain.decision.targets import pick_enemy, walk_to
from fieldcraft.jit.decorators import kernel
from fieldcraft.navmesh.mesh import NONE
from fieldcraft.primitives.geometry import Point, distance
from fieldcraft.primitives.tables import Floats, Row, Table, position, wide
from fieldcraft.tactics.influences import ITEM
from fieldcraft.tactics.routing.costs import pick_detour

_FIGHT_SECONDS = 1.5
_RESOLVE = 1.3  # the edge of the item that a bot is already going for
_IN_PASSING = 0.3  # what a second item is worth on the way to the first


@kernel
def choose_detour(
    board: Blackboard, me: int, map_data: MapData, influences: Table, tactical: TacticalSettings, goal: Point, face: int
) -> int:
    """The place of an item that is worth taking in on the way to the goal, or NONE."""
    bot, situation, weighting, via = board.allies[me], board.situation[0], tactical.weighting[0], NONE
    just_hit = situation.tick - bot.last_hit < ticks_in(_FIGHT_SECONDS, situation)
    fighting = just_hit or pick_enemy(board, me, words.VISIBLE_ENEMY) != NONE
    share = tactical.appetites[words.UNDER_FIRE] if fighting else 1.0
    errand = wide(bot.subject) if words.ITEM <= bot.target < words.HERE else NONE
    for _ in range(2):
        count = _note_items(board, bot, influences, errand, tactical.appetites, share)
        direct = distance(position(bot), goal)
        for place in range(len(board.places)):  # every place is a landmark that bounds the walk from below
            direct = max(direct, abs(board.walks[bot.face, place] - board.walks[face, place]))
        graph, mesh, here = map_data.graph, map_data.walking, position(bot)
        k = pick_detour(graph, mesh, map_data.fields, weighting, influences[:count], here, bot.face, goal, face, direct)
        if k == NONE:
            break
        errand = via = wide(influences[k].field)
        goal, face, share = position(influences[k]), wide(influences[k].face), share * _IN_PASSING
    return via


@kernel
def _note_items(board: Blackboard, bot: Row, influences: Table, errand: int, appetites: Floats, share: float) -> int:
    """On the way to one item only nearer ones count, or each of two would be a detour on the way to the other."""
    situation, count = board.situation[0], 0
    for place in range(situation.first_item, situation.first_item + situation.items):
        row, walk = board.places[place], walk_to(board, bot, place)
        back_in_time = (board.news[place].ready - situation.tick) * situation.dt * situation.speed <= walk
        if back_in_time and (errand == NONE or walk < walk_to(board, bot, errand)):
            need = items.need(bot, row.holds, situation) * appetites[min(row.holds, items.FIRST_WEAPON)]
            need *= share * (_RESOLVE if place == bot.via else 1.0)
            count = note(influences, count, ITEM, (row.stand_x, row.stand_y), row.face, need, 0.0)
            influences[count - 1].field = place
    return count
